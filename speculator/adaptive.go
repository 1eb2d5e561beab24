package speculator

import (
	"math"
	"time"
)

const (
	// secondsWorth is how many container-seconds may be risked to end the job a second sooner.
	secondsWorth = 8
	// patience bounds the gain that counts, in reports: a backup that is in doubt
	// can wait for the next, and lose no more than that.
	patience = 1
	// rent is the share of a backup's run that is charged even if it wins.
	rent     = 0.05
	fullRent = 0.25
	// suspicion is the chance of a fault at which an attempt is judged afresh at every decision.
	suspicion = 0.02
	// proven is the chance at which a node is taken to be slow.
	proven = 0.95
)

// Adaptive judges each attempt against its peers, its own earlier speed, its
// node's record and the job's earlier runs, and asks for the backups that should
// shorten the job. docs/policies.md explains it.
func Adaptive(job *Job) Policy {
	a := &adaptive{
		job:      job,
		tracks:   NewNotes[track](job),
		watches:  NewNotes[watch](job),
		suspects: make([]Slot, 0, cap(job.attempts)),
		own:      job.Cluster.Habits.inherit(),
		movedAt:  math.Inf(-1),
	}
	if a.shared = &job.Cluster.Habits; job.Spec.Sampled {
		a.shared = new(*a.shared)
	}
	priors := job.Cluster.Prior(job.Spec.Recurrence)
	for _, kind := range Kinds {
		a.peers[kind].begin(&job.Phases[kind], priors[kind], &a.own, max(job.Spec.Rules.ReportInterval.Seconds(), 0.1))
	}
	return a
}

type adaptive struct {
	job      *Job
	tracks   Notes[track]
	watches  Notes[watch]
	suspects []Slot

	own      Habits
	shared   *Habits // the cluster's, or a copy that no other job sees
	peers    [2]peers
	horizons [2]float64 // when each phase should end, if every backup worth having is launched
	movedAt  float64    // when any attempt last moved
}

// A watch is all that a decision reads of a healthy attempt, kept small for speed.
type watch struct {
	due    float64 // when it must be judged afresh, unless it reports first
	end    float64
	reason Reason
	told   bool // the job has its reason and end
}

func (*adaptive) KeepsOwnCaps() bool { return false }

func (a *adaptive) habits() [2]*Habits { return [2]*Habits{&a.own, a.shared} }

func (a *adaptive) Observe(attempt *Attempt, before *Report) {
	t, w := a.tracks.Open(attempt, before), a.watches.Open(attempt, before)
	*w = watch{due: math.Inf(-1)}
	if attempt.Start == NotStarted || attempt.State < Running || before.State.Ended() {
		return
	}
	p := &a.peers[attempt.ID.Kind]
	if t.weight == 0 {
		a.begin(t, p, attempt)
	}
	switch {
	case attempt.State > Succeeded:
		if stall := a.stall(t, p, attempt, attempt.At.Seconds()); t.forecast.cause == Stalled && stall > 0 {
			for _, habits := range a.habits() {
				habits.addStall(stall, false)
			}
		}
	case attempt.State == Committing:
	case attempt.State == Succeeded:
		a.finish(t, p, attempt)
	default:
		if attempt.At.Seconds() > t.last.at {
			a.measure(t, attempt)
			a.post(t, p, attempt)
		}
		a.watch(t, w, attempt, attempt.At.Seconds())
	}
}

func (a *adaptive) begin(t *track, p *peers, attempt *Attempt) {
	phase := &a.job.Phases[attempt.ID.Kind]
	t.weight = weigh(float64(phase.Size(attempt.ID.Task)), p.bytes)
	t.last.at, t.movedAt = attempt.Start.Seconds(), attempt.Start.Seconds()
	for _, heavy := range p.prior.Heavy {
		if heavy.Task == attempt.ID.Task && heavy.Runs > 1 && p.prior.Tasks == phase.Tasks {
			t.heavy = math.Log(heavy.Factor)
		}
	}
	// Other attempts also wait for the job's own tasks to make room.
	if attempt.Backup || attempt.ID.Kind == Map && phase.Finished == 0 {
		for _, habits := range a.habits() {
			habits.Wait.add(clamp((attempt.Start-attempt.Requested).Seconds(), 0, 4*habits.Wait.Mean+10), 1, 100)
		}
	}
}

func (a *adaptive) finish(t *track, p *peers, attempt *Attempt) {
	a.measure(t, attempt)
	if seconds := (attempt.At - attempt.Start).Seconds(); !t.measured(p) && attempt.ID.Kind == Map && seconds > 0 {
		t.steady = leg{max(seconds-p.startup.Mean, seconds/10), thirdsBetween(0, 1), t.last.count, 1}
	}
	if t.last.count > 0 {
		p.count.add(t.last.count/t.weight, 1, habitMemory)
	}
	a.post(t, p, attempt)
	if phase := &a.job.Phases[attempt.ID.Kind]; phase.Finished == phase.Tasks && phase.Tasks > 1 {
		a.shared.Spread.add(p.norms[t.gauge].spread, min(float64(phase.Tasks)/inherited, 1), spreadMemory)
	}
}

