package realtest

import (
	"encoding/json"
	"os/exec"
	"testing"
	"time"

	"understudy/bench/report"
	"understudy/bench/workload"
	"understudy/conf"
)

func TestHistoryOnHDFSReplaysToItsRecordedTimes(t *testing.T) {
	t.Parallel()
	c := sharedCluster(t)
	awaitSuccess(t, submitWorkload(t, workload.Spec{
		Maps: 3, MapTime: 2 * time.Second, Reduces: 1, ReduceTime: time.Second,
		Faults:     []workload.Fault{workload.Hang(workload.Map, 1, 0.05)},
		Properties: map[string]string{"mapreduce.task.progress-report.interval": "500"},
	}))
	_, done, err := must(conf.Load(c.ConfDir))(t).HistoryDirs()
	check(t, err)

	// The folder also holds the jobs of the tests before this one.
	command := exec.Command(must(buildBinary())(t), "bench", "trace", done, "--conf-dir", c.ConfDir, "--policy", "off,hadoop", "--json")
	command.Stderr = t.Output()
	var replayed report.Report
	check(t, json.Unmarshal(must(command.Output())(t), &replayed))

	t.Log(replayed.ReplayErrors)
	if e := replayed.ReplayErrors[0]; e.Policy != "recorded" || e.Median > 0.1 {
		t.Errorf("replay error = %+v, want 10%% at most", e)
	}
	if off, stock := replayed.Results[0], replayed.Results[1]; off.Delay <= 0 || stock.Backups == 0 {
		t.Errorf("off = %+v, hadoop = %+v: want the hung map to cause delay and a backup", off.Measures, stock.Measures)
	}
}
