package trace

import (
	"context"
	"fmt"
	"slices"
	"time"

	"understudy/bench/peers"
	"understudy/bench/report"
	"understudy/bench/sim"
	"understudy/bench/suite"
)

// Options supply what the files do not record.
type Options struct {
	// Suite gives SWIM jobs their run times and, in each of its scenarios, their
	// faults. It gives recorded jobs their report interval and spare containers.
	Suite *suite.Suite
	Seed  uint64
	// SWIMJobs is how many jobs to take from each SWIM file; 0 for all.
	SWIMJobs int
}

// Workloads returns each recording twice, the second time pessimistic, and each
// SWIM file twice for each scenario, the second time with the single-task opt-in.
func (t *Traces) Workloads(options Options) ([]sim.Workload, error) {
	if err := checkSamples(t.samples, options); err != nil {
		return nil, err
	}
	var workloads []sim.Workload
	for _, r := range t.recordings {
		workloads = append(workloads, r.workload(options.Suite, options.Seed, false), r.workload(options.Suite, options.Seed, true))
	}
	for _, s := range t.samples {
		for i := range options.Suite.Scenarios {
			w := s.workload(&options.Suite.Scenarios[i], options)
			optedIn := w
			optedIn.Name, optedIn.Jobs = w.Name+", single-task opt-in", slices.Clone(w.Jobs)
			for j := range optedIn.Jobs {
				optedIn.Jobs[j].SingleTask = true
			}
			workloads = append(workloads, w, optedIn)
		}
	}
	return workloads, nil
}

// Describe returns the options for a report on [Traces.Workloads]. To find the
// replay's error, it replays each recording with its own backups, and then
// under Hadoop's rule wherever the job had that switched on.
func (t *Traces) Describe(ctx context.Context, options Options) (report.Options, error) {
	described := report.Options{
		Title:     fmt.Sprintf("Replay of traces, seed %d", options.Seed),
		Reference: peers.Reference, Apart: true, Skipped: t.skipped,
	}
	off := 0
	for _, r := range t.recordings {
		w := r.workload(options.Suite, options.Seed, false)
		recorded := make([]time.Duration, len(r.jobs))
		for i, job := range r.jobs {
			w.Jobs[i].SwitchedOff, recorded[i] = job.off, job.Finish.Since(job.Launch)
			if job.off != [2]bool{} {
				off++
			}
		}
		for _, policy := range []sim.Policy{r.asRecorded(), peers.Stock} {
			replayed, err := w.Run(ctx, policy)
			if err != nil {
				return report.Options{}, err
			}
			described.ReplayErrors = append(described.ReplayErrors, report.NewReplayError(r.name, policy.Name, recorded, replayed))
		}
	}
	if len(t.recordings) > 0 {
		described.Notes = append(described.Notes,
			"A backup that never ran does as a first attempt of like size in its phase did. Pessimistic: it takes as long as its own task did.",
			"Delay is counted from a replay without failed attempts, in which stragglers (over 1.5 times the median) take the median time.",
			fmt.Sprintf("Every phase is taken to be safe to run twice, and to have speculation on. Jobs recorded with it off in a phase: %d.", off))
	}
	if len(t.samples) > 0 {
		described.Notes = append(described.Notes, "A SWIM file gives only the sizes of jobs. Their run times and faults are the scenario's.")
	}
	return described, nil
}
