package peers

import (
	"cmp"
	"math"
	"slices"
	"time"

	"understudy/speculator"
)

// The values that the paper recommends.
const (
	lateCapShare   = 0.1
	latePercentile = 0.25 // of task rates, and of nodes' work
	lateMinRunTime = time.Minute
)

// LATE is the rule of Zaharia et al., OSDI 2008. It takes Spec.Room as the slots.
func LATE(job *speculator.Job) speculator.Policy {
	return &late{base: newBase(job), work: make([]float64, job.Cluster.Nodes+1)}
}

type late struct {
	base
	finished [2]ascending // rates
	work     []float64    // summed progress, by NodeID

	running    ascending // rates
	candidates []lateCandidate
	ranked     ascending // work, or empty if it has changed
}

type lateCandidate struct {
	attempt        *speculator.Attempt
	rate, timeLeft float64
}

func (l *late) Observe(attempt *speculator.Attempt, before *speculator.Report) {
	if l.observe(attempt, before) {
		l.finished[attempt.ID.Kind].add(l.rate(attempt, attempt.At))
	}
	if int(attempt.Node) < len(l.work) {
		l.work[attempt.Node] += workOf(&attempt.Report) - workOf(before)
		l.ranked = l.ranked[:0]
	}
}

func workOf(report *speculator.Report) float64 {
	if report.State > speculator.Succeeded {
		return 0
	}
	return float64(report.Progress)
}

func (l *late) rate(attempt *speculator.Attempt, at time.Duration) float64 {
	return float64(attempt.Progress) / max(l.runTime(attempt, at).Seconds(), 0.001)
}

func (l *late) Judge(now time.Duration) {
	phase := l.current()
	room := int(math.Ceil(lateCapShare*float64(l.job.Spec.Room)-1e-9)) - phase.Backups
	if room <= 0 || l.tasksWait(phase) {
		return
	}
	l.running, l.candidates = l.running[:0], l.candidates[:0]
	for _, slot := range phase.Leads {
		attempt := l.job.At(slot)
		rate := l.rate(attempt, now)
		l.running = append(l.running, rate)
		if attempt.Copies == 1 && now-attempt.Start >= lateMinRunTime {
			l.candidates = append(l.candidates, lateCandidate{attempt, rate, (1 - float64(attempt.Progress)) / rate})
		}
	}
	if len(l.candidates) == 0 {
		return
	}
	slices.Sort(l.running)
	finished := l.finished[phase.Kind]
	slow := slices.DeleteFunc(l.candidates, func(c lateCandidate) bool {
		return !belowPercentile(l.running.atMost(c.rate)+finished.atMost(c.rate), len(l.running)+len(finished))
	})
	slices.SortStableFunc(slow, func(a, b lateCandidate) int { return cmp.Compare(b.timeLeft, a.timeLeft) })
	for _, c := range slow[:min(room, len(slow))] {
		l.launch(c.attempt)
	}
}

// belowPercentile reports whether the highest of the lowest few values is below
// the interpolated percentile of all.
func belowPercentile(few, all int) bool { return float64(few-1) < latePercentile*float64(all-1) }

// Allows keeps backups off the nodes that have done least.
func (l *late) Allows(node speculator.NodeID, extra bool, _ time.Duration) bool {
	if !extra {
		return true
	}
	if len(l.ranked) == 0 {
		l.ranked = append(l.ranked, l.work[1:]...)
		slices.Sort(l.ranked)
	}
	return !belowPercentile(l.ranked.atMost(l.work[node]), len(l.ranked))
}
