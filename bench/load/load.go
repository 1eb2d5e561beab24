// Package load measures a real daemon process, which a simulated cluster in
// this process drives over the real link.
package load

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"understudy/bench/simcluster"
	"understudy/bridge/jobs"
)

// These bound a run, and the memory of its simulated cluster.
const (
	maxDuration     = time.Hour
	maxTasksInAJob  = 100_000
	attemptsPerNode = 40
)

// A Size is that of the simulated cluster's work.
type Size struct {
	Jobs    int // at once: one that finishes makes way for another
	Tasks   int // in each
	Running int // of each job's tasks, at once
}

// Options describe a run. A zero in Size stands for the scenario's default.
type Options struct {
	Scenario string
	Size
	Duration time.Duration // of the measured part
	Program  string        // the understudy binary
	Progress io.Writer
}

type scenario struct {
	size Size
	// prepare may change the run before anything is started.
	prepare func(r *run)
	// measure is called once every job is linked.
	measure func(r *run, ctx context.Context) (Result, error)
}

var (
	fullSize  = Size{Jobs: 1000, Tasks: 2000, Running: 200}
	scenarios = map[string]scenario{
		"steady":     {size: fullSize, measure: (*run).steady},
		"restart":    {size: fullSize, measure: (*run).restart},
		"neighbours": {size: fullSize, measure: (*run).neighbours},
		"churn":      {size: Size{Jobs: 200, Tasks: 100, Running: 50}, prepare: (*run).compressAnHour, measure: (*run).steady},
		"limits":     {size: Size{Jobs: 100, Tasks: 2000, Running: 200}, prepare: (*run).setLimits, measure: (*run).limits},
	}
)

// Scenarios lists the names that Options takes.
func Scenarios() string { return strings.Join(slices.Sorted(maps.Keys(scenarios)), ", ") }

// A run is a daemon, its cluster and the jobs on it.
type run struct {
	Options
	dir       string
	site      map[string]string // beyond the simulated cluster's own
	memoryCap uint64            // of the daemon, in bytes; 0 for none

	cluster *simcluster.Cluster
	daemon  *process
	fleet   *fleet
}

// Run plays one scenario, and stops all that it started.
func Run(ctx context.Context, options Options) (Result, error) {
	chosen, ok := scenarios[options.Scenario]
	if !ok {
		return Result{}, fmt.Errorf("no scenario named %q: expected one of %s", options.Scenario, Scenarios())
	}
	options.Jobs, options.Tasks = cmp.Or(options.Jobs, chosen.size.Jobs), cmp.Or(options.Tasks, chosen.size.Tasks)
	options.Running = cmp.Or(options.Running, min(chosen.size.Running, options.Tasks))
	if err := options.check(); err != nil {
		return Result{}, err
	}
	r := &run{Options: options, fleet: &fleet{size: options.Size}}
	r.site = map[string]string{"understudy.watch.enabled": "true"} // as by default: it looks for jobs with no link
	if chosen.prepare != nil {
		chosen.prepare(r)
	}
	result, err := r.play(ctx, chosen)
	return result, cmp.Or(context.Cause(ctx), err)
}

func (o *Options) check() error {
	switch {
	case o.Jobs < 1 || o.Jobs > jobs.MaxJobs:
		return fmt.Errorf("%d jobs: expected 1 to %d", o.Jobs, jobs.MaxJobs)
	case o.Tasks < 1 || o.Tasks > maxTasksInAJob:
		return fmt.Errorf("%d tasks in each job: expected 1 to %d", o.Tasks, maxTasksInAJob)
	case o.Running < 1 || o.Running > o.Tasks:
		return fmt.Errorf("%d running attempts in each job: expected 1 to %d, which is a job's tasks", o.Running, o.Tasks)
	case o.Jobs*o.Tasks > jobs.MaxTasksInAll || o.Jobs*o.Running > jobs.MaxRunningAll:
		return fmt.Errorf("%d tasks with %d running: one daemon takes %d and %d", o.Jobs*o.Tasks, o.Jobs*o.Running, jobs.MaxTasksInAll, jobs.MaxRunningAll)
	case o.Duration < time.Second || o.Duration > maxDuration:
		return fmt.Errorf("a duration of %v: expected 1s to %v", o.Duration, maxDuration)
	}
	return nil
}

func (r *run) play(ctx context.Context, chosen scenario) (result Result, err error) {
	if r.dir, err = os.MkdirTemp("", "understudy-load-"); err != nil {
		return Result{}, err
	}
	defer os.RemoveAll(r.dir)
	nodes := min(max(r.Jobs*r.Running/attemptsPerNode, 10), 10_000)
	if r.cluster, err = simcluster.Start(simcluster.Options{Nodes: nodes, NodeSlots: 2*r.Jobs*r.Running/nodes + 1}); err != nil {
		return Result{}, err
	}
	defer r.cluster.Stop()
	fmt.Fprintf(r.Progress, "Linking %d jobs of %d tasks, %d running in each, on %d nodes\n", r.Jobs, r.Tasks, r.Running, nodes)
	r.fleet.submit(r.cluster)
	if err := r.startDaemon(ctx); err != nil {
		return Result{}, err
	}
	defer func() { r.daemon.kill() }() // it may be another by then
	r.fleet.start(ctx, r.daemon)
	defer r.fleet.stop()
	if err := r.fleet.awaitLinks(ctx); err != nil {
		return Result{}, r.daemon.explain(err)
	}
	if result, err = chosen.measure(r, ctx); err == nil {
		err = r.countUnseen(ctx, &result)
	}
	return result, r.daemon.explain(err)
}

func (r *run) startDaemon(ctx context.Context) error {
	if err := r.cluster.WriteSite(r.dir, r.site); err != nil {
		return err
	}
	daemon, err := startProcess(ctx, r.Program, r.dir, r.memoryCap)
	if err == nil {
		r.daemon = daemon
	}
	return err
}

func (r *run) steady(ctx context.Context) (Result, error) { return r.measure(ctx, r.Duration) }

// restart gives the daemon no chance to close its links, as in a crash.
func (r *run) restart(ctx context.Context) (Result, error) {
	fmt.Fprintln(r.Progress, "Killing the daemon, and starting another")
	r.site["understudy.link.listen"] = r.daemon.Link
	killed := time.Now()
	r.daemon.kill()
	r.fleet.forgetLinks()
	if err := r.startDaemon(ctx); err != nil {
		return Result{}, err
	}
	if err := r.fleet.awaitLinks(ctx); err != nil {
		return Result{}, err
	}
	took := time.Since(killed)
	result, err := r.measure(ctx, r.Duration)
	result.RelinkS = took.Seconds()
	return result, err
}

// compressAnHour speeds the jobs' clocks up, so that the run covers an hour of them.
func (r *run) compressAnHour() {
	r.fleet.plugin.Speed = float64(time.Hour) / float64(r.Duration)
	r.fleet.plugin.BatchInterval = max(r.Duration/3600, 100*time.Millisecond)
}
