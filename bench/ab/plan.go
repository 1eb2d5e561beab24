package ab

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"understudy/bench/sim"
	"understudy/bench/workload"
	"understudy/bridge/history"
)

// The arms. They differ only in who speculates.
const (
	Off        = "off"
	Stock      = "stock"
	Understudy = "understudy"
)

var arms = []string{Off, Stock, Understudy}

// A Size is the shape and the settings that all of a comparison's jobs share.
type Size struct {
	Maps, Reduces               int
	MapTime, ReduceTime         time.Duration
	ReportInterval, TaskTimeout time.Duration
}

// Full is the default size, and Quick has fewer tasks, of half the length.
var (
	Full  = Size{12, 2, 30 * time.Second, 10 * time.Second, 3 * time.Second, 90 * time.Second}
	Quick = Size{8, 2, 15 * time.Second, 5 * time.Second, 3 * time.Second, 45 * time.Second}
)

func (s Size) String() string {
	return fmt.Sprintf("%d maps of %g s, %d reduces of %g s, reports every %g s, time-out %g s", s.Maps, s.MapTime.Seconds(),
		s.Reduces, s.ReduceTime.Seconds(), s.ReportInterval.Seconds(), s.TaskTimeout.Seconds())
}

// A scenario is one kind of trouble. Its numbers are those of the simulator's default suite.
type scenario struct {
	name   string
	faulty bool
	// strike adds the trouble to a job, and describes it.
	strike func(spec *workload.Spec, luck sim.Key, nodes []string) string
}

// healthy is the measure of the faulty scenarios, so it always runs.
const healthy = "healthy"

var scenarios = []scenario{
	{healthy, false, func(*workload.Spec, sim.Key, []string) string { return "no fault" }},
	{"slow-node", true, func(spec *workload.Spec, luck sim.Key, nodes []string) string {
		node, speed := nodes[luck.Named("node").Below(len(nodes))], between(luck.Named("speed"), 0.15, 0.5)
		spec.Faults = []workload.Fault{workload.SlowNode(node, speed)}
		return fmt.Sprintf("%s runs at speed %.2f", node, speed)
	}},
	{"slowdown", true, func(spec *workload.Spec, luck sim.Key, _ []string) string {
		return slowOneAttempt(spec, luck, between(luck.Named("speed"), 0.1, 0.4))
	}},
	{"hang", true, func(spec *workload.Spec, luck sim.Key, _ []string) string {
		return slowOneAttempt(spec, luck, 0)
	}},
	{"skew", false, func(spec *workload.Spec, luck sim.Key, _ []string) string {
		for i := range uint64(spec.Maps) {
			spec.MapSizes = append(spec.MapSizes, luck.With(i).LogNormal(0.7))
		}
		slices.Sort(spec.MapSizes)
		slices.Reverse(spec.MapSizes)
		return fmt.Sprintf("map sizes from %.2f to %.2f", spec.MapSizes[spec.Maps-1], spec.MapSizes[0])
	}},
}

func between(luck sim.Key, low, high float64) float64 { return low + (high-low)*luck.Uniform() }

// slowOneAttempt strikes the first attempt of any one task, at any point of its work.
func slowOneAttempt(spec *workload.Spec, luck sim.Key, speed float64) string {
	phase, task := workload.Map, luck.Named("task").Below(spec.Maps+spec.Reduces)
	if task >= spec.Maps {
		phase, task = workload.Reduce, task-spec.Maps
	}
	point := luck.Named("point").Uniform()
	spec.Faults = []workload.Fault{workload.Slow(phase, task, speed, point)}
	return fmt.Sprintf("%s %d falls to speed %.2f at %.0f%%", strings.ToLower(string(phase)), task, speed, 100*point)
}

// ScenarioNames lists the scenarios.
func ScenarioNames() (names []string) {
	for _, s := range scenarios {
		names = append(names, s.name)
	}
	return names
}

// A trial is one job in one arm.
type trial struct {
	scenario scenario
	round    int // from 1
	arm      string
	trouble  string
	spec     workload.Spec
	history  *history.Job // once it has run, with the right output
}

func (t *trial) String() string {
	return fmt.Sprintf("%s, round %d, %s", t.scenario.name, t.round, t.arm)
}

// plan lists the trials in the order that they start. The arms of one job are
// neighbours, and take turns to go first, so that a drift in the machine favours none.
func plan(o Options, nodes []string) (trials []*trial, err error) {
	if o.Rounds < 1 || o.Rounds > MaxRounds {
		return nil, fmt.Errorf("the number of rounds must be from 1 to %d, not %d", MaxRounds, o.Rounds)
	}
	for _, name := range o.Scenarios {
		if !slices.Contains(ScenarioNames(), name) {
			return nil, fmt.Errorf("no scenario is named %q: choose from %s", name, strings.Join(ScenarioNames(), ", "))
		}
	}
	for round := range o.Rounds {
		for i, s := range scenarios {
			if len(o.Scenarios) > 0 && s.name != healthy && !slices.Contains(o.Scenarios, s.name) {
				continue
			}
			for turn := range arms {
				t := &trial{scenario: s, round: round + 1, arm: arms[(round+i+turn)%len(arms)]}
				t.spec = o.Size.spec(t.arm)
				t.spec.Name = fmt.Sprintf("%s (seed %d, %s)", t, o.Seed, o.Size)
				t.trouble = s.strike(&t.spec, sim.Key(o.Seed).Named(s.name).With(uint64(round)), nodes)
				trials = append(trials, t)
			}
		}
	}
	return trials, nil
}

func (s Size) spec(arm string) workload.Spec {
	speculative := strconv.FormatBool(arm != Off)
	return workload.Spec{
		Maps: s.Maps, MapTime: s.MapTime, Reduces: s.Reduces, ReduceTime: s.ReduceTime,
		Properties: map[string]string{
			"mapreduce.task.progress-report.interval": fmt.Sprint(s.ReportInterval.Milliseconds()),
			"mapreduce.task.timeout":                  fmt.Sprint(s.TaskTimeout.Milliseconds()),
			"mapreduce.map.speculative":               speculative,
			"mapreduce.reduce.speculative":            speculative,
		},
	}
}
