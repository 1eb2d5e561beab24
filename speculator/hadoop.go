package speculator

import "time"

// silenceMillis is how long Hadoop waits for a report before it invents one.
const silenceMillis = 9000

// Hadoop is the rule of Hadoop's DefaultSpeculator with its linear estimator.
// It computes in whole milliseconds and rounds as Java does, so that it makes
// the same picks.
func Hadoop(job *Job) Policy { return HadoopWith(job, nil) }

// A HadoopEstimator stands in for the linear estimator. Times are in milliseconds.
type HadoopEstimator interface {
	// Open is told of each report first, as [Notes.Open] needs.
	Open(attempt *Attempt, before *Report)
	// RunTime takes the attempt's progress as read at a time, and returns its
	// whole estimated run time, or -1.
	RunTime(attempt *Attempt, at int64) int64
	// Stagnated reports whether an attempt that has not changed is read again at once.
	Stagnated(attempt *Attempt, now int64) bool
	// NewRunTime estimates a backup from the run times of a phase's finished tasks.
	NewRunTime(count int, sum, sumOfSquares float64) int64
}

// HadoopWith is [Hadoop] with another estimator, or the linear one for nil.
func HadoopWith(job *Job, estimator HadoopEstimator) Policy {
	h := &hadoop{job: job, estimator: estimator, notes: NewNotes[hadoopNote](job), nextScan: NotStarted}
	for _, kind := range Kinds {
		h.phases[kind].tasks = make([]hadoopTask, job.Phases[kind].Tasks)
	}
	return h
}

type hadoop struct {
	job       *Job
	estimator HadoopEstimator
	notes     Notes[hadoopNote]
	phases    [2]hadoopPhase
	lastScan  time.Duration
	nextScan  time.Duration
}

type hadoopPhase struct {
	tasks     []hadoopTask
	totalTime float64 // of the sampled tasks
	squares   float64
	samples   int
}

type hadoopTask struct {
	sampled bool // a task counts toward the mean once, even if it is rerun
	picked  bool
}

type hadoopNote struct {
	start   int64
	runTime int64 // estimated at the last report, or -1; it does not age

	// What a scan last saw change, and when.
	seenRunTime  int64
	seenAt       int64
	seenProgress float32
	seen         bool
}

func (*hadoop) KeepsOwnCaps() bool { return true }

func (h *hadoop) Observe(attempt *Attempt, before *Report) {
	note := h.notes.Open(attempt, before)
	note.start = attempt.Start.Milliseconds()
	if h.estimator != nil {
		h.estimator.Open(attempt, before)
	}
	switch attempt.State {
	case Running:
		repeated := before.State == Running && before.At == attempt.At && before.Progress == attempt.Progress
		if !repeated {
			h.estimate(note, attempt, attempt.At.Milliseconds())
		}
	case Succeeded:
		phase := &h.phases[attempt.ID.Kind]
		task := &phase.tasks[attempt.ID.Task]
		if !task.sampled && attempt.Start != NotStarted {
			task.sampled = true
			if runTime := attempt.At.Milliseconds() - note.start; runTime >= 0 {
				phase.totalTime += float64(runTime)
				phase.squares += float64(float64(runTime) * float64(runTime))
				phase.samples++
			}
		}
	}
}

func (h *hadoop) estimate(n *hadoopNote, attempt *Attempt, at int64) {
	n.runTime = -1
	if h.estimator != nil {
		n.runTime = h.estimator.RunTime(attempt, at)
	} else if attempt.Start != NotStarted && at > n.start {
		n.runTime = javaLong(float64(at-n.start) / max(0.0001, float64(attempt.Progress)))
	}
}

func (h *hadoop) Judge(now time.Duration) {
	if now >= h.lastScan && now < h.nextScan {
		return
	}
	pause := h.job.Spec.Rules.PauseAfterNone
	for _, kind := range Kinds {
		if h.scan(&h.job.Phases[kind], now.Milliseconds()) {
			pause = h.job.Spec.Rules.PauseAfterLaunch
		}
	}
	h.lastScan, h.nextScan = now, now+pause
}

