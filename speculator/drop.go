package speculator

import "math"

// A drop weighs whether an attempt has fallen to a lower speed. Its run is cut in
// three: the steady part, the step in which it may have fallen, and what followed.
type drop struct {
	steady, onset, since leg
	steadyStage          gauge // of steady's last step
	onsetOdds, dropOdds  float64
	peakOdds             float64
}

// slowness compares a leg with the attempt's steady run, by the kinder gauge.
func (t *track) slowness(p *peers, l *leg) float64 {
	share := t.amount(p, l) / t.amount(p, &t.steady)
	if t.steady.count > 0 {
		share = max(share, l.count/t.steady.count)
	}
	return clamp(math.Log(l.seconds/t.steady.seconds/share), -10, 10)
}

// watchForDrop takes a step, which is whole if it lies in one stage.
func (a *adaptive) watchForDrop(t *track, p *peers, attempt *Attempt, step *leg, stage gauge, whole bool) {
	crossed := !t.blind && stage != t.steadyStage
	if crossed && t.dropOdds < 1 && (!p.norms[stage].known || !p.norms[t.steadyStage].known) {
		// Nothing says how fast this stage should go.
		if whole {
			t.restart(step, stage)
		}
		return
	}
	jitter, rate := a.own.jitter(), a.own.dropRate()
	noise, doubt := a.noiseIn(t, p, attempt)
	slowness, shift := t.slowness(p, step), 0.0
	if crossed {
		shift = a.own.shift() + p.norms[stage].doubt + p.norms[t.steadyStage].doubt
		doubt += shift
	}
	for _, habits := range a.habits() {
		switch scale := 1 + 1/t.steady.steps; {
		case t.dropOdds >= 1:
		case !crossed:
			habits.Jitter.add(min(slowness*slowness/scale, 9*jitter), 1, habitMemory)
		case whole:
			habits.Shift.add(min(slowness*slowness, 4)-jitter*scale, 1, habitMemory)
		}
	}
	slowness += noise

	// Either it fell during this step, or it goes on from a fall before it.
	fell, wentOn := rate*faultRatio(slowness, 0, jitter+doubt), 0.0
	if t.onset.steps > 0 && !t.recovered(p, slowness, jitter) {
		since := t.since
		since.add(step, 1)
		wentOn = t.onsetOdds * faultRatio(t.slowness(p, &since)+noise, leastFault, jitter/since.steps+doubt)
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
		// In a new stage, the old steps count for less.
		t.steady.add(&t.steady, 1/(1+shift/jitter*t.steady.steps)-1)
		t.steady.add(step, 1)
		t.steadyStage = stage
	default:
		a.endDrop(t, true)
	}
	t.peakOdds = max(t.peakOdds, t.dropOdds)
}

// noiseIn returns how much of a healthy attempt's steady slowness its peers put
// down to uneven reports, and the variance of what remains.
func (a *adaptive) noiseIn(t *track, p *peers, attempt *Attempt) (noise, doubt float64) {
	own, usual := a.own.jitter()/t.steady.steps, &p.norms[t.gauge()]
	if !usual.known {
		return 0, own
	}
	slowness, variance := math.Log(t.pace(p, &t.steady)/t.usualPace(p)), usual.spread+usual.doubt+own
	// A slowness that is far out is not noise.
	share := own / variance * (1 - a.chanceSlowStart(t, attempt, math.Abs(slowness), variance))
	return share * slowness, (1 - share) * own
}

// recovered reports whether a step is clearly back from a measured drop.
func (t *track) recovered(p *peers, slowness, jitter float64) bool {
	if t.since.steps == 0 {
		return false
	}
	level := t.slowness(p, &t.since)
	return slowness < level/2 && (level-slowness)*(level-slowness) > 12*jitter
}

func (d *drop) restart(step *leg, stage gauge) { *d = drop{steady: *step, steadyStage: stage} }

// endDrop closes a suspicion, and counts it if it had grown into a belief.
func (a *adaptive) endDrop(t *track, passed bool) {
	if t.onset.steps == 0 {
		return
	}
	if t.peakOdds > 1 {
		for _, habits := range a.habits() {
			habits.Drops.add(t.dropSeconds(), chanceOf(t.peakOdds), passed)
		}
	} else if t.blind || t.onset.parts[t.steadyStage]+t.since.parts[t.steadyStage] == t.onset.progress()+t.since.progress() {
		t.steady.add(&t.onset, 1)
		t.steady.add(&t.since, 1)
	}
	t.onset, t.since, t.onsetOdds, t.dropOdds, t.peakOdds = leg{}, leg{}, 0, 0, 0
}

func (t *track) dropSeconds() float64 { return t.onset.seconds/2 + t.since.seconds }
