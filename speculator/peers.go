package speculator

import "math"

// A gauge is what an attempt's work is measured by.
type gauge uint8

const (
	byProgress gauge = iota // a pace is seconds per unit of work, for a task of average size
	byCount                 // a pace is seconds per record, or per byte if it counts none
)

// A norm is the logarithm of a healthy pace.
type norm struct {
	pace   float64
	doubt  float64 // the variance of pace
	spread float64 // the variance of healthy tasks about it
	known  bool
}

// priorDoubt is the variance of a job's pace from one run to the next.
const priorDoubt = 0.2 * 0.2

// peers is what the attempts of one phase, and earlier runs, say is usual.
type peers struct {
	stages
	prior  PhasePrior
	paces  [2]histogram // by gauge
	priors [2]norm
	norms  [2]norm
	spread float64 // as the prior or the cluster has it
	stale  int     // paces posted since the norms were worked out

	bytes    float64 // of a task of weight 1
	weight   Average // of the tasks whose size has shown
	count    Average // that a task of weight 1 ends with
	furthest float64 // the highest count so far, scaled to such a task
	taskTime float64 // seconds of work in such a task; 0 if unknown

	gap Average // seconds between signs of work

	widest, stalled int // the most tasks that have run at once, and those stalled now
}

func (p *peers) begin(job *Job, kind Kind, prior PhasePrior, habits *Habits) {
	p.prior, p.bytes, p.spread = prior, prior.Bytes, max(habits.Spread.Mean, leastVariance)
	p.gap, p.weight = Average{max(job.Spec.Rules.ReportInterval.Seconds(), 0.1), priorWeight}, Average{Mean: 1}
	// The less that stages differ, the more it takes to believe that one does.
	p.stages.begin(kind, job.Phases[Reduce].Tasks > 0, &prior, clamp(2*habits.jitter()/habits.shift(), 0.05, shortMemory))
	if known := meanSize(job.Phases[kind].Sizes); known > 0 {
		p.bytes = known
	}
	if prior.Work > 0 {
		scale := weigh(p.bytes, prior.Bytes)
		p.priors[byProgress] = norm{pace: math.Log(prior.Work * scale / p.rest(0)), doubt: priorDoubt, known: true}
		if prior.Records > 0 && kind == Map {
			p.count = Average{prior.Records * scale, 1}
			p.priors[byCount] = norm{pace: math.Log(prior.Work / prior.Records), doubt: priorDoubt, known: true}
		}
		if prior.Tasks > 2*priorWeight {
			p.spread = max(prior.Spread*prior.Spread, leastVariance)
		}
	}
	p.refresh()
}

func meanSize(sizes []int64) float64 {
	var mean Average
	for _, size := range sizes {
		if size > 0 {
			mean.add(float64(size), 1, MaxTasks)
		}
	}
	return mean.Mean
}

func (p *peers) refresh() {
	p.stale = 0
	for g := range p.norms {
		p.norms[g] = p.paces[g].norm(p.priors[g], p.spread)
	}
	switch usual := &p.norms[byProgress]; {
	case p.paces[byCount].total > p.paces[byProgress].total && p.norms[byCount].known:
		p.taskTime = math.Exp(p.norms[byCount].pace) * p.wholeCount()
	case usual.known:
		p.bound(math.Exp(usual.pace))
		p.taskTime = math.Exp(usual.pace) * p.rest(0)
	}
}

// wholeCount is the count that a task of weight 1 ends with. Until one has
// ended, the furthest is guessed to be two thirds through.
func (p *peers) wholeCount() float64 {
	if p.count.Mean > 0 {
		return p.count.Mean
	}
	return 1.5 * p.furthest
}
