package ab

import (
	"slices"

	"understudy/bench/report"
	"understudy/bridge/history"
)

// measure reads from a job's history what the simulator counts of its own jobs.
func measure(job *history.Job) report.Job {
	outcome := report.Job{Time: job.Finish.Since(job.Submit)}
	for _, task := range slices.Concat(job.Maps, job.Reduces) {
		replaces := false // Hadoop follows a killed attempt with a new one, unmarked
		for _, attempt := range task.Attempts {
			extra := attempt.Backup || replaces
			// With room for every container, nothing but a policy kills an attempt that has not lost.
			killed := attempt.Status == history.Killed && !attempt.LostRace
			replaces = replaces || killed
			won := attempt.Status == history.Succeeded
			outcome.Container += attempt.RunTime()
			if killed || extra && !won {
				outcome.Wasted += attempt.RunTime()
			}
			if extra {
				outcome.Backups++
			}
			if extra && won {
				outcome.BackupsWon++
			}
		}
	}
	return outcome
}

// finished returns the trial of a scenario, round and arm if it has run, or nil.
func finished(trials []*trial, scenario string, round int, arm string) *trial {
	for _, t := range trials {
		if t.round == round && t.scenario.name == scenario && t.arm == arm && t.history != nil {
			return t
		}
	}
	return nil
}

// baseline returns the run of the same job with no speculation and no faults, or nil.
func (t *trial) baseline(trials []*trial) *trial {
	if t.scenario.faulty {
		return finished(trials, healthy, t.round, Off)
	}
	return finished(trials, t.scenario.name, t.round, Off)
}

// completePairs returns the trials whose job has run in every arm, as has their round's healthy job.
func completePairs(trials []*trial) []*trial {
	return slices.DeleteFunc(slices.Clone(trials), func(t *trial) bool {
		return slices.ContainsFunc(arms, func(arm string) bool {
			return finished(trials, t.scenario.name, t.round, arm) == nil || finished(trials, healthy, t.round, arm) == nil
		})
	})
}

// rounds returns a scenario's trials in one arm.
func rounds(trials []*trial, scenario, arm string) []*trial {
	return slices.DeleteFunc(slices.Clone(trials), func(t *trial) bool { return t.scenario.name != scenario || t.arm != arm })
}
