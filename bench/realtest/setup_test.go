package realtest

import (
	"archive/zip"
	"bytes"
	"crypto/rand"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"understudy/bench/cluster"
	"understudy/bench/workload"
	"understudy/bridge/setup"
	"understudy/conf"
)

// command runs another of the binary's commands with the daemon's site files.
func (s *served) command(args ...string) string {
	s.t.Helper()
	cmd := exec.Command(must(buildBinary())(s.t), append(args, "--conf-dir", s.dir)...)
	cmd.Stderr = s.t.Output()
	output, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("%v: %v\n%s", args, err, output)
	}
	return string(output)
}

// setUp runs `setup` for a daemon, with the jar's place on the nodes in a folder of the test's.
func (s *served) setUp(site map[string]string) (result setup.Result) {
	s.t.Helper()
	s.writeSite(site)
	nodeJar := filepath.Join(s.t.TempDir(), setup.JarFile)
	check(s.t, json.Unmarshal([]byte(s.command("setup", "--json", "--out", s.t.TempDir(), "--node-jar", nodeJar)), &result))
	return result
}

func propertiesOf(t *testing.T, file string) map[string]string {
	t.Helper()
	return must(conf.ReadJob(bytes.NewReader(must(os.ReadFile(file))(t)), file))(t).Map()
}

// runTinyJob returns its ID, and whether its AM loaded the plugin.
func runTinyJob(t *testing.T, properties map[string]string) (jobID string, loaded bool) {
	t.Helper()
	run := submitWorkload(t, workload.Spec{Maps: 1, Properties: properties})
	awaitSuccess(t, run)
	return run.JobID, pluginLog(t, sharedCluster(t), run.JobID) != ""
}

// teraGenWith runs an example as an operator would, with one-job.xml on its command line.
func teraGenWith(t *testing.T, c *cluster.Cluster, written setup.Result, option string) (jobID string) {
	t.Helper()
	return runExample(t, c, cluster.Client{
		Main: "terasort.TeraGen", Args: []string{"-conf", filepath.Join(written.Dir, setup.OneJobFile), option, "1000", "/teragen/" + rand.Text()},
	})
}

func TestOneJobOptsInWithTheFileThatSetupWrites(t *testing.T) {
	t.Parallel()
	c := sharedCluster(t)
	daemon := serve(t, c)
	written := daemon.setUp(nil)

	jobID := teraGenWith(t, c, written, "-Dmapreduce.job.maps=1")

	requireLine(t, daemon.log(), `"msg":"job linked"`, jobID)
	check(t, c.Await(t.Context(), func() (bool, error) {
		return findLine(daemon.command("doctor"), "ok", "recent jobs", "loaded the plugin") != "", nil
	}))
	if report := daemon.command("doctor"); strings.Contains(report, "warning") {
		t.Errorf("doctor on a sound cluster:\n%s", report)
	}
}

// The nodes' site files are those in the folder that yarn.application.classpath names.
func TestRollOutAndRollBackWithAStaleClient(t *testing.T) {
	t.Parallel()
	c := sharedCluster(t)
	daemon := serve(t, c)
	written := daemon.setUp(nil)
	client := propertiesOf(t, filepath.Join(written.Dir, setup.ClientsFile))
	check(t, os.Link(filepath.Join(written.Dir, setup.JarFile), written.NodeJar))
	jobID, _ := runTinyJob(t, client)
	requireLine(t, daemon.log(), `"msg":"job linked"`, jobID)

	nodes := t.TempDir()
	check(t, os.Link(filepath.Join(written.Dir, setup.RollBackFile), filepath.Join(nodes, written.RollBackTo)))
	check(t, os.Remove(written.NodeJar))
	client["yarn.application.classpath"] = nodes + "," + c.ConfDir

	if _, loaded := runTinyJob(t, client); loaded {
		t.Error("the plugin loaded after the roll-back")
	}
}

func TestRollOutAndRollBackWithAFrameworkTarball(t *testing.T) {
	t.Parallel()
	c := sharedCluster(t)
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	must(writer.Create("empty"))(t)
	check(t, writer.Close())
	dir := "/framework/" + rand.Text()
	check(t, c.WriteFiles(t.Context(), dir, map[string][]byte{"mapreduce.zip": archive.Bytes()}))
	client := map[string]string{
		"mapreduce.application.framework.path": dir + "/mapreduce.zip#framework",
		setup.ClasspathKey:                     "$PWD/framework/*," + must(conf.Load(c.ConfDir))(t).Written(setup.ClasspathKey),
	}
	daemon := serve(t, c)
	written := daemon.setUp(client)
	maps.Copy(client, propertiesOf(t, filepath.Join(written.Dir, setup.ClientsFile)))
	check(t, os.Link(filepath.Join(written.Dir, setup.JarFile), written.NodeJar))
	jobID, _ := runTinyJob(t, client)
	requireLine(t, daemon.log(), `"msg":"job linked"`, jobID)

	check(t, os.Link(filepath.Join(written.Dir, setup.RollBackFile), written.RollBackTo))
	check(t, os.Remove(written.NodeJar))

	if _, loaded := runTinyJob(t, client); loaded {
		t.Error("the plugin loaded after the roll-back")
	}
}
