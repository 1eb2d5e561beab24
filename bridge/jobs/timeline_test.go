package jobs

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"understudy/bridge/levels"
	"understudy/speculator"
)

// openWide returns a job at 30 s, in which every map is running, at speeds that the seed picks.
func openWide(t testing.TB, maps int, seed uint64) (*Job, []speculator.Report) {
	registry := NewRegistry(speculator.Adaptive, slog.New(slog.DiscardHandler))
	registry.SetActing(true)
	job, err := registry.Open(Info{ID: "job_1_1", Tasks: [2]int{maps, 0}, Levels: [2]levels.Decision{{Level: speculator.LevelFull}}})
	if err != nil {
		t.Fatal(err)
	}
	random, reports := rand.New(rand.NewPCG(seed, 0)), make([]speculator.Report, maps)
	for i := range reports {
		reports[i] = speculator.Report{ID: speculator.AttemptID{Task: int32(i)}, State: speculator.Running, Stage: speculator.StageMap}
	}
	for step := 1; step <= 5; step++ {
		now := time.Duration(step) * 6 * time.Second
		for i := range reports {
			reports[i].At = now
			reports[i].Progress += (0.08 + 0.04*random.Float32()) / float32(1+9*(i%40/39))
		}
		if err := job.Observe(reports); err != nil {
			t.Fatal(err)
		}
		if _, err := job.Decide(now); err != nil {
			t.Fatal(err)
		}
	}
	return job, reports
}

func TestAShortTimelineIsTheStartOfTheWholeOne(t *testing.T) {
	for seed, maps := range []int{1, 40, attemptsPerLock, attemptsPerLock + 1, 5000} {
		job, _ := openWide(t, maps, uint64(seed))
		whole, _ := job.registry.Timeline("job_1_1", Selection{Limit: maps})
		counted := 0
		for _, tasks := range whole.Reasons {
			counted += tasks
		}
		if len(whole.Tasks) != maps || counted != maps {
			t.Fatalf("of %d maps, %d are listed and %d counted", maps, len(whole.Tasks), counted)
		}
		if first := whole.Tasks[0].Number; maps >= 40 && first%40 != 39 {
			t.Errorf("of %d maps, map %d is first, and it is not slow", maps, first)
		}
		for _, limit := range []int{1, 7, 300} {
			part, _ := job.registry.Timeline("job_1_1", Selection{Limit: limit})
			if !slices.EqualFunc(part.Tasks, whole.Tasks[:min(limit, maps)], func(a, b Task) bool { return a.Number == b.Number }) {
				t.Errorf("the first %d of %d maps differ from the whole timeline's", limit, maps)
			}
		}
	}
}

func TestEndedAttemptsAreKeptInBoundsAndWithoutAllocating(t *testing.T) {
	job, reports := openWide(t, 1000, 1)
	next := 0
	allocations := testing.AllocsPerRun(9, func() {
		batch := reports[next : next+100]
		for i := range batch {
			batch[i].State, batch[i].At = speculator.Succeeded, time.Minute+time.Duration(next+i)
		}
		if err := job.Observe(batch); err != nil {
			t.Fatal(err)
		}
		next += len(batch)
	})
	timeline, _ := job.registry.Timeline("job_1_1", Selection{Limit: 1000})
	if kept := len(timeline.Tasks); allocations != 0 || kept <= endedKept || kept > 2*endedKept || timeline.Tasks[0].Number != 999 {
		t.Errorf("%v allocations a batch; %d tasks kept, from map %d", allocations, kept, timeline.Tasks[0].Number)
	}
}

// BenchmarkViewsUnderLock times the longest steps that take the lock once, at the daemon's limits.
func BenchmarkViewsUnderLock(b *testing.B) {
	job, _ := openWide(b, MaxRunning, 1)
	chunk, from := make([]rank, 0, attemptsPerLock), 0
	b.Run("ranks", func(b *testing.B) {
		for b.Loop() {
			chunk, from = job.ranks(chunk[:0], speculator.Map, from), (from+attemptsPerLock)%(MaxRunning-attemptsPerLock)
		}
	})
	b.Run("running", func(b *testing.B) {
		ranks := job.ranks(chunk[:0], speculator.Map, 0)[:jobsPerLock]
		for b.Loop() {
			job.runningAttempts(ranks)
		}
	})
	b.Run("jobs", func(b *testing.B) {
		for i := len(job.registry.jobs); i < MaxJobs; i++ {
			job.registry.jobs[fmt.Sprint(i)] = job
		}
		for b.Loop() {
			job.registry.allJobs()
		}
	})
	b.Run("nodes", func(b *testing.B) {
		job.registry.WithCluster(func(cluster *speculator.Cluster) {
			cluster.Now = cluster.Now.Add(-time.Minute) // so that each has to be faded
			for i := range nodesPerLock - 1 {
				cluster.SetSpeed(speculator.NodeSpeed{Host: fmt.Sprint(i), Speed: 0.5, ChanceSlow: 0.9, Attempts: 8})
			}
		})
		for b.Loop() {
			job.registry.NodeSpeeds()
		}
	})
}
