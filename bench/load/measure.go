package load

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"github.com/montanaflynn/stats"
	"golang.org/x/sync/errgroup"

	"understudy/bench/simcluster"
)

const samplesInARun = 6

// A Result is of the measured part of a run, which starts once every job is linked.
type Result struct {
	Scenario  string  `json:"scenario"`
	DurationS float64 `json:"duration_s"`
	Cores     int     `json:"machine_cores"` // shared by the daemon and the simulated cluster

	Jobs            int     `json:"jobs"`
	Tasks           int     `json:"tasks"`
	RunningAttempts int     `json:"running_attempts"` // the mean of the samples
	JobsFinished    int     `json:"jobs_finished"`
	ReportsPerS     float64 `json:"reports_per_s"`
	Requests        int     `json:"requests"`

	CPUCores float64 `json:"cpu_cores"`
	RSSMiB   float64 `json:"rss_mib"` // the peak since the daemon started

	// From sending a batch to having read the reply, for batches that brought a request.
	P50MS float64 `json:"p50_ms"`
	P99MS float64 `json:"p99_ms"`
	// The same for every batch.
	AllP99MS float64 `json:"all_batches_p99_ms"`
	AllMaxMS float64 `json:"all_batches_max_ms"`

	// Dropped counts links that were cut or refused, and reports that the daemon's metrics do not show.
	Dropped int `json:"dropped"`

	Pages      int     `json:"pages"` // of the dashboard's API and the metrics
	PagesMaxMS float64 `json:"pages_max_ms"`

	Samples    []Sample    `json:"samples"`
	RelinkS    float64     `json:"relink_s,omitzero"` // from the kill until every job had a reply again
	Neighbours *Neighbours `json:"neighbours,omitzero"`
	Limits     *Limits     `json:"limits,omitzero"`
}

// A Sample is the daemon at one moment.
type Sample struct {
	AtS             float64 `json:"at_s"`
	RunningAttempts int     `json:"running_attempts"`
	RSSMiB          float64 `json:"rss_mib"`
	Goroutines      int     `json:"goroutines"`
}

// measure watches the jobs and the daemon for a time, with the dashboard in use.
func (r *run) measure(ctx context.Context, duration time.Duration) (Result, error) {
	before, err := r.daemon.usage()
	if err != nil {
		return Result{}, err
	}
	r.fleet.takeTraffic()
	result := Result{Scenario: r.Scenario, Cores: runtime.NumCPU(), Jobs: r.Jobs, Tasks: r.Jobs * r.Tasks}
	group, ctx := errgroup.WithContext(ctx)
	visiting, leave := context.WithCancel(ctx)
	var pages []float64
	group.Go(func() (err error) {
		pages, err = r.visit(visiting)
		return err
	})
	group.Go(func() (err error) {
		defer leave()
		result.Samples, err = r.sample(ctx, before.at, duration)
		return err
	})
	if err := group.Wait(); err != nil {
		return Result{}, err
	}
	after, err := r.daemon.usage()
	result.summarise(r.fleet.takeTraffic(), before, after)
	result.Pages, result.PagesMaxMS = len(pages), percentile(pages, 100)
	return result, err
}

func (r *run) sample(ctx context.Context, began time.Time, duration time.Duration) (samples []Sample, err error) {
	for i := range time.Duration(samplesInARun) {
		if !simcluster.Pause(ctx, time.Until(began.Add(duration*(i+1)/samplesInARun))) {
			return nil, ctx.Err()
		}
		now, err := r.daemon.usage()
		if err != nil {
			return nil, err
		}
		goroutines, err := r.daemon.metric(ctx, "go_goroutines")
		if err != nil {
			return nil, err
		}
		s := Sample{now.at.Sub(began).Seconds(), r.fleet.running(), now.rssMiB, goroutines}
		fmt.Fprintf(r.Progress, "  %4.0f s  %d attempts running  %.0f MiB  %d goroutines\n", s.AtS, s.RunningAttempts, s.RSSMiB, s.Goroutines)
		samples = append(samples, s)
	}
	return samples, nil
}

func (r *Result) summarise(t traffic, before, after usage) {
	r.DurationS = after.at.Sub(before.at).Seconds()
	for _, sample := range r.Samples {
		r.RunningAttempts += sample.RunningAttempts
	}
	r.RunningAttempts /= len(r.Samples)
	r.JobsFinished, r.ReportsPerS, r.Requests, r.Dropped = t.finished, float64(t.reports)/r.DurationS, t.requests, t.failures
	r.CPUCores, r.RSSMiB = (after.cpuSeconds-before.cpuSeconds)/r.DurationS, after.peakMiB
	r.P50MS, r.P99MS = percentile(t.deciding, 50), percentile(t.deciding, 99)
	r.AllP99MS, r.AllMaxMS = percentile(t.batches, 99), percentile(t.batches, 100)
}

// percentile is 0 of no values.
func percentile(values []float64, percent float64) float64 {
	value, err := stats.PercentileNearestRank(values, percent)
	if err != nil {
		return 0
	}
	return value
}

// countUnseen ends the jobs, and holds the reports that they sent against the daemon's own count.
func (r *run) countUnseen(ctx context.Context, result *Result) error {
	r.fleet.stop()
	seen, err := r.daemon.metric(ctx, "understudy_reports_total")
	result.Dropped += max(r.fleet.sent-seen, 0)
	return err
}
