// Package demo runs one job with a straggler on a real Hadoop, first under
// Hadoop's own speculator and then under Understudy.
package demo

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"time"

	"understudy/bench/cluster"
	"understudy/bench/rig"
	"understudy/bench/workload"
	"understudy/bridge/daemon"
	"understudy/bridge/jobs"
)

// Options say which Hadoop to run, and where to narrate.
type Options struct {
	Version  string
	Progress io.Writer
}

// A Result is read from the two runs. Times run from the AM's start of the job to its end.
type Result struct {
	HadoopVersion   string  `json:"hadoop_version"`
	StockS          float64 `json:"stock_s"`
	UnderstudyS     float64 `json:"understudy_s"`
	Backups         int     `json:"backups"` // that the daemon asked for and the AM launched
	BackupsWon      int     `json:"backups_won"`
	OutputIdentical bool    `json:"output_identical"`

	OutputCorrect   bool `json:"output_correct"` // against sums worked out from the input
	StockBackups    int  `json:"stock_backups"`
	StockBackupsWon int  `json:"stock_backups_won"`
}

// job is the same in both runs, Hadoop's settings included.
var job = workload.Spec{
	Name: "demo", Maps: 8, MapTime: 30 * time.Second, Reduces: 2, ReduceTime: time.Second,
	Faults:     []workload.Fault{workload.Slow(workload.Map, 3, 0.1, 0.25)},
	Properties: map[string]string{"mapreduce.task.progress-report.interval": "2000"},
}

const story = "The job has 8 maps of 30 s. A quarter of the way in, map 3 falls to a tenth of its speed."

// Run starts a cluster, runs the job twice, and stops all that it started.
func Run(ctx context.Context, options Options) (Result, error) {
	out := options.Progress
	if _, err := rig.PluginJar(ctx, out); err != nil {
		return Result{}, err
	}
	if _, err := workload.Jar(ctx, out); err != nil {
		return Result{}, err
	}
	c, err := cluster.Start(ctx, cluster.Options{Version: options.Version, Progress: out})
	if err != nil {
		return Result{}, err
	}
	defer c.Stop()
	fmt.Fprintf(out, "ResourceManager: %s\nWarming up, so that neither run pays for a cold cluster\n", c.ResourceManagerURL)
	if _, err := runJob(ctx, c, workload.Spec{Name: "warm-up", Maps: len(c.Nodes), Reduces: 1}, io.Discard); err != nil {
		return Result{}, err
	}

	fmt.Fprintf(out, "\n%s\n\nRun 1 of 2: Hadoop's own speculator\n", story)
	stock, err := runJob(ctx, c, job, out)
	if err != nil {
		return Result{}, err
	}

	fmt.Fprintln(out, "\nRun 2 of 2: Understudy")
	r, err := rig.Start(ctx, c, rig.Options{Options: daemon.Options{Log: slog.New(newNarrator(out))}})
	if err != nil {
		return Result{}, err
	}
	defer r.Stop()
	fmt.Fprintf(out, "Dashboard: %s\n", r.WebAddress())
	helped, err := runJob(ctx, c, r.Plugin.Attach(job), out)
	if err != nil {
		return Result{}, err
	}
	return compare(c.Version, stock, helped, r.Jobs.Totals().Backups[jobs.ByUnderstudy]), nil
}

func runJob(ctx context.Context, c *cluster.Cluster, spec workload.Spec, out io.Writer) (workload.Result, error) {
	run, err := workload.Submit(ctx, c, spec)
	if err != nil {
		return workload.Result{}, err
	}
	stop := showProgress(ctx, run, spec, out)
	result, err := run.Wait(ctx)
	stop()
	if err == nil && result.State != "SUCCEEDED" {
		err = fmt.Errorf("%s ended as %s: %s", run.JobID, result.State, result.Diagnostics)
	}
	return result, err
}

func compare(version string, stock, helped workload.Result, ours jobs.Tally) Result {
	result := Result{
		HadoopVersion:   version,
		StockS:          stock.Finished.Sub(stock.Started).Seconds(),
		UnderstudyS:     helped.Finished.Sub(helped.Started).Seconds(),
		Backups:         ours.Launched,
		BackupsWon:      ours.Won,
		OutputIdentical: stock.OutputDigest == helped.OutputDigest,
		OutputCorrect:   stock.OutputCorrect && helped.OutputCorrect,
	}
	for _, attempt := range stock.Attempts {
		if attempt.Number > 0 { // no attempt of this job fails, so every later one is a backup
			result.StockBackups++
			if attempt.State == "SUCCEEDED" {
				result.StockBackupsWon++
			}
		}
	}
	return result
}
