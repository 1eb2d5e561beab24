package speculator

import "math"

// A gauge is what a pace is measured by. The first three are the stages, where it
// is seconds per unit of progress for a task of weight 1.
type gauge uint8

const (
	lastStage gauge = 2
	byCount   gauge = 3 // seconds per record, or per byte if it counts none
	gauges          = 4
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
	paces  [gauges]histogram
	priors [gauges]norm
	norms  [gauges]norm
	spread float64 // as the prior or the cluster has it
	priced bool    // some stage has been measured

	bytes    float64 // of a task of weight 1
	weight   Average // of the tasks whose size has shown
	count    Average // that a task of weight 1 ends with
	furthest float64 // the highest count so far, scaled to such a task
	taskTime float64 // seconds of work in such a task; 0 if unknown

	gap Average // seconds between signs of work

	widest, troubled int // the most tasks that have run at once, and how many now seem to need a backup
}

func (p *peers) begin(job *Job, kind Kind, prior PhasePrior, habits *Habits) {
	p.prior, p.bytes, p.spread = prior, prior.Bytes, max(habits.Spread.Mean, leastVariance)
	p.gap, p.weight = Average{max(job.Spec.Rules.ReportInterval.Seconds(), 0.1), priorWeight}, Average{Mean: 1}
	p.stages = newStages(kind, job.Phases[Reduce].Tasks > 0)
	if known := meanSize(job.Phases[kind].Sizes); known > 0 {
		p.bytes = known
	}
	if prior.Work > 0 {
		scale := weigh(p.bytes, prior.Bytes)
		for i, width := range p.split(0, 1) {
			if share := prior.shareOf(p.ends[i]-width, p.ends[i]); width > 0 {
				p.priors[i] = norm{pace: math.Log(prior.Work * scale * max(share, 0.005) / width), doubt: priorDoubt, known: true}
			}
		}
		if prior.Records > 0 && kind == Map {
			p.count = Average{prior.Records * scale, 1}
			p.priors[byCount] = norm{pace: math.Log(prior.Work / prior.Records), doubt: priorDoubt, known: true}
		}
		if prior.Tasks > 2*priorWeight {
			p.spread = max(prior.Spread*prior.Spread, leastVariance)
		}
	}
	p.norms = p.priors
	for g := range p.norms {
		p.norms[g].spread = p.spread
	}
	p.reprice()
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

// refresh brings up to date the norms whose paces have changed.
func (p *peers) refresh() {
	changed := false
	for g := range p.norms {
		if h := &p.paces[g]; h.stale > 0 {
			p.norms[g], h.stale, changed = h.norm(p.priors[g], p.spread), 0, true
		}
	}
	if changed {
		p.reprice()
	}
}

func (p *peers) reprice() {
	var measured [3]float64
	var most int32
	for i := range measured {
		if most = max(most, p.paces[i].total); p.norms[i].known || p.paces[i].total > 0 {
			measured[i] = math.Exp(p.norms[i].pace)
		}
	}
	if p.priced = p.price(measured); p.paces[byCount].total > most {
		p.taskTime = math.Exp(p.norms[byCount].pace) * p.wholeCount()
	} else if p.priced {
		p.taskTime = p.rest(0)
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
