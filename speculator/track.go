package speculator

import "math"

const (
	// dropRate is the chance that an attempt falls to a lower speed, per report.
	dropRate = 0.003
	// A gap this many times the usual one, and a second more, is a stall.
	stallGaps = 1.25
)

// A leg is a stretch of an attempt's run, of one or more steps between reports.
type leg struct {
	seconds float64
	thirds  [3]float64 // how much of each third of progress it covered
	count   float64
	steps   float64
}

func (l *leg) add(other *leg) {
	l.seconds, l.count, l.steps = l.seconds+other.seconds, l.count+other.count, l.steps+other.steps
	for i := range l.thirds {
		l.thirds[i] += other.thirds[i]
	}
}

// A mark is where an attempt was at a report.
type mark struct{ at, progress, count float64 }

// A track is what the adaptive policy has measured of one attempt. Times are in seconds.
type track struct {
	gauge  gauge
	weight float64 // its task's size against the average
	heavy  float64 // the slowness that its task has had in earlier runs

	last, from mark    // the latest report, and the one that began the open step
	begun      bool    // from is set
	fetchable  float64 // the progress that the finished maps allowed a reduce at from

	moved    bool
	movedAt  float64
	activity int64   // the sum of its counters
	ownGap   float64 // before its last movement, if that was longer than usual
	halting  bool    // so was the gap before that: it is slow, not pausing

	// steady is its run up to a suspected drop in speed, and recent is the rest.
	steady, recent leg
	dropOdds       float64
	fromRest       bool // steady is one step, which began before any work

	entry    entry
	node     NodeID
	evidence float64 // that it has given against its node
	forecast forecast
}

// measure takes a report of a running or successful attempt.
func (a *adaptive) measure(t *track, attempt *Attempt) {
	p := &a.peers[attempt.ID.Kind]
	now := t.read(attempt)
	if attempt.ID.Kind == Reduce && attempt.Bytes > 0 && now.progress > 0 {
		size := float64(attempt.Bytes) / min(3*now.progress, 1)
		if p.bytes == 0 {
			p.bytes = size
		}
		t.weight = weigh(size, p.bytes)
	}
	activity := attempt.Bytes + attempt.Records + attempt.Written
	moved := now.progress != t.last.progress || activity != t.activity
	t.last, t.activity = now, activity
	p.furthest = max(p.furthest, now.count/t.weight)

	ended, waited := attempt.State == Succeeded, attempt.ID.Kind == Reduce && t.waited()
	switch {
	case !moved && t.moved && !waited && !ended:
		return // the step stays open
	case !moved && !ended:
		t.movedAt = now.at
	case a.noteMovement(t, p, attempt, waited), waited, !t.begun:
	case now.at-t.from.at < p.gap.Mean/2 && !ended:
		return
	default:
		a.takeStep(t, p, attempt)
	}
	t.from, t.begun, t.fetchable = now, true, a.fetchable()
}

// read takes the attempt's place from a report, and turns to a map's counters
// for good once its progress has been anything but a rising fraction.
func (t *track) read(attempt *Attempt) mark {
	now := mark{attempt.At.Seconds(), float64(attempt.Progress), float64(attempt.Records)}
	if attempt.Records <= 0 {
		now.count = float64(max(attempt.Bytes, 0))
	}
	if attempt.ID.Kind == Reduce {
		now.count = 0
	}
	if attempt.State == Succeeded {
		now.progress = 1
	}
	if !(now.progress > t.last.progress && now.progress <= 1) {
		now.progress = t.last.progress
		if now.count > t.last.count {
			t.gauge = byCount
		}
	}
	return now
}

// fetchable is the progress that a reduce can reach with the maps that have
// finished, less a margin for the time that it takes to hear of them.
func (a *adaptive) fetchable() float64 {
	maps := &a.job.Phases[Map]
	if maps.Finished == maps.Tasks {
		return math.Inf(1)
	}
	return 0.9 * float64(maps.Finished) / float64(maps.Tasks) / 3
}

// waited reports whether a reduce may have spent part of its open step waiting for maps.
func (t *track) waited() bool { return t.last.progress >= t.fetchable }

// noteMovement times the gap since the last movement, and says whether it was a
// pause, which says nothing of the attempt's speed.
func (a *adaptive) noteMovement(t *track, p *peers, attempt *Attempt, waited bool) bool {
	now, gap := t.last.at, t.last.at-t.movedAt
	first := !t.moved
	t.moved, t.movedAt, a.movedAt = true, now, max(a.movedAt, now)
	if first {
		if age := now - attempt.Start.Seconds(); attempt.State == Running {
			p.waking.add(age, 1, habitMemory)
			p.slowest = max(p.slowest, min(age, 2*p.waking.Mean))
		}
		return t.begun && gap > p.longestGap()
	}
	if waited {
		return true
	}
	if attempt.State == Running {
		p.gap.add(min(gap, 2*p.gap.Mean), 1, inherited)
	}
	if gap <= p.longestGap() {
		t.ownGap, t.halting = 0, false
		return false
	}
	t.halting, t.ownGap = t.ownGap > 0, gap
	if !t.halting {
		for _, habits := range a.habits() {
			habits.addStall(gap-p.gap.Mean, true)
		}
	}
	return !t.halting && attempt.State == Running
}

