package speculator

// judgeRace replaces one of two attempts, if a new one should beat both.
func (a *adaptive) judgeRace(lead *Attempt, now float64) {
	job := a.job
	if lead.Next == NoSlot || !a.judgeable(job.At(lead.Next)) {
		job.Hold(lead, HasBackup, lead.Estimate)
		return
	}
	kept, loser := lead, job.At(lead.Next)
	first, second := &a.tracks[kept.Slot].forecast, &a.tracks[loser.Slot].forecast
	if a.isHeavy(kept, loser) {
		job.Hold(kept, HeavyWork, Estimate{End: instant(first.end)})
		job.Hold(loser, HeavyWork, Estimate{End: instant(second.end)})
		return
	}
	// The first attempt has done work that is kept for as long as it moves.
	setback := now - loser.Start.Seconds() + a.delay
	if a.avoid(loser); first.cause == Stalled && second.end < first.end {
		kept, loser, setback = loser, kept, 0
	}
	job.Hold(kept, HasBackup, kept.Estimate)
	if both := *second; first.chance*second.chance > 0.5 {
		both.chance *= first.chance
		both.end, both.fresh = min(first.end, second.end), max(first.fresh, second.fresh)
		both.usual, both.unlucky = now+endless, false // if either is sound, a new attempt is wasted
		if worth, _, estimate := a.weigh(loser, &both, setback, now); worth {
			job.Propose(loser, Replace, CannotWin, estimate)
			return
		}
	}
	job.Hold(loser, HasBackup, loser.Estimate)
}

// isHeavy reports whether a slow starter's backup is as slow elsewhere, with
// nothing against either node. It counts the outcome once that is clear.
func (a *adaptive) isHeavy(lead, backup *Attempt) bool {
	p, first, second := &a.peers[lead.ID.Kind], &a.tracks[lead.Slot], &a.tracks[backup.Slot]
	if first.forecast.cause != Straggling || second.forecast.cause != Straggling || lead.Node == backup.Node {
		return false
	}
	slow, _ := a.compare(first, p)
	fast, _ := a.compare(second, p)
	heavy := fast > slow/2
	if !second.raced && second.opening.steps >= fewestSteps && slow > 0.1 {
		second.raced = true
		for _, habits := range a.habits() {
			if first.forecast.chance > 0.5 {
				habits.Cured.add(oneIf(!heavy), 1, 100)
			} else {
				habits.Luck.add(clamp(1-fast/slow, -1, 2), min(slow/leastFault, 1), 100)
			}
		}
	}
	return heavy && first.forecast.chance > 0.5 && fast-slow < leastFault && second.stage == first.stage
}
