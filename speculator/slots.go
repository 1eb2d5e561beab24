package speculator

func (j *Job) takeSlot() *Attempt {
	slot := j.free
	if slot == NoSlot {
		slot = Slot(len(j.attempts))
		j.attempts = append(j.attempts, Attempt{})
	} else {
		j.free = j.attempts[slot].Next
	}
	j.attempts[slot] = Attempt{Slot: slot, Next: NoSlot, refusedAt: NotStarted}
	return &j.attempts[slot]
}

func (j *Job) containers(t *task) int {
	count := 0
	for slot := t.lead; slot != NoSlot; slot = j.attempts[slot].Next {
		count++
	}
	return count
}

// link puts an attempt into its task's list, which runs from oldest to youngest.
func (j *Job) link(phase *Phase, t *task, attempt *Attempt) {
	oldLead := t.lead
	at := &t.lead
	for *at != NoSlot && j.attempts[*at].ID.Number < attempt.ID.Number {
		at = &j.attempts[*at].Next
	}
	attempt.Next, *at = *at, attempt.Slot
	j.changeLead(phase, oldLead, t.lead)
}

func (j *Job) unlink(phase *Phase, t *task, attempt *Attempt) {
	oldLead := t.lead
	at := &t.lead
	for *at != attempt.Slot {
		at = &j.attempts[*at].Next
	}
	*at, attempt.Next = attempt.Next, NoSlot
	j.changeLead(phase, oldLead, t.lead)
}

func (j *Job) changeLead(phase *Phase, from, to Slot) {
	if from == to {
		return
	}
	if from == NoSlot {
		j.attempts[to].place = int32(len(phase.Leads))
		phase.Leads = append(phase.Leads, to)
		return
	}
	place, last := j.attempts[from].place, len(phase.Leads)-1
	gone := to == NoSlot
	if gone {
		to = phase.Leads[last]
	}
	phase.Leads[place], j.attempts[to].place = to, place
	if gone {
		phase.Leads = phase.Leads[:last]
	}
}
