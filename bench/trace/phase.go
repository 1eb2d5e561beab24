package trace

import (
	"cmp"
	"slices"
	"sort"

	"understudy/bench/sim"
	"understudy/bridge/history"
)

const (
	// Tasks are alike if their inputs differ by no more than this factor.
	alikeSizes = 1.25
	// Below this many bytes, the size of its input says nothing of a task's run time.
	smallInput = 1 << 20
)

// A phase is what was recorded of a job's maps or its reduces.
type phase struct {
	tasks       []replayTask
	reduces     bool
	earlySteps  int // of a shuffle, that can be done before the last map ends
	pessimistic bool
}

type replayTask struct {
	phase   *phase
	regular []*run // its first attempt, and the retries
	backup  *run   // its first, or nil
	winner  *run

	weight float64 // its input, for scaling run times
	usual  float64 // the median work of the tasks that are alike, at its own weight
	alike  []*replayTask
}

// add sorts a task's attempts into those that any policy meets, and its backup.
func (t *replayTask) add(task *history.Task, mapsEnd history.Timestamp, nodes map[string]int32) {
	winner, over := task.Winner(), false
	for i := range task.Attempts {
		r := &run{Attempt: &task.Attempts[i], task: t, node: nodes[task.Attempts[i].Node]}
		if r.Start == 0 {
			continue
		}
		r.measure(mapsEnd)
		switch {
		case r.Backup && t.regular != nil:
			if t.backup == nil || r.Attempt == winner {
				t.backup = r
			}
		case !over:
			if t.regular != nil {
				r.wait = r.Start.Since(t.last().Finish)
			}
			t.regular, over = append(t.regular, r), !r.fails()
		}
		if r.Attempt == winner {
			t.winner = r
		}
	}
	t.weight = float64(max(winner.Counters.InputBytes, smallInput))
}

func (t *replayTask) last() *run { return t.regular[len(t.regular)-1] }

// compare groups the tasks that are alike, and judges each by its group.
func (p *phase) compare() {
	bySize := make([]*replayTask, len(p.tasks))
	for i := range p.tasks {
		bySize[i] = &p.tasks[i]
	}
	slices.SortStableFunc(bySize, func(a, b *replayTask) int { return cmp.Compare(a.weight, b.weight) })
	for len(bySize) > 0 {
		size := sort.Search(len(bySize), func(i int) bool { return bySize[i].weight > alikeSizes*bySize[0].weight })
		alike := bySize[:size]
		bySize = bySize[size:]

		paces := make([]float64, len(alike))
		for i, t := range alike {
			paces[i] = t.winner.work / t.weight
		}
		slices.Sort(paces)
		for _, t := range alike {
			t.alike, t.usual = alike, paces[(len(paces)-1)/2]*t.weight
			if last := t.last(); last.LostRace && p.pessimistic {
				last.work += startup.Seconds()
			} else {
				last.complete(paces)
			}
			if t.backup != nil {
				t.backup.complete(paces)
			}
		}
	}
}

// complete gives an attempt that lost a race the work that it would have needed:
// the median of the attempts that ran longer, or else twice what it did.
func (r *run) complete(paces []float64) {
	if !r.LostRace {
		return
	}
	longer := paces[sort.Search(len(paces), func(i int) bool { return paces[i]*r.task.weight > r.work }):]
	if r.work *= 2; len(longer) > 0 {
		r.work = longer[(len(longer)-1)/2] * r.task.weight
	}
}

// fate replays a recorded attempt, or makes up one that never ran.
func (t *replayTask) fate(attempt sim.Attempt, key sim.Key) sim.Fate {
	if !attempt.Extra && attempt.Ordinal < len(t.regular) {
		r := t.regular[attempt.Ordinal]
		fate := r.fate(t, r.earlyAsRecorded())
		fate.Wait, fate.Pinned, fate.Node = r.wait, true, r.node
		return fate
	}
	own, drawn := t.last(), t.alike[key.Below(len(t.alike))]
	if own.fails() {
		own = t.winner
	}
	r := drawn.regular[0]
	if !attempt.Extra {
		r = drawn.winner
	} else if t.phase.pessimistic {
		r = own
	}
	if backup := t.backup; backup != nil && attempt.Extra && attempt.Ordinal == 0 {
		if !backup.LostRace {
			fate := backup.fate(t, backup.earlyAfresh())
			fate.Pinned, fate.Node = true, backup.node
			return fate
		}
		// It needed more than the time that it was given.
		if r.work*t.weight/r.task.weight < (backup.RunTime()-startup).Seconds()-backup.waited {
			r = backup
		}
	}
	early := r.earlyAfresh()
	if t.phase.pessimistic {
		early = r.early(r.waited)
	}
	fate, there := r.fate(t, early), own.fate(t, own.earlyAfresh())
	fate.Node, fate.There = own.node, &there
	return fate
}
