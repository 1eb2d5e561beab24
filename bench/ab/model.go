package ab

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"understudy/bench/sim"
	"understudy/bench/workload"
	"understudy/bridge/history"
	"understudy/speculator"
)

const (
	// containerWait is two heartbeats of the AM: one takes a request out, and one brings the answer.
	containerWait = 500 * time.Millisecond
	// loneStartup is about what a task costs beyond its work when no other JVM is starting.
	loneStartup = 2 * time.Second
)

// policies are the simulator's counterparts of the arms.
var policies = map[string]sim.Policy{
	Off:        sim.Off,
	Stock:      {Name: Stock, New: speculator.Hadoop},
	Understudy: {Name: Understudy, New: speculator.Adaptive},
}

var phases = [...]workload.Phase{speculator.Map: workload.Map, speculator.Reduce: workload.Reduce}

// A model gives the simulator a trial's work and faults. Of the real run it takes
// the luck that no seed controls: the attempts' nodes, and how long the AM and
// the first maps took to start. What follows from a fault or a backup is the simulator's own.
type model struct {
	size  Size
	nodes []string
	tail  time.Duration // what a healthy job takes after its maps, beyond its reduces' work
}

func newModel(size Size, nodes []string, healthy []*trial) model {
	m := model{size: size, nodes: nodes}
	for _, t := range healthy {
		var mapsEnd history.Timestamp
		for _, task := range t.history.Maps {
			mapsEnd = max(mapsEnd, task.Winner().Finish)
		}
		m.tail += (t.history.Finish.Since(mapsEnd) - size.ReduceTime) / time.Duration(len(healthy))
	}
	return m
}

// simulate returns the time of a trial's job. As in the real run, the policy knows no earlier job.
func (m model) simulate(ctx context.Context, t *trial) (time.Duration, error) {
	w := sim.Workload{Name: t.String(), Cluster: sim.DefaultCluster(), Jobs: []sim.Job{m.job(t)}}
	w.Cluster.Nodes, w.Cluster.Startup = len(m.nodes), loneStartup
	w.Cluster.ReportInterval, w.Cluster.TaskTimeout = m.size.ReportInterval, m.size.TaskTimeout
	jobs, err := w.Run(ctx, policies[t.arm])
	return jobs[0].Time, err
}

func (m model) job(t *trial) sim.Job {
	job := sim.Job{Containers: 3 * (m.size.Maps + m.size.Reduces), SortShare: 1.0 / 3, RecordBytes: workload.RecordBytes}
	firstLaunch := history.Timestamp(math.MaxInt64)
	for i, size := range t.spec.AllMapSizes() {
		job.Tasks[speculator.Map] = append(job.Tasks[speculator.Map], sim.Task{
			Work: time.Duration(size * float64(m.size.MapTime)), Bytes: int64(size * workload.MapBytes),
		})
		firstLaunch = min(firstLaunch, t.history.Maps[i].Attempts[0].Start)
	}
	job.Overhead = firstLaunch.Since(t.history.Submit) - containerWait + m.tail
	job.Tasks[speculator.Reduce] = slices.Repeat([]sim.Task{{Work: m.size.ReduceTime, Bytes: workload.MapBytes}}, m.size.Reduces)
	job.NodeSpeeds = slices.Repeat([]float64{1}, len(m.nodes))
	for _, fault := range t.spec.Faults {
		if fault.Node != "" {
			job.NodeSpeeds[slices.Index(m.nodes, fault.Node)] = fault.Speed
		}
	}
	crowding := crowding(t, job.Tasks[speculator.Map])
	job.Luck = sim.LuckFunc(func(a sim.Attempt) sim.Fate {
		fate := m.fate(t, a.AttemptID)
		if a.Kind == speculator.Map && a.Number == 0 {
			fate.PauseFor = crowding[a.Task]
		}
		return fate
	})
	return job
}

// crowding returns how much longer than a lone JVM each map's first attempt took
// to start, since they all start at once. It shows only in an attempt that was
// unharmed and won; the others are given the median.
func crowding(t *trial, tasks []sim.Task) []time.Duration {
	seen := map[int]time.Duration{}
	for i, task := range t.history.Maps {
		first := &task.Attempts[0]
		harmed := slices.ContainsFunc(t.spec.Faults, func(f workload.Fault) bool {
			return f.Node == first.Node || f.Phase == workload.Map && f.Task == i
		})
		if first.Status == history.Succeeded && !harmed {
			seen[i] = max(first.RunTime()-tasks[i].Work-loneStartup, 0)
		}
	}
	all := make([]time.Duration, len(tasks))
	if sorted := slices.Sorted(maps.Values(seen)); len(sorted) > 0 {
		all = slices.Repeat([]time.Duration{sorted[len(sorted)/2]}, len(tasks))
	}
	for i, extra := range seen {
		all[i] = extra
	}
	return all
}

func (m model) fate(t *trial, id speculator.AttemptID) sim.Fate {
	fate := sim.Fate{Wait: containerWait, Key: uint64(sim.Key(t.round).With(uint64(id.Task)).With(uint64(id.Number)))}
	attempts := t.history.Tasks(history.TaskType(id.Kind))[id.Task].Attempts
	if int(id.Number) < len(attempts) {
		fate.Node = int32(slices.Index(m.nodes, attempts[id.Number].Node))
		fate.Pinned = fate.Node >= 0
	}
	if id.Kind == speculator.Reduce {
		fate.Shape = []float64{0.001, 0.002, 1} // its shuffle and sort take no time
	}
	for _, fault := range t.spec.Faults {
		if fault.Phase == phases[id.Kind] && fault.Task == int(id.Task) && fault.Attempt == int(id.Number) {
			fate.SlowAt, fate.SlowSpeed = fault.From, fault.Speed
			fate.HangAt, fate.Hangs = fault.From, fault.Speed == 0
		}
	}
	return fate
}
