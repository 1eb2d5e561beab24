package levels

import (
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"understudy/bench/cluster"
	"understudy/bench/maven"
	"understudy/bridge/plugin"
)

func TestThePluginAgreesWithTheTableAndWithGo(t *testing.T) {
	if testing.Short() {
		t.Skip("needs a JDK and Maven")
	}
	cases := readCases(t)
	var jobs []job
	for _, c := range cases {
		jobs = append(jobs, c.job)
	}
	mixed := mixedJobs(cases)
	for seed := range 1000 {
		jobs = append(jobs, mixed.Example(seed))
	}

	for i, got := range askPlugin(t, jobs) {
		if i < len(cases) && jobs[i].summary(got) != cases[i].want {
			t.Errorf("%s: %s, want %s", cases[i].name, jobs[i].summary(got), cases[i].want)
		}
		if want := jobs[i].decisions(); got != want {
			t.Errorf("%q:\nJava: %+v\nGo:   %+v", jobs[i].settings, got, want)
		}
	}
}

func askPlugin(t *testing.T, jobs []job) [][2]Decision {
	t.Helper()
	var input strings.Builder
	for _, j := range jobs {
		form := url.Values{}
		for key, value := range j.settings {
			form.Set(key, value)
		}
		fmt.Fprintln(&input, j.hasReduces, form.Encode())
	}
	jar, err := maven.Jar(t.Context(), plugin.Sources, os.Stderr)
	if err != nil {
		t.Fatal(err)
	}
	hadoop, err := maven.Dependencies(t.Context(), os.DirFS("testdata/java"), os.Stderr,
		maven.Property{Name: "hadoop.version", Value: cluster.DefaultVersion})
	if err != nil {
		t.Fatal(err)
	}
	classes := t.TempDir()
	classpath := classes + ":" + jar + ":" + filepath.Join(hadoop, "*")
	runJDKTool(t, "", "javac", "-proc:none", "-cp", classpath, "-d", classes, "testdata/java/PrintLevels.java")
	output := strings.NewReader(runJDKTool(t, input.String(), "java", "-XX:TieredStopAtLevel=1", "-cp", classpath, "understudy.plugin.PrintLevels"))

	decisions := make([][2]Decision, len(jobs))
	for i := range 2 * len(jobs) {
		d := &decisions[i/2][i%2]
		if _, err := fmt.Fscanln(output, &d.Level, &d.Cause, &d.Text); err != nil {
			t.Fatalf("line %d of Java's answer: %v", i+1, err)
		}
		if d.Text, err = url.QueryUnescape(d.Text); err != nil {
			t.Fatal(err)
		}
	}
	return decisions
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
