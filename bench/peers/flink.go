package peers

import (
	"math"
	"time"

	"understudy/speculator"
)

// The defaults of slow-task-detector.* and execution.batch.speculative.*.
const (
	flinkFinishedShare = 0.75
	flinkMultiplier    = 1.5
	flinkMinRunTime    = time.Minute
	flinkBlockTime     = time.Minute
)

// Flink is the rule of Flink's ExecutionTimeBasedSlowTaskDetector.
func Flink(job *speculator.Job) speculator.Policy {
	return &flink{base: newBase(job), blockedUntil: map[speculator.NodeID]time.Duration{}}
}

type flink struct {
	base
	costs        [2]ascending // of finished tasks, in seconds per byte
	sizes        [2]sizes
	blockedUntil map[speculator.NodeID]time.Duration
}

func (f *flink) Observe(attempt *speculator.Attempt, before *speculator.Report) {
	if f.observe(attempt, before) {
		f.sizes[attempt.ID.Kind].finished.add(f.size(attempt))
		f.costs[attempt.ID.Kind].add(f.cost(attempt, attempt.At))
	}
}

func (f *flink) cost(attempt *speculator.Attempt, at time.Duration) float64 {
	return f.runTime(attempt, at).Seconds() / f.sizes[attempt.ID.Kind].orUsual(f.size(attempt))
}

func (f *flink) Judge(now time.Duration) {
	phase := f.current()
	costs, needed := f.costs[phase.Kind], flinkFinishedShare*float64(phase.Tasks)
	if len(costs) == 0 || float64(len(costs)) < needed {
		return
	}
	baseline := flinkMultiplier * costs[int(math.Round(needed))/2]
	for _, lead := range phase.Leads {
		slow := false
		for slot := lead; slot != speculator.NoSlot; slot = f.job.At(slot).Next {
			attempt := f.job.At(slot)
			if now-attempt.Start >= flinkMinRunTime && f.cost(attempt, now) >= baseline {
				slow, f.blockedUntil[attempt.Node] = true, now+flinkBlockTime
			}
		}
		if attempt := f.job.At(lead); slow && attempt.Copies == 1 {
			f.launch(attempt)
		}
	}
}

func (f *flink) Allows(node speculator.NodeID, _ bool, now time.Duration) bool {
	return now >= f.blockedUntil[node]
}
