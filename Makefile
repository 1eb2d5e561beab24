PREFIX ?= /usr/local

.PHONY: build demo test test-all lint dist install need-go need-java

build: need-go
	go build -o bin/understudy ./cmd/understudy

demo: need-java build
	bin/understudy demo

# The tests on real Hadoop come last and alone: they need the machine to themselves.
test: need-go need-java
	@echo "This takes about 12 minutes on two cores, and the first run also downloads Hadoop's jars."
	go test $$(go list ./... | grep -v /bench/realtest)
	cd bench/realtest && go test -v -timeout 60m -parallel 3

test-all: test
	cd bench/realtest && go test -v -timeout 4h -parallel 3 -long

lint: need-go need-java
	go vet ./...
	go tool -modfile=.ci/tools.mod golangci-lint run
	.ci/lint-java

install: need-java build
	packaging/stage bin/understudy "$(DESTDIR)$(PREFIX)" "$(PREFIX)"

dist: need-java build
	packaging/dist

need-go:
	@command -v go >/dev/null || { echo "Go is missing: install Go 1.26 or later" >&2; exit 1; }

need-java:
	@command -v "$${JAVA_HOME:+$$JAVA_HOME/bin/}javac" >/dev/null || { echo "A JDK is missing: install JDK 17, or set JAVA_HOME" >&2; exit 1; }
	@command -v mvn >/dev/null || { echo "Maven is missing: install Maven 3.8 or later" >&2; exit 1; }