// scan proposes at most one backup, and says whether the job will allow it.
func (h *hadoop) scan(phase *Phase, now int64) bool {
	job, state := h.job, &h.phases[phase.Kind]
	replacementEnd := now
	if h.estimator != nil {
		replacementEnd += h.estimator.NewRunTime(state.samples, state.totalTime, state.squares)
	} else if state.samples > 0 {
		replacementEnd += javaLong(state.totalTime / float64(state.samples))
	}
	if phase.Waiting > 0 {
		for _, slot := range phase.Leads {
			job.Hold(job.At(slot), ContainersPending, Estimate{})
		}
		return false
	}

	var best *Attempt
	var bestEstimate Estimate
	running, speculating, gateOpen := 0, 0, phase.GateOpen()
	for _, slot := range phase.Leads {
		attempt := job.At(slot)
		// Lost output can close the gate again. Hadoop then still walks the tasks it
		// picked earlier, which moves their estimates.
		if !gateOpen && !state.tasks[attempt.ID.Task].picked {
			job.Hold(attempt, GateClosed, Estimate{})
			continue
		}
		attempt, reason, estimate := h.value(attempt, now, replacementEnd)
		if reason != IsCommitting {
			running++
		}
		switch {
		case !gateOpen:
			reason = GateClosed
		case reason == HasBackup:
			speculating++
		case reason == Straggling:
			reason = NotTheWorst
			if estimate.Gain > bestEstimate.Gain {
				attempt, best = best, attempt
				estimate, bestEstimate = bestEstimate, estimate
				if attempt == nil {
					continue
				}
			}
		}
		job.Hold(attempt, reason, estimate)
	}

	if best == nil {
		return false
	}
	if job.Spec.Rules.Cap(phase.Tasks, running) <= speculating {
		job.Hold(best, CapReached, bestEstimate)
		return false
	}
	state.tasks[best.ID.Task].picked = true
	job.Propose(best, Launch, Straggling, bestEstimate)
	return job.permission(phase, Launch) == NotJudged
}

// value is DefaultSpeculator.speculationValue. It returns the task's first
// attempt that is not committing, and the view of it.
func (h *hadoop) value(attempt *Attempt, now, replacementEnd int64) (*Attempt, Reason, Estimate) {
	for attempt.State == Committing {
		if attempt.Next == NoSlot {
			return attempt, IsCommitting, Estimate{}
		}
		attempt = h.job.At(attempt.Next)
	}
	note := &h.notes[attempt.Slot]
	if attempt.State != Running || attempt.Start == NotStarted || note.start > now {
		return attempt, TooNew, Estimate{}
	}
	end := note.start + note.runTime
	if !note.changed(attempt, now) && (note.silent(now) || h.estimator != nil && h.estimator.Stagnated(attempt, now)) {
		h.estimate(note, attempt, now) // for the next scan
	}

	estimate := Estimate{End: fromMillis(end)}
	switch {
	case end < now:
		return attempt, OnSchedule, estimate
	case end <= replacementEnd:
		return attempt, TooLate, estimate
	}
	estimate.Gain = fromMillis(end - replacementEnd)
	for next := attempt.Next; next != NoSlot; next = h.job.At(next).Next {
		if h.job.At(next).State != Committing {
			return attempt, HasBackup, estimate
		}
	}
	if attempt.Asked {
		return attempt, HasBackup, estimate
	}
	return attempt, Straggling, estimate
}

// changed reports whether an attempt differs from what a scan last saw, and notes it.
func (n *hadoopNote) changed(attempt *Attempt, now int64) bool {
	if n.seen && n.runTime == n.seenRunTime && attempt.Progress == n.seenProgress {
		return false
	}
	n.seen, n.seenRunTime, n.seenProgress, n.seenAt = true, n.runTime, attempt.Progress, now
	return true
}

// silent reports whether it is time to invent a report, and if so starts the wait again.
func (n *hadoopNote) silent(now int64) bool {
	if now-n.seenAt <= silenceMillis {
		return false
	}
	n.seenAt = now
	return true
}

// fromMillis saturates: at progress 0, eleven days of running overflow a Duration.
func fromMillis(millis int64) time.Duration {
	const longest = int64(1<<63-1) / int64(time.Millisecond)
	return time.Duration(min(millis, longest)) * time.Millisecond
}
