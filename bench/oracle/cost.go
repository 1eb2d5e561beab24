package oracle

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"understudy/speculator"
	"understudy/speculator/speculatortest"
)

const linearEstimator = "LegacyTaskRuntimeEstimator"

// Each side is warmed up and then timed for this long, at each size.
const (
	warmUpSeconds = 5
	timedSeconds  = 5
	engineTime    = time.Second // Go has no compiler to warm up
)

// A Cost is that of one decision on a job of one size.
type Cost struct {
	Tasks   int     `json:"tasks"`
	Running int     `json:"running"`
	Decider string  `json:"decider"` // "DefaultSpeculator", or a policy of the engine
	Nanos   float64 `json:"ns_per_decision"`
	Bytes   float64 `json:"bytes_per_decision"` // allocated
	Speedup float64 `json:"speedup"`            // DefaultSpeculator's time divided by this one
}

// Costs times Hadoop's scan with JMH, and each of the engine's policies, on the same jobs.
func Costs(ctx context.Context, hadoopVersion string, sizes []speculatortest.Size, progress io.Writer) ([]Cost, error) {
	var costs []Cost
	for _, size := range sizes {
		fmt.Fprintf(progress, "Timing decisions at %d tasks, %d running\n", size.Tasks, size.Running)
		hadoop, err := hadoopCost(ctx, hadoopVersion, size, progress)
		if err != nil {
			return nil, fmt.Errorf("cannot time Hadoop's scan: %w", err)
		}
		costs = append(costs, hadoop)
		for _, name := range speculator.PolicyNames() {
			cost, err := engineCost(name, size)
			if err != nil {
				return nil, err
			}
			cost.Speedup = hadoop.Nanos / cost.Nanos
			costs = append(costs, cost)
		}
	}
	return costs, nil
}

func engineCost(name string, size speculatortest.Size) (Cost, error) {
	policy, err := speculator.PolicyNamed(name)
	if err != nil {
		return Cost{}, err
	}
	load, err := speculatortest.NewLoad(size, policy)
	if err != nil {
		return Cost{}, err
	}
	const batch = 100 // decisions for each look at the clock
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	start, decisions := time.Now(), uint64(0)
	for ; time.Since(start) < engineTime; decisions += batch {
		for range batch {
			load.Decide()
		}
	}
	elapsed := time.Since(start)
	runtime.ReadMemStats(&after)
	return Cost{
		Tasks: size.Tasks, Running: size.Running, Decider: name,
		Nanos: float64(elapsed) / float64(decisions),
		Bytes: float64((after.TotalAlloc - before.TotalAlloc) / decisions),
	}, nil
}

// A scribe is a policy that only writes down what it is shown.
type scribe struct{ script }

func (s *scribe) Observe(attempt *speculator.Attempt, _ *speculator.Report) {
	s.attempt(&attempt.Report)
}
func (s *scribe) Judge(now time.Duration) { s.decide(now, [2]int32{noPick, noPick}) }
func (s *scribe) KeepsOwnCaps() bool      { return true }

// loadScript brings Hadoop's job to the state of the engine's at that size.
func loadScript(size speculatortest.Size) ([]byte, error) {
	var s scribe
	load, err := speculatortest.NewLoad(size, func(job *speculator.Job) speculator.Policy {
		s.job(job.Spec, linearEstimator)
		return &s
	})
	if err != nil {
		return nil, err
	}
	load.Decide()
	return s.Bytes(), nil
}

func hadoopCost(ctx context.Context, version string, size speculatortest.Size, progress io.Writer) (Cost, error) {
	dir, err := os.MkdirTemp("", "understudy-jmh-")
	if err != nil {
		return Cost{}, err
	}
	defer os.RemoveAll(dir)
	text, err := loadScript(size)
	if err != nil {
		return Cost{}, err
	}
	if err := os.WriteFile(filepath.Join(dir, "script"), text, 0o644); err != nil {
		return Cost{}, err
	}
	// This JVM is fresh for each size, so JMH need not fork one that could outlive an interrupt.
	jmh, err := java(ctx, version, progress, "-Xmx2g", "-Djava.io.tmpdir="+dir, "org.openjdk.jmh.Main", "-f", "0",
		"-wi", fmt.Sprint(warmUpSeconds), "-w", "1s", "-i", fmt.Sprint(timedSeconds), "-r", "1s",
		"-bm", "avgt", "-tu", "ns", "-prof", "gc", "-foe", "true", "-rf", "json", "-rff", "result")
	if err != nil {
		return Cost{}, err
	}
	jmh.Dir = dir
	if output, err := jmh.CombinedOutput(); err != nil {
		if ctx.Err() != nil {
			return Cost{}, ctx.Err()
		}
		return Cost{}, fmt.Errorf("JMH: %w\n%s", err, output)
	}
	if text, err = os.ReadFile(filepath.Join(dir, "result")); err != nil {
		return Cost{}, err
	}
	type metric struct{ Score float64 }
	var result [1]struct {
		PrimaryMetric    metric
		SecondaryMetrics struct {
			Allocated metric `json:"gc.alloc.rate.norm"`
		}
	}
	if err := json.Unmarshal(text, &result); err != nil {
		return Cost{}, fmt.Errorf("JMH's result: %w", err)
	}
	return Cost{
		Tasks: size.Tasks, Running: size.Running, Decider: "DefaultSpeculator", Speedup: 1,
		Nanos: result[0].PrimaryMetric.Score, Bytes: result[0].SecondaryMetrics.Allocated.Score,
	}, nil
}
