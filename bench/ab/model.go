package ab

import (
	"context"
	"slices"
	"time"

	"understudy/bench/sim"
	"understudy/bench/workload"
	"understudy/bridge/history"
	"understudy/speculator"
)

// policies are the simulator's counterparts of the arms.
var policies = map[string]sim.Policy{
	Off:        sim.Off,
	Stock:      {Name: Stock, New: speculator.Hadoop},
	Understudy: {Name: Understudy, New: speculator.Adaptive},
}

var phases = [...]workload.Phase{speculator.Map: workload.Map, speculator.Reduce: workload.Reduce}

// A model is what the simulator is told of this machine. All of it comes from
// the healthy runs with no speculation, so their agreement is no evidence.
type model struct {
	size     Size
	nodes    []string
	wait     time.Duration // for a container
	startup  time.Duration // of a lone JVM
	crowding time.Duration // more start-up for a first map, as a dozen JVMs share the cores
	overhead time.Duration // before the first map's launch and after the last task
}

func calibrate(runs []*trial, size Size, nodes []string) model {
	// A request takes one heartbeat of the AM to go out and one to be answered.
	m := model{size: size, nodes: nodes, wait: 500 * time.Millisecond}
	count := time.Duration(len(runs))
	for _, t := range runs {
		job := t.history
		var starts, mapEnds, ends []history.Timestamp
		var excesses []time.Duration
		for _, task := range job.Maps {
			winner := task.Winner()
			starts, mapEnds = append(starts, winner.Start), append(mapEnds, winner.Finish)
			excesses = append(excesses, winner.RunTime()-size.MapTime)
		}
		for _, task := range job.Reduces {
			ends = append(ends, task.Winner().Finish)
		}
		first, quickest := slices.Min(starts), slices.Min(excesses)
		m.startup += quickest / count
		m.crowding += (slices.Max(mapEnds).Since(first) - size.MapTime - quickest) / count
		m.overhead += (first.Since(job.Submit) + job.Finish.Since(slices.Max(ends)) - m.wait) / count
	}
	return m
}

// job gives the simulator a trial's work and faults. Of the real run it takes
// only the node that each attempt got, which is luck that no seed controls.
func (m model) job(t *trial) sim.Job {
	job := sim.Job{Containers: 3 * (m.size.Maps + m.size.Reduces), Overhead: m.overhead, SortShare: 1.0 / 3, RecordBytes: workload.RecordBytes}
	for i := range t.spec.Maps {
		size := 1.0
		if i < len(t.spec.MapSizes) {
			size = t.spec.MapSizes[i]
		}
		job.Tasks[speculator.Map] = append(job.Tasks[speculator.Map], sim.Task{
			Work: time.Duration(size * float64(t.spec.MapTime)), Bytes: int64(size * workload.MapBytes),
		})
	}
	job.Tasks[speculator.Reduce] = slices.Repeat([]sim.Task{{Work: t.spec.ReduceTime, Bytes: workload.MapBytes}}, t.spec.Reduces)
	job.NodeSpeeds = slices.Repeat([]float64{1}, len(m.nodes))
	for _, fault := range t.spec.Faults {
		if fault.Node != "" {
			job.NodeSpeeds[slices.Index(m.nodes, fault.Node)] = fault.Speed
		}
	}
	job.Luck = sim.LuckFunc(func(a sim.Attempt) sim.Fate { return m.fate(t, a.AttemptID) })
	return job
}

func (m model) fate(t *trial, id speculator.AttemptID) sim.Fate {
	fate := sim.Fate{Wait: m.wait, Key: uint64(sim.Key(t.round).With(uint64(id.Task)).With(uint64(id.Number)))}
	attempts := t.history.Tasks(history.TaskType(id.Kind))[id.Task].Attempts
	if int(id.Number) < len(attempts) {
		fate.Node = int32(slices.Index(m.nodes, attempts[id.Number].Node))
		fate.Pinned = fate.Node >= 0
	}
	if id.Kind == speculator.Reduce {
		fate.Shape = []float64{0.001, 0.002, 1} // its shuffle and sort take no time
	} else if id.Number == 0 {
		fate.PauseFor = m.crowding
	}
	for _, fault := range t.spec.Faults {
		if fault.Phase == phases[id.Kind] && fault.Task == int(id.Task) && fault.Attempt == int(id.Number) {
			fate.SlowAt, fate.SlowSpeed = fault.From, fault.Speed
			fate.HangAt, fate.Hangs = fault.From, fault.Speed == 0
		}
	}
	return fate
}

// simulate returns the time of a trial's job. As in the real run, the policy knows no earlier job.
func (m model) simulate(ctx context.Context, t *trial) (time.Duration, error) {
	w := sim.Workload{Name: t.String(), Cluster: sim.DefaultCluster(), Jobs: []sim.Job{m.job(t)}}
	w.Cluster.Nodes, w.Cluster.Startup = len(m.nodes), m.startup
	w.Cluster.ReportInterval, w.Cluster.TaskTimeout = m.size.ReportInterval, m.size.TaskTimeout
	jobs, err := w.Run(ctx, policies[t.arm])
	return jobs[0].Time, err
}
