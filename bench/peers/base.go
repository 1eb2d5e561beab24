package peers

import (
	"slices"
	"time"

	"understudy/speculator"
)

// base is what the peers from other systems share.
type base struct {
	job *speculator.Job
	// mapsEnd is when the last map ended, or NotStarted.
	mapsEnd time.Duration
	// waitingBackups counts, by kind, the backups that have no container yet.
	waitingBackups [2]int
}

func newBase(job *speculator.Job) base { return base{job: job, mapsEnd: speculator.NotStarted} }

func (*base) KeepsOwnCaps() bool { return true }

// Allows has no wish beyond the one that every sim.Placer is granted.
func (*base) Allows(speculator.NodeID, bool, time.Duration) bool { return true }

// observe keeps the counts, and reports whether the attempt has just won its task.
func (b *base) observe(attempt *speculator.Attempt, before *speculator.Report) bool {
	if attempt.Backup && attempt.State == speculator.Waiting {
		b.waitingBackups[attempt.ID.Kind]++
	}
	if attempt.Backup && before.State == speculator.Waiting {
		b.waitingBackups[attempt.ID.Kind]--
	}
	won := attempt.State == speculator.Succeeded
	if won && attempt.ID.Kind == speculator.Map && !b.mapsRemain() {
		b.mapsEnd = attempt.At
	}
	return won && attempt.Start != speculator.NotStarted
}

func (b *base) mapsRemain() bool {
	maps := &b.job.Phases[speculator.Map]
	return maps.Finished < maps.Tasks
}

// current is the phase to judge. A reduce that waits for maps is not slow, and
// these systems never meet one, so they are spared the mistake.
func (b *base) current() *speculator.Phase {
	if b.mapsRemain() {
		return &b.job.Phases[speculator.Map]
	}
	return &b.job.Phases[speculator.Reduce]
}

// tasksWait reports whether some of a phase's tasks wait for want of a slot.
func (b *base) tasksWait(phase *speculator.Phase) bool {
	return b.job.Cluster.Full && phase.Waiting > b.waitingBackups[phase.Kind]
}

// runTime is how long an attempt had run at a time. A reduce's clock starts when
// the maps end, as it would in a system that starts one stage after another.
func (b *base) runTime(attempt *speculator.Attempt, at time.Duration) time.Duration {
	if attempt.ID.Kind == speculator.Reduce {
		return max(at-max(attempt.Start, b.mapsEnd), 0)
	}
	return at - attempt.Start
}

// readAt is when an attempt's counters are taken to have been read. These systems
// hear from a stalled task too, so silence counts as a report of no progress.
func (b *base) readAt(attempt *speculator.Attempt, now time.Duration) time.Duration {
	return max(attempt.At, now-b.job.Spec.Rules.ReportInterval)
}

// size is the input of an attempt's task in bytes, or 0 if that does not show yet.
func (b *base) size(attempt *speculator.Attempt) float64 {
	if attempt.ID.Kind == speculator.Map {
		return float64(b.job.Phases[speculator.Map].Size(attempt.ID.Task))
	}
	if attempt.Progress <= 0 {
		return 0
	}
	return float64(attempt.Bytes) / min(3*float64(attempt.Progress), 1)
}

func (b *base) launch(attempt *speculator.Attempt) {
	b.job.Propose(attempt, speculator.Launch, speculator.Straggling, speculator.Estimate{})
}

// ascending is a list that stays sorted.
type ascending []float64

func (a *ascending) add(value float64) { *a = slices.Insert(*a, a.atMost(value), value) }

// atMost counts the values that are no greater than limit.
func (a ascending) atMost(limit float64) int {
	count, _ := slices.BinarySearchFunc(a, limit, func(value, limit float64) int {
		if value <= limit {
			return -1
		}
		return 1
	})
	return count
}

// A mean is 0 while it is empty.
type mean struct{ sum, count float64 }

func (m *mean) add(value float64) { m.sum, m.count = m.sum+value, m.count+1 }
func (m *mean) value() float64    { return m.sum / max(m.count, 1) }

// sizes gives a task whose size does not show the mean size of those finished.
type sizes struct{ finished mean }

func (s *sizes) orUsual(size float64) float64 {
	if size > 0 {
		return size
	}
	return max(s.finished.value(), 1)
}
