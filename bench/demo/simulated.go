package demo

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"understudy/bench/simcluster"
	"understudy/bridge/daemon"
	"understudy/bridge/jobs"
)

// SimulatedOptions say how to run the demo that needs no Hadoop.
type SimulatedOptions struct {
	Duration time.Duration // 0 to run until the context ends
	Speed    float64       // of the jobs' clocks; 0 for that of the wall
	Progress io.Writer
}

// A SimulatedResult is what the daemon counted.
type SimulatedResult struct {
	Simulated   bool    `json:"simulated"`
	DurationS   float64 `json:"duration_s"`
	Jobs        int     `json:"jobs"` // that linked
	Reports     uint64  `json:"reports"`
	Backups     int     `json:"backups"`
	BackupsWon  int     `json:"backups_won"`
	BackupsLost int     `json:"backups_lost"`
	SavedS      float64 `json:"estimated_task_time_saved_s"`
	SpentS      float64 `json:"container_time_spent_s"`
}

var simulatedCluster = simcluster.Options{Nodes: 40, NodeSlots: 12, SlowNodes: map[int]float64{7: 0.25, 23: 0.4}}

// simulatedJobs are each run again and again. The last three show why a straggler may get no backup.
var simulatedJobs = []simcluster.Spec{
	{Name: "sessionize-clicks", User: "etl", Tasks: [2]int{400, 40}, Slots: 100, TaskTime: 30 * time.Second, Stragglers: 0.04},
	{Name: "build-search-index", User: "search", Tasks: [2]int{120, 12}, Slots: 60, TaskTime: 40 * time.Second, Stragglers: 0.05},
	{Name: "compact-logs", User: "etl", Tasks: [2]int{48, 0}, Slots: 48, TaskTime: 20 * time.Second, Stragglers: 0.1},
	{Name: "fraud-features", User: "risk", Tasks: [2]int{24, 4}, Slots: 24, TaskTime: 15 * time.Second, Stragglers: 0.15},
	{
		Name: "SELECT region, sum(amount) FROM sales (Stage-1)", User: "analyst", Tasks: [2]int{60, 8}, Slots: 30, TaskTime: 25 * time.Second, Stragglers: 0.08,
		Settings: map[string]string{"understudy.map.level": "cautious", "understudy.reduce.level": "cautious"},
	},
	{
		Name: "export-orders", User: "billing", Tasks: [2]int{16, 0}, Slots: 16, TaskTime: 20 * time.Second, Stragglers: 0.1,
		Settings: map[string]string{"mapred.output.format.class": "org.apache.hadoop.mapred.lib.db.DBOutputFormat"},
	},
	{
		Name: "send-receipts", User: "billing", Tasks: [2]int{12, 0}, Slots: 12, TaskTime: 20 * time.Second, Stragglers: 0.1,
		Settings: map[string]string{"mapreduce.map.speculative": "false"},
	},
}

// Simulate runs the real daemon, in this process, for a simulated cluster.
// The end of ctx is no error.
func Simulate(ctx context.Context, options SimulatedOptions) (SimulatedResult, error) {
	c, err := simcluster.Start(simulatedCluster)
	if err != nil {
		return SimulatedResult{}, err
	}
	defer c.Stop()
	dir, err := os.MkdirTemp("", "understudy-demo-")
	if err != nil {
		return SimulatedResult{}, err
	}
	defer os.RemoveAll(dir)
	d, err := c.NewDaemon(dir, options.Progress)
	if err != nil {
		return SimulatedResult{}, err
	}
	if options.Duration > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, options.Duration)
		defer cancel()
	}
	fmt.Fprintf(options.Progress, "The real daemon, on a simulated cluster of %d nodes, %d of them slow. Ctrl-C stops it.\nDashboard: %s\n",
		simulatedCluster.Nodes, len(simulatedCluster.SlowNodes), d.WebAddress())

	began := time.Now()
	linked := keepJobsRunning(ctx, c, d, options)
	totals := d.Jobs.Totals()
	ours := totals.Backups[jobs.ByUnderstudy]
	return SimulatedResult{
		Simulated: true, DurationS: time.Since(began).Seconds(), Jobs: linked, Reports: totals.Reports,
		Backups: ours.Launched, BackupsWon: ours.Won, BackupsLost: ours.Lost, SavedS: ours.Saved.Seconds(), SpentS: ours.Spent.Seconds(),
	}, nil
}

// keepJobsRunning runs the daemon and the jobs until ctx ends, and counts the links made.
func keepJobsRunning(ctx context.Context, c *simcluster.Cluster, d *daemon.Daemon, options SimulatedOptions) int {
	var linked atomic.Int64
	speed := max(options.Speed, 1)
	plugin := simcluster.Plugin{
		Daemon: d.LinkAddress(), Fingerprint: d.Fingerprint(),
		Speed: speed, BatchInterval: time.Duration(float64(time.Second) / speed),
		OnBatch: func(batch simcluster.Batch) {
			if batch.First {
				linked.Add(1)
			}
		},
	}
	var running sync.WaitGroup
	running.Go(func() { d.Run(ctx) })
	for _, spec := range simulatedJobs {
		running.Go(func() {
			// The first runs are under way, so that there is something to see at once.
			spec.ReportInterval, spec.Age = time.Second, spec.TaskTime/4
			for ; ctx.Err() == nil; spec.Age = 0 {
				c.Submit(spec).Run(ctx, plugin)
			}
		})
	}
	for began := time.Now(); simcluster.Pause(ctx, progressInterval); {
		active, attempts := c.Running()
		ours := d.Jobs.Totals().Backups[jobs.ByUnderstudy]
		fmt.Fprintf(options.Progress, "  %4.0f s  %d jobs, %d attempts running  backups: %d launched, %d won, %d lost\n",
			time.Since(began).Seconds(), active, attempts, ours.Launched, ours.Won, ours.Lost)
	}
	running.Wait()
	return int(linked.Load())
}
