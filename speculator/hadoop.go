package speculator

import "time"

// silenceMillis is how long Hadoop waits for a report before it invents one.
const silenceMillis = 9000

// Hadoop is the rule of Hadoop's DefaultSpeculator with its linear estimator.
// It computes in whole milliseconds and rounds as Java does, so that it makes
// the same picks.
func Hadoop(job *Job) Policy {
	h := &hadoop{job: job, notes: NewNotes[hadoopNote](job), nextScan: NotStarted}
	for _, kind := range Kinds {
		h.phases[kind].tasks = make([]hadoopTask, job.Phases[kind].Tasks)
	}
	return h
}

type hadoop struct {
	job      *Job
	notes    Notes[hadoopNote]
	phases   [2]hadoopPhase
	lastScan time.Duration
	nextScan time.Duration
}

type hadoopPhase struct {
	tasks     []hadoopTask
	totalTime float64 // of the sampled tasks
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
	switch attempt.State {
	case Running:
		repeated := before.State == Running && before.At == attempt.At && before.Progress == attempt.Progress
		if !repeated {
			note.estimate(attempt, attempt.At.Milliseconds())
		}
	case Succeeded:
		phase := &h.phases[attempt.ID.Kind]
		task := &phase.tasks[attempt.ID.Task]
		if !task.sampled && attempt.Start != NotStarted {
			task.sampled = true
			if runTime := attempt.At.Milliseconds() - note.start; runTime >= 0 {
				phase.totalTime += float64(runTime)
				phase.samples++
			}
		}
	}
}

func (n *hadoopNote) estimate(attempt *Attempt, at int64) {
	n.runTime = -1
	if attempt.Start != NotStarted && at > n.start {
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
	if state.samples > 0 {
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
	note.heartbeat(attempt, now)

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

// heartbeat re-estimates an attempt that has been silent, for the next scan.
func (n *hadoopNote) heartbeat(attempt *Attempt, now int64) {
	if !n.seen || n.runTime != n.seenRunTime || attempt.Progress != n.seenProgress {
		n.seen, n.seenRunTime, n.seenProgress, n.seenAt = true, n.runTime, attempt.Progress, now
	} else if now-n.seenAt > silenceMillis {
		n.seenAt = now
		n.estimate(attempt, now)
	}
}

// fromMillis saturates: at progress 0, eleven days of running overflow a Duration.
func fromMillis(millis int64) time.Duration {
	const longest = int64(1<<63-1) / int64(time.Millisecond)
	return time.Duration(min(millis, longest)) * time.Millisecond
}
