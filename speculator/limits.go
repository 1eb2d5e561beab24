package speculator

import (
	"cmp"
	"slices"
	"time"
)

// The plugin enforces these limits again, against the AM's own state.
const (
	// MaxReplacements is how many of one task's attempts may be replaced.
	MaxReplacements = 3
	// MaxAvoided is how many nodes one job may be kept off.
	MaxAvoided = 32
	// otherHostsPerAvoided is how many other hosts must have run the job's
	// attempts for each one avoided: a label may confine a job to a few nodes.
	otherHostsPerAvoided = 2

	pauseAfterRefusal = 3 * time.Second
)

type proposal struct {
	gain   time.Duration
	slot   Slot
	action Action
	reason Reason
}

// admitProposals is the one place where policies meet the limits.
func (j *Job) admitProposals(now time.Duration) {
	var room [2]int
	for _, kind := range Kinds {
		phase := &j.Phases[kind]
		room[kind] = j.Spec.Rules.Cap(phase.Tasks, len(phase.Leads)) - phase.Backups
	}
	// Those that cannot pass are settled first, so that only the rest are sorted.
	open := j.proposals[:0]
	for _, p := range j.proposals {
		if j.passes(p, room, now) {
			open = append(open, p)
		}
	}
	// Nodes are avoided first, so that the backups do not land on them.
	slices.SortFunc(open, func(a, b proposal) int {
		return cmp.Or(cmp.Compare(oneIf(b.action == Avoid), oneIf(a.action == Avoid)), cmp.Compare(b.gain, a.gain),
			cmp.Compare(a.slot, b.slot), cmp.Compare(b.action, a.action))
	})
	for _, p := range open {
		if !j.passes(p, room, now) {
			continue
		}
		attempt := &j.attempts[p.slot]
		if p.action == Launch {
			room[attempt.ID.Kind]--
		}
		j.ask(attempt, p.action)
		j.pronounce(attempt, p.action, p.reason)
	}
}

// passes holds the attempt, with the limit as its reason, if one stops the proposal.
func (j *Job) passes(p proposal, room [2]int, now time.Duration) bool {
	attempt := &j.attempts[p.slot]
	phase := &j.Phases[attempt.ID.Kind]
	limit := j.permission(phase, p.action)
	switch {
	case limit != NotJudged:
	case p.action == Avoid:
		limit = j.hosts.limitOnAvoiding(attempt.Node, j.Spec.Rules.BlacklistPercent, j.Cluster.Nodes)
	case j.ownCaps:
	case p.action == Launch && room[attempt.ID.Kind] <= 0 && attempt.Copies == 1:
		limit = CapReached
	default:
		limit = j.limitOnTask(phase, attempt, p.action, now)
	}
	if limit != NotJudged {
		j.Hold(attempt, limit, attempt.Estimate)
	}
	return limit == NotJudged
}

// permission returns what forbids an action anywhere in a phase, or NotJudged.
func (j *Job) permission(phase *Phase, action Action) Reason {
	single := phase.Tasks == 1
	switch {
	case !phase.Speculative:
		return SwitchedOff
	case phase.Level == LevelNone:
		return UnsafeOutput
	case single && !j.Spec.SingleTask:
		return SingleTask
	case phase.Level == LevelCautious && (action != Launch || !single && !phase.GateOpen()):
		return CautiousLevel
	}
	return NotJudged
}

func (j *Job) limitOnTask(phase *Phase, attempt *Attempt, action Action, now time.Duration) Reason {
	t := &phase.tasks[attempt.ID.Task]
	running := 0
	for slot := t.lead; slot != NoSlot; slot = j.attempts[slot].Next {
		switch j.attempts[slot].State {
		case Committing:
			return IsCommitting
		case Running:
			running++
		}
	}
	switch {
	case t.done:
		return TaskOver
	case attempt.State != Running:
		return NotRunning
	case action == Launch && attempt.Copies > 1:
		return HasBackup
	case action == Launch && (t.backupFailed || int(t.failures)+1 >= cmp.Or(phase.MaxAttempts, defaultMaxAttempts)):
		return Failures
	case attempt.Asked || now >= attempt.refusedAt && now < attempt.refusedAt+pauseAfterRefusal:
		return AlreadyAsked
	case action == Replace && (running != 2 || attempt.Copies != 2):
		return OnlyAttempt
	case action == Replace && t.replaced >= MaxReplacements:
		return ReplacedEnough
	}
	return NotJudged
}

func (j *Job) ask(attempt *Attempt, action Action) {
	if action == Avoid {
		j.hosts.avoid(attempt.Node)
		return
	}
	phase := &j.Phases[attempt.ID.Kind]
	t := &phase.tasks[attempt.ID.Task]
	t.asked = action
	if action == Replace {
		t.replaced++
	}
	j.recount(phase, t)
}
