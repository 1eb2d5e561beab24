package speculator

import (
	"cmp"
	"math"
)

const (
	// endless stands for the time left to a hung attempt that no timeout will end.
	endless = 24 * 3600.0
	// behind is how much longer than a new attempt's work a sound attempt's rest
	// must take before a backup is weighed.
	behind = 1.3
	// fewestSteps is how many it takes to tell an attempt's luck from its set-up.
	fewestSteps = 3
	// guessVariance is that of the logarithm of what cannot be measured yet.
	guessVariance = 0.4 * 0.4
)

// A forecast is an attempt's prospect. Times are in seconds.
type forecast struct {
	cause   Reason  // what is wrong with it, or why nothing is
	chance  float64 // that it is wrong
	curable float64 // the chance that, if so, a new attempt would be spared
	unlucky bool    // even if nothing is wrong, it is so far behind that a backup might pay
	end     float64 // if it is wrong
	usual   float64 // its end if not
	fresh   float64 // the work of a new attempt on a healthy node
	doubt   float64 // the sigma of the logarithm of the time left over fresh
	settles float64 // how long it would take to know much better
	expires float64 // when it must be made again, if no report comes first
}

// foresee picks the likeliest of three faults: the attempt has been slow from
// its start, has dropped to a lower speed, or has stopped.
func (a *adaptive) foresee(t *track, attempt *Attempt, now float64) forecast {
	p := &a.peers[attempt.ID.Kind]
	q := a.quiet(t, p)
	f := a.foreseePace(t, p, attempt, now)
	f.expires = min(t.movedAt+q.longest, now+2*p.gap.Mean)
	if t.measured(p) && p.paces[t.gauge()].total < 2*fewestPeers || !t.measured(p) && attempt.Copies > 1 {
		f.expires = now // its peers' reports may change the picture, or show its node to be slow
	}
	still := now - t.movedAt
	if still < q.longest {
		return f
	}
	f.usual, f.unlucky = f.usual+2*(still-q.usual), false
	if chance := a.chanceHung(q, still); chance >= f.chance/2 {
		f.cause, f.chance, f.curable = Stalled, max(chance, f.chance), 1
		f.settles, f.end = max(p.gap.Mean, still/6), now+endless
		// Only an attempt that sends no reports is ever timed out.
		if timeout := a.job.Spec.Rules.TaskTimeout.Seconds(); timeout > 0 && now-t.last.at >= q.longest {
			f.end = max(t.last.at+timeout, now+timeout/10) + a.own.Wait.Mean + a.startup.Mean + f.fresh
		}
	}
	return f
}

// paces are an attempt's seconds per amount if all is well and if not, and a new attempt's.
type paces struct {
	well, ill, fresh float64
	variance         float64 // of the logarithm of ill over fresh
}

func (a *adaptive) foreseePace(t *track, p *peers, attempt *Attempt, now float64) forecast {
	whole, left, doubt := t.extent(p, a.job.Phases[attempt.ID.Kind].Size(attempt.ID.Task), attempt.Bytes)
	f := forecast{cause: TooNew, curable: 1, settles: p.gap.Mean}
	pace := a.againstPeers(&f, t, attempt, cmp.Or(t.usualPace(p), t.weight*p.taskTime/max(whole, 1e-9)))
	if t.dropOdds > 0 {
		a.againstItself(&f, &pace, t, p)
	}

	from := t.last.at
	if !t.moved {
		from = max(now, attempt.Start.Seconds()+a.startup.Mean)
	}
	// Its pace in a short stage says little of a much longer one.
	far := 0.0
	if !t.blind {
		far = max(p.rest(max(p.ends[t.stage], t.last.progress))-p.costs[t.stage], 0)
	}
	endAt := func(own float64) float64 { return from + (left-far)*own + far*pace.fresh }
	f.end, f.usual, f.fresh = endAt(pace.ill), endAt(pace.well), whole*pace.fresh
	f.doubt = math.Sqrt(pace.variance + doubt + leastVariance)
	f.unlucky = f.cause == Straggling && t.opening.steps >= fewestSteps && f.usual > now+a.own.Wait.Mean+a.startup.Mean+f.fresh*behind

	// No reduce leaves the shuffle before the last map ends.
	if attempt.ID.Kind == Reduce && t.last.progress < p.ends[0]+boundary {
		shuffle := left - p.rest(p.ends[0])
		f.end += max(a.mapsEnd-from-shuffle*pace.ill, 0)
		f.usual += max(a.mapsEnd-from-shuffle*pace.well, 0)
	}
	return f
}

