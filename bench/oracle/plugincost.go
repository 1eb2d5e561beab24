package oracle

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"understudy/bench/rig"
	"understudy/bench/simcluster"
	"understudy/bridge/jobs"
	"understudy/speculator"
)

const (
	streamStep = 100 * time.Millisecond
	// The stream is played at once up to this age, when two waves of five have finished.
	streamAge = 130 * time.Second
	// maxStream is how long after that the job still fills its slots.
	maxStream = 100 * time.Second
)

// streamJob has the user and, as a cluster's first job, the ID of a ScriptedJob.
var streamJob = simcluster.Spec{User: "user", Tasks: [2]int{10_000, 0}, Slots: 2000, TaskTime: time.Minute, ReportInterval: 3 * time.Second}

// A SpeculatorCost is the CPU that one speculator takes in an AM, in milliseconds a second.
type SpeculatorCost struct {
	Speculator string  `json:"speculator"`
	Dispatcher float64 `json:"dispatcher_ms_per_s"` // in handling events
	Threads    float64 `json:"threads_ms_per_s"`    // in its own threads
}

// PluginCosts plays one job's events, as fast as they happen, to the plugin and
// to Hadoop's speculator. The plugin is linked to a daemon. The first half of
// the duration is for the JVM to warm up.
func PluginCosts(ctx context.Context, hadoopVersion string, duration time.Duration, progress io.Writer) ([]SpeculatorCost, error) {
	if duration < 4*time.Second || duration > maxStream {
		return nil, fmt.Errorf("a duration of %v: expected 4s to %v", duration, maxStream)
	}
	jar, err := rig.PluginJar(ctx, progress)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "understudy-plugin-cost-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	c, err := simcluster.Start(simcluster.Options{Nodes: 200, NodeSlots: 20})
	if err != nil {
		return nil, err
	}
	defer c.Stop()
	job := c.Submit(streamJob)
	stream, finished := streamScript(job, duration)
	d, err := c.NewDaemon(dir, progress)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	var serving sync.WaitGroup
	serving.Go(func() { d.Run(ctx) })
	defer func() { cancel(); serving.Wait() }()

	jvm, err := java(ctx, hadoopVersion, progress, "-Xmx1g", "understudy.oracle.PluginCost", jar, d.LinkAddress(), d.Fingerprint(),
		fmt.Sprint(streamAge.Milliseconds()), fmt.Sprint((streamAge + duration/2).Milliseconds()))
	if err != nil {
		return nil, err
	}
	fmt.Fprintf(progress, "Playing %v of a job of %d tasks, %d running\n", duration, streamJob.Tasks[speculator.Map], streamJob.Slots)
	jvm.Dir, jvm.Stdin, jvm.Stderr = dir, stream, progress
	output, err := jvm.Output()
	if err != nil {
		return nil, fmt.Errorf("cannot play the job: %w", errors.Join(ctx.Err(), err))
	}
	if err := checkTold(d.Jobs, job.Info().ID, finished, duration); err != nil {
		return nil, err
	}
	var costs []SpeculatorCost
	return costs, json.Unmarshal(output, &costs)
}

// checkTold fails unless the daemon heard of the job all along: a plugin that says nothing is cheap.
func checkTold(registry *jobs.Registry, jobID string, finished int, duration time.Duration) error {
	const lastBatches = 3 * time.Second // that the JVM's end may cut off
	summary, _ := registry.Summary(jobID)
	maps, reports := summary.Phases[speculator.Map], int(registry.Totals().Reports)
	inFlight := streamJob.Slots * int(lastBatches) / int(streamJob.TaskTime) * 2
	progress := streamJob.Slots * int(duration-lastBatches) / int(streamJob.ReportInterval)
	if maps.Finished < finished-inFlight || maps.Running < streamJob.Slots-inFlight || reports < finished+progress*9/10 {
		return fmt.Errorf("the plugin did not keep up: the daemon had %d reports, with %d tasks running and %d of %d finished",
			reports, maps.Running, maps.Finished, finished)
	}
	return nil
}

// streamScript ends each step with a "decide" line. It leaves out the tasks
// that wait for containers, since Hadoop does not scan while there are any.
func streamScript(job *simcluster.Master, duration time.Duration) (s *script, finished int) {
	s = &script{}
	s.job(speculator.Spec{Phases: [2]speculator.PhaseSpec{{Tasks: streamJob.Tasks[speculator.Map]}}, Rules: speculator.DefaultRules()}, linearEstimator)
	for now, step := time.Duration(0), streamAge/10; now <= streamAge+duration; now += step {
		job.Play(now, func(report speculator.Report) {
			if report.State != speculator.Waiting {
				s.attempt(&report)
			}
			if report.State == speculator.Succeeded {
				finished++
			}
		})
		s.decide(now, [2]int32{noPick, noPick})
		if now >= streamAge {
			step = streamStep
		}
	}
	return s, finished
}
