package trace

import (
	"time"

	"understudy/bench/sim"
	"understudy/bridge/history"
	"understudy/speculator"
)

// asRecorded launches the backups that the jobs had, when they had them. It
// serves one run of the recording's workload.
func (r *recording) asRecorded() sim.Policy {
	next := 0
	return sim.Policy{Name: "recorded", New: func(job *speculator.Job) speculator.Policy {
		recorded := r.jobs[next]
		next++
		script := &script{job: job, starts: map[speculator.AttemptID]time.Duration{}}
		for kind, tasks := range [...][]history.Task{recorded.Maps, recorded.Reduces} {
			for i := range tasks {
				for _, a := range tasks[i].Attempts {
					if a.Backup && a.Start != 0 {
						script.starts[speculator.AttemptID{Kind: speculator.Kind(kind), Task: int32(i)}] = a.Start.Since(recorded.Launch)
					}
				}
			}
		}
		return script
	}}
}

type script struct {
	job    *speculator.Job
	starts map[speculator.AttemptID]time.Duration // by task, with Number 0
}

func (*script) KeepsOwnCaps() bool                              { return true }
func (*script) Observe(*speculator.Attempt, *speculator.Report) {}

func (s *script) Judge(now time.Duration) {
	for _, kind := range speculator.Kinds {
		for _, slot := range s.job.Phases[kind].Leads {
			lead := s.job.At(slot)
			task := speculator.AttemptID{Kind: kind, Task: lead.ID.Task}
			// It asks a second early, which is the usual wait for a container.
			if start, has := s.starts[task]; has && now+time.Second >= start {
				delete(s.starts, task)
				s.job.Propose(lead, speculator.Launch, speculator.Straggling, speculator.Estimate{})
			}
		}
	}
}
