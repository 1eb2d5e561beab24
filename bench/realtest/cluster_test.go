package realtest

import (
	"slices"
	"strings"
	"testing"
	"time"

	"understudy/bench/workload"
)

func TestWorkloadSpreadsOverNodesAndItsFaultsStrike(t *testing.T) {
	c := sharedCluster(t)
	run := submitWorkload(t, workload.Spec{
		Maps: 4, MapTime: time.Second, MapSizes: []float64{2},
		Reduces: 2, ReduceTime: time.Second, ReduceSizes: []float64{3},
		Faults: []workload.Fault{workload.Hang(workload.Map, 1, 0.05), workload.Slow(workload.Reduce, 1, 0.025, 0.5)},
		Properties: map[string]string{
			"mapreduce.reduce.speculative":            "false",
			"mapreduce.task.progress-report.interval": "500",
		},
	})
	// A reduce handles its records in the last third of its progress.
	_, err := run.AwaitAttempt(t.Context(), func(a workload.Attempt) bool {
		return a.Phase == workload.Reduce && a.Task == 1 && a.Progress > 0.84 && a.Progress < 0.99
	})
	if err != nil {
		t.Fatal(err)
	}
	result := awaitSuccess(t, run)

	nodes := map[string]bool{}
	for _, a := range result.Attempts {
		t.Logf("%s %s on %s from %v for %v", a.ID, a.State, a.Node, a.Start.Sub(result.Submitted), a.Finish.Sub(a.Start))
		if slices.Contains(c.Nodes, a.Node) {
			nodes[a.Node] = true
		}
	}
	if len(nodes) < 2 {
		t.Errorf("attempts ran on %v, want several of %v", nodes, c.Nodes)
	}
	if slow := result.AttemptsOf(workload.Reduce, 1)[0]; slow.Finish.Sub(result.AttemptsOf(workload.Map, 1)[0].Finish) < 9*time.Second {
		t.Errorf("the slow reduce should end 10 s after the last map: %+v", slow)
	}
	if hung := result.AttemptsOf(workload.Map, 1); len(hung) != 2 || !strings.Contains(hung[0].Diagnostics, "Speculation") {
		t.Errorf("the hung map should lose to Hadoop's backup: %+v", hung)
	}
	if log, err := c.AMLog(run.JobID); !strings.Contains(log, "DefaultSpeculator") {
		t.Errorf("the AM's log does not name its speculator (error: %v)", err)
	}
}
