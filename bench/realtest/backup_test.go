package realtest

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"regexp"
	"syscall"
	"testing"
	"time"

	"understudy/bench/cluster"
	"understudy/bench/workload"
)

func TestMapAndReduceStragglersLoseToTheDaemonsBackups(t *testing.T) {
	t.Parallel()
	c := sharedCluster(t)
	daemon := serve(t, c)
	spec := stragglerJob()
	spec.Reduces, spec.ReduceTime = 3, 3*time.Second
	spec.Faults = append(spec.Faults, workload.Slow(workload.Reduce, 2, 0.02, 0.1))
	run := submitWorkload(t, daemon.plugin.Attach(spec))

	result := awaitSuccess(t, run)

	log := pluginLog(t, c, run.JobID)
	requireWinningBackup(t, result, log, workload.Map, 1, byDaemon)
	requireWinningBackup(t, result, log, workload.Reduce, 2, byDaemon)
	requireLine(t, result.AttemptsOf(workload.Map, 1)[0].Diagnostics+"\n", "Understudy launched a backup: ")
	requireLine(t, must(c.AMLog(run.JobID))(t), "Diagnostics report from", "_m_000001_1", "Backup launched by Understudy")
	forbidLine(t, log, byHadoop+" asked", "APPLIED")
	daemon.awaitLog(`"msg":"job closed"`, run.JobID)
	requireLine(t, daemon.log(), `"msg":"launch"`, "_m_000001_0", `"reason":`)
	requireLine(t, daemon.log(), `"msg":"backup won"`, "_m_000001_", `"by":"understudy"`)
	requireLine(t, daemon.log(), `"msg":"backup won"`, "_r_000002_", `"by":"understudy"`)

	daemon.signal(syscall.SIGTERM)
	if err := daemon.process.Wait(); err != nil {
		t.Errorf("after SIGTERM: %v", err)
	}
}

func TestPhaseWithItsSwitchOffGetsNoBackup(t *testing.T) {
	t.Parallel()
	c := sharedCluster(t)
	daemon := serve(t, c)
	spec := stragglerJob()
	spec.Faults = []workload.Fault{workload.Slow(workload.Map, 1, 0.1, 0.05)}
	spec.Properties["mapreduce.map.speculative"] = "false"
	run := submitWorkload(t, daemon.plugin.Attach(spec))

	result := awaitSuccess(t, run)

	if len(result.Attempts) != spec.Maps {
		t.Errorf("attempts: %+v, want one for each map", result.Attempts)
	}
	requireLine(t, daemon.log(), `"msg":"job linked"`, run.JobID)
	forbidLine(t, daemon.log(), `"msg":"launch"`)
}

var exampleJobID = regexp.MustCompile(`job_\d+_\d+`)

// runExample runs a program of Hadoop's examples jar to its end, and returns its job's ID.
func runExample(t *testing.T, c *cluster.Cluster, client cluster.Client) string {
	t.Helper()
	client.Main, client.Jars = "org.apache.hadoop.examples."+client.Main, []string{c.ExamplesJar()}
	return exampleJobID.FindString(must(c.Run(t.Context(), client))(t))
}

func TestWordCountGivesTheSameOutputWithAndWithoutUnderstudy(t *testing.T) {
	t.Parallel()
	c := sharedCluster(t)
	daemon := serve(t, c)
	dir := "/wordcount/" + rand.Text()
	files := map[string][]byte{}
	for file := range 2 {
		var text []byte
		for word := range 50_000 {
			text = fmt.Appendf(text, "word%d\n", word*word%(997+file))
		}
		files[fmt.Sprint(file)] = text
	}
	check(t, c.WriteFiles(t.Context(), dir+"/in", files))

	runExample(t, c, cluster.Client{Main: "WordCount", Args: []string{dir + "/in", dir + "/without"}})
	jobID := runExample(t, c, cluster.Client{
		Main: "WordCount", Args: []string{dir + "/in", dir + "/with"},
		Properties: daemon.plugin.Properties(nil), LibJars: []string{daemon.plugin.Jar},
	})

	without, with := must(c.ReadOutput(dir+"/without"))(t), must(c.ReadOutput(dir+"/with"))(t)
	if len(without) == 0 || !bytes.Equal(without, with) {
		t.Errorf("the outputs differ: %d bytes without, %d with", len(without), len(with))
	}
	requireLine(t, daemon.log(), `"msg":"job linked"`, jobID, `"map_level":"full"`, `"reduce_level":"full"`)
}

func TestUberJobRunsUntouched(t *testing.T) {
	t.Parallel()
	c := sharedCluster(t)
	daemon := serve(t, c)
	run := submitWorkload(t, daemon.plugin.Attach(workload.Spec{
		Maps: 2, Reduces: 1, Properties: map[string]string{"mapreduce.job.ubertask.enable": "true"},
	}))

	awaitSuccess(t, run)

	requireLine(t, must(c.AMLog(run.JobID))(t), "Uberizing job")
	forbidLine(t, daemon.log(), `"msg":"job linked"`)
}
