package watch

import (
	"math"
	"slices"
	"time"

	"understudy/speculator"
)

// suspicion is how many times its peers' run time makes a task a suspect. It is
// below what a policy launches for, so that a verdict finds the attempts read.
const suspicion = 1.25

// A listing is one reply's tasks, and the attempts then read of its suspects.
type listing struct {
	entries  []entry
	suspects []suspect
	counts   counts
	now      time.Duration
}

type entry struct {
	row
	slow     bool
	attempts []row // nil unless read
}

// A suspect is a task whose attempts are worth a request.
type suspect struct {
	entry    *entry
	slowness float64
	readAt   time.Duration // 0 if never
}

// list keeps the rows that are the phase's own, and picks the suspects. It changes nothing.
func (p *phase) list(rows []row, counts counts, now time.Duration, mapsRemain bool) *listing {
	l := &listing{counts: counts, now: now, entries: make([]entry, 0, min(len(rows), len(p.tasks)))}
	listed := make([]bool, len(p.tasks))
	for _, r := range rows {
		if r.ID.valid && r.ID.Kind == p.kind && int(r.ID.Task) < len(p.tasks) && !listed[r.ID.Task] {
			listed[r.ID.Task] = true
			l.entries = append(l.entries, entry{row: r})
		}
	}
	usual := p.usualRunTime(l)
	for i := range l.entries {
		e := &l.entries[i]
		if e.State != "RUNNING" && e.State != "SCHEDULED" {
			continue
		}
		t, slowness, stalled := &p.tasks[e.ID.Task], 0.0, false
		waitsForMaps := p.kind == speculator.Reduce && mapsRemain
		if e.State == "RUNNING" && !waitsForMaps {
			slowness, stalled = p.runTime(&e.row, now-p.cadence)/usual, p.stalled(t, &e.row, now)
			e.slow = slowness > suspicion || stalled
		}
		// A task that stops may be committing, which only its attempt shows.
		unread := t.readAt == 0 || t.readWith != counts.attempts+counts.lost || stalled && t.readProgress != e.progress()
		if e.slow && unread || t.needsReading(&e.row) {
			l.suspects = append(l.suspects, suspect{e, slowness, t.readAt})
		}
	}
	return l
}

// usualRunTime is the median, in seconds, over finished and running tasks; +Inf if there is none.
func (p *phase) usualRunTime(l *listing) float64 {
	var times []float64
	for i := range l.entries {
		if seconds := p.runTime(&l.entries[i].row, l.now-p.cadence/2); seconds > 0 {
			times = append(times, seconds)
		}
	}
	if len(times) == 0 {
		return math.Inf(1)
	}
	slices.Sort(times)
	return times[(len(times)-1)/2]
}

// runTime is how many seconds a task took or is on course to take; 0 if there is no telling.
func (p *phase) runTime(r *row, reportedAt time.Duration) float64 {
	start := p.clock.at(r.StartMillis)
	switch {
	case r.State == "SUCCEEDED":
		return (p.clock.at(r.FinishMillis) - start).Seconds()
	case r.State == "RUNNING" && r.progress() > 0:
		return max(reportedAt-start, 0).Seconds() / float64(r.progress())
	}
	return 0
}

// stalled reports whether a running task has let a report go by without progress.
func (p *phase) stalled(t *task, r *row, now time.Duration) bool {
	if r.progress() == 0 {
		return now-p.clock.at(r.StartMillis) > 2*p.cadence
	}
	return len(t.live) == 1 && t.live[0].Progress == r.progress() && now-t.live[0].At > 2*p.cadence
}

// needsReading reports whether the task's row cannot be put down to one known attempt.
func (t *task) needsReading(r *row) bool {
	if len(t.live) != 1 {
		return t.seen
	}
	return r.progress() < t.live[0].Progress || t.readAt != 0 && t.live[0].State < speculator.Running
}
