package speculator

const (
	// secondsWorth is how many container-seconds may be risked to end the job a second sooner.
	secondsWorth = 8
	// rent is the share of a backup's run that is charged even if it wins. With no
	// headroom it keeps other work waiting, and all of it is.
	rent = 0.02
	// fullWait is the share of a task's time that a backup then waits for a container.
	fullWait = 0.5
	// proven is the chance at which a node is taken to be slow.
	proven = 0.5
)

// queueEnd is when the tasks that have no container yet should end.
func (a *adaptive) queueEnd(phase *Phase, now float64) float64 {
	if phase.Waiting <= phase.Backups {
		return now
	}
	// Maps start largest first, so the last are likely to be small.
	p := &a.peers[phase.Kind]
	return now + a.own.Wait.Mean + a.startup.Mean + (a.waves(phase)+0.5)*p.taskTime*p.weight.Mean
}

// waves is how many rounds of the phase's running tasks its waiting ones must sit out.
func (a *adaptive) waves(phase *Phase) float64 {
	if !a.job.Cluster.Full {
		return 0
	}
	return float64(max(phase.Waiting-phase.Backups, 0)) / float64(max(len(phase.Leads), 1))
}

// containerDelay is how long a backup would wait. With no headroom that is for
// the job's other requests, and then for some task to end.
func (a *adaptive) containerDelay(phase *Phase) float64 {
	if p := &a.peers[phase.Kind]; a.job.Cluster.Full {
		return a.own.Wait.Mean + (a.waves(phase)+fullWait)*p.taskTime*p.weight.Mean
	}
	return a.own.Wait.Mean
}

func (a *adaptive) judge(lead *Attempt, now float64) {
	job, f, w := a.job, &a.tracks[lead.Slot].forecast, &a.watches[lead.Slot]
	switch {
	case lead.State == Committing:
		job.Hold(lead, IsCommitting, Estimate{})
	case !a.judgeable(lead):
		job.Hold(lead, TooNew, Estimate{})
	case lead.Copies > 1:
		a.judgeRace(lead, now)
	case !f.suspect():
		job.Hold(lead, w.reason, Estimate{End: instant(w.end)})
	case f.cause != Stalled && !a.knowsTheRest(lead):
		job.Hold(lead, TooNew, Estimate{})
	case f.cause != OnSlowNode && a.isWidespread(lead, now):
		job.Hold(lead, Widespread, Estimate{End: instant(f.usual)})
	default:
		a.avoid(lead)
		if worth, reason, estimate := a.weigh(lead, f, 0, now); worth {
			job.Propose(lead, Launch, reason, estimate)
		} else {
			job.Hold(lead, reason, estimate)
		}
	}
}

// knowsTheRest is false of a reduce whose last stage no peer has been measured in.
// That can take a hundred times as long as the shuffle, unless stages have proved alike.
func (a *adaptive) knowsTheRest(attempt *Attempt) bool {
	p := &a.peers[attempt.ID.Kind]
	return attempt.ID.Kind == Map || p.paces[lastStage].total > 0 || p.priors[lastStage].known || a.own.Bend.Mean < leastFault*leastFault
}

// isWidespread reports whether so many tasks are in trouble that a backup would
// meet the same cause.
func (a *adaptive) isWidespread(attempt *Attempt, now float64) bool {
	p, t := &a.peers[attempt.ID.Kind], &a.tracks[attempt.Slot]
	return p.troubled > max(p.widest/3, 1) && now-t.movedAt < a.quiet(t, p).longest+commonStall
}

// weigh sets what a new attempt should save the job against what it may waste.
// If the suspicion is false, the job also loses setback seconds.
func (a *adaptive) weigh(attempt *Attempt, f *forecast, setback, now float64) (bool, Reason, Estimate) {
	p := &a.peers[attempt.ID.Kind]
	run := a.startup.Mean + f.fresh
	if wait := a.mapsEnd - now - a.delay; attempt.ID.Kind == Reduce && wait > 0 {
		run = max(run, wait+f.fresh*p.rest(1.0/3)/p.rest(0))
	}
	left, backup := f.end-now, a.delay+run
	wins, saved := a.outrun(left, backup, f.doubt, now)
	var luckyWins, luckySaved float64 // if nothing is wrong
	if f.unlucky {
		luckyWins, luckySaved = a.outrun(f.usual-now, backup, f.doubt, now)
	}

	// The phase ends sooner only if its other worst stragglers are cured as well.
	cured := f.curable
	for range min(p.troubled+a.job.Phases[attempt.ID.Kind].Backups-1, 2) {
		cured *= f.curable
	}
	// A doubt that later reports will settle costs no more than the wait for them.
	saved = f.chance * cured * min(saved, f.settles/max(1-f.chance, 1e-3))
	saved += (1 - f.chance) * (min(luckySaved, f.settles*luckyWins) - setback)
	wasted := f.chance*(1-f.curable*wins)*clamp(left-a.delay, 0, run/f.curable) +
		(1-f.chance)*(1-luckyWins)*clamp(f.usual-now-a.delay, 0, run)
	charge := max(rent, oneIf(a.job.Cluster.Full))

	if f.chance < suspicion {
		left = f.usual - now
	}
	estimate := Estimate{End: instant(now + left), Gain: instant(left - backup)}
	switch {
	case secondsWorth*saved > wasted+charge*run && left > backup:
		return true, f.cause, estimate
	case f.chance < 0.5 && f.cause != Stalled:
		return false, a.watches[attempt.Slot].reason, Estimate{End: instant(f.usual)}
	case f.chance < 0.5:
		return false, InDoubt, Estimate{End: instant(f.usual)}
	case a.job.Cluster.Full && left > run+a.own.Wait.Mean && f.end >= a.horizon:
		return false, NoHeadroom, estimate
	case wins < 0.6:
		return false, TooLate, estimate
	case f.end < a.horizon:
		return false, NotCritical, estimate
	}
	return false, InDoubt, estimate
}

// outrun returns the chance that a backup ends before an attempt, and the mean
// seconds by which the phase then ends sooner.
func (a *adaptive) outrun(left, backup, doubt, now float64) (wins, saved float64) {
	sigma := doubt*min(left, 2*backup) + a.delay/2
	return chanceAbove(left-backup, sigma), meanAbove(left-max(backup, a.horizon-now), sigma)
}

// avoid keeps the job off the attempt's node, if that is proven slow and the limits allow.
func (a *adaptive) avoid(attempt *Attempt) {
	job, f := a.job, &a.tracks[attempt.Slot].forecast
	if f.chance > 0.5 && f.cause != Stalled && !job.Avoids(attempt.Node) && a.chanceOnSlowNode(attempt, 0) > proven &&
		job.permission(&job.Phases[attempt.ID.Kind], Avoid) == NotJudged &&
		job.hosts.limitOnAvoiding(attempt.Node, job.Spec.Rules.BlacklistPercent, job.Cluster.Nodes) == NotJudged {
		job.Propose(attempt, Avoid, OnSlowNode, attempt.Estimate)
	}
}