// againstPeers finds the chance that an attempt has been slow from its start.
func (a *adaptive) againstPeers(f *forecast, t *track, attempt *Attempt, usualPace float64) paces {
	p := &a.peers[attempt.ID.Kind]
	usual, onNode := &p.norms[t.gauge()], a.chanceOnSlowNode(attempt, t.evidence)
	pace := paces{usualPace, usualPace, usualPace, usual.spread + leastVariance}
	if !t.measured(p) {
		// Another attempt's word alone is not enough: that may have been its task.
		if node := &a.job.Cluster.nodes[attempt.Node]; onNode > 0.5 && node.accusers > 1 && p.taskTime > 0 {
			f.cause, f.chance = OnSlowNode, onNode
			pace.ill *= math.Exp(max(node.fault, leastFault))
		}
		return pace
	}
	steady := t.pace(p, &t.steady)
	if !usual.known {
		pace.well, pace.fresh = steady, steady
		return pace
	}
	slowness, variance := a.compare(t, p)
	f.cause, f.chance, f.settles = OnSlowNode, a.chanceSlowStart(t, attempt, slowness, variance), p.gap.Mean*t.opening.steps
	if onNode < 0.5 {
		f.cause, f.curable = Straggling, a.own.cured()
	}
	// If nothing is wrong, its slowness is partly its task's, partly its own luck and partly error.
	luck := clamp(a.own.Luck.Mean*usual.spread, leastVariance, usual.spread)
	tasks, errors := (usual.spread-luck)/variance, min(a.own.jitter()/t.steady.steps/variance, 1)
	return paces{
		well:     steady * math.Exp(-slowness*errors),
		ill:      max(steady, usualPace*math.Exp(leastFault)),
		fresh:    usualPace * math.Exp((1-f.chance)*slowness*tasks),
		variance: variance - usual.spread + luck,
	}
}

// againstItself takes a drop in speed to be the trouble, if that is as likely.
func (a *adaptive) againstItself(f *forecast, pace *paces, t *track, p *peers) {
	chance := chanceOf(t.dropOdds) * a.own.Drops.chanceLasts(t.dropSeconds(), max(evenDrop, p.gap.Mean/2))
	if chance <= min(f.chance, 0.5) {
		return
	}
	if f.cause != OnSlowNode || f.chance < 0.5 {
		f.cause = SlowedDown
	}
	f.chance, f.curable, f.settles = max(chance, f.chance), 1, max(p.gap.Mean, t.dropSeconds()/3)
	if t.since.steps > 0 {
		pace.ill, pace.variance = t.pace(p, &t.since), a.own.jitter()/t.since.steps+leastVariance
		return
	}
	// It fell part-way through the step, so it is slower than that shows.
	pace.ill = t.pace(p, &t.steady) * math.Exp(max(t.slowness(p, &t.onset), usualFault))
	pace.variance = guessVariance + leastVariance
}

func (f *forecast) suspect() bool { return f.chance >= suspicion || f.unlucky }

// chanceSlowStart is the chance that a slowness comes from the attempt's node, or
// from a drop too early to be seen as one.
func (a *adaptive) chanceSlowStart(t *track, attempt *Attempt, slowness, variance float64) float64 {
	before := min(a.chanceOnSlowNode(attempt, t.evidence)+a.own.dropRate()*t.unseen+t.carried, 0.999)
	return chanceOf(oddsOf(before) * faultRatio(slowness, leastFault, variance))
}

// extent returns a task's whole amount, how much is left, and the variance of that guess.
func (t *track) extent(p *peers, size, bytes int64) (whole, left, doubt float64) {
	switch {
	case !t.blind:
		return p.rest(0), p.rest(t.last.progress), 0
	case bytes > size/10 && bytes < size:
		whole = t.last.count * float64(size) / float64(bytes)
	case p.count.Mean > 0:
		whole = p.count.Mean * t.weight
	default:
		whole, doubt = p.wholeCount()*t.weight, guessVariance
	}
	whole = max(whole, t.last.count*1.02)
	return whole, whole - t.last.count, doubt
}
