package peers_test

import (
	"testing"
	"time"

	"understudy/bench/peers"
	"understudy/speculator"
)

// slowOfTwenty has tasks 0, 1 and 2 at 10, 5 and 15% after 59 s, and the rest at 50%.
func slowOfTwenty(t *testing.T, adjust ...func(*speculator.Spec)) *stage {
	g := newStage(t, peers.LATE, 20, adjust...)
	for task, progress := range []float32{0.1, 0.05, 0.15, 19: 0} {
		if task > 2 {
			progress = 0.5
		}
		g.progress(task, 59*s, progress)
	}
	return g
}

func TestLATEBacksUpTheLatestAfterAMinuteInATenthOfTheSlots(t *testing.T) {
	g := slowOfTwenty(t)
	g.expect(59 * s)
	g.expect(60*s, "launch 0.0", "launch 1.0")
	g.expect(61 * s)
}

func TestLATEIgnoresSizeAndWhetherTheBackupCanWin(t *testing.T) {
	g := newStage(t, peers.LATE, 8, withSize(0, 100_000))
	g.finish(1, 8, 50*s)
	g.progress(0, 60*s, 0.99)
	g.expect(60*s, "launch 0.0")
}

func TestLATELeavesTasksAboveTheLowestQuarter(t *testing.T) {
	g := newStage(t, peers.LATE, 8)
	g.finish(1, 5, 50*s)
	g.finish(5, 8, 100*s)
	g.report(0, 0, speculator.Running, 40*s, 100*s, 0.7)
	g.expect(100 * s)
}

func TestLATEWaitsWhileTasksWaitForSlots(t *testing.T) {
	g := slowOfTwenty(t, func(spec *speculator.Spec) {
		spec.Phases[speculator.Map].Tasks, spec.Phases[speculator.Map].Sizes = 21, nil
	})
	g.report(20, 0, speculator.Waiting, speculator.NotStarted, 0, 0)
	g.job.Cluster.Full = true
	g.expect(60 * s)
}

func TestLATEKeepsBackupsOffTheNodesThatHaveDoneLeast(t *testing.T) {
	g := slowOfTwenty(t)
	if g.allows(2, true, 60*s) || !g.allows(3, true, 60*s) || !g.allows(2, false, 60*s) {
		t.Error("only a backup should be kept off a slow node")
	}
}

func TestSparkWaitsForItsQuantileAndItsMultiple(t *testing.T) {
	for name, test := range map[string]struct {
		policy   speculator.NewPolicy
		quantile int
		limit    time.Duration
	}{"3.5": {peers.Spark3, 15, 30 * s}, "4.0": {peers.Spark4, 18, 60 * s}} {
		t.Run(name, func(t *testing.T) {
			g := newStage(t, test.policy, 20)
			g.start(19, 20)
			g.finish(0, test.quantile-1, 20*s)
			g.expect(1000 * s)
			g.finish(test.quantile-1, test.quantile, 20*s)
			g.expect(test.limit)
			g.expect(test.limit+s, "launch 19.0")
			g.expect(test.limit + 2*s)
		})
	}
}

func TestSparkSparesAnEfficientTaskUntilTwiceTheLimit(t *testing.T) {
	g := newStage(t, peers.Spark3, 8, withSize(6, 10_000), withSize(7, 10_000))
	g.finish(0, 6, 20*s) // 50 records a second
	g.progress(6, 40*s, 0.151)
	g.progress(7, 40*s, 0.149)
	g.expect(40*s, "launch 7.0")
	g.progress(6, 60*s, 0.3)
	g.expect(60 * s)
	g.expect(61*s, "launch 6.0")
}

func TestSparkTakesTheUpperOfTwoMedians(t *testing.T) {
	g := newStage(t, peers.Spark3, 3)
	g.start(2, 3)
	g.finish(0, 1, 10*s)
	g.finish(1, 2, 40*s)
	g.expect(60 * s)
	g.expect(61*s, "launch 2.0")
}

