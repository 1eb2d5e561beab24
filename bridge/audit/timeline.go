package audit

import (
	"cmp"
	"slices"

	"understudy/bridge/history"
)

// lanesPerPhase is how many of a phase's tasks a timeline draws.
const lanesPerPhase = 12

// A timeline is the attempts of a job's most telling tasks, timed from its first attempt.
type timeline struct {
	Lanes   []lane
	Length  Millis
	Tasks   int  // in the job
	Sampled bool // some are left out
}

// A lane is one attempt.
type lane struct {
	Task       history.TaskID
	Attempt    int
	Node       string
	Outcome    string // succeeded, won, lost, overtaken, failed or killed
	Start, End Millis
	Waited     Millis // for maps, from Start
}

func newTimeline(job *history.Job, phases [2]*phase) *timeline {
	t := &timeline{Tasks: len(job.Maps) + len(job.Reduces), Sampled: max(len(job.Maps), len(job.Reduces)) > lanesPerPhase}
	origin := job.FirstStart()
	for _, p := range phases {
		for _, task := range tellingTasks(job.Tasks(p.taskType)) {
			// A task that failed over and over shows its last attempts.
			for _, a := range task.Attempts[max(len(task.Attempts)-4, 0):] {
				if a.RunTime() == 0 {
					continue
				}
				t.Lanes = append(t.Lanes, lane{
					history.TaskID{Type: p.taskType, Index: task.Index}, a.Number, a.Node, outcomeOf(&a),
					between(origin, a.Start), between(origin, a.Finish), between(a.Start, p.workStart(&a)),
				})
				t.Length = max(t.Length, between(origin, a.Finish))
			}
		}
	}
	return t
}

// tellingTasks picks, in their own order, the tasks that ended last, some that
// had several attempts, and an even sample of the rest to compare them with.
func tellingTasks(tasks []history.Task) []*history.Task {
	type ending struct {
		position int
		at       history.Timestamp
	}
	endings := make([]ending, len(tasks))
	for i := range tasks {
		endings[i].position = i
		for a := range tasks[i].Attempts {
			endings[i].at = max(endings[i].at, tasks[i].Attempts[a].Finish)
		}
	}
	slices.SortFunc(endings, func(a, b ending) int { return cmp.Or(cmp.Compare(b.at, a.at), cmp.Compare(a.position, b.position)) })

	var chosen []int
	choose := func(limit, step int, wanted func(*history.Task) bool) {
		for i := 0; i < len(endings) && len(chosen) < limit; i += step {
			if position := endings[i].position; wanted(&tasks[position]) && !slices.Contains(chosen, position) {
				chosen = append(chosen, position)
			}
		}
	}
	every := func(*history.Task) bool { return true }
	choose(lanesPerPhase/3, 1, every)
	choose(2*lanesPerPhase/3, 1, func(t *history.Task) bool { return len(t.Attempts) > 1 })
	choose(lanesPerPhase, max(len(tasks)/(lanesPerPhase-len(chosen)+1), 1), every)
	choose(lanesPerPhase, 1, every)

	slices.Sort(chosen)
	picked := make([]*history.Task, len(chosen))
	for i, position := range chosen {
		picked[i] = &tasks[position]
	}
	return picked
}

func outcomeOf(a *history.Attempt) string {
	switch {
	case a.Backup && a.Status == history.Succeeded:
		return "won"
	case a.Backup:
		return "lost"
	case a.LostRace:
		return "overtaken"
	case a.Status == history.Succeeded:
		return "succeeded"
	case a.Status == history.Failed:
		return "failed"
	}
	return "killed"
}
