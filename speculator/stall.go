package speculator

import "math"

const (
	// Until spells have been seen, one of about a report's length is as likely as
	// not to last, but these are the least such lengths, in seconds.
	evenDrop  = 1.5
	evenStall = 4.0
	evenStart = 20.0
	// commonStall is how long a stall that many attempts share is put down to a
	// cause that a backup would meet too.
	commonStall = 45.0
)

// A motion is when an attempt's progress or counters last changed.
type motion struct {
	moved    bool
	movedAt  float64
	activity int64   // the sum of its counters
	ownGap   float64 // before its last movement, if that was longer than usual
	halting  bool    // so was the gap before that: it is slow, not pausing
}

// A quiet is how long an attempt may go without moving.
type quiet struct {
	usual, longest float64
	starting       bool // its work, or a stage of it, has yet to begin
}

func (a *adaptive) quiet(t *track, p *peers) quiet {
	q := quiet{usual: p.gap.Mean, starting: !t.moved || t.waited(t.last.progress) || p.before(t.last.progress) != p.after(t.last.progress)}
	switch {
	case t.halting:
		q.usual = 1.5 * t.ownGap
	case t.moved:
	case a.waking.Weight > 0:
		q.usual = a.waking.Mean
	case p.taskTime > 0:
		// All that can be seen is that it has outlasted its peers.
		q.usual = a.startup.Mean + max(t.weight*p.taskTime, p.gap.Mean)*math.Exp(leastFault)
	default:
		q.usual = math.Inf(1)
	}
	q.longest = 1.2*q.usual + 0.5
	return q
}

func (q quiet) spells(h *Habits) *Spells {
	if q.starting {
		return &h.Starts
	}
	return &h.Stalls
}

// chanceHung is that of an attempt that has been still for longer than it may.
func (a *adaptive) chanceHung(q quiet, still float64) float64 {
	even := max(evenStall, q.usual+1)
	if q.starting {
		even = max(evenStart, q.usual)
	}
	return q.spells(&a.own).chanceLasts(still-q.usual, even)
}

// endStall counts the stall, if any, of an attempt that moves or ends.
func (a *adaptive) endStall(t *track, p *peers, now float64, passed bool) bool {
	q, still := a.quiet(t, p), now-t.movedAt
	if still <= q.longest {
		return false
	}
	for _, habits := range a.habits() {
		q.spells(habits).add(still-q.usual, 1, passed)
	}
	return true
}

// noteMovement times the gap since the last movement, and says whether it was a
// pause, which says nothing of the attempt's speed.
func (a *adaptive) noteMovement(t *track, p *peers, attempt *Attempt, now float64, waited bool) bool {
	stalled, gap, first := a.endStall(t, p, now, true), now-t.movedAt, !t.moved
	t.moved, t.movedAt = true, now
	switch {
	case attempt.State != Running:
	case first:
		if a.waking.Weight > 0 {
			gap = min(gap, 3*a.waking.Mean)
		}
		if attempt.ID.Kind == Map {
			a.waking.add(gap, 1, habitMemory)
		}
		return now-t.last.at > 1.5*p.gap.Mean
	case !waited:
		p.gap.add(min(gap, 2*p.gap.Mean), 1, habitMemory)
		long := gap > 1.5*p.gap.Mean
		if t.halting = long && t.ownGap > 0; long {
			t.ownGap = gap
			return !t.halting
		}
		t.ownGap = 0
	}
	return stalled
}