// post shows an attempt's pace to its peers.
func (a *adaptive) post(t *track, p *peers, attempt *Attempt) {
	if !t.measured(p) {
		return
	}
	t.entry.remove()
	t.entry = p.paces[t.gauge].add(a.logPace(t, p))
	if p.stale++; p.stale > int(p.paces[t.gauge].total)/4 {
		p.refresh()
	}
	a.testify(t, p, attempt)
}

// testify brings up to date the evidence that an attempt gives on its node.
func (a *adaptive) testify(t *track, p *peers, attempt *Attempt) {
	usual, cluster := &p.norms[t.gauge], a.job.Cluster
	if !t.measured(p) || !usual.known || attempt.Node == NoNode || a.job.Spec.Sampled {
		return
	}
	pace, noise := a.logPace(t, p)
	evidence := evidenceOf(pace-usual.pace, usual.spread+usual.doubt+noise)
	node := &cluster.nodes[attempt.Node]
	node.fade(cluster.Now)
	if t.node != attempt.Node {
		t.node, t.evidence = attempt.Node, 0
		node.slowness.add(pace-usual.pace, 1, attemptsRemembered)
	}
	node.add(evidence - t.evidence)
	t.evidence, node.watched = evidence, cluster.Now
}

// watch makes a forecast, and excuses a healthy attempt from decisions until it is due.
func (a *adaptive) watch(t *track, w *watch, attempt *Attempt, now float64) {
	p := &a.peers[attempt.ID.Kind]
	a.job.Cluster.nodes[attempt.Node].fade(a.job.Cluster.Now)
	t.forecast = a.foresee(t, attempt, now)
	f := &t.forecast
	*w = watch{due: math.Inf(-1), end: now + f.usual, reason: OnSchedule}
	if f.cause == TooNew || f.cause == WaitingForMaps {
		w.reason = f.cause
	}
	if f.chance < suspicion && f.cause != WaitingForMaps && (p.norms[t.gauge].known || !t.measured(p)) {
		w.due = min(a.stallsAt(t, p, attempt), now+2*p.longestGap())
	}
}

func (a *adaptive) Judge(at time.Duration) {
	now := at.Seconds()
	for _, kind := range Kinds {
		phase, p := &a.job.Phases[kind], &a.peers[kind]
		if p.stale > 0 {
			p.refresh()
		}
		horizon, suspects := a.queueEnd(phase, now), a.suspects[:0]
		for _, slot := range phase.Leads {
			w := &a.watches[slot]
			if now >= w.due {
				suspects = append(suspects, slot)
				continue
			}
			if w.end > horizon {
				horizon = w.end
			}
			if !w.told {
				w.told = true
				a.job.Hold(a.job.At(slot), w.reason, Estimate{End: instant(w.end)})
			}
		}
		for _, slot := range suspects {
			horizon = max(horizon, a.review(a.job.At(slot), now))
		}
		a.horizons[kind], a.suspects = horizon, suspects
		for _, slot := range suspects {
			a.judge(a.job.At(slot), now)
		}
	}
}

// queueEnd is when the attempts that have no container yet should end.
func (a *adaptive) queueEnd(phase *Phase, now float64) float64 {
	p := &a.peers[phase.Kind]
	if phase.Waiting <= phase.Backups || !p.norms[byProgress].known {
		return now
	}
	// Maps start largest first, so the last are likely to be small.
	return now + a.lead(phase) + math.Exp(p.norms[byProgress].pace)/2
}

// lead is how long a new attempt takes to begin its work.
func (a *adaptive) lead(phase *Phase) float64 {
	p := &a.peers[phase.Kind]
	lead := a.own.Wait.Mean + p.startup.Mean
	if queued := phase.Waiting - phase.Backups; queued > 0 && a.job.Cluster.Full && p.norms[byProgress].known {
		lead += float64(queued) / float64(max(len(phase.Leads), 1)) * math.Exp(p.norms[byProgress].pace)
	}
	return lead
}

// review forecasts a task's attempts, and returns the soonest that it can be expected to end.
func (a *adaptive) review(lead *Attempt, now float64) float64 {
	left := math.Inf(1)
	for slot := lead.Slot; slot != NoSlot; slot = a.job.At(slot).Next {
		attempt, t := a.job.At(slot), &a.tracks[slot]
		if attempt.State != Running || t.weight == 0 {
			return now
		}
		if t.node == NoNode {
			a.testify(t, &a.peers[attempt.ID.Kind], attempt)
		}
		a.watch(t, &a.watches[slot], attempt, now)
		f := &t.forecast
		if f.chance < 0.5 {
			left = min(left, f.usual)
		} else {
			left = min(left, f.left, a.lead(&a.job.Phases[attempt.ID.Kind])+f.fresh)
		}
	}
	return now + left
}