func (p *peers) longestGap() float64 { return stallGaps*p.gap.Mean + 1 }

func (a *adaptive) takeStep(t *track, p *peers, attempt *Attempt) {
	step := leg{t.last.at - t.from.at, thirdsBetween(t.from.progress, t.last.progress), max(t.last.count-t.from.count, 0), 1}
	if step.seconds <= 0 || t.amount(p, &step) <= 0 {
		return
	}
	pace := 0.0
	switch {
	case t.amount(p, &t.steady) <= 0:
		t.steady, t.fromRest = step, t.from.progress == 0 && t.from.count == 0
		if attempt.ID.Kind == Map || t.fromRest {
			before := t.amount(p, &leg{thirds: thirdsBetween(0, t.from.progress), count: t.from.count})
			startup := t.from.at - attempt.Start.Seconds() - before*t.pace(p, &step)
			p.startup.add(clamp(startup, 0, p.slowest), 1, habitMemory)
		}
	case attempt.State == Succeeded:
		if pace = t.pace(p, &t.steady); t.recent.steps == 0 {
			step.steps = min(step.seconds/p.gap.Mean, 1)
			t.steady.add(&step)
		}
	default:
		pace = t.pace(p, &t.steady)
		a.watchForDrop(t, p, &step)
	}
	if t.gauge == byProgress && t.dropOdds < 1 && t.forecast.chance < 0.5 {
		p.timeThirds(&step, t.weight, pace)
	}
}

// watchForDrop keeps the odds that the attempt has fallen to a lower speed for good.
func (a *adaptive) watchForDrop(t *track, p *peers, step *leg) {
	drop := t.drop(p, step)
	scale := 1 + 1/t.steady.steps
	variance := a.own.Jitter.Mean * scale
	if t.fromRest {
		t.fromRest = false
		// Set-up can only have made the first step slower.
		faster := min(drop, 0)
		for _, habits := range a.habits() {
			habits.FirstJitter.add(2*faster*faster-variance, 1, habitMemory)
		}
		if faster*faster > 6*variance {
			t.steady = *step
			return
		}
	}
	ratio := faultLogRatio(drop, variance)
	if t.recent.steps > 0 {
		short := max(t.drop(p, &t.recent), leastFault) - drop
		ratio = (max(drop, 0)*drop - max(short, 0)*short) / (2 * variance)
	}
	wasLikely := t.dropOdds > 1
	t.dropOdds = min((t.dropOdds+dropRate)*math.Exp(min(ratio, 8)), 1e4)
	if t.dropOdds > 3*dropRate {
		if t.recent.steps == 1 && t.dropOdds > 1 {
			t.recent = leg{steps: 1} // the drop came part-way through that step
		}
		t.recent.add(step)
		return
	}
	// A dip that passed shows how uneven a healthy attempt can be.
	if wasLikely || t.recent.steps > 0 {
		drop = max(math.Abs(drop), t.drop(p, &t.recent))
	}
	for _, habits := range a.habits() {
		habits.Jitter.add(clamp(drop*drop/scale, leastJitter, 4), 1, habitMemory)
	}
	t.steady.add(&t.recent)
	t.steady.add(step)
	t.recent, t.dropOdds = leg{}, 0
}

const leastJitter = 0.05 * 0.05

// drop is a leg's slowness against the attempt's steady run, by the kinder gauge.
func (t *track) drop(p *peers, l *leg) float64 {
	share := t.amount(p, l) / t.amount(p, &t.steady)
	if t.steady.count > 0 {
		share = max(share, l.count/t.steady.count)
	}
	return math.Log(l.seconds / t.steady.seconds / max(share, 1e-12))
}

func (t *track) amount(p *peers, l *leg) float64 {
	if t.gauge == byCount {
		return l.count
	}
	return p.work(l.thirds)
}

// pace is seconds per amount.
func (t *track) pace(p *peers, l *leg) float64 { return l.seconds / max(t.amount(p, l), 1e-12) }

// logPace is the steady pace in the terms of a norm, and the variance of that measure.
func (a *adaptive) logPace(t *track, p *peers) (pace, noise float64) {
	pace, noise = t.pace(p, &t.steady), a.own.Jitter.Mean/max(t.steady.steps, 0.5)
	if t.gauge == byProgress {
		pace /= t.weight
	}
	if t.fromRest {
		noise += max(a.own.FirstJitter.Mean, 0)
	}
	return math.Log(pace) - t.heavy, noise
}

func (t *track) measured(p *peers) bool { return t.amount(p, &t.steady) > 0 }
