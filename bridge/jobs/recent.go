package jobs

import (
	"cmp"
	"time"

	"understudy/speculator"
)

// endedKept is how many ended attempts of each sort a job keeps for its timeline.
const endedKept = 32

// A Shown is a request that was not sent, since the job is watched or the daemon is not acting.
type Shown struct {
	Action speculator.Action // NoAction if there was none
	Reason speculator.Reason
	At     time.Duration
	Gain   time.Duration
}

// recent is the bounded part of a job's past that the engine does not keep.
type recent struct {
	usual, notable ring
	shown          map[speculator.AttemptID]Shown // of attempts that have containers
	wouldLaunch    int
	optIns         [2]optIn // by speculator.Kind
}

// An optIn follows a phase of one task from when its backup was first withheld.
type optIn struct {
	backupEnd time.Duration // as estimated then; zero until then
	saving    time.Duration
}

type endedAttempt struct {
	speculator.Report
	shown Shown
}

// A ring keeps the latest attempts, and stops growing at endedKept.
type ring struct {
	attempts []endedAttempt
	oldest   int
}

func (r *ring) add(attempt endedAttempt) {
	if len(r.attempts) < endedKept {
		r.attempts = append(r.attempts, attempt)
		return
	}
	r.attempts[r.oldest] = attempt
	r.oldest = (r.oldest + 1) % endedKept
}

func newRecent(tasks int) recent {
	return recent{
		usual:   ring{attempts: make([]endedAttempt, 0, min(tasks, endedKept))},
		notable: ring{attempts: make([]endedAttempt, 0, min(tasks, endedKept))},
	}
}

// raced reports whether an attempt that is about to end has another beside it, or should have had.
func (j *Job) raced(report *speculator.Report) bool {
	if !report.State.Ended() {
		return false
	}
	attempt := j.engine.Find(report.ID)
	return attempt != nil && (attempt.Copies > 1 || concernOf(attempt.Reason) > Usual)
}

// noteEnd takes an accepted report of an attempt that has ended.
func (r *recent) noteEnd(report *speculator.Report, raced bool) {
	ended := endedAttempt{*report, r.shown[report.ID]}
	delete(r.shown, report.ID)
	if raced || report.Backup || report.State != speculator.Succeeded {
		r.notable.add(ended)
	} else {
		r.usual.add(ended)
	}
	r.optIns[report.ID.Kind].endsAt(report.At)
}

func (r *recent) noteShown(verdict speculator.Verdict, now time.Duration) {
	if verdict.Action == speculator.Avoid {
		return
	}
	if r.shown == nil {
		r.shown = map[speculator.AttemptID]Shown{}
	}
	if _, repeated := r.shown[verdict.Attempt]; !repeated && verdict.Action == speculator.Launch {
		r.wouldLaunch++
	}
	r.shown[verdict.Attempt] = Shown{verdict.Action, verdict.Reason, now, verdict.Gain}
}

// weighOptIns follows each phase of one task after a decision.
func (j *Job) weighOptIns() {
	for kind := range j.engine.Phases {
		phase, optIn := &j.engine.Phases[kind], &j.recent.optIns[kind]
		if phase.Tasks != 1 || len(phase.Leads) != 1 {
			continue
		}
		attempt := j.engine.At(phase.Leads[0])
		if optIn.backupEnd == 0 && attempt.Reason == speculator.SingleTask {
			optIn.backupEnd = attempt.End - attempt.Gain
		}
		// A stalled attempt looks endless, so count no further ahead than Hadoop's time-out.
		optIn.endsAt(min(attempt.End, j.now+cmp.Or(j.engine.Spec.Rules.TaskTimeout, time.Hour)))
	}
}

func (o *optIn) endsAt(end time.Duration) {
	if o.backupEnd != 0 {
		o.saving = max(end-o.backupEnd, 0)
	}
}
