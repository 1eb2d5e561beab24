package ab

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"understudy/bench/cluster"
	"understudy/bench/rig"
	"understudy/bench/workload"
	"understudy/bridge/daemon"
	"understudy/conf"
)

// mapsEnding is a job's progress once its first maps have ended. Hadoop counts 5% for
// the setup and 45% for the maps, which are at two thirds until they sort.
const mapsEnding = 0.4

// hadoop is the real testbed.
type hadoop struct {
	cluster   *cluster.Cluster
	pluginJar string
	files     archive
}

func startHadoop(ctx context.Context, o Options, files archive) (bed testbed, stop func(), err error) {
	h := hadoop{cluster: o.Cluster, files: files}
	if h.pluginJar, err = rig.PluginJar(ctx, o.Progress); err != nil {
		return nil, nil, err
	}
	if _, err := workload.Jar(ctx, o.Progress); err != nil {
		return nil, nil, err
	}
	if h.cluster != nil {
		return h.run, func() {}, nil
	}
	if h.cluster, err = cluster.Start(ctx, cluster.Options{Progress: o.Progress}); err != nil {
		return nil, nil, err
	}
	fmt.Fprintln(o.Progress, "Warming up, so that no arm pays for a cold cluster")
	if _, err := h.runJob(ctx, workload.Spec{Name: "warm-up", Maps: len(h.cluster.Nodes), Reduces: 1}, func() {}); err != nil {
		h.cluster.Stop()
		return nil, nil, fmt.Errorf("warming up: %w", err)
	}
	return h.run, h.cluster.Stop, nil
}

func (h hadoop) run(ctx context.Context, t *trial, eased func()) ([]byte, error) {
	if t.arm == Understudy {
		return h.runWithDaemon(ctx, t, eased)
	}
	spec := t.spec
	spec.LibJars = []string{h.pluginJar} // unused, but every arm should pay for shipping it
	return h.runJob(ctx, spec, eased)
}

// runWithDaemon gives the job a new daemon that sees no other job, since the
// other arms' runs would tell it which node or task is about to be slow.
func (h hadoop) runWithDaemon(ctx context.Context, t *trial, eased func()) ([]byte, error) {
	log, err := os.Create(h.files.path(t, ".log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	r, err := rig.Start(ctx, h.cluster, rig.Options{
		Options: daemon.Options{
			RecordDir: h.files.path(t, ""),
			Log:       slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug})),
		},
		Adjust: func(s *conf.Settings) { s.History.Enabled, s.Watch.Enabled = false, false },
	})
	if err != nil {
		return nil, err
	}
	defer r.Stop()
	content, err := h.runJob(ctx, r.Plugin.Attach(t.spec), eased)
	if err == nil && r.Jobs.Totals().Batches == 0 {
		err = errors.New("the plugin never reached the daemon, so the job ran under Hadoop's speculator")
	}
	return content, err
}

// runJob returns the history file of a job that gave the right output.
func (h hadoop) runJob(ctx context.Context, spec workload.Spec, eased func()) ([]byte, error) {
	run, err := workload.Submit(ctx, h.cluster, spec)
	if err != nil {
		return nil, err
	}
	if err := run.AwaitProgress(ctx, mapsEnding); err != nil {
		return nil, err
	}
	eased()
	result, err := run.Wait(ctx)
	switch {
	case err != nil:
		return nil, err
	case result.State != "SUCCEEDED":
		return nil, fmt.Errorf("%s ended as %s: %s", run.JobID, result.State, result.Diagnostics)
	case !result.OutputCorrect:
		return nil, fmt.Errorf("%s succeeded, but its output is wrong", run.JobID)
	}
	return run.HistoryFile(ctx)
}
