package realtest

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"understudy/bench/cluster"
	"understudy/bench/rig"
	"understudy/bench/workload"
)

// A served is `understudy serve`, run as an operator runs it, so that signals can reach it.
type served struct {
	t       *testing.T
	cluster *cluster.Cluster
	dir     string // its site files, state and log
	args    []string
	process *exec.Cmd
	plugin  rig.Plugin
}

var buildBinary = sync.OnceValues(func() (string, error) {
	dir, err := os.MkdirTemp("", "understudy-test-")
	if err != nil {
		return "", err
	}
	builtBinary = filepath.Join(dir, "understudy")
	if output, err := exec.Command("go", "build", "-o", builtBinary, "understudy/cmd/understudy").CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, output)
	}
	return builtBinary, nil
})

func must[T any](value T, err error) func(t *testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serve starts a daemon beside a cluster, and prints its log if the test fails.
func serve(t *testing.T, c *cluster.Cluster, args ...string) *served {
	t.Helper()
	s := &served{t: t, cluster: c, dir: t.TempDir(), args: args}
	s.plugin = rig.Plugin{Jar: must(rig.PluginJar(t.Context(), os.Stderr))(t), Daemons: "127.0.0.1:0"}
	for _, file := range must(filepath.Glob(filepath.Join(c.ConfDir, "*.xml")))(t) {
		check(t, os.Symlink(file, filepath.Join(s.dir, filepath.Base(file))))
	}
	t.Cleanup(func() {
		s.kill()
		if t.Failed() {
			t.Logf("the daemon's log:\n%s", s.log())
		}
	})
	s.start()
	return s
}

// start runs the daemon, again on the same port if it has run before.
func (s *served) start() {
	t := s.t
	t.Helper()
	s.writeSite(nil)
	log := must(os.Create(filepath.Join(s.dir, "log")))(t)
	defer log.Close()
	s.process = exec.Command(must(buildBinary())(t), append([]string{"serve", "--json", "--conf-dir", s.dir}, s.args...)...)
	s.process.Stderr = log
	check(t, s.process.Start())
	var serving struct{ Link, Fingerprint string }
	check(t, json.Unmarshal([]byte(s.awaitLog(`"msg":"serving"`)), &serving))
	s.plugin.Daemons, s.plugin.Fingerprint = serving.Link, serving.Fingerprint
}

// writeSite writes understudy-site.xml, with any more properties.
func (s *served) writeSite(more map[string]string) {
	properties := map[string]string{
		"understudy.state-dir":   s.dir,
		"understudy.link.listen": s.plugin.Daemons,
		"understudy.web.listen":  "127.0.0.1:0",
	}
	maps.Copy(properties, more)
	site := "<configuration>"
	for key, value := range properties {
		site += fmt.Sprintf("<property name=%q value=%q/>", key, value)
	}
	check(s.t, os.WriteFile(filepath.Join(s.dir, "understudy-site.xml"), []byte(site+"</configuration>"), 0o600))
}

func (s *served) signal(signal syscall.Signal) { check(s.t, s.process.Process.Signal(signal)) }

func (s *served) kill() {
	if s.process != nil && s.process.ProcessState == nil {
		_ = s.process.Process.Kill() // it may have ended by itself
		_ = s.process.Wait()
	}
}

// log is that of its latest start.
func (s *served) log() string { return string(must(os.ReadFile(filepath.Join(s.dir, "log")))(s.t)) }

// awaitLog returns the first line that has all the parts.
func (s *served) awaitLog(parts ...string) string {
	s.t.Helper()
	return awaitLine(s.t, s.cluster, s.log, parts...)
}

// awaitAMLog returns the first line of the AM's log that has all the parts.
func awaitAMLog(t *testing.T, c *cluster.Cluster, jobID string, parts ...string) string {
	t.Helper()
	return awaitLine(t, c, func() string {
		log, _ := c.AMLog(jobID) // the AM may not be up yet
		return log
	}, parts...)
}

func awaitLine(t *testing.T, c *cluster.Cluster, text func() string, parts ...string) (line string) {
	t.Helper()
	deadline := time.Now().Add(3 * time.Minute)
	check(t, c.Await(t.Context(), func() (bool, error) {
		if line = findLine(text(), parts...); line == "" && time.Now().After(deadline) {
			return false, fmt.Errorf("no line with %q", parts)
		}
		return line != "", nil
	}))
	return line
}

func findLine(text string, parts ...string) string {
next:
	for line := range strings.Lines(text) {
		for _, part := range parts {
			if !strings.Contains(line, part) {
				continue next
			}
		}
		if strings.HasSuffix(line, "\n") { // else it is still being written
			return line
		}
	}
	return ""
}

// pluginLog returns the plugin's lines of a job's AM log, and prints them if the test fails.
func pluginLog(t *testing.T, c *cluster.Cluster, jobID string) string {
	t.Helper()
	var lines strings.Builder
	for line := range strings.Lines(must(c.AMLog(jobID))(t)) {
		if strings.Contains(line, "understudy.plugin") {
			lines.WriteString(line)
		}
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the plugin's log:\n%s", &lines)
		}
	})
	return lines.String()
}

func requireLine(t *testing.T, text string, parts ...string) {
	t.Helper()
	if findLine(text, parts...) == "" {
		t.Errorf("no line with %q", parts)
	}
}

func forbidLine(t *testing.T, text string, parts ...string) {
	t.Helper()
	if line := findLine(text, parts...); line != "" {
		t.Errorf("unwanted line: %s", line)
	}
}

// stragglerJob has a map, number 1, whose first attempt hangs: only a backup ends the job in time.
func stragglerJob() workload.Spec {
	return workload.Spec{
		Maps: 3, MapTime: 4 * time.Second,
		Faults:     []workload.Fault{workload.Hang(workload.Map, 1, 0.05)},
		Properties: map[string]string{"mapreduce.task.progress-report.interval": "500"},
	}
}

const (
	byDaemon = "the daemon"
	byHadoop = "Hadoop's speculator"
)

// requireWinningBackup requires that a task was finished by a backup, and says who must have asked for it.
func requireWinningBackup(t *testing.T, result workload.Result, pluginLog string, phase workload.Phase, task int, asker string) {
	t.Helper()
	attempts := result.AttemptsOf(phase, task)
	// The winner need not be the youngest: a stalled first attempt may have been replaced.
	won := slices.ContainsFunc(attempts, func(a workload.Attempt) bool { return a.State == "SUCCEEDED" })
	if !won || attempts[0].State != "KILLED" {
		t.Errorf("%s %d should have lost to a backup: %+v", phase, task, attempts)
	}
	name := fmt.Sprintf("_%.1s_%06d ", strings.ToLower(string(phase)), task)
	requireLine(t, pluginLog, asker+" asked to LAUNCH", name, "APPLIED")
}
