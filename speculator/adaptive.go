package speculator

import (
	"math"
	"time"
)

// suspicion is the chance of a fault at which an attempt is weighed at every decision.
const suspicion = 0.03

// Adaptive judges each attempt against its peers, its own earlier speed, its
// node's record and the job's earlier runs, and asks for the backups that should
// shorten the job. docs/policies.md explains it.
//
// Reports are measured in track.go, compare.go, drop.go and stall.go;
// forecast.go turns that into a prospect; and weigh.go and race.go decide what
// the prospect is worth.
func Adaptive(job *Job) Policy {
	a := &adaptive{
		job:      job,
		tracks:   NewNotes[track](job),
		watches:  NewNotes[watch](job),
		suspects: make([]Slot, 0, cap(job.attempts)),
		own:      job.Cluster.Habits.inherit(),
	}
	if a.shared = &job.Cluster.Habits; job.Spec.Sampled {
		a.shared = new(*a.shared)
	}
	priors := job.Cluster.Prior(job.Spec.Recurrence)
	for _, kind := range Kinds {
		a.peers[kind].begin(job, kind, priors[kind], &a.own)
	}
	a.startup.add(priors[Map].Startup, min(float64(priors[Map].Runs), 1), 1)
	return a
}

type adaptive struct {
	job      *Job
	tracks   Notes[track]
	watches  Notes[watch]
	suspects []Slot

	own     Habits
	shared  *Habits // the cluster's, or a copy that no other job sees
	peers   [2]peers
	startup Average // seconds from a map's launch to its first work
	waking  Average // and to the first sign of it

	startupAt float64 // the latest launch whose start-up has been timed
	fullAt    float64 // when there was last no headroom
	mapsEnd   float64 // the maps' horizon

	// These are of the phase being judged.
	delay   float64 // until a new attempt would have its container
	horizon float64 // its end, if every backup worth having is launched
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
	p, at := &a.peers[attempt.ID.Kind], attempt.At.Seconds()
	if t.weight == 0 {
		a.begin(t, p, attempt)
	}
	switch attempt.State {
	case Running:
		if at > t.last.at {
			a.measure(t, p, attempt)
		}
		t.forecast = a.foresee(t, attempt, at)
		a.watch(attempt)
	case Committing, Succeeded:
		if before.State != Committing {
			a.finish(t, p, attempt)
		}
	default:
		if before.State == Running && !a.endStall(t, p, at, false) && t.since.steps > 0 {
			a.endDrop(t, false)
		}
		a.testify(t, p, attempt)
	}
}

func (a *adaptive) begin(t *track, p *peers, attempt *Attempt) {
	phase, start := &a.job.Phases[attempt.ID.Kind], attempt.Start.Seconds()
	t.weight = p.weight.Mean * weigh(float64(phase.Size(attempt.ID.Task)), p.bytes)
	t.last.at, t.movedAt, t.origin.at = start, start, start+a.startup.Mean
	t.heavy = 1
	t.fetchable = a.fetchable(attempt)
	for _, heavy := range p.prior.Heavy {
		if heavy.Task == attempt.ID.Task && heavy.Runs > 1 && p.prior.Tasks == phase.Tasks {
			t.heavy = max(heavy.Factor, 1)
		}
	}
	// An attempt that is met in mid-run, as after a reconnect, may have been heard
	// already. Nor does a backup give evidence: its task is under suspicion.
	adopted := attempt.At.Seconds()-start > 2*p.gap.Mean+1
	t.testified = adopted || attempt.Backup || a.job.Spec.Sampled
	if adopted && attempt.State == Running {
		t.moved = attempt.Progress > 0 || attempt.Records > 0
		t.movedAt, t.last.at = attempt.At.Seconds()-p.gap.Mean, attempt.At.Seconds()-p.gap.Mean
		if !t.moved {
			t.movedAt = start
		}
	}
	if adopted && attempt.State != Running {
		t.moved, t.movedAt = true, attempt.At.Seconds()
	}
	// Only some waits are for a container alone: others are for tasks to make room.
	prompt := attempt.ID.Kind == Map && phase.Finished == 0
	if attempt.Backup {
		prompt = attempt.Requested.Seconds() > a.fullAt
	}
	if prompt && !adopted {
		for _, habits := range a.habits() {
			habits.Wait.add(clamp(start-attempt.Requested.Seconds(), 0, 4*habits.Wait.Mean+10), 1, 100)
		}
	}
}

