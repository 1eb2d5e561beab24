package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"

	"golang.org/x/sync/errgroup"

	"understudy/bench/report"
	"understudy/speculator"
)

// Off is the policy that never speculates.
var Off = Policy{Name: "off"}

// Compare runs every workload under every policy, on all cores, and returns the
// series in that order. If tick is set, any goroutine calls it after each of the
// [Steps] simulated jobs.
func Compare(ctx context.Context, workloads []Workload, policies []Policy, tick func()) ([]report.Series, error) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	var series []report.Series
	faultFree := make([][]report.Job, len(workloads))
	start := func(workload *Workload, policy Policy, faultFree bool) []report.Job {
		jobs := make([]report.Job, len(workload.Jobs))
		group.Go(func() error { return workload.run(ctx, policy, faultFree, jobs, tick) })
		return jobs
	}
	for i := range workloads {
		workload := &workloads[i]
		faultFree[i] = start(workload, Off, true)
		for _, policy := range policies {
			series = append(series, report.Series{
				Scenario: workload.Name, Policy: policy.Name, Faulty: workload.Faulty,
				Jobs: start(workload, policy, false),
			})
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for i := range series {
		for j, job := range faultFree[i/len(policies)] {
			series[i].Jobs[j].FaultFree = job.Time
		}
	}
	return series, nil
}

// Steps is how many jobs [Compare] simulates.
func Steps(workloads []Workload, policies []Policy) int {
	jobs := 0
	for i := range workloads {
		jobs += len(workloads[i].Jobs)
	}
	return jobs * (len(policies) + 1)
}

// Run returns the outcome of each job under one policy, without its FaultFree time.
func (w *Workload) Run(ctx context.Context, policy Policy) ([]report.Job, error) {
	jobs := make([]report.Job, len(w.Jobs))
	return jobs, w.run(ctx, policy, false, jobs, nil)
}

func (w *Workload) run(ctx context.Context, policy Policy, faultFree bool, outcomes []report.Job, tick func()) error {
	if w.Cluster.Nodes < 1 || w.Cluster.Nodes > speculator.MaxNodes {
		return fmt.Errorf("%s: a cluster needs 1 to %d nodes, not %d", w.Name, speculator.MaxNodes, w.Cluster.Nodes)
	}
	m := &master{
		cluster:   w.Cluster,
		tick:      cmp.Or(w.Cluster.ReportInterval, quietTick),
		faultFree: faultFree,
		link:      newLink(policy, w.Cluster.Nodes),
	}
	for i := range w.Jobs {
		err := w.Jobs[i].check(&w.Cluster)
		if err == nil {
			outcomes[i], err = m.run(ctx, &w.Jobs[i])
		}
		if err != nil {
			return cmp.Or(ctx.Err(), fmt.Errorf("%s, job %d, policy %s: %w", w.Name, i+1, policy.Name, err))
		}
		if tick != nil {
			tick()
		}
	}
	return nil
}

func (j *Job) check(cluster *Cluster) error {
	switch {
	case j.Containers < 1:
		return errors.New("the job may hold no containers")
	case j.Luck == nil:
		return errors.New("the job has no Luck")
	case j.NodeSpeeds != nil && len(j.NodeSpeeds) != cluster.Nodes:
		return fmt.Errorf("%d speeds given for %d nodes", len(j.NodeSpeeds), cluster.Nodes)
	}
	return nil
}
