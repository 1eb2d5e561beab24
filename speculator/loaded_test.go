package speculator_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	. "understudy/speculator" //nolint:revive,staticcheck // the tests speak the engine's words throughout
)

// loadedJob behaves as real Hadoop does on a busy machine of four nodes: a JVM
// takes 2 to 10 s to start, its first report comes two intervals later, a map's
// progress stops at two thirds, and a reduce's leaps there.
func loadedJob(t *testing.T, seed uint64, strike func(id AttemptID, s *script)) *master {
	var m *master
	m = newMaster(t, 12, 2, func(id AttemptID) script {
		luck := rand.New(rand.NewPCG(seed, uint64(id.Kind)<<40|uint64(id.Task)<<20|uint64(id.Number)))
		s := script{setUp: 2 + 8*luck.Float64(), wait: 0.1 + 2*luck.Float64(), node: fmt.Sprint("node", luck.IntN(4))}
		if id.Number > 0 || id.Kind == Reduce {
			s.setUp = 2 + 2*luck.Float64()
		}
		s.firstReport = s.setUp - luck.Float64() + 2*m.spec.Rules.ReportInterval.Seconds()
		if id.Kind == Map {
			s.work = 30 * float64(m.spec.Phases[Map].Sizes[id.Task]) / splitBytes
			s.progress = func(share float64) float64 { return 0.667 * share }
		} else {
			s.work, s.progress = 10, func(share float64) float64 { return 2.0/3 + share/3 }
		}
		strike(id, &s)
		return s
	})
	m.cluster.Nodes, m.reducesAt, m.spec.Rules.TaskTimeout = 4, 38, 90*time.Second
	return m
}

func TestALoadedMachineGetsNoBackupsForHealthyOrSkewedJobs(t *testing.T) {
	for seed := range uint64(100) {
		m := loadedJob(t, seed, func(AttemptID, *script) {})
		if luck := rand.New(rand.NewPCG(seed, 0)); seed%2 == 1 {
			for i := range m.spec.Phases[Map].Sizes {
				m.spec.Phases[Map].Sizes[i] = int64(splitBytes * (0.1 + luck.ExpFloat64()))
			}
		}
		m.run().want(Launch)
	}
}

func TestALoadedMachinesFaultsCostLessThanUnderHadoop(t *testing.T) {
	oneTask := func(luck *rand.Rand, fault script) func(AttemptID, *script) {
		victim := mapID(luck.Int32N(14), 0)
		if victim.Task >= 12 {
			victim = reduceID(victim.Task - 12)
		}
		return func(id AttemptID, s *script) {
			if id == victim {
				s.speed, s.from, s.hangs = fault.speed, fault.from, fault.hangs
			}
		}
	}
	for name, c := range map[string]struct {
		draw func(luck *rand.Rand) func(AttemptID, *script)
		most float64 // of Hadoop's delay
	}{
		"slow node": {func(luck *rand.Rand) func(AttemptID, *script) {
			speed := 0.15 + 0.35*luck.Float64()
			return func(_ AttemptID, s *script) {
				if s.node == "node0" {
					s.speed = speed
				}
			}
		}, 0.5},
		"slowdown": {func(luck *rand.Rand) func(AttemptID, *script) {
			return oneTask(luck, script{speed: 0.1 + 0.3*luck.Float64(), from: luck.Float64()})
		}, 0.65}, // Hadoop's rule is at its best here
		"hang": {func(luck *rand.Rand) func(AttemptID, *script) {
			return oneTask(luck, script{hangs: true, from: luck.Float64()})
		}, 0.5},
	} {
		var ours, hadoops float64
		for seed := range uint64(100) {
			endUnder := func(policy NewPolicy, strike func(AttemptID, *script)) float64 {
				m := loadedJob(t, seed, strike)
				m.policy, m.unrecorded = policy, true
				return m.run().end
			}
			strike, healthy := c.draw(rand.New(rand.NewPCG(seed, 1))), endUnder(Adaptive, func(AttemptID, *script) {})
			ours, hadoops = ours+endUnder(Adaptive, strike)-healthy, hadoops+endUnder(Hadoop, strike)-healthy
		}
		if ours > c.most*hadoops {
			t.Errorf("%s: the mean delay is %.1f s, against %.1f s under hadoop", name, ours/100, hadoops/100)
		}
	}
}

func TestOneVerySlowMapInASmallJobIsHelpedWithinSeconds(t *testing.T) {
	for seed := range uint64(50) {
		m := loadedJob(t, seed, func(id AttemptID, s *script) {
			if s.work /= 3; id == mapID(1, 0) {
				s.speed = 0.1
			}
		})
		m.spec.Phases[Map].Tasks, m.spec.Phases[Map].Sizes = 8, m.spec.Phases[Map].Sizes[:8]
		m.spec.Rules.ReportInterval, m.reducesAt = time.Second, 0
		if v := m.run().want(Launch, mapID(1, 0)).want(Replace).requests(Launch); len(v) == 1 && v[0].at > 16 {
			t.Errorf("seed %d: the backup was asked for at %g s, want by 16 s", seed, v[0].at)
		}
	}
}
