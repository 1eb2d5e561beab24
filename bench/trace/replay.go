package trace

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"understudy/bench/sim"
	"understudy/bench/suite"
	"understudy/bridge/history"
	"understudy/speculator"
)

const (
	nodeLocal = "NODE_LOCAL"
	// longestJob is far above real jobs, and below the simulator's own limit.
	longestJob = 7 * 24 * time.Hour
	// mostAttempts of one task that can be replayed; Hadoop gives up after four failures.
	mostAttempts = 100
)

// whyNoReplay says what keeps a job from being replayed, or "".
func whyNoReplay(job *history.Job) string {
	switch {
	case job.Incomplete():
		return "its file is incomplete"
	case job.Status != history.Succeeded:
		return "it did not succeed"
	case job.Uber:
		return "it ran inside its ApplicationMaster, which never speculates"
	case len(job.MasterStarts) > 1:
		return "its ApplicationMaster restarted"
	case len(job.Maps)+len(job.Reduces) == 0:
		return "it has no tasks"
	case job.Launch <= 0 || job.Finish <= job.Launch || job.Finish-job.Launch > history.Timestamp(longestJob.Milliseconds()):
		return fmt.Sprintf("its launch and finish are unknown, or more than %.0f days apart", longestJob.Hours()/24)
	}
	// Clocks may be out by a little, and an attempt may outlive its job by a little.
	const slack = history.Timestamp(time.Hour / time.Millisecond)
	strays := func(a history.Attempt) bool {
		return a.Start != 0 && (a.Start < job.Launch-slack || max(a.Start, a.Finish)-slack > job.Finish)
	}
	for _, task := range slices.Concat(job.Maps, job.Reduces) {
		switch winner := task.Winner(); {
		case winner == nil || winner.Start == 0:
			return "one of its tasks has no timed attempt that succeeded"
		case len(task.Attempts) > mostAttempts:
			return fmt.Sprintf("one of its tasks has more than %d attempts", mostAttempts)
		case slices.ContainsFunc(task.Attempts, strays):
			return "one of its attempts is timed outside the job"
		}
	}
	return ""
}

// A replayer turns one recording's jobs into the simulator's.
type replayer struct {
	suite       *suite.Suite
	key         sim.Key
	pessimistic bool
	nodes       map[string]int32
}

// workload replays the jobs in order of launch. The suite supplies what no file
// records: the report interval, and what a backup needs to get a container.
func (r *recording) workload(from *suite.Suite, seed uint64, pessimistic bool) sim.Workload {
	p := replayer{from, sim.Key(0).With(seed), pessimistic, r.nodes()}
	w := sim.Workload{Name: r.name, Faulty: true, Cluster: sim.DefaultCluster()}
	if pessimistic {
		w.Name += ", pessimistic"
	}
	w.Cluster.Nodes, w.Cluster.Startup, w.Cluster.ReportInterval = len(p.nodes), startup, seconds(from.Cluster.ReportInterval)
	// When each task could start is recorded.
	w.Cluster.SlowStart, w.Cluster.ReduceShare = 0, 1
	var busyUntil history.Timestamp
	for _, recorded := range r.jobs {
		job := p.job(recorded)
		job.Idle, busyUntil = recorded.Launch.Since(busyUntil), max(busyUntil, recorded.Finish)
		w.Jobs = append(w.Jobs, job)
	}
	return w
}

func (r *recording) nodes() map[string]int32 {
	nodes := map[string]int32{}
	for _, job := range r.jobs {
		for _, task := range slices.Concat(job.Maps, job.Reduces) {
			for i := range task.Attempts {
				if a := &task.Attempts[i]; a.Start != 0 {
					nodes[a.Node] = 0
				}
			}
		}
	}
	for i, name := range slices.Sorted(maps.Keys(nodes)) {
		nodes[name] = int32(i)
	}
	return nodes
}

func lastEnd(tasks []history.Task) (end history.Timestamp) {
	for i := range tasks {
		end = max(end, tasks[i].Winner().Finish)
	}
	return end
}

func (p *replayer) job(recorded recordedJob) sim.Job {
	key, mapsEnd := p.key.Named(recorded.ID), lastEnd(recorded.Maps)
	phases := [2]*phase{p.phase(recorded.Maps, 0), p.phase(recorded.Reduces, mapsEnd)}
	phases[speculator.Reduce].reduces = true
	phases[speculator.Reduce].earlySteps = stepsPerStage * max(len(recorded.Maps)-1, 0) / max(len(recorded.Maps), 1)

	held := mostAtOnce(phases)
	job := sim.Job{
		Name:       recorded.recurrence,
		Containers: held + suite.Spare(held, p.suite.Jobs.SpareContainers),
		Overhead:   recorded.Finish.Since(max(mapsEnd, lastEnd(recorded.Reduces))),
		Luck: sim.LuckFunc(func(attempt sim.Attempt) sim.Fate {
			key := key.With(uint64(attempt.Kind)).With(uint64(attempt.Task)).With(uint64(attempt.Number))
			task := &phases[attempt.Kind].tasks[attempt.Task]
			fate := task.fate(attempt, key.With(0))
			if fate.Key = uint64(key.With(1)); attempt.Extra || attempt.Ordinal >= len(task.regular) {
				fate.Wait = seconds(p.suite.Cluster.ContainerWait * key.With(2).Exponential())
			}
			return fate
		}),
	}
	var bytes, records float64
	for _, kind := range speculator.Kinds {
		for i := range phases[kind].tasks {
			t := &phases[kind].tasks[i]
			first, counters := t.regular[0], t.winner.Counters
			task := sim.Task{Work: seconds(t.usual), Bytes: max(counters.InputBytes, 0), Ready: first.Start.Since(recorded.Launch)}
			if kind == speculator.Reduce && mapsEnd > 0 && first.Start >= mapsEnd {
				task.AfterMaps, task.Ready = true, first.Start.Since(mapsEnd)
			}
			if kind == speculator.Map && strings.EqualFold(first.Locality, nodeLocal) {
				hosts := make([]int32, 0, min(max(int(p.suite.Cluster.Replicas), 1), len(p.nodes)))
				task.Hosts = suite.FillHosts(append(hosts, first.node), len(p.nodes), key.Named("hosts").With(uint64(i)))
			}
			job.Tasks[kind] = append(job.Tasks[kind], task)
			bytes, records = bytes+float64(task.Bytes), records+float64(max(counters.InputRecords, 0))
		}
	}
	if records > 0 {
		job.RecordBytes = int64(min(max(bytes/records, 1), 1<<40))
	}
	return job
}

func (p *replayer) phase(tasks []history.Task, mapsEnd history.Timestamp) *phase {
	recorded := &phase{tasks: make([]replayTask, len(tasks)), pessimistic: p.pessimistic}
	for i := range tasks {
		recorded.tasks[i].phase = recorded
		recorded.tasks[i].add(&tasks[i], mapsEnd, p.nodes)
	}
	recorded.compare()
	return recorded
}

// mostAtOnce is the most tasks that the job had under way at one time.
func mostAtOnce(phases [2]*phase) int {
	type change struct {
		at history.Timestamp
		by int
	}
	var changes []change
	for _, p := range phases {
		for i := range p.tasks {
			start := p.tasks[i].regular[0].Start
			changes = append(changes, change{start, 1}, change{max(p.tasks[i].winner.Finish, start+1), -1})
		}
	}
	slices.SortFunc(changes, func(a, b change) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.by, b.by)) })
	now, most := 0, 0
	for _, c := range changes {
		now += c.by
		most = max(most, now)
	}
	return most
}