func TestFlinkWaitsForThreeQuartersAndAMinute(t *testing.T) {
	g := newStage(t, peers.Flink, 8)
	g.start(6, 8)
	g.finish(0, 5, 10*s)
	g.expect(1000 * s)
	g.finish(5, 6, 10*s)
	g.expect(59 * s)
	g.expect(60*s, "launch 6.0", "launch 7.0")
}

func TestFlinkWeighsByInputAndBlocksTheNodeForAMinute(t *testing.T) {
	g := newStage(t, peers.Flink, 8, withSize(7, 2000))
	g.start(6, 8)
	g.finish(0, 3, 50*s)
	g.finish(3, 4, 80*s) // the baseline is 1.5 times this one
	g.finish(4, 6, 110*s)
	g.expect(119 * s)
	g.expect(120*s, "launch 6.0")
	if g.allows(6, false, 179*s) || !g.allows(6, false, 180*s) || !g.allows(7, false, 121*s) {
		t.Error("only the slow attempt's node should be blocked, and for 60 s")
	}
	g.expect(240*s, "launch 7.0")
}

// mantriStage has four tasks that took 100 s, so Δ is 10 s, and four still running.
func mantriStage(t *testing.T, adjust ...func(*speculator.Spec)) *stage {
	g := newStage(t, peers.Mantri, 9, adjust...)
	g.start(0, 8)
	g.finish(0, 4, 100*s)
	return g
}

// left has a task report at 100 s the progress that leaves it so many seconds.
func (g *stage) left(task int, seconds float32) { g.progress(task, 100*s, 100/(100+seconds)) }

func TestMantriDuplicatesForAGainOfThreePeriodsOnceAllHaveStarted(t *testing.T) {
	g := mantriStage(t, withSize(7, 2500))
	g.left(4, 20)
	g.left(5, 129)
	g.left(6, 131)
	g.left(7, 150) // only large
	g.expect(100*s, "launch 6.0")
	g.expect(101 * s)
}

func TestMantriRestartsOrDuplicatesOnlyToSaveResourcesWhileTasksWait(t *testing.T) {
	g := mantriStage(t)
	g.report(8, 0, speculator.Waiting, speculator.NotStarted, 0, 0)
	g.job.Cluster.Full = true
	g.left(4, 109)
	g.left(5, 111)
	g.left(6, 199)
	g.left(7, 201)
	g.expect(100*s, "launch 7.0", "replace 5.0", "replace 6.0")
}

func TestMantriRestartsATaskThreeTimesAtMost(t *testing.T) {
	g := mantriStage(t)
	g.finish(5, 8, 100*s)
	g.report(8, 0, speculator.Waiting, speculator.NotStarted, 0, 0)
	g.job.Cluster.Full = true
	for number, want := range [][]string{{"replace 4.0"}, {"replace 4.1"}, {"replace 4.2"}, nil} {
		start := 100 * s * time.Duration(number)
		g.report(4, number, speculator.Running, start, start+1, 0)
		g.report(4, number, speculator.Running, start, start+100*s, 0.4)
		g.expect(start+100*s, want...)
		g.report(4, number, speculator.Killed, start, start+100*s, 0.4)
	}
}

func TestMantriWaitsForOneTaskToFinish(t *testing.T) {
	g := newStage(t, peers.Mantri, 4)
	g.start(0, 4)
	g.expect(1000 * s)
}

func TestNoPeerTakesAReduceThatWaitsForMapsAsSlow(t *testing.T) {
	for _, policy := range []speculator.NewPolicy{peers.LATE, peers.Mantri, peers.Spark3, peers.Flink} {
		g := newStage(t, policy, 8, func(spec *speculator.Spec) {
			spec.Phases[speculator.Reduce] = speculator.PhaseSpec{Tasks: 8, Speculative: true, Level: speculator.LevelFull}
		})
		g.kind = speculator.Reduce
		for task := range 8 {
			g.progress(task, 500*s, 0.01+0.04*float32(task))
		}
		g.expect(500 * s)
	}
}