func (a *adaptive) judge(lead *Attempt, now float64) {
	job, t := a.job, &a.tracks[lead.Slot]
	switch {
	case lead.State == Committing:
		job.Hold(lead, IsCommitting, Estimate{})
	case lead.State != Running || t.weight == 0:
		job.Hold(lead, TooNew, Estimate{})
	case lead.Copies > 1:
		a.judgeRace(lead, now)
	case t.forecast.chance < suspicion:
		job.Hold(lead, a.watches[lead.Slot].reason, Estimate{End: instant(now + t.forecast.usual)})
	default:
		a.avoid(lead)
		if worth, reason, estimate := a.weigh(lead, &t.forecast, now); worth {
			job.Propose(lead, Launch, reason, estimate)
		} else {
			job.Hold(lead, reason, estimate)
		}
	}
}

// weigh sets what a new attempt should save the job against what it may waste.
func (a *adaptive) weigh(attempt *Attempt, f *forecast, now float64) (bool, Reason, Estimate) {
	phase, p := &a.job.Phases[attempt.ID.Kind], &a.peers[attempt.ID.Kind]
	backup, run := a.lead(phase)+f.fresh, p.startup.Mean+f.fresh
	estimate := Estimate{End: instant(now + f.left), Gain: instant(max(f.left-backup, 0))}
	if f.chance < 0.5 {
		estimate = Estimate{End: instant(now + f.usual)}
	}
	sigma := f.doubt * min(f.left, 2*backup)
	wins := chanceAbove(f.left-backup, sigma)
	saved := meanAbove(f.left-max(backup, a.horizons[phase.Kind]-now), sigma)
	wasted := (1-f.chance)*min(f.usual, run) + f.chance*(1-wins)*min(f.left, run)
	charge := rent
	if a.job.Cluster.Full {
		charge = fullRent
	}
	benefit := secondsWorth * f.chance * min(saved, patience*p.gap.Mean/max(1-f.chance, 0.01))
	switch {
	case benefit > wasted+charge*run && f.left > backup:
		return true, f.cause, estimate
	case f.chance < 0.5:
		return false, a.watches[attempt.Slot].reason, estimate
	case wins < 0.6:
		return false, TooLate, estimate
	case now+f.left < a.horizons[phase.Kind]:
		return false, NotCritical, estimate
	}
	return false, InDoubt, estimate
}

// judgeRace replaces the worse of two attempts, if a new one should beat both.
func (a *adaptive) judgeRace(lead *Attempt, now float64) {
	job := a.job
	if lead.Next == NoSlot || job.At(lead.Next).State != Running || a.tracks[lead.Next].weight == 0 {
		job.Hold(lead, HasBackup, lead.Estimate)
		return
	}
	better, worse := lead, job.At(lead.Next)
	first, second := &a.tracks[better.Slot].forecast, &a.tracks[worse.Slot].forecast
	both := *first
	if worse.Node == lead.Node && first.cause != Stalled && first.cause != SlowedDown && !a.tracks[worse.Slot].moved {
		// Whatever slows the first from its start is most likely its node.
		*second = *first
		second.left = first.left / max(1-a.tracks[lead.Slot].last.progress, 0.1)
	} else if both.chance *= second.chance; first.cause == Straggling && second.cause == Straggling && worse.Node != lead.Node && both.chance > 0.25 {
		job.Hold(lead, HeavyWork, Estimate{End: instant(now + first.left)})
		job.Hold(worse, HeavyWork, Estimate{End: instant(now + second.left)})
		return
	}
	if second.left < first.left {
		better, worse, first, second = worse, better, second, first
	}
	both.left, both.usual, both.doubt = first.left, max(first.usual, second.usual), first.doubt
	a.avoid(worse)
	job.Hold(better, HasBackup, better.Estimate)
	if worth, _, estimate := a.weigh(worse, &both, now); worth && both.chance > 0.5 {
		job.Propose(worse, Replace, CannotWin, estimate)
	} else {
		job.Hold(worse, HasBackup, worse.Estimate)
	}
}

// avoid keeps the job off the attempt's node, if that is proven slow and the limits allow.
func (a *adaptive) avoid(attempt *Attempt) {
	job, t := a.job, &a.tracks[attempt.Slot]
	if t.evidence > 0 && job.Cluster.nodes[attempt.Node].chanceSlow(0) > proven &&
		job.permission(&job.Phases[attempt.ID.Kind], Avoid) == NotJudged &&
		job.hosts.limitOnAvoiding(attempt.Node, job.Spec.Rules.BlacklistPercent, job.Cluster.Nodes) == NotJudged {
		job.Propose(attempt, Avoid, OnSlowNode, Estimate{Gain: instant(endless)})
	}
}

// instant turns seconds into a Duration, within bounds that cannot overflow.
func instant(seconds float64) time.Duration {
	if !(seconds > -4e9) {
		return 0
	}
	return time.Duration(min(seconds, 4e9) * float64(time.Second))
}
