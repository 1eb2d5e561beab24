package peers

import (
	"time"

	"understudy/bench/sim"
	"understudy/speculator"
)

// Informed is the bound. It knows each fault as it strikes and each task's true
// work, but not an attempt's noise, and has the limits and levers of any policy
// in the engine. It runs only in the simulator.
func Informed(job *speculator.Job) speculator.Policy { return &informed{job: job} }

type informed struct {
	job   *speculator.Job
	truth sim.Truth
}

func (p *informed) Reveal(truth sim.Truth)                        { p.truth = truth }
func (*informed) KeepsOwnCaps() bool                              { return false }
func (*informed) Observe(*speculator.Attempt, *speculator.Report) {}

func (p *informed) Judge(now time.Duration) {
	for _, kind := range speculator.Kinds {
		queued := p.truth.Queued(kind)
		for _, slot := range p.job.Phases[kind].Leads {
			p.judgeTask(p.job.At(slot), queued, now)
		}
	}
}

func (p *informed) judgeTask(lead *speculator.Attempt, queued bool, now time.Duration) {
	worst, best := lead, p.look(lead)
	if lead.Next != speculator.NoSlot {
		second := p.job.At(lead.Next)
		if outlook := p.look(second); outlook.Left > best.Left {
			worst = second
		} else {
			best = outlook
		}
	}
	estimate := speculator.Estimate{End: now + best.Left, Gain: best.Left - best.Fresh}
	switch {
	// A request that had to queue would use up the cap, and might be stale when served.
	case !best.Stricken || estimate.Gain <= 0 || queued:
	case lead.Copies == 1:
		p.job.Propose(lead, speculator.Launch, speculator.Straggling, estimate)
	default:
		p.job.Propose(worst, speculator.Replace, speculator.Straggling, estimate)
	}
}

// look returns an attempt's outlook, and keeps the job off its node if that is slow.
func (p *informed) look(attempt *speculator.Attempt) sim.Outlook {
	outlook := p.truth.Outlook(attempt.ID)
	if outlook.SlowNode && !p.job.Avoids(attempt.Node) {
		p.job.Propose(attempt, speculator.Avoid, speculator.Straggling, speculator.Estimate{Gain: outlook.Left})
	}
	return outlook
}
