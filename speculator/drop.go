package speculator

import "math"

// A drop weighs whether an attempt has fallen to a lower speed. Its run is cut in
// three: the steady part, the step in which it may have fallen, and what followed.
type drop struct {
	steady, onset, since leg
	stage                int // of steady's last step
	entered              int // the last stage that it has helped to price
	onsetOdds, dropOdds  float64
	peakOdds             float64
}

// slowness compares a leg with the attempt's steady run, by the kinder gauge.
func (t *track) slowness(p *peers, l *leg) float64 {
	share := p.amount(l, t.gauge) / p.amount(&t.steady, t.gauge)
	if t.steady.count > 0 {
		share = max(share, l.count/t.steady.count)
	}
	return clamp(math.Log(l.seconds/t.steady.seconds/share), -10, 10)
}

// watchForDrop takes a step, which is whole if it lies in one stage.
func (a *adaptive) watchForDrop(t *track, p *peers, attempt *Attempt, step *leg, whole bool) {
	jitter, rate := a.own.jitter(), a.own.dropRate()
	luck, doubt := a.luck(t, p, attempt)
	slowness, stage := t.slowness(p, step), p.at(t.last.progress-2*boundary)
	if t.gauge == byProgress && stage != t.stage {
		doubt += a.own.shift()
		if whole && stage > t.entered && t.dropOdds < 1 {
			t.entered = stage
			a.enter(t, p, stage, slowness)
		}
	} else if t.dropOdds < 1 {
		for _, habits := range a.habits() {
			habits.Jitter.add(min(slowness*slowness/(1+1/t.steady.steps), 9*jitter), 1, habitMemory)
		}
	}
	slowness += luck

	// Either it fell during this step, or it goes on from a fall before it.
	fell, wentOn := rate*faultRatio(slowness, 0, jitter+doubt), 0.0
	if t.onset.steps > 0 && !t.recovered(p, slowness, jitter) {
		since := t.since
		since.add(step, 1)
		wentOn = t.onsetOdds * faultRatio(t.slowness(p, &since)+luck, leastFault, jitter/since.steps+doubt)
	}
	if t.dropOdds < 1 {
		for _, habits := range a.habits() {
			habits.DropRate.add(chanceOf(fell+wentOn)-chanceOf(t.dropOdds), 1, rareMemory)
		}
	}
	switch {
	case wentOn > max(fell, rate) || t.dropOdds > 1 && wentOn > 1:
		t.since.add(step, 1)
		t.dropOdds = wentOn + fell
	case fell > 2*rate:
		a.endDrop(t, true)
		t.onset, t.onsetOdds, t.dropOdds = *step, fell, fell
	case whole:
		a.endDrop(t, true)
		t.carryOn(step, stage, a.own.shift()/jitter)
	default:
		a.endDrop(t, true)
	}
	t.peakOdds = max(t.peakOdds, t.dropOdds)
}

// luck is how much of a healthy attempt's steady slowness its peers put down to
// chance, and doubt is the variance of what remains.
func (a *adaptive) luck(t *track, p *peers, attempt *Attempt) (luck, doubt float64) {
	noise, usual := a.own.jitter()/t.steady.steps, &p.norms[t.gauge]
	if !usual.known || t.stage != t.firstStage {
		return 0, noise
	}
	slowness := math.Log(t.pace(p, &t.steady)/t.scale(t.gauge)) - t.heavy - usual.pace
	variance := usual.spread + usual.doubt + noise
	if t.firstStage != p.home {
		variance += a.own.shift()
	}
	// A slowness that is far out is not luck.
	share := noise / variance * (1 - a.chanceSlowStart(t, attempt, math.Abs(slowness), variance))
	return share * slowness, (1 - share) * noise
}

// enter learns from an attempt's first whole step in a new stage.
func (a *adaptive) enter(t *track, p *peers, stage int, slowness float64) {
	for _, habits := range a.habits() {
		habits.Shift.add(min(slowness*slowness, 4)-a.own.jitter()*(1+1/t.steady.steps), 1, habitMemory)
	}
	p.price(stage, slowness)
}

// recovered reports whether a step is clearly back from a measured drop.
func (t *track) recovered(p *peers, slowness, jitter float64) bool {
	if t.since.steps == 0 {
		return false
	}
	level := t.slowness(p, &t.since)
	return slowness < level/2 && (level-slowness)*(level-slowness) > 6*jitter
}

// carryOn adds a healthy step. In a new stage the old ones count for less.
func (t *track) carryOn(step *leg, stage int, shiftOverJitter float64) {
	if t.gauge == byProgress && stage != t.stage {
		t.steady.add(&t.steady, 1/(1+shiftOverJitter*t.steady.steps)-1)
		t.stage = stage
	}
	t.steady.add(step, 1)
}

// endDrop closes a suspicion, and counts it if it had grown into a belief.
func (a *adaptive) endDrop(t *track, passed bool) {
	if t.onset.steps == 0 {
		return
	}
	if t.peakOdds > 1 {
		for _, habits := range a.habits() {
			habits.Drops.add(t.dropSeconds(), chanceOf(t.peakOdds), passed)
		}
	} else if t.stage == t.entered || t.stage == t.firstStage && t.entered <= t.stage {
		t.steady.add(&t.onset, 1)
		t.steady.add(&t.since, 1)
	}
	t.onset, t.since, t.onsetOdds, t.dropOdds, t.peakOdds = leg{}, leg{}, 0, 0, 0
}

func (t *track) dropSeconds() float64 { return t.onset.seconds/2 + t.since.seconds }
