package realtest

import (
	"testing"
	"time"

	"understudy/bench/cluster"
	"understudy/bench/workload"
	"understudy/conf"
)

func TestALinkedJobIsServedThroughBothFailovers(t *testing.T) {
	t.Run("simple", func(t *testing.T) { failOver(t, cluster.Options{HighAvailability: true}) })
	t.Run("secure", func(t *testing.T) {
		failOver(t, cluster.Options{HighAvailability: true, Secure: true, Properties: map[string]string{
			"hadoop.rpc.protection": "integrity", "dfs.data.transfer.protection": "integrity",
		}})
	})
}

func failOver(t *testing.T, options cluster.Options) {
	c := ownCluster(t, options)
	daemon := serve(t, c)
	spec := stragglerJob()
	spec.MapTime, spec.Faults = 20*time.Second, []workload.Fault{workload.Hang(workload.Map, 1, 0.4)}
	run := must(workload.Submit(t.Context(), c, daemon.plugin.Attach(spec)))(t)
	daemon.awaitLog(`"msg":"job linked"`, run.JobID)
	must(run.AwaitAttempt(t.Context(), func(a workload.Attempt) bool { return a.Task == 1 && a.Progress > 0.05 }))(t)

	check(t, c.Crash(cluster.ResourceManager))
	check(t, c.Crash(cluster.NameNode))
	forbidLine(t, daemon.log(), `"msg":"launch"`, "_m_000001_") // too early to prove anything
	t.Log("with both down:", awaitAMLog(t, c, run.JobID, byDaemon+" asked to LAUNCH", "_m_000001 ", "APPLIED"))
	check(t, c.Promote(t.Context(), cluster.NameNode))
	check(t, c.Promote(t.Context(), cluster.ResourceManager))

	next := must(workload.Submit(t.Context(), c, daemon.plugin.Attach(workload.Spec{Maps: 2, MapTime: time.Second})))(t)
	result := awaitSuccess(t, run)
	log := pluginLog(t, c, run.JobID)
	requireWinningBackup(t, result, log, workload.Map, 1, byDaemon)
	forbidLine(t, log, "no link to")
	awaitSuccess(t, next)
	requireLine(t, daemon.log(), `"msg":"job linked"`, next.JobID)
	daemon.awaitLog(`"address":"` + must(must(conf.Load(c.ConfDir))(t).ResourceManagers())(t)[1])
	requireWinInHistory(t, c, run.JobID)
}
