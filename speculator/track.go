package speculator

import "math"

// startupMemory is the age, in seconds, at which a start-up's weight has faded to 1/e.
const startupMemory = 10

// A mark is where an attempt was at a report.
type mark struct{ at, progress, count float64 }

// A leg is a stretch of an attempt's run, of one or more steps between reports.
type leg struct {
	seconds float64
	parts   [3]float64 // of progress, by stage
	count   float64
	steps   float64
}

func (p *peers) legBetween(from, to mark) leg {
	return leg{to.at - from.at, p.split(from.progress, to.progress), max(to.count-from.count, 0), 1}
}

func (l *leg) progress() float64 { return l.parts[0] + l.parts[1] + l.parts[2] }

func (l *leg) add(other *leg, weight float64) {
	l.seconds += weight * other.seconds
	l.count += weight * other.count
	l.steps += weight * other.steps
	for i := range l.parts {
		l.parts[i] += weight * other.parts[i]
	}
}

// A track is what the adaptive policy has measured of one attempt. Times are in seconds.
type track struct {
	blind  bool    // its progress is no guide, so it is measured by its counters
	weight float64 // its task's size against the average; 0 until it is launched
	heavy  float64 // how many times longer than its size explains its task took in earlier runs
	sized  bool    // it is a reduce whose size has shown

	last, from mark    // the latest report, and the one that began the open step
	origin     mark    // where its work began, as far as is known without measuring
	begun      bool    // from is set
	fetchable  float64 // at from

	motion

	// opening is its run in the latest stage that has been measured, and is what
	// is compared with its peers.
	opening  leg
	stage    gauge
	carried  float64  // the chance of a fault that it brought into the stage
	unseen   float64  // how many steps of work it had done by the end of the first
	fromRest bool     // opening is one step, which began before any work
	entries  [2]entry // by stage, and by count

	drop

	testified bool
	evidence  float64 // that it has given against its node
	raced     bool    // it is a backup whose outcome has been counted

	forecast forecast
}

func (t *track) gauge() gauge {
	if t.blind {
		return byCount
	}
	return t.stage
}

// amount is a leg's count or its work, whichever the attempt is measured by.
func (t *track) amount(p *peers, l *leg) float64 {
	if t.blind {
		return l.count
	}
	return p.work(l.parts)
}

// pace is seconds per amount.
func (t *track) pace(p *peers, l *leg) float64 { return l.seconds / max(t.amount(p, l), 1e-12) }

// usualPace is what its peers and its task's history lead one to expect, or 0.
func (t *track) usualPace(p *peers) float64 {
	switch {
	case t.blind && p.norms[byCount].known:
		return math.Exp(p.norms[byCount].pace) * t.heavy
	case !t.blind && p.priced:
		return t.weight * t.heavy
	}
	return 0
}

func (t *track) measured(p *peers) bool { return t.amount(p, &t.opening) > 0 }

// measure takes a report of a running or successful attempt.
func (a *adaptive) measure(t *track, p *peers, attempt *Attempt) {
	now := t.read(attempt)
	if attempt.ID.Kind == Reduce && attempt.Bytes > 0 && now.progress > 0 {
		t.size(p, float64(attempt.Bytes)/min(3*now.progress, 1))
	}
	activity := attempt.Bytes + attempt.Records + attempt.Written
	waited, ended := t.waited(now.progress), attempt.State == Succeeded
	moved := now.progress != t.last.progress || activity != t.activity || waited || ended
	paused := moved && a.noteMovement(t, p, attempt, now.at, waited)
	p.leap(p.split(t.last.progress, now.progress), min(now.at-t.last.at, 2*p.gap.Mean)/t.weight)
	t.last, t.activity = now, activity
	p.furthest = max(p.furthest, now.count/t.weight)

	switch {
	case !moved && t.moved:
		return // the step stays open
	case ended:
	case waited:
		t.origin = now
	case !moved, paused, !t.begun:
	case now.at-t.from.at < p.gap.Mean/2:
		return
	default:
		a.takeStep(t, p, attempt)
	}
	t.from, t.begun, t.fetchable = now, true, a.fetchable(attempt)
}