// finish takes an attempt whose work is done.
func (a *adaptive) finish(t *track, p *peers, attempt *Attempt) {
	if t.since.steps > 0 {
		a.endDrop(t, false)
	}
	a.measure(t, p, attempt)
	if t.last.count > 0 {
		p.count.add(t.last.count/t.weight, 1, habitMemory)
	}
	if whole := p.legBetween(t.origin, t.last); !t.measured(p) && t.last.at > attempt.Start.Seconds() {
		// It was too short, or too quiet, to be measured as it ran.
		whole.seconds = max(whole.seconds, min(p.gap.Mean, t.last.at-attempt.Start.Seconds())/2)
		if attempt.ID.Kind == Reduce {
			t.stage = lastStage
		}
		t.opening = whole
		a.post(t, p, attempt)
	}
	a.testify(t, p, attempt)
	if phase := &a.job.Phases[attempt.ID.Kind]; phase.Finished == phase.Tasks && phase.Tasks > 1 {
		p.refresh()
		a.shared.Spread.add(p.norms[t.gauge()].spread, min(float64(phase.Tasks)/shortMemory, 1), shortMemory)
		if bend := p.norms[lastStage].pace - p.norms[0].pace; p.norms[0].known && p.norms[lastStage].known {
			a.shared.Bend.add(min(bend*bend, 9), 1, shortMemory)
		}
	}
}

// watch excuses a healthy attempt from decisions until its forecast expires.
func (a *adaptive) watch(attempt *Attempt) {
	t, w := &a.tracks[attempt.Slot], &a.watches[attempt.Slot]
	f := &t.forecast
	*w = watch{due: f.expires, end: f.usual, reason: OnSchedule}
	switch {
	case t.waited(t.last.progress):
		w.reason = WaitingForMaps
	case f.cause == TooNew:
		w.reason = TooNew
	}
	if f.fresh == 0 {
		w.end = 0 // nothing is known of how long it needs
	}
	if f.suspect() || attempt.Copies > 1 {
		w.due = math.Inf(-1)
	}
}

func (a *adaptive) Judge(at time.Duration) {
	now := at.Seconds()
	if a.job.Cluster.Full {
		a.fullAt = now
	}
	for _, kind := range Kinds {
		phase, p := &a.job.Phases[kind], &a.peers[kind]
		p.refresh()
		p.widest = max(p.widest, len(phase.Leads))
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
		a.delay, a.suspects = a.containerDelay(phase), suspects
		p.troubled = 0
		for _, slot := range suspects {
			lead, f := a.job.At(slot), &a.tracks[slot].forecast
			horizon = max(horizon, a.review(lead, now))
			if lead.Copies == 1 && a.judgeable(lead) && f.cause != OnSlowNode && (f.chance > 0.25 || f.cause == Stalled) {
				p.troubled++
			}
		}
		a.horizon = horizon
		if kind == Map {
			a.mapsEnd = horizon
		}
		for _, slot := range suspects {
			a.judge(a.job.At(slot), now)
		}
	}
}

// review renews the forecasts of a task's attempts, and returns the soonest that
// it can be expected to end.
func (a *adaptive) review(lead *Attempt, now float64) float64 {
	end := math.Inf(1)
	for slot := lead.Slot; slot != NoSlot; slot = a.job.At(slot).Next {
		attempt, t := a.job.At(slot), &a.tracks[slot]
		if !a.judgeable(attempt) {
			return now
		}
		f := &t.forecast
		if now >= f.expires {
			a.testify(t, &a.peers[attempt.ID.Kind], attempt)
			*f = a.foresee(t, attempt, now)
		}
		a.watch(attempt)
		likely := f.end
		if f.chance < 0.5 {
			likely = f.usual
		}
		end = min(end, likely, now+a.delay+a.startup.Mean+f.fresh)
	}
	return end
}

func (a *adaptive) judgeable(attempt *Attempt) bool {
	return attempt.State == Running && a.tracks[attempt.Slot].weight > 0
}

// instant turns seconds into a Duration, within bounds that cannot overflow.
func instant(seconds float64) time.Duration {
	return time.Duration(clamp(seconds, 0, 4e9) * float64(time.Second))
}
