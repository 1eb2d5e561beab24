// Package audit says, from the history of finished jobs, whether speculation
// helps or hurts a cluster, and which jobs and nodes to act on. It takes jobs
// one at a time, in bounded memory. See docs/history.md.
package audit

import (
	"sync"
	"time"

	"understudy/bridge/history"
	"understudy/conf"
	"understudy/speculator"
)

// fewestRuns is how many earlier runs it takes to call a phase of one task slow.
const fewestRuns = 3

// A Finding is all that the audit needs of one job. It is small however large the job.
type Finding struct {
	job        Job
	recurrence string
	nodes      nodeRecords
	timeline   *timeline
	single     []*phase // of one task, to be set against earlier runs
}

// Examine does the work that grows with a job, so call it on many goroutines.
// It neither changes job nor keeps the bulk of it. config is nil if there is none.
func Examine(job *history.Job, config *conf.Config) *Finding {
	f := &Finding{job: countAttempts(job), recurrence: job.Recurrence(config), nodes: nodeRecords{}}
	f.job.readSettings(config)
	maps := newPhase(job, history.Map, 0)
	phases := [2]*phase{maps, newPhase(job, history.Reduce, maps.end)}
	f.timeline = newTimeline(job, phases)
	if job.Uber {
		return f // its tasks take turns inside the master, where no backup can run
	}
	for i, p := range phases {
		f.nodes.time(p)
		// A phase that never ended has no end to compare.
		switch row := f.job.Phases()[i]; {
		case len(p.races) != row.Tasks:
		case row.Tasks == 1:
			f.single = append(f.single, p)
			fallthrough
		default:
			p.measure(row)
		}
	}
	return f
}

// An Audit adds up findings. Goroutines may share one.
type Audit struct {
	names *redactor

	mutex                           sync.Mutex
	summary                         Summary
	levels                          map[LevelCount]int // keys have no count
	periods                         periods
	nodes                           nodeRecords
	unsafe, skewed, optIns, actions *board
	latest                          latestJobs
	problems                        []Problem
	earlierRuns                     *speculator.Cluster
}

// New returns an empty audit. With redact, it keeps no name of a job, user, queue, host or file.
func New(redact bool) *Audit {
	return &Audit{
		names: newRedactor(redact), levels: map[LevelCount]int{}, periods: periods{}, nodes: nodeRecords{},
		unsafe: newBoard(unsafeScore), skewed: newBoard(skewScore), optIns: newBoard(optInScore), actions: newBoard(actionScore),
		earlierRuns: speculator.NewCluster(),
	}
}

// Add takes over a finding and returns its job's row. Add each job once, and
// runs of a recurring job oldest first.
func (a *Audit) Add(f *Finding) Job {
	a.mutex.Lock()
	defer a.mutex.Unlock()

	for _, p := range f.single {
		a.compareWithEarlierRuns(f, p)
	}
	job := &f.job
	job.sumPhases()
	a.names.redact(f)
	a.nodes.add(f.nodes)
	f.single, f.nodes = nil, nil

	a.summary.add(job)
	a.periods.add(job)
	a.latest.add(job)
	for _, p := range job.Phases() {
		if p.Tasks > 0 {
			a.levels[LevelCount{Level: p.Level, Cause: p.Cause}]++
		}
	}
	for _, b := range []*board{a.unsafe, a.skewed, a.optIns, a.actions} {
		b.add(f)
	}
	return *job
}

// compareWithEarlierRuns judges a task that has no peers by the prior that the daemon would have had.
func (a *Audit) compareWithEarlierRuns(f *Finding, p *phase) {
	if f.recurrence == "" {
		return
	}
	kind, winner := p.taskType.Kind(), p.races[0].winner
	if prior := a.earlierRuns.Prior(f.recurrence)[kind]; prior.Runs >= fewestRuns {
		p.early = norm{Millis((prior.Startup + prior.Work) * float64(second)), prior.Bytes, prior.Records}
		p.late = p.early
		row := f.job.Phases()[p.taskType]
		p.measure(row)
		row.SkewLoss, row.Heavy = 0, nil // more input than last time is not skew
	}
	a.earlierRuns.Learn(speculator.Study(&speculator.FinishedJob{Recurrence: f.recurrence, End: winner.Finish.Time(), Attempts: []speculator.FinishedAttempt{{
		ID: speculator.AttemptID{Kind: kind}, State: speculator.Succeeded, End: time.Duration(p.work(winner)) * time.Millisecond,
		Bytes: winner.Counters.InputBytes, Records: winner.Counters.InputRecords,
	}}}))
}
