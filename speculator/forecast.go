package speculator

import (
	"cmp"
	"math"
)

// endless stands for the time left to a hung attempt that no timeout will end.
const endless = 24 * 3600.0

// behind is how much longer than a new attempt's work a sound attempt's rest must
// take before a backup is weighed.
const behind = 1.3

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
	if t.measured(p) && p.paces[t.gauge()].total < 2*fewestPeers {
		f.expires = now // its peers' reports may change the picture
	}
	still := now - t.movedAt
	if still < q.longest {
		return f
	}
	f.usual, f.unlucky = f.usual+2*(still-q.usual), false
	if chance := a.chanceHung(q, still); chance >= f.chance/2 {
		f.cause, f.chance, f.curable = Stalled, max(chance, f.chance), 1
		f.settles, f.end = max(p.gap.Mean, q.usual/4), now+endless
		// Only an attempt that sends no reports is ever timed out.
		if timeout := a.job.Spec.Rules.TaskTimeout.Seconds(); timeout > 0 && now-t.last.at >= q.longest {
			f.end = max(t.last.at+timeout, now+timeout/10) + a.own.Wait.Mean + a.startup.Mean + f.fresh
		}
	}
	return f
}

func (a *adaptive) foreseePace(t *track, p *peers, attempt *Attempt, now float64) forecast {
	usual := &p.norms[t.gauge()]
	whole, left, doubt := t.extent(p, a.job.Phases[attempt.ID.Kind].Size(attempt.ID.Task), attempt.Bytes)
	f := forecast{cause: TooNew, curable: 1, settles: p.gap.Mean}

	// These are its paces if all is well and if not, and a new attempt's.
	well := cmp.Or(t.usualPace(p), t.weight*p.taskTime/max(whole, 1e-9))
	ill, fresh, noise, luck := well, well, usual.spread, leastVariance
	switch onNode := a.chanceOnSlowNode(attempt, t.evidence); {
	case !t.measured(p):
		// Another attempt's word alone is not enough: that may have been its task.
		if node := &a.job.Cluster.nodes[attempt.Node]; onNode > 0.5 && node.accusers > 1 && p.taskTime > 0 {
			f.cause, f.chance = OnSlowNode, onNode
			ill *= math.Exp(max(node.fault, leastFault))
		}
	case usual.known:
		slowness, variance := a.compare(t, p)
		noise = variance - usual.spread
		f.cause, f.chance = OnSlowNode, a.chanceSlowStart(t, attempt, slowness, variance)
		f.settles *= t.opening.steps
		if onNode < 0.5 {
			f.cause, f.curable = Straggling, a.own.cured()
		}
		// If nothing is wrong, its slowness is partly its task's, partly its own and partly error.
		ill = max(t.pace(p, &t.steady), well*math.Exp(leastFault))
		luck = clamp(a.own.Luck.Mean*usual.spread, leastVariance, usual.spread)
		fresh *= math.Exp((1 - f.chance) * slowness * (usual.spread - luck) / variance)
		well = t.pace(p, &t.steady) * math.Exp(-slowness*min(a.own.jitter()/t.steady.steps/variance, 1))
	default:
		well = t.pace(p, &t.steady)
		fresh = well
	}
	if t.dropOdds > 0 {
		if chance := chanceOf(t.dropOdds) * a.own.Drops.chanceLasts(t.dropSeconds(), max(evenDrop, p.gap.Mean/2)); chance > min(f.chance, 0.5) {
			if f.cause != OnSlowNode || f.chance < 0.5 {
				f.cause = SlowedDown
			}
			f.chance, f.curable, f.settles = max(chance, f.chance), 1, p.gap.Mean
			ill, noise = a.dropPace(t, p)
		}
	}

	from := t.last.at
	if !t.moved {
		from = max(now, attempt.Start.Seconds()+a.startup.Mean)
	}
	f.end, f.usual, f.fresh = from+left*ill, from+left*well, whole*fresh
	if !t.blind {
		// Its pace in a short stage says little of a much longer one.
		far := max(p.rest(max(p.ends[t.stage], t.last.progress))-p.costs[t.stage], 0)
		f.end, f.usual = f.end+far*(fresh-ill), f.usual+far*(fresh-well)
	}
	f.unlucky = f.cause == Straggling && f.usual > now+a.own.Wait.Mean+a.startup.Mean+f.fresh*behind
	if attempt.ID.Kind == Reduce && t.last.progress < p.ends[0]+boundary {
		shuffle := left - p.rest(p.ends[0])
		f.end += max(a.mapsEnd-from-shuffle*ill, 0)
		f.usual += max(a.mapsEnd-from-shuffle*well, 0)
	}
	f.doubt = math.Sqrt(noise + doubt + luck + leastVariance)
	return f
}

func (f *forecast) suspect() bool { return f.chance >= suspicion || f.unlucky }

// chanceSlowStart is the chance that a slowness comes from the attempt's node, or
// from a drop too early to be seen as one.
func (a *adaptive) chanceSlowStart(t *track, attempt *Attempt, slowness, variance float64) float64 {
	before := min(a.chanceOnSlowNode(attempt, t.evidence)+a.own.dropRate()*t.unseen+t.carried, 0.999)
	return chanceOf(oddsOf(before) * faultRatio(slowness, leastFault, variance))
}

// dropPace returns the pace after a drop, and the variance of its logarithm.
func (a *adaptive) dropPace(t *track, p *peers) (pace, noise float64) {
	if t.since.steps > 0 {
		return t.pace(p, &t.since), a.own.jitter() / t.since.steps
	}
	// It fell part-way through the step, so it is slower than that shows.
	return t.pace(p, &t.steady) * math.Exp(max(t.slowness(p, &t.onset), usualFault)), 0.4 * 0.4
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
		whole, doubt = p.wholeCount()*t.weight, 0.4*0.4
	}
	whole = max(whole, t.last.count*1.02)
	return whole, whole - t.last.count, doubt
}
