// Package plugintest runs a test's Java against the plugin's classes, with no cluster.
package plugintest

import (
	"embed"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"understudy/bench/cluster"
	"understudy/bench/maven"
	"understudy/bridge/plugin"
)

//go:embed pom.xml
var hadoopPOM embed.FS

// Run compiles a class of the plugin's package, runs it on the input, and returns what it prints.
func Run(t *testing.T, source, input string) string {
	t.Helper()
	if testing.Short() {
		t.Skip("needs a JDK and Maven")
	}
	jar, err := maven.Jar(t.Context(), plugin.Sources, os.Stderr)
	if err != nil {
		t.Fatal(err)
	}
	hadoop, err := maven.Dependencies(t.Context(), hadoopPOM, os.Stderr, maven.Property{Name: "hadoop.version", Value: cluster.DefaultVersion})
	if err != nil {
		t.Fatal(err)
	}
	classes := t.TempDir()
	classpath := classes + ":" + jar + ":" + filepath.Join(hadoop, "*")
	runJDKTool(t, "", "javac", "-proc:none", "-cp", classpath, "-d", classes, source)
	main := "understudy.plugin." + strings.TrimSuffix(filepath.Base(source), ".java")
	return runJDKTool(t, input, "java", "-XX:TieredStopAtLevel=1", "-Xmx128m", "-cp", classpath, main)
}

func runJDKTool(t *testing.T, input, name string, args ...string) string {
	t.Helper()
	tool, err := maven.JDKTool(name)
	if err != nil {
		t.Fatal(err)
	}
	var problems strings.Builder
	cmd := exec.CommandContext(t.Context(), tool, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &problems
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", name, err, &problems)
	}
	return string(output)
}
