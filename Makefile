PREFIX ?= /usr/local

.PHONY: build demo test test-all lint dist install need-go need-java

build: need-go
	go build -o bin/understudy ./cmd/understudy

demo: build need-java
	bin/understudy demo

# One package at a time: the tests on real Hadoop need the machine to themselves.
test: need-go need-java
	@echo "The first run downloads Hadoop's jars. The tests on real Hadoop then take about ten minutes."
	go test $$(go list ./... | grep -v /bench/realtest)
	go test -timeout 40m -v ./bench/realtest

test-all: test
	go test -timeout 4h -v -run Long ./bench/realtest -long

lint: need-go need-java
	go vet ./...
	go tool -modfile=.ci/tools.mod golangci-lint run
	.ci/lint-java

need-go:
	@command -v go >/dev/null || { echo "Go is missing: install Go 1.26 or later, from https://go.dev/dl" >&2; exit 1; }

need-java:
	@command -v "$${JAVA_HOME:+$$JAVA_HOME/bin/}javac" >/dev/null || { echo "A JDK is missing: install JDK 17, or set JAVA_HOME" >&2; exit 1; }
	@command -v mvn >/dev/null || { echo "Maven is missing: install Maven 3.8 or later" >&2; exit 1; }
