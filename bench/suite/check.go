package suite

import (
	"errors"
	"fmt"
	"math"

	"understudy/speculator"
)

// Limits on a suite file.
const (
	maxJobs      = 100_000
	maxScenarios = 100
	maxMaps      = 200_000
	maxTasks     = 20_000_000 // expected, in all scenarios
	maxSeconds   = 24 * 60 * 60
	maxSigma     = 2
	maxHangShare = 0.9
	minSpeed     = 0.001
	minInterval  = 0.1
)

// A checker gathers what is wrong, field by field.
type checker struct{ problems []error }

func (c *checker) fail(field, format string, args ...any) {
	c.problems = append(c.problems, fmt.Errorf("%s: %s", field, fmt.Sprintf(format, args...)))
}

func (c *checker) number(field string, value, lowest, highest float64) {
	if value < lowest || value > highest {
		c.fail(field, "must be from %.10g to %.10g, not %.10g", lowest, highest, value)
	}
}

func (c *checker) pair(field string, value Range, needed bool, lowest, highest float64) {
	switch {
	case value == nil && !needed:
	case value == nil:
		c.fail(field, "is missing")
	case len(value) != 2 || value[0] > value[1]:
		c.fail(field, "must be a pair [lowest, highest], not %v", []float64(value))
	case value[0] < lowest || value[1] > highest:
		c.fail(field, "must lie within [%v, %v], not %v", lowest, highest, []float64(value))
	}
}

func (c *checker) wholePair(field string, value Range, needed bool, highest float64) {
	c.pair(field, value, needed, 1, highest)
	if len(value) == 2 && (value[0] != math.Trunc(value[0]) || value[1] != math.Trunc(value[1])) {
		c.fail(field, "must be whole numbers, not %v", []float64(value))
	}
}

func (s *Suite) check() error {
	var c checker
	c.number("jobs_per_scenario", float64(s.JobsPerScenario), 1, maxJobs)

	cluster := &s.Cluster
	c.number("cluster.nodes", float64(cluster.Nodes), 1, speculator.MaxNodes)
	c.number("cluster.replicas", float64(cluster.Replicas), 0, float64(min(max(cluster.Nodes, 1), 10)))
	if cluster.ReportInterval != 0 {
		c.number("cluster.report_interval_s", cluster.ReportInterval, minInterval, maxSeconds)
	}
	c.number("cluster.container_wait_s", cluster.ContainerWait, 0, maxSeconds)
	c.number("cluster.startup_s", cluster.Startup, 0, maxSeconds)
	c.number("cluster.task_timeout_s", cluster.TaskTimeout, 0, maxSeconds)

	jobs := &s.Jobs
	c.wholePair("jobs.maps", jobs.Maps, true, maxMaps)
	c.wholePair("jobs.waves", jobs.Waves, false, maxMaps)
	c.number("jobs.spare_containers", jobs.SpareContainers, 0, 100)
	c.pair("jobs.task_s", jobs.TaskSeconds, true, 0.001, maxSeconds)
	c.number("jobs.with_reduces", jobs.WithReduces, 0, 1)
	c.pair("jobs.reduces_per_map", jobs.ReducesPerMap, false, 0, 8)
	c.number("jobs.recurring", jobs.Recurring, 0, 1)
	c.number("jobs.task_noise_sigma", jobs.TaskNoiseSigma, 0, maxSigma)
	c.number("jobs.report_noise_sigma", jobs.ReportNoiseSigma, 0, maxSigma)
	c.number("jobs.map_sort_share", jobs.MapSortShare, 0, 0.9)

	if len(s.Scenarios) < 1 || len(s.Scenarios) > maxScenarios {
		c.fail("scenarios", "must list 1 to %d, not %d", maxScenarios, len(s.Scenarios))
		return errors.Join(c.problems...)
	}
	var names []string
	for i := range s.Scenarios {
		scenario, field := &s.Scenarios[i], fmt.Sprintf("scenarios[%d].", i)
		if scenario.Name == "" {
			c.fail(field+"name", "is missing")
		} else if hasName(names, scenario.Name) {
			c.fail(field+"name", "%q is used twice", scenario.Name)
		}
		names = append(names, scenario.Name)
		c.scenario(field, scenario, cluster)
	}
	if c.problems == nil && s.expectedTasks() > maxTasks {
		c.fail("jobs_per_scenario", "the suite would have about %.0f tasks: the limit is %d", s.expectedTasks(), maxTasks)
	}
	return errors.Join(c.problems...)
}

func (c *checker) scenario(field string, s *Scenario, cluster *Cluster) {
	if s.ContainerWait != nil {
		c.number(field+"container_wait_s", *s.ContainerWait, 0, maxSeconds)
	}
	c.number(field+"size_sigma", s.SizeSigma, 0, maxSigma)
	c.number(field+"hidden_cost_sigma", s.HiddenCostSigma, 0, maxSigma)
	c.number(field+"blind_jobs", s.BlindJobs, 0, 1)
	c.number(field+"pause.share", s.Pause.Share, 0, 1)
	c.pair(field+"pause.seconds", s.Pause.Seconds, s.Pause.Share > 0, 0, maxSeconds)
	c.slowness(field+"slow_nodes.", s.SlowNodes)
	c.slowness(field+"slowdown.", s.Slowdown)
	c.number(field+"hang.share", s.Hang.Share, 0, maxHangShare)
	if s.Hang.Share > 0 && cluster.TaskTimeout == 0 {
		c.fail(field+"hang", "needs cluster.task_timeout_s, or a job would never end")
	}
}

func (c *checker) slowness(field string, s Slowness) {
	c.number(field+"share", s.Share, 0, 1)
	c.pair(field+"speed", s.Speed, s.Share > 0, minSpeed, 1)
}

// expectedTasks counts a node's speed as a task, since each job may hold a list of them.
func (s *Suite) expectedTasks() float64 {
	low, high := s.Jobs.Maps[0], s.Jobs.Maps[1]
	maps := low
	if high > low {
		maps = (high - low) / math.Log(high/low)
	}
	perJob := maps*(1+s.Jobs.WithReduces*s.Jobs.ReducesPerMap.at(0.5)) + float64(s.Cluster.Nodes)/8
	return perJob * float64(s.JobsPerScenario) * float64(len(s.Scenarios))
}
