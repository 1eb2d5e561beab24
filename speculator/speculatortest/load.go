// Package speculatortest builds the mid-run jobs on which decisions are timed.
package speculatortest

import (
	"fmt"
	"math/rand/v2"
	"time"

	"understudy/speculator"
)

// A Size is a job's maps, and how many of them are running. The rest have finished.
type Size struct{ Tasks, Running int }

func (s Size) String() string { return fmt.Sprintf("%d-%d", s.Tasks, s.Running) }

// Sizes are the sizes at which decisions are timed.
var Sizes = []Size{{100, 20}, {1000, 200}, {10_000, 2000}, {100_000, 5000}}

// The shape of the job.
const (
	TaskTime   = 60 * time.Second
	SlowShare  = 0.03 // of running attempts
	SlowSpeed  = 0.2
	splitBytes = 128 << 20
	nodes      = 200
)

// A Load is a job in mid-run. Each running attempt that finishes is lost and run
// again, so the job keeps its size for as long as it is driven.
type Load struct {
	Job *speculator.Job
	Now time.Duration

	running  []speculator.Report
	runTimes []time.Duration
	next     int
	verdicts []speculator.Verdict
}

// NewLoad builds a job, the same for the same size.
func NewLoad(size Size, policy speculator.NewPolicy) (*Load, error) {
	random := rand.New(rand.NewPCG(1, uint64(size.Tasks)))
	spec := speculator.Spec{Rules: speculator.DefaultRules()}
	// No pause, so that every decision is a whole scan.
	spec.Rules.PauseAfterLaunch, spec.Rules.PauseAfterNone = 0, 0
	maps := speculator.PhaseSpec{Tasks: size.Tasks, Sizes: make([]int64, size.Tasks), Speculative: true, Level: speculator.LevelFull}
	for i := range maps.Sizes {
		maps.Sizes[i] = splitBytes
	}
	spec.Phases[speculator.Map] = maps
	cluster := speculator.NewCluster()
	cluster.Nodes = nodes
	var hosts [nodes]speculator.NodeID
	for i := range hosts {
		hosts[i] = cluster.Node(fmt.Sprint("node", i))
	}
	job, err := speculator.NewJob(spec, cluster, policy)
	if err != nil {
		return nil, err
	}

	l := &Load{Job: job, Now: time.Hour, verdicts: make([]speculator.Verdict, 0, 2*size.Running)}
	for task := range size.Tasks {
		report := speculator.Report{ID: speculator.AttemptID{Task: int32(task)}, Node: hosts[task%nodes]}
		runTime := time.Duration(float64(TaskTime) * (0.9 + 0.2*random.Float64()))
		if task < size.Tasks-size.Running {
			l.begin(&report, l.Now-2*TaskTime)
			l.advance(&report, runTime, report.Start+runTime)
			continue
		}
		age := time.Duration(random.Float64() * float64(runTime))
		if random.Float64() < SlowShare {
			runTime = time.Duration(float64(runTime) / SlowSpeed)
		}
		l.begin(&report, l.Now-age)
		for _, at := range []time.Duration{l.Now - age*2/3, l.Now - age/3, l.Now} {
			l.advance(&report, runTime, at)
		}
		l.running, l.runTimes = append(l.running, report), append(l.runTimes, runTime)
	}
	return l, nil
}

// Running returns the latest report of each running attempt.
func (l *Load) Running() []speculator.Report { return l.running }

// Report moves the clock on by one attempt's share of the report interval, and
// has that attempt report.
func (l *Load) Report() {
	l.Now += l.Job.Spec.Rules.ReportInterval / time.Duration(len(l.running))
	report := &l.running[l.next]
	l.advance(report, l.runTimes[l.next], l.Now)
	if report.State == speculator.Succeeded {
		report.State = speculator.Killed
		l.Job.Observe(report)
		report.ID.Number++
		l.begin(report, l.Now)
	}
	if l.next++; l.next == len(l.running) {
		l.next = 0
	}
}

// Decide makes one decision.
func (l *Load) Decide() []speculator.Verdict {
	return l.Job.Decide(l.verdicts[:0], l.Now)
}

func (l *Load) begin(report *speculator.Report, at time.Duration) {
	*report = speculator.Report{ID: report.ID, Node: report.Node, State: speculator.Running, Requested: at - time.Second, Start: at, At: at}
	l.Job.Observe(report)
}

func (l *Load) advance(report *speculator.Report, runTime, at time.Duration) {
	done := min(float64(at-report.Start)/float64(runTime), 1)
	report.At, report.Stage, report.Progress = at, speculator.StageMap, float32(done)
	report.Bytes = int64(done * splitBytes)
	report.Records, report.Written = report.Bytes/128, report.Bytes/128
	if done == 1 {
		report.State = speculator.Succeeded
	}
	l.Job.Observe(report)
}
