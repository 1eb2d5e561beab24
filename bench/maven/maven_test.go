package maven

import (
	"archive/zip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
)

func project(body string) fstest.MapFS {
	return fstest.MapFS{
		"pom.xml": {Data: []byte(`<project><modelVersion>4.0.0</modelVersion>
			<groupId>test</groupId><artifactId>hello</artifactId><version>${revision}</version>
			<properties><revision>1</revision></properties></project>`)},
		"src/main/java/Hello.java": {Data: []byte("class Hello { " + body + " }")},
	}
}

func useEmptyCache(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("runs Maven")
	}
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
}

func TestConcurrentCallersShareOneBuildAndLaterOnesNeedNoMaven(t *testing.T) {
	useEmptyCache(t)
	var (
		progress [2]strings.Builder
		jars     [2]string
		callers  sync.WaitGroup
	)
	for i := range jars {
		callers.Go(func() {
			var err error
			if jars[i], err = Jar(t.Context(), project(""), &progress[i], Property{"revision", "7"}); err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	if builds := strings.Count(progress[0].String()+progress[1].String(), "Building hello"); builds != 1 {
		t.Errorf("Maven ran %d times, want 1", builds)
	}
	if jars[0] != jars[1] || filepath.Base(jars[0]) != "hello-7.jar" {
		t.Fatalf("jars = %q, want hello-7.jar twice", jars)
	}
	archive, err := zip.OpenReader(jars[0])
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	if _, err := archive.Open("Hello.class"); err != nil {
		t.Error(err)
	}

	t.Setenv("PATH", "")
	if jar, err := Jar(t.Context(), project(""), nil, Property{"revision", "7"}); jar != jars[0] {
		t.Errorf("cached jar = %q, %v; want %q", jar, err, jars[0])
	}
	if _, err := Jar(t.Context(), project("int changed;"), nil, Property{"revision", "7"}); err == nil {
		t.Error("changed source was served from the cache")
	}
	if _, err := Jar(t.Context(), project(""), nil, Property{"revision", "8"}); err == nil {
		t.Error("a changed property was served from the cache")
	}
}

func TestAWarningFailsAStrictBuildAndNamesTheFile(t *testing.T) {
	useEmptyCache(t)
	t.Setenv("UNDERSTUDY_JAVA_WERROR", "1")
	_, err := Jar(t.Context(), project("java.util.List raw;"), nil)
	if err == nil || !strings.Contains(err.Error(), "Hello.java") || !strings.Contains(err.Error(), "rawtypes") {
		t.Errorf("error = %v, want the rawtypes warning in Hello.java", err)
	}
}

func TestAMissingToolIsNamed(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	t.Setenv("JAVA_HOME", "")
	if _, err := Jar(t.Context(), project(""), nil); err == nil || !strings.Contains(err.Error(), "a JDK") {
		t.Errorf("with no javac: %v", err)
	}
	if err := os.WriteFile(filepath.Join(bin, "javac"), nil, 0o700); err != nil {
		t.Fatal(err)
	}
	if _, err := Jar(t.Context(), project(""), nil); err == nil || !strings.Contains(err.Error(), "install Maven") {
		t.Errorf("with no mvn: %v", err)
	}
}
