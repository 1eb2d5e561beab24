package speculator

import "math"

const (
	// slowStartRate is the chance that an attempt on a healthy node is slow from its start.
	slowStartRate = 0.003
	// usualFault is the slowness expected of a slow node before it is measured.
	usualFault = 1.0
	// commonStall is how many seconds a stall of the whole job is put down to a
	// cause that a backup would meet too.
	commonStall = 60.0
	// endless stands for the time left to a hung attempt that no timeout will end.
	endless = 24 * 3600.0
)

// A forecast is an attempt's prospect. Times are in seconds from when it was made.
type forecast struct {
	cause  Reason  // what is wrong with it, or why nothing is
	chance float64 // that it is wrong
	left   float64 // if so
	usual  float64 // the time left if not
	fresh  float64 // the work of a new attempt on a healthy node
	doubt  float64 // the sigma of the logarithm of left over fresh
}

// foresee picks the likeliest of three faults: the attempt has been slow from
// its start, has dropped to a lower speed, or has stopped.
func (a *adaptive) foresee(t *track, attempt *Attempt, now float64) forecast {
	p := &a.peers[attempt.ID.Kind]
	f := a.foreseePace(t, p, attempt)
	if since := max(now-t.last.at, 0); t.moved {
		f.left, f.usual = max(f.left-since, 0), max(f.usual-since, 0)
	}
	if attempt.ID.Kind == Reduce && a.mapsRemain() {
		a.allowForMaps(t, p, &f, now)
	}
	if stall := a.stall(t, p, attempt, now); stall > 0 {
		chance := a.own.chanceHung(stall)
		if a.movedAt < t.movedAt+p.gap.Mean && len(a.job.Phases[attempt.ID.Kind].Leads) >= fewestPeers && stall < commonStall {
			chance = 0
		}
		if chance > f.chance/2 {
			f.cause, f.chance, f.left = Stalled, max(chance, f.chance), endless
			// Only an attempt that sends no reports is ever timed out.
			if timeout := a.job.Spec.Rules.TaskTimeout.Seconds(); timeout > 0 && t.last.at <= t.movedAt {
				f.left = max(timeout-stall, timeout/10) + p.startup.Mean + f.fresh
			}
		}
	}
	return f
}

func (a *adaptive) foreseePace(t *track, p *peers, attempt *Attempt) forecast {
	usual := &p.norms[t.gauge]
	node := &a.job.Cluster.nodes[attempt.Node]
	whole, left, doubt := t.extent(p, a.job.Phases[attempt.ID.Kind].Size(attempt.ID.Task), attempt.Bytes)
	// scale turns a norm's pace into this task's seconds per amount.
	scale := 1.0
	if t.gauge == byProgress {
		scale = t.weight
	}
	healthy := scale * math.Exp(usual.pace+t.heavy)

	f := forecast{cause: TooNew}
	own, noise := healthy, usual.spread
	switch {
	case t.measured(p) && usual.known:
		var slowness float64
		slowness, noise = a.logPace(t, p)
		slowness -= usual.pace
		variance := usual.spread + usual.doubt + noise
		onNode := node.chanceSlow(t.evidence)
		odds := oddsOf(min(onNode+slowStartRate, 0.999)) * math.Exp(min(faultLogRatio(slowness, variance), 30))
		f.cause, f.chance = Straggling, chanceOf(odds)
		if onNode > 0.5 {
			f.cause = OnSlowNode
		}
		f.left = left * healthy * math.Exp(max(slowness, leastFault))
		// If nothing is wrong, its slowness is partly its task's, partly luck and partly error.
		own = healthy * math.Exp(slowness*(1-noise/variance))
		f.fresh = whole * healthy
		if t.dropOdds > 0 || f.chance < 0.5 {
			f.fresh *= math.Exp((1 - f.chance) * slowness * (usual.spread - leastSpread) / variance)
		}
	case t.measured(p):
		own = t.pace(p, &t.steady)
		f.fresh = whole * own
	case usual.known:
		f.fresh = whole * healthy
		if chance := node.chanceSlow(0); chance > 0.5 {
			f.cause, f.chance = OnSlowNode, chance
			f.left = left * healthy * math.Exp(max(node.slowness.Mean, usualFault))
		}
	}
	f.usual = left * own
	if !t.measured(p) && !usual.known {
		f.usual = 0
	}
	f.doubt = noise + usual.spread
	if chance := chanceOf(t.dropOdds); chance > min(f.chance, 0.5) {
		f.cause, f.chance, f.left = SlowedDown, max(chance, f.chance), left*t.pace(p, &t.recent)
		f.doubt = a.own.Jitter.Mean/t.recent.steps + 2*leastSpread
	}
	f.doubt = math.Sqrt(f.doubt + doubt)
	return f
}

// extent returns a task's whole amount, how much is left, and the variance of that guess.
func (t *track) extent(p *peers, size, bytes int64) (whole, left, doubt float64) {
	switch {
	case t.gauge == byProgress:
		return 1, p.work(thirdsBetween(t.last.progress, 1)), 0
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

func (a *adaptive) mapsRemain() bool { return a.job.Phases[Map].Finished < a.job.Phases[Map].Tasks }

// allowForMaps holds a reduce, and any backup of it, in the shuffle until the maps end.
func (a *adaptive) allowForMaps(t *track, p *peers, f *forecast, now float64) {
	maps := max(a.horizons[Map]-now, 0)
	later := min((1-p.shares[0])/max(p.work(thirdsBetween(t.last.progress, 1)), 1e-9), 1)
	f.left, f.usual = max(f.left, maps+later*f.left), max(f.usual, maps+later*f.usual)
	f.fresh = max(f.fresh, maps+(1-p.shares[0])*f.fresh-p.startup.Mean)
	if t.last.progress >= a.fetchable() {
		// The wait may have ended just now, so the stall is timed from here.
		if t.movedAt = now; f.chance < 0.5 {
			f.cause = WaitingForMaps
		}
	}
}

// stallsAt is when an attempt that stays as it is will count as stalled.
func (a *adaptive) stallsAt(t *track, p *peers, attempt *Attempt) float64 {
	switch {
	case a.job.Spec.Rules.ReportInterval <= 0:
		// With no reports, all that can be seen is that it has outlasted its peers.
		if usual := &p.norms[byProgress]; usual.known {
			return attempt.Start.Seconds() + t.weight*math.Exp(usual.pace+max(leastFault, 3*math.Sqrt(usual.spread)))
		}
	case t.halting:
		return t.movedAt + 2*t.ownGap
	case t.moved:
		return t.movedAt + p.longestGap()
	case p.waking.Weight > 0:
		return max(attempt.Start.Seconds()+1.5*p.slowest, t.waitedAt())
	case p.norms[byProgress].known:
		return attempt.Start.Seconds() + 2*(p.startup.Mean+p.longestGap())
	}
	return math.Inf(1)
}

func (t *track) waitedAt() float64 { return t.movedAt }

// stall is by how many seconds an attempt has overrun the usual gap between
// reports of work, or 0 if that is not yet remarkable.
func (a *adaptive) stall(t *track, p *peers, attempt *Attempt, now float64) float64 {
	if over := now - a.stallsAt(t, p, attempt); over > 0 {
		return over + p.longestGap() - p.gap.Mean
	}
	return 0
}