// read takes the attempt's place from a report, and turns to a map's counters
// for good once its progress has been anything but a rising fraction.
func (t *track) read(attempt *Attempt) mark {
	now := mark{at: attempt.At.Seconds(), progress: float64(attempt.Progress)}
	if attempt.ID.Kind == Map {
		if now.count = float64(attempt.Records); now.count <= 0 {
			now.count = float64(max(attempt.Bytes, 0))
		}
	}
	if attempt.State == Succeeded {
		now.progress = 1
	} else if rising := now.progress > t.last.progress && now.progress <= 1; !rising {
		if now.count > t.last.count {
			t.blind = true
		}
		now.progress = t.last.progress
	}
	return now
}

// size takes a reduce's input, as its shuffle so far suggests.
func (t *track) size(p *peers, bytes float64) {
	if p.bytes == 0 {
		p.bytes = bytes
	}
	if t.weight = weigh(bytes, p.bytes); !t.sized {
		t.sized = true
		p.weight.add(t.weight, 1, habitMemory)
	}
}

// fetchable is the progress that a reduce can reach with the maps that have
// finished, less a margin for the time that it takes to hear of them.
func (a *adaptive) fetchable(attempt *Attempt) float64 {
	maps := &a.job.Phases[Map]
	if attempt.ID.Kind == Map || maps.Finished == maps.Tasks {
		return math.Inf(1)
	}
	return 0.9 * float64(maps.Finished) / float64(maps.Tasks) / 3
}

// waited reports whether a reduce may have spent part of its open step waiting for maps.
func (t *track) waited(progress float64) bool {
	return progress >= t.fetchable && t.from.progress < 1.0/3+boundary
}

func (a *adaptive) takeStep(t *track, p *peers, attempt *Attempt) {
	step := p.legBetween(t.from, t.last)
	if step.seconds <= 0 || t.amount(p, &step) <= 0 {
		return
	}
	stage := p.before(t.last.progress)
	whole := stage == p.after(t.from.progress) || t.blind
	switch {
	case !t.measured(p) && whole:
		a.timeStartup(t, p, attempt, &step)
		t.open(p, &step, stage)
		t.restart(&step, stage)
	case !t.measured(p):
		return
	case t.fromRest && a.wasSettingUp(t, p, &step) && whole && stage == t.stage:
		t.opening, t.steady = step, step
	default:
		a.watchForDrop(t, p, attempt, &step, stage, whole)
		switch {
		case !whole:
			return
		case stage != t.stage && !t.blind:
			t.open(p, &step, stage)
		case t.testified && t.dropOdds > 1:
			return
		default:
			t.opening.add(&step, 1)
		}
	}
	a.post(t, p, attempt)
}

// open takes an attempt's first whole step in a stage.
func (t *track) open(p *peers, step *leg, stage gauge) {
	before := p.legBetween(mark{}, t.from)
	t.unseen = 1 + min(t.amount(p, &before)/t.amount(p, step), shortMemory)
	if t.measured(p) {
		t.unseen, t.carried = 2, t.forecast.chance/2
	}
	t.opening, t.stage, t.entries[0] = *step, stage, entry{}
	t.fromRest = t.from.progress == 0 && t.from.count == 0
}

// timeStartup goes back from a map's first step to when its work must have begun.
func (a *adaptive) timeStartup(t *track, p *peers, attempt *Attempt, step *leg) {
	if before := p.legBetween(mark{}, t.from); attempt.ID.Kind == Map {
		startup := t.from.at - attempt.Start.Seconds() - t.amount(p, &before)*t.pace(p, step)
		// A first wave localises the job and starts all at once, which a later attempt does not.
		if start := attempt.Start.Seconds(); start > a.startupAt {
			a.startup.Weight *= math.Exp((a.startupAt - start) / startupMemory)
			a.startupAt = start
		}
		a.startup.add(clamp(startup, 0, 2*a.waking.Mean), 1, habitMemory)
	}
}

// wasSettingUp says whether set-up took much of the first step, which the second shows.
func (a *adaptive) wasSettingUp(t *track, p *peers, second *leg) bool {
	t.fromRest = false
	faster, variance := min(t.slowness(p, second), 0), 2*a.own.jitter()
	for _, habits := range a.habits() {
		habits.FirstJitter.add(min(2*faster*faster, 4)-variance, 1, habitMemory)
	}
	return faster*faster > 6*variance
}
