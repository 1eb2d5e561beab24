package speculator

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

const (
	// MaxRecurring is how many recurring jobs are remembered: those that ran last.
	MaxRecurring = 10_000
	// MaxHeavy is how many heavy tasks are remembered of a phase.
	MaxHeavy = 32

	heavyFactor = 1.5
	// runsRemembered is about how many of a job's latest runs make up its prior.
	runsRemembered = 4
)

// A PhasePrior is what earlier runs of a recurring job say of one phase.
type PhasePrior struct {
	Runs  int `json:"runs"`            // 0 if nothing is known
	Tasks int `json:"tasks,omitempty"` // in the latest run

	// A task of average size has this input, and takes this long on a healthy node.
	Bytes   float64 `json:"bytes,omitempty"`
	Records float64 `json:"records,omitempty"`
	Startup float64 `json:"startup_s,omitempty"`
	Work    float64 `json:"work_s,omitempty"`

	Thirds [3]float64  `json:"thirds,omitzero"`  // the share of Work in each third of progress
	Spread float64     `json:"spread,omitempty"` // sigma of the logarithm of time per byte
	Heavy  []HeavyTask `json:"heavy,omitempty"`
}

// A HeavyTask took longer than its size explains, in each of the latest Runs.
type HeavyTask struct {
	Task   int32   `json:"task"`
	Factor float64 `json:"factor"`
	Runs   int     `json:"runs"`
}

type recurring struct {
	phases [2]PhasePrior
	last   time.Time
}

// Prior returns what is known of a recurring job, by Kind.
func (c *Cluster) Prior(recurrence string) [2]PhasePrior { return c.recurring[recurrence].phases }

// SetPrior replaces what is known of a recurring job.
func (c *Cluster) SetPrior(recurrence string, phases [2]PhasePrior) {
	delete(c.recurring, recurrence)
	c.remember(recurrence, c.Now, phases)
}

// RecurringJobs counts the jobs that have a prior.
func (c *Cluster) RecurringJobs() int { return len(c.recurring) }

func (c *Cluster) remember(recurrence string, end time.Time, phases [2]PhasePrior) {
	if recurrence == "" || phases[Map].Runs+phases[Reduce].Runs == 0 {
		return
	}
	known := c.recurring[recurrence]
	latest := !end.Before(known.last)
	for _, kind := range Kinds {
		known.phases[kind].blend(&phases[kind], latest)
	}
	if latest {
		known.last = end
	}
	c.recurring[recurrence] = known
	if len(c.recurring) > MaxRecurring {
		c.forgetOldest()
	}
}

// forgetOldest drops a tenth at once, so that the sort is rare.
func (c *Cluster) forgetOldest() {
	keys := slices.SortedFunc(maps.Keys(c.recurring), func(a, b string) int {
		return cmp.Or(c.recurring[a].last.Compare(c.recurring[b].last), cmp.Compare(a, b))
	})
	for _, key := range keys[:MaxRecurring/10] {
		delete(c.recurring, key)
	}
}

// blend adds a run. One older than the latest counts only while runs are few.
func (p *PhasePrior) blend(run *PhasePrior, latest bool) {
	if p.Runs == 0 {
		*p = *run
	} else if run.Runs > 0 && (latest || p.Runs < runsRemembered) {
		p.Runs++
		share := 1 / float64(min(p.Runs, runsRemembered))
		mix := func(old *float64, seen float64) { *old += share * (seen - *old) }
		mix(&p.Bytes, run.Bytes)
		mix(&p.Records, run.Records)
		mix(&p.Startup, run.Startup)
		mix(&p.Work, run.Work)
		mix(&p.Spread, run.Spread)
		for i := range p.Thirds {
			mix(&p.Thirds[i], run.Thirds[i])
		}
		if latest || p.Runs == 2 {
			p.Heavy = stillHeavy(p, run, latest)
		}
		if latest {
			p.Tasks = run.Tasks
		}
	}
}

// stillHeavy returns the later run's heavy tasks, counting those heavy in both.
func stillHeavy(known, run *PhasePrior, runIsLater bool) []HeavyTask {
	earlier, later := known.Heavy, run.Heavy
	if !runIsLater {
		earlier, later = later, earlier
	}
	heavy := slices.Clone(later)
	for i := range heavy {
		at := slices.IndexFunc(earlier, func(h HeavyTask) bool { return h.Task == heavy[i].Task })
		if at >= 0 && known.Tasks == run.Tasks {
			heavy[i].Runs += earlier[at].Runs
			heavy[i].Factor = (heavy[i].Factor + earlier[at].Factor) / 2
		}
	}
	return heavy
}

func heaviest(tasks []HeavyTask) []HeavyTask {
	slices.SortFunc(tasks, func(a, b HeavyTask) int {
		return cmp.Or(cmp.Compare(b.Factor, a.Factor), cmp.Compare(a.Task, b.Task))
	})
	return slices.Clone(tasks[:min(len(tasks), MaxHeavy)])
}

// shareOf is the share of Work that lies between two points of progress.
func (p *PhasePrior) shareOf(from, to float64) float64 {
	thirds := newStages(Reduce, true)
	if thirds.costs = p.Thirds; thirds.rest(0) <= 0 {
		return to - from
	}
	return thirds.work(thirds.split(from, to)) / thirds.rest(0)
}
