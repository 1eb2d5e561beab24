package suite

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"understudy/bench/sim"
	"understudy/speculator"
)

const (
	// SplitBytes is the input of a task of average size.
	SplitBytes = 128 << 20
	// redrawChance is each node's chance to be drawn again before a job.
	redrawChance = 0.2
	minSpare     = 2
	minReduces   = 2
)

// Each draw has a part of its own in the key.
const (
	drawRepeats = iota
	drawEarlier
	drawMaps
	drawWaves
	drawTaskTime
	drawHasReduces
	drawReduces
	drawBlind
	drawRecordBytes
	drawSizes
	drawCosts
	drawHosts
	drawNodes
	drawAttempts

	drawWait
	drawNoise
	drawPlace
	drawPause
	drawSlowdown
	drawHang
)

func (r Range) at(share float64) float64 {
	if r == nil {
		return 0
	}
	return r[0] + share*(r[1]-r[0])
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

// Workloads draws every scenario's jobs. A scenario's draws depend on the seed
// and its name, and not on the other scenarios.
func (s *Suite) Workloads(seed uint64) []sim.Workload {
	workloads := make([]sim.Workload, len(s.Scenarios))
	for i := range s.Scenarios {
		d := s.NewDrawer(&s.Scenarios[i], seed)
		plans := make([]Plan, 0, s.JobsPerScenario)
		for range s.JobsPerScenario {
			if key := d.NextKey(); len(plans) > 0 && key.With(drawRepeats).Uniform() < s.Jobs.Recurring {
				plans = append(plans, plans[key.With(drawEarlier).Below(len(plans))])
			} else {
				plans = append(plans, d.NewPlan())
			}
			d.Add(&plans[len(plans)-1])
		}
		workloads[i] = d.Workload
	}
	return workloads
}

// A Plan is what all runs of a recurring job have in common.
type Plan struct {
	Name  string
	Tasks [2]int     // by speculator.Kind
	Size  [2]float64 // of an average task, as a multiple of SplitBytes
	Waves int

	key      sim.Key
	taskTime float64
}

// A Drawer builds one scenario's workload, a job at a time.
type Drawer struct {
	Workload sim.Workload

	suite    *Suite
	scenario *Scenario
	key      sim.Key
	jitter   *sim.Jitter
	speeds   []float64
}

// NewDrawer starts an empty workload.
func (s *Suite) NewDrawer(scenario *Scenario, seed uint64) *Drawer {
	cluster := sim.DefaultCluster()
	cluster.Nodes = int(s.Cluster.Nodes)
	cluster.Startup = seconds(s.Cluster.Startup)
	cluster.ReportInterval = seconds(s.Cluster.ReportInterval)
	cluster.TaskTimeout = seconds(s.Cluster.TaskTimeout)
	return &Drawer{
		Workload: sim.Workload{Name: scenario.Name, Faulty: scenario.Faulty(), Cluster: cluster},
		suite:    s,
		scenario: scenario,
		key:      sim.Key(0).With(seed).Named(scenario.Name),
		jitter:   sim.NewJitter(s.Jobs.ReportNoiseSigma),
	}
}

// NextKey is the key of the job that will be added next.
func (d *Drawer) NextKey() sim.Key { return d.key.With(uint64(len(d.Workload.Jobs))) }

// NewPlan draws a job that repeats no other.
func (d *Drawer) NewPlan() Plan {
	jobs, key := &d.suite.Jobs, d.NextKey()
	plan := Plan{
		Name:     fmt.Sprint("job", len(d.Workload.Jobs)+1),
		Size:     [2]float64{1, 1},
		Waves:    1,
		key:      key,
		taskTime: jobs.TaskSeconds.at(key.With(drawTaskTime).Uniform()),
	}
	maps := math.Round(jobs.Maps[0] * math.Pow(jobs.Maps[1]/jobs.Maps[0], key.With(drawMaps).Uniform()))
	plan.Tasks[speculator.Map] = int(maps)
	if key.With(drawHasReduces).Uniform() < jobs.WithReduces {
		perMap := jobs.ReducesPerMap.at(key.With(drawReduces).Uniform())
		plan.Tasks[speculator.Reduce] = max(minReduces, int(math.Round(maps*perMap)))
	}
	if jobs.Waves != nil {
		plan.Waves = int(jobs.Waves[0]) + key.With(drawWaves).Below(int(jobs.Waves[1]-jobs.Waves[0])+1)
	}
	return plan
}

// Add draws a run of a plan, and appends it to the workload.
func (d *Drawer) Add(plan *Plan) {
	key := d.NextKey()
	perWave := (plan.Tasks[speculator.Map] + plan.Waves - 1) / plan.Waves
	job := sim.Job{
		Name:        plan.Name,
		Containers:  perWave + Spare(perWave, d.suite.Jobs.SpareContainers),
		NodeSpeeds:  d.nodeSpeeds(key.With(drawNodes)),
		Blind:       plan.key.With(drawBlind).Uniform() < d.scenario.BlindJobs,
		RecordBytes: 50 + int64(plan.key.With(drawRecordBytes).Below(450)),
		Jitter:      d.jitter,
		Luck: &luck{
			key:      key.With(drawAttempts),
			scenario: d.scenario,
			wait:     *cmp.Or(d.scenario.ContainerWait, &d.suite.Cluster.ContainerWait),
			noise:    d.suite.Jobs.TaskNoiseSigma,
		},
	}
	if plan.Tasks[speculator.Reduce] > 0 {
		job.SortShare = d.suite.Jobs.MapSortShare
	}
	for _, kind := range speculator.Kinds {
		job.Tasks[kind] = d.tasks(plan, kind, key)
	}
	d.Workload.Jobs = append(d.Workload.Jobs, job)
}

// Spare is how many containers a job may hold beyond those of one wave.
func Spare(perWave int, share float64) int {
	// 0.1 × 30 is a little over 3 in floating point.
	return max(minSpare, int(math.Ceil(float64(perWave)*share-1e-9)))
}

func (d *Drawer) tasks(plan *Plan, kind speculator.Kind, key sim.Key) []sim.Task {
	sizes := make([]float64, plan.Tasks[kind])
	for i := range sizes {
		sizes[i] = plan.Size[kind] * key.With(drawSizes).With(uint64(kind)).With(uint64(i)).LogNormal(d.scenario.SizeSigma)
	}
	replicas := 0
	if kind == speculator.Map {
		// Hadoop's client sorts splits, largest first.
		slices.Sort(sizes)
		slices.Reverse(sizes)
		replicas = int(d.suite.Cluster.Replicas)
	}
	tasks := make([]sim.Task, len(sizes))
	hosts := make([]int32, replicas*len(sizes))
	for i, size := range sizes {
		cost := plan.key.With(drawCosts).With(uint64(kind)).With(uint64(i)).LogNormal(d.scenario.HiddenCostSigma)
		tasks[i] = sim.Task{Work: seconds(plan.taskTime * size * cost), Bytes: int64(size * SplitBytes)}
		if replicas > 0 {
			tasks[i].Hosts = FillHosts(hosts[i*replicas:i*replicas:(i+1)*replicas], d.Workload.Cluster.Nodes, key.With(drawHosts).With(uint64(i)))
		}
	}
	return tasks
}

// FillHosts fills dst to its capacity with distinct nodes.
func FillHosts(dst []int32, nodes int, key sim.Key) []int32 {
	for draw := uint64(0); len(dst) < cap(dst); draw++ {
		if node := int32(key.With(draw).Below(nodes)); !slices.Contains(dst, node) {
			dst = append(dst, node)
		}
	}
	return dst
}

func (d *Drawer) nodeSpeeds(key sim.Key) []float64 {
	slow := d.scenario.SlowNodes
	if slow.Share == 0 {
		return nil
	}
	speeds := make([]float64, d.suite.Cluster.Nodes)
	for node := range speeds {
		key := key.With(uint64(node))
		switch {
		case d.speeds != nil && key.With(0).Uniform() >= redrawChance:
			speeds[node] = d.speeds[node]
		case key.With(1).Uniform() < slow.Share:
			speeds[node] = slow.Speed.at(key.With(2).Uniform())
		default:
			speeds[node] = 1
		}
	}
	d.speeds = speeds
	return speeds
}

// luck draws each attempt's fate by its task and number, whatever caused it.
type luck struct {
	key         sim.Key
	scenario    *Scenario
	wait, noise float64
}

func (l *luck) Fate(attempt sim.Attempt) sim.Fate {
	key := l.key.With(uint64(attempt.Task)<<1 | uint64(attempt.Kind)).With(uint64(attempt.Number))
	fate := sim.Fate{
		Wait:   seconds(l.wait * key.With(drawWait).Exponential()),
		Factor: key.With(drawNoise).LogNormal(l.noise),
		Key:    uint64(key.With(drawPlace)),
	}
	if key := key.With(drawPause); key.Uniform() < l.scenario.Pause.Share {
		fate.PauseAt, fate.PauseFor = key.With(0).Uniform(), seconds(l.scenario.Pause.Seconds.at(key.With(1).Uniform()))
	}
	if key := key.With(drawSlowdown); key.Uniform() < l.scenario.Slowdown.Share {
		fate.SlowAt, fate.SlowSpeed = key.With(0).Uniform(), l.scenario.Slowdown.Speed.at(key.With(1).Uniform())
	}
	if key := key.With(drawHang); key.Uniform() < l.scenario.Hang.Share {
		fate.HangAt, fate.Hangs = key.With(0).Uniform(), true
	}
	return fate
}
