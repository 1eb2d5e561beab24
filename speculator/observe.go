package speculator

import "math"

// maxContainers bounds one task's attempts with containers, far above any AM's.
const maxContainers = 16

// Observe takes a report and says whether it was accepted. Reports of unknown
// tasks, and those older than what the job already knows, are not.
func (j *Job) Observe(report *Report) bool {
	t := j.task(report.ID)
	if t == nil || report.State == Unseen || report.State > Abandoned {
		return false
	}
	phase := &j.Phases[report.ID.Kind]
	attempt := j.findIn(t, report.ID.Number)
	if attempt == nil {
		return j.observeWithoutContainer(phase, t, report)
	}
	if report.State < attempt.State || report.State == attempt.State && report.At < attempt.At {
		return false
	}
	j.before = attempt.Report
	j.store(attempt, report)
	if report.State.Ended() {
		j.unlink(phase, t, attempt)
	}
	j.settle(phase, t, attempt)
	return true
}

func (j *Job) observeWithoutContainer(phase *Phase, t *task, report *Report) bool {
	phase.Waiting -= t.waitingCount()
	bit := t.admit(report.ID.Number)
	was := t.stateWithoutContainer(report.ID.Number, bit)
	accepted := report.State > was && (!report.State.HasContainer() || j.containers(t) < maxContainers)
	if accepted {
		t.seen |= bit
		t.waiting &^= bit
		if report.State == Waiting {
			t.waiting |= bit
		}
	}
	phase.Waiting += t.waitingCount()
	if !accepted {
		j.recount(phase, t)
		return false
	}
	if was == Unseen {
		t.asked = NoAction
	}
	j.before = Report{ID: report.ID, State: was, Start: NotStarted}
	attempt := j.takeSlot()
	j.store(attempt, report)
	if report.State.HasContainer() {
		j.link(phase, t, attempt)
	}
	j.settle(phase, t, attempt)
	return true
}

func (t *task) stateWithoutContainer(number int32, bit uint32) State {
	switch {
	case t.winner == number:
		return Succeeded
	case t.waiting&bit != 0:
		return Waiting
	case bit == 0 || t.seen&bit != 0:
		return Killed // or failed: only Abandoned can follow either
	}
	return Unseen
}

func (j *Job) store(attempt *Attempt, report *Report) {
	attempt.Report = *report
	if attempt.Node != j.before.Node {
		if !j.Cluster.knows(attempt.Node) {
			attempt.Node = NoNode
		}
		j.hosts.add(attempt.Node)
	}
}

// settle brings the counts up to date, tells the policy, and frees the slot of
// an attempt that has no container.
func (j *Job) settle(phase *Phase, t *task, attempt *Attempt) {
	if attempt.State != j.before.State {
		phase.noteEnd(t, attempt)
		j.recount(phase, t)
	}
	j.policy.Observe(attempt, &j.before)
	if !attempt.State.HasContainer() {
		attempt.Next, j.free = j.free, attempt.Slot
	}
}

func (p *Phase) noteEnd(t *task, attempt *Attempt) {
	if attempt.State == Failed {
		t.failures = min(t.failures, math.MaxUint8-1) + 1
		t.backupFailed = t.backupFailed || attempt.Backup
	}
	done := t.done
	switch {
	case attempt.State == Succeeded && !t.done:
		t.winner, done = attempt.ID.Number, true
	case attempt.State == Abandoned:
		t.winner, done = -1, true
	case attempt.State > Succeeded && t.winner == attempt.ID.Number:
		t.winner, done = -1, false // its output is lost
	}
	if done == t.done {
		return
	}
	t.done, t.asked = done, NoAction
	if done {
		p.Finished++
	} else {
		p.Finished--
	}
}

// recount copies a task's counts to its attempts, so that scans need not visit tasks.
func (j *Job) recount(phase *Phase, t *task) {
	copies := uint8(j.containers(t) + t.waitingCount())
	if t.asked == Launch {
		copies++
	}
	for slot := t.lead; slot != NoSlot; slot = j.attempts[slot].Next {
		j.attempts[slot].Copies, j.attempts[slot].Asked = copies, t.asked != NoAction
	}
	if t.asked == Replace {
		// The replacement appears only some time after the kill.
		copies = max(copies, 2)
	}
	backups := max(copies, 1) - 1
	phase.Backups += int(backups) - int(t.backups)
	t.backups = backups
}
