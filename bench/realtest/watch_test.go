package realtest

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"understudy/bench/rig"
	"understudy/bench/workload"
	"understudy/bridge/daemon"
	"understudy/bridge/jobs"
	"understudy/bridge/watch"
	"understudy/conf"
)

// A watchRig is a daemon that polls often, and its log.
type watchRig struct {
	*rig.Rig
	logPath string
}

func startWatching(t *testing.T) watchRig {
	t.Helper()
	c := sharedCluster(t)
	log, err := os.Create(filepath.Join(t.TempDir(), "daemon.log"))
	if err != nil {
		t.Fatal(err)
	}
	r, err := rig.Start(t.Context(), c, rig.Options{
		Options: daemon.Options{Log: slog.New(slog.NewTextHandler(log, nil))},
		Adjust: func(s *conf.Settings) {
			s.History.Enabled, s.YARN.PollInterval = false, 500*time.Millisecond
			s.Watch.PollInterval, s.Watch.RequestsPerAM, s.Watch.RequestsInAll = time.Second, 300, 1200
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	w := watchRig{r, log.Name()}
	t.Cleanup(func() {
		r.Stop()
		log.Close()
		t.Logf("%+v\n%s", r.Watch.Totals(), w.log())
	})
	return w
}

func (w watchRig) log() string {
	text, _ := os.ReadFile(w.logPath)
	return string(text)
}

func (w watchRig) await(t *testing.T, what string, done func() bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	if err := sharedCluster(t).Await(ctx, func() (bool, error) { return done(), nil }); err != nil {
		t.Fatalf("waiting for %s: %v", what, err)
	}
}

func (w watchRig) awaitCause(t *testing.T, run *workload.Run, want watch.Cause) {
	t.Helper()
	w.await(t, "the cause "+string(want), func() bool {
		status, _ := w.Watch.Status(run.JobID)
		return status.Cause == want
	})
}

func TestAJobWithoutThePluginIsWatchedAndLeftAlone(t *testing.T) {
	w := startWatching(t)
	run := submitWorkload(t, workload.Spec{
		Maps: 2, MapTime: time.Second, Reduces: 3, ReduceTime: 5 * time.Second,
		Faults: []workload.Fault{workload.Hang(workload.Reduce, 1, 0.5)},
		Properties: map[string]string{
			"mapreduce.task.progress-report.interval": "500",
			// Hadoop's own speculator sleeps through the job.
			"mapreduce.job.speculative.retry-after-no-speculate": "600000",
		},
	})
	w.awaitCause(t, run, watch.NoPlugin)
	shown := regexp.MustCompile(fmt.Sprintf(`msg="would launch" job=%s attempt=\w+_r_000001_0 node=([\d.]+) `, run.JobID))
	w.await(t, "a launch to be shown", func() bool { return shown.MatchString(w.log()) })

	polls := w.Jobs.Totals().Batches
	w.await(t, "two more polls", func() bool { return w.Jobs.Totals().Batches >= polls+2 })
	attempts, err := run.Attempts(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	hung := workload.Result{Attempts: attempts}.AttemptsOf(workload.Reduce, 1)
	if node := shown.FindStringSubmatch(w.log())[1]; len(attempts) != 5 || hung[0].State != "RUNNING" || hung[0].Node != node {
		t.Errorf("want one attempt of each task, and the hung one still on %s: %+v", node, attempts)
	}

	if err := sharedCluster(t).Kill(t.Context(), run.AppID); err != nil {
		t.Fatal(err)
	}
	w.await(t, "the watch to end with the job", func() bool { return w.Jobs.Totals().Jobs[jobs.Watched] == 0 })
}

func TestWatchingFollowsHadoopsBackupAndKnowsAnUberJob(t *testing.T) {
	needLong(t)
	w := startWatching(t)
	stock := submitWorkload(t, workload.Spec{
		Maps: 3, MapTime: 4 * time.Second, Reduces: 1, ReduceTime: 4 * time.Second,
		Faults:     []workload.Fault{workload.Hang(workload.Map, 1, 0.05)},
		Properties: map[string]string{"mapreduce.task.progress-report.interval": "500"},
	})
	uber := submitWorkload(t, workload.Spec{
		Maps: 1, MapTime: 10 * time.Minute, Properties: map[string]string{"mapreduce.job.ubertask.enable": "true"},
	})
	w.awaitCause(t, uber, watch.Uber)
	awaitSuccess(t, stock)
	if got := w.Jobs.Totals().Backups; got[jobs.ByHadoop].Won != 1 || got[jobs.ByUnderstudy].Launched != 0 {
		t.Errorf("backups by Understudy and by Hadoop: %+v", got)
	}
}
