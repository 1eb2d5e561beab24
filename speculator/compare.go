package speculator

import "math"

// logPace is the opening pace by a gauge, and the variance of that measure.
func (a *adaptive) logPace(t *track, g gauge) (pace, noise float64) {
	noise = a.own.jitter() / t.opening.steps
	if t.fromRest {
		noise += max(a.own.FirstJitter.Mean, 0)
	}
	amount := t.opening.count
	if g != byCount {
		amount = t.opening.parts[g] * t.weight
	}
	return math.Log(t.opening.seconds / amount / t.heavy), noise
}

// compare returns an attempt's slowness against its peers, and what its variance is in health.
func (a *adaptive) compare(t *track, p *peers) (slowness, variance float64) {
	pace, noise := a.logPace(t, t.gauge())
	usual := &p.norms[t.gauge()]
	return pace - usual.pace, usual.spread + usual.doubt + noise
}

// post shows an attempt's pace to its peers, by each gauge that it has.
func (a *adaptive) post(t *track, p *peers, attempt *Attempt) {
	if t.entries[0].remove(); !t.blind {
		t.entries[0] = p.paces[t.stage].add(a.logPace(t, t.stage))
	}
	if t.opening.count > 0 && (t.stage == 0 || t.blind) {
		t.entries[1].remove()
		t.entries[1] = p.paces[byCount].add(a.logPace(t, byCount))
	}
	if h := &p.paces[t.gauge()]; h.stale > h.total/4 {
		p.refresh()
	}
	a.testify(t, p, attempt)
}

// testify gives an attempt's evidence on its node, once: when it is clear, or at the end.
func (a *adaptive) testify(t *track, p *peers, attempt *Attempt) {
	const decisive = 2.5
	usual, cluster := &p.norms[t.gauge()], a.job.Cluster
	if t.testified || !t.measured(p) || !usual.known || attempt.Node == NoNode {
		return
	}
	slowness, variance := a.compare(t, p)
	evidence := evidenceOf(slowness, variance)
	// The first to report may all be on one slow node, and would vouch for each other.
	representative := 2*int(p.paces[t.gauge()].total) > len(a.job.Phases[attempt.ID.Kind].Leads)
	if settled := evidence >= decisive || evidence <= -decisive && representative; !settled && !attempt.State.Ended() {
		return
	}
	node := &cluster.nodes[attempt.Node]
	node.fade(cluster.Now)
	node.testify(a.job.Spec.User, slowness, evidence, 1)
	node.watched, t.testified, t.evidence = cluster.Now, true, evidence
	a.shared.SlowNodes.add(a.chanceOnSlowNode(attempt, 0), 1, rareMemory/2)
}

// chanceOnSlowNode leaves out the evidence that the attempt in question gave itself.
func (a *adaptive) chanceOnSlowNode(attempt *Attempt, own float64) float64 {
	cluster := a.job.Cluster
	node := &cluster.nodes[attempt.Node]
	node.fade(cluster.Now)
	_, evidence := node.evidence(a.job.Spec.User)
	return chanceGiven(max(evidence-max(own, 0), -mostFor), a.shared.slowNodes())
}
