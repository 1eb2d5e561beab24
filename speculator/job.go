package speculator

import "time"

// A Job holds the state of one MapReduce job and decides for it.
type Job struct {
	Spec    Spec
	Phases  [2]Phase // by Kind
	Cluster *Cluster

	policy  Policy
	ownCaps bool

	attempts []Attempt // by Slot
	free     Slot      // the first of the unused slots, linked by Next
	hosts    hosts

	// Scratch space lives here, since anything shown to a Policy would escape.
	before    Report
	proposals []proposal
	verdicts  []Verdict
}

// NewJob sets a job up. It keeps the spec's slices.
func NewJob(spec Spec, cluster *Cluster, newPolicy NewPolicy) (*Job, error) {
	if err := spec.check(); err != nil {
		return nil, err
	}
	// One more than can hold containers, for an attempt that only passes through.
	room := 2*(spec.Phases[Map].Tasks+spec.Phases[Reduce].Tasks) + 1
	if spec.Room > 0 {
		room = min(room, spec.Room+1)
	}
	j := &Job{
		Spec:      spec,
		Cluster:   cluster,
		attempts:  make([]Attempt, 0, room),
		free:      NoSlot,
		proposals: make([]proposal, 0, room),
	}
	for _, kind := range Kinds {
		phase := &j.Phases[kind]
		phase.Kind, phase.PhaseSpec = kind, spec.Phases[kind]
		phase.Leads = make([]Slot, 0, min(room, phase.Tasks))
		phase.tasks = make([]task, phase.Tasks)
		for i := range phase.tasks {
			phase.tasks[i] = task{lead: NoSlot, winner: -1}
		}
	}
	j.policy = newPolicy(j)
	j.ownCaps = j.policy.KeepsOwnCaps()
	return j, nil
}

// At returns the attempt in a slot. The pointer is good until the next Observe.
func (j *Job) At(slot Slot) *Attempt { return &j.attempts[slot] }

// Lead returns a task's oldest attempt with a container, or NoSlot.
func (j *Job) Lead(kind Kind, task int32) Slot { return j.Phases[kind].tasks[task].lead }

// Find returns an attempt that has a container, or nil.
func (j *Job) Find(id AttemptID) *Attempt {
	if t := j.task(id); t != nil {
		return j.findIn(t, id.Number)
	}
	return nil
}

func (j *Job) findIn(t *task, number int32) *Attempt {
	for slot := t.lead; slot != NoSlot; slot = j.attempts[slot].Next {
		if j.attempts[slot].ID.Number == number {
			return &j.attempts[slot]
		}
	}
	return nil
}

func (j *Job) task(id AttemptID) *task {
	if id.Kind > Reduce || id.Task < 0 || int(id.Task) >= j.Phases[id.Kind].Tasks || id.Number < 0 {
		return nil
	}
	return &j.Phases[id.Kind].tasks[id.Task]
}

// Decide appends to dst every verdict that asks for an action, and every other
// verdict whose reason has changed. It allocates only if dst is full. A request
// stands, and is not repeated, until its effect is observed or it is [Job.Refused].
func (j *Job) Decide(dst []Verdict, now time.Duration) []Verdict {
	j.verdicts, j.proposals = dst, j.proposals[:0]
	j.policy.Judge(now)
	j.admitProposals(now)
	dst, j.verdicts = j.verdicts, nil
	return dst
}

// Hold is how a policy leaves an attempt alone.
func (j *Job) Hold(attempt *Attempt, reason Reason, estimate Estimate) {
	attempt.Estimate = estimate
	if attempt.Reason != reason {
		j.pronounce(attempt, NoAction, reason)
	}
}

// Propose is how a policy asks for an action. The limits may withhold it; where
// not all fit, those that gain most go first.
func (j *Job) Propose(attempt *Attempt, action Action, reason Reason, estimate Estimate) {
	attempt.Estimate = estimate
	j.proposals = append(j.proposals, proposal{estimate.Gain, attempt.Slot, action, reason})
}

// Refused withdraws the request about an attempt, which the AM did not apply.
func (j *Job) Refused(id AttemptID, action Action, now time.Duration) {
	t := j.task(id)
	if t == nil || action == NoAction || t.asked != action {
		return
	}
	t.asked = NoAction
	j.recount(&j.Phases[id.Kind], t)
	if attempt := j.findIn(t, id.Number); attempt != nil {
		attempt.refusedAt = now
	}
}

//go:noinline
func (j *Job) pronounce(attempt *Attempt, action Action, reason Reason) {
	attempt.Reason = reason
	j.verdicts = append(j.verdicts, Verdict{attempt.ID, attempt.Node, action, reason, attempt.Estimate})
}
