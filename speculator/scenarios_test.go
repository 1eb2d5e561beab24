package speculator_test

// Each test here is a way in which speculation has failed its users.

import (
	"fmt"
	"math"
	"runtime"
	"strings"
	"testing"
	"weak"

	"understudy/bridge/levels"
	. "understudy/speculator" //nolint:revive,staticcheck // the tests speak the engine's words throughout
)

// oneSlow has maps that take work seconds, but for map 1's first attempt.
func oneSlow(t *testing.T, maps int, work, speed float64) *master {
	return newMaster(t, maps, 0, except(script{work: work}, map[AttemptID]script{mapID(1, 0): {work: work, speed: speed}}))
}

func (m *master) withSettings(settings ...string) *master {
	properties := map[string]string{"fs.defaultFS": "hdfs://nn", "mapred.mapper.new-api": "true", "mapred.reducer.new-api": "true"}
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		properties[key] = value
	}
	for kind, decision := range levels.Of(properties, m.spec.Phases[Reduce].Tasks > 0) {
		m.spec.Phases[kind].Level, m.why[kind] = decision.Level, decision.Text
	}
	return m
}

func (m *master) wantUnsafe(id AttemptID, culprit string) {
	m.t.Helper()
	if m.wantReason(id, UnsafeOutput); !strings.Contains(m.why[id.Kind], culprit) {
		m.t.Errorf("the level's reason is %q, want it to name %s", m.why[id.Kind], culprit)
	}
}

func TestADatabaseExportGetsNoBackupUnlessItOptsIn(t *testing.T) {
	const format = "mapreduce.job.outputformat.class=org.apache.hadoop.mapreduce.lib.db.DBOutputFormat"
	oneSlow(t, 12, 60, 0.2).withSettings(format).run().want(Launch).wantUnsafe(mapID(1, 0), "DBOutputFormat")
	oneSlow(t, 12, 60, 0.2).withSettings(format, "understudy.map.level=full").run().want(Launch, mapID(1, 0)).wantDoneBy(130)
}

func TestOneSwitchOffLeavesTheOtherPhaseOn(t *testing.T) {
	m := newMaster(t, 20, 4, func(id AttemptID) script {
		switch {
		case id == mapID(1, 0):
			return script{work: 40, speed: 0.25}
		case id.Kind == Map:
			return script{work: 40}
		}
		return script{work: 60, from: 0.8, hangs: id == reduceID(2)}
	})
	m.spec.Phases[Map].Speculative = false
	m.run().want(Launch, reduceID(2)).wantReason(mapID(1, 0), SwitchedOff)
}

func TestACommitterWithNoStagingGetsNoBackup(t *testing.T) {
	const oldAPI = "mapred.mapper.new-api=false"
	oneSlow(t, 30, 50, 1.0/6).
		withSettings(oldAPI, "mapreduce.output.fileoutputformat.outputdir=s3a://bucket/out", "mapred.output.committer.class=com.example.DirectCommitter").
		run().want(Launch).wantUnsafe(mapID(1, 0), "DirectCommitter")
	oneSlow(t, 30, 50, 1.0/6).withSettings(oldAPI).run().want(Launch, mapID(1, 0))
}

func TestMapsAreHelpedWhenOnlyReducesWriteToHBase(t *testing.T) {
	m := newMaster(t, 40, 4, func(id AttemptID) script {
		s := script{work: [...]float64{40, 90}[id.Kind]}
		if id.Task == 1 && id.Number == 0 {
			s.speed = 0.2
		}
		return s
	})
	m.withSettings("mapreduce.job.outputformat.class=org.apache.hadoop.hbase.mapreduce.TableOutputFormat")
	m.run().want(Launch, mapID(1, 0)).wantUnsafe(reduceID(1), "TableOutputFormat")
}

func TestLargeIsNotSlow(t *testing.T) {
	m := newMaster(t, 20, 0, except(script{work: 40}, map[AttemptID]script{
		mapID(0, 0): {work: 240}, mapID(0, 1): {work: 240}, mapID(1, 0): {work: 40, speed: 0.1},
	}))
	m.spec.Phases[Map].Sizes[0] *= 6
	m.run().want(Launch, mapID(1, 0)).wantDoneBy(245)
}

func TestShortTasksGetNoBackup(t *testing.T) {
	m := newMaster(t, 400, 0, func(id AttemptID) script {
		s := script{setUp: 3, work: 1, chatty: true}
		if id.Task%20 == 7 {
			s.work = 5
		}
		return s
	})
	m.width = 100
	m.run().want(Launch)
}

func TestCountersStandInForProgressThatStaysAtZero(t *testing.T) {
	blind := func(float64) float64 { return 0 }
	m := newMaster(t, 50, 0, except(script{work: 100, progress: blind}, map[AttemptID]script{
		mapID(30, 0): {work: 100, speed: 0.1, progress: blind},
	}))
	m.width = 25
	m.run().want(Launch, mapID(30, 0)).wantDoneBy(280)
}

func TestALongSetUpIsNotSlowness(t *testing.T) {
	for _, chatty := range []bool{false, true} {
		m := newMaster(t, 60, 0, except(script{setUp: 45, work: 30, chatty: chatty}, nil))
		m.width = 30
		m.run().want(Launch)
	}
}

func TestReducesThatWaitForAMapAreNotHung(t *testing.T) {
	m := newMaster(t, 40, 8, func(id AttemptID) script {
		switch {
		case id.Kind == Reduce:
			return script{work: 45, progress: func(share float64) float64 { return 0.325 + 0.675*share }}
		case id.Task == 0:
			return script{work: 480}
		}
		return script{work: 60}
	})
	m.spec.Phases[Map].Sizes[0] *= 8
	m.reducesAt = 60
	m.run().want(Launch)
	for _, v := range m.verdicts {
		if v.Attempt.Kind == Reduce && v.at > 60 && v.at < 480 && v.Reason != WaitingForMaps {
			t.Errorf("a waiting reduce was given %+v", v)
		}
	}
	m.wantReason(reduceID(7), WaitingForMaps)
}

func TestPreemptedIsNotSlow(t *testing.T) {
	m := newMaster(t, 40, 0, func(id AttemptID) script {
		switch {
		case id.Number > 0:
			return script{work: 100, wait: 40}
		case id.Task < 10:
			return script{work: 100, preemptedAt: 70}
		}
		return script{work: 100}
	})
	m.run().want(Launch).want(Avoid)
	if end := m.wantReason(mapID(0, 1), OnSchedule).End.Seconds(); math.Abs(end-210) > 3 {
		t.Errorf("a retry that began at 110 s was expected to end at %g s, want 210 s", end)
	}
	for _, node := range m.cluster.Speeds() {
		if node.ChanceSlow > 0.04 {
			t.Errorf("a node is under suspicion: %+v", node)
		}
	}
}

func TestATaskStuckAt99PercentGetsABackup(t *testing.T) {
	for _, chatty := range []bool{false, true} {
		m := newMaster(t, 30, 0, except(script{work: 120}, map[AttemptID]script{
			mapID(1, 0): {work: 120, hangs: true, from: 0.99, chatty: chatty},
		}))
		if v := m.run().want(Launch, mapID(1, 0)).wantDoneBy(305).wantReason(mapID(1, 0), Stalled); v.at > 180 {
			t.Errorf("the backup was asked for at %g s, want by 180 s", v.at)
		}
	}
}

func TestAJobOfOneTaskNeedsHistoryAndAnOptIn(t *testing.T) {
	single := func(optIn bool, earlierRuns int) *master {
		m := newMaster(t, 1, 0, except(script{work: 90}, map[AttemptID]script{mapID(0, 0): {work: 90, speed: 0.1}}))
		m.spec.SingleTask, m.spec.Recurrence = optIn, "nightly"
		for range earlierRuns {
			m.cluster.Learn(Study(&FinishedJob{Recurrence: "nightly", Attempts: []FinishedAttempt{
				{State: Succeeded, End: secs(90), Bytes: splitBytes, Records: splitBytes / 1000},
			}}))
		}
		return m.run()
	}
	single(true, 5).want(Launch, mapID(0, 0)).wantDoneBy(230)
	single(true, 0).want(Launch)
	if gain := single(false, 5).want(Launch).wantReason(mapID(0, 0), SingleTask).Gain.Seconds(); gain < 700 || gain > 850 {
		t.Errorf("a backup was said to save %g s, want about 800 s", gain)
	}
}

func TestABackupOnTheSameSlowNodeIsReplaced(t *testing.T) {
	slow := script{work: 60, speed: 0.1, node: "sick"}
	m := newMaster(t, 16, 0, except(script{work: 60}, map[AttemptID]script{mapID(1, 0): slow, mapID(1, 1): slow}))
	m.run().want(Launch, mapID(1, 0)).want(Replace, mapID(1, 1)).wantDoneBy(170)
	if placed := m.requests(Launch)[0].at + 2; m.wantReason(mapID(1, 1), CannotWin).at > placed+30 {
		t.Errorf("the backup ran from %g s, and was not replaced within 30 s", placed)
	}
}

func TestAStalledBackupIsReplaced(t *testing.T) {
	m := newMaster(t, 24, 0, except(script{work: 80}, map[AttemptID]script{
		mapID(1, 0): {work: 80, speed: 0.05}, mapID(1, 1): {work: 80, hangs: true, from: 0.3},
	}))
	m.run().want(Launch, mapID(1, 0)).want(Replace, mapID(1, 1)).wantDoneBy(260)
	if stopped := m.requests(Launch)[0].at + 2 + 24; m.wantReason(mapID(1, 1), CannotWin).at > stopped+60 {
		t.Errorf("the backup stopped at %g s, and was not replaced within 60 s", stopped)
	}
}

func TestABackupThatWaitsForAContainerIsAskedForOnce(t *testing.T) {
	m := newMaster(t, 20, 0, except(script{work: 60}, map[AttemptID]script{
		mapID(1, 0): {work: 60, speed: 0.1}, mapID(1, 1): {work: 60, wait: 200},
		mapID(2, 0): {work: 60, speed: 0.15, from: 0.4},
	}))
	m.spec.Rules.MinBackups, m.spec.Rules.ShareOfRunning = 1, 0
	m.run().want(Launch, mapID(1, 0)).want(Replace).wantDoneBy(330).wantReason(mapID(2, 0), CapReached)
}

func TestACommittingAttemptIsLeftAlone(t *testing.T) {
	m := newMaster(t, 0, 10, except(script{work: 60}, map[AttemptID]script{reduceID(3): {work: 60, commit: 180}}))
	m.run().want(Launch).want(Replace).wantReason(reduceID(3), IsCommitting)
}

func TestATaskThatEndsFirstLeavesNoRequestBehind(t *testing.T) {
	job := newDriver(t, 10, wanting(Launch))
	job.report(mapID(1, 0), Running)
	job.wantRequests(49.9, mapID(1, 0))
	job.wantRequests(49.95) // it is not asked twice
	job.report(mapID(1, 0), Succeeded)
	job.Refused(mapID(1, 0), Launch, secs(50.1))
	if job.wantRequests(60); job.Phases[Map].Backups != 0 {
		t.Errorf("%d backups count against the cap, want 0", job.Phases[Map].Backups)
	}
}

func TestProgressThatIsNotAFractionSpoilsNothing(t *testing.T) {
	odd := map[AttemptID]script{mapID(3, 0): {work: 60, speed: 0.125}}
	for task, claim := range []float64{math.NaN(), -0.4, 7.5} {
		odd[mapID(int32(task), 0)] = script{work: 60, progress: func(float64) float64 { return claim }}
	}
	newMaster(t, 20, 0, except(script{work: 60}, odd)).run().want(Launch, mapID(3, 0)).wantDoneBy(130)
}

func TestProgressThatGoesBackwardsIsNotSlowness(t *testing.T) {
	m := newMaster(t, 30, 0, except(script{work: 200, progress: func(share float64) float64 {
		switch {
		case share < 0.4:
			return share * 0.7 / 0.4
		case share < 0.7:
			return 0.7 - (share - 0.4)
		}
		return 0.4 + (share-0.7)*2
	}}, nil))
	m.width = 15
	for _, v := range m.run().want(Launch).verdicts {
		if v.End != 0 && v.End.Seconds() < v.at {
			t.Errorf("%+v expects an end that has passed", v)
		}
	}
}

func TestAVeryLargeJobFillsItsCapAndLeavesNothingBehind(t *testing.T) {
	m := newMaster(t, 100_000, 0, func(id AttemptID) script {
		s := script{work: 60, node: fmt.Sprint("node", (id.Task+id.Number)%5003)}
		if id.Task >= 90_000 && id.Task%20 < 3 && id.Number == 0 {
			s.speed = 0.1
		}
		return s
	})
	m.width, m.unrecorded = 10_000, true
	m.run().wantDoneBy(9*60 + 210)
	if m.peakBackups != 1000 {
		t.Errorf("live backups peaked at %d, want the cap, 1000", m.peakBackups)
	}
	job := weak.Make(m.job)
	m.job = nil
	if runtime.GC(); job.Value() != nil {
		t.Error("the cluster still holds the job")
	}
	runtime.KeepAlive(m.cluster)
}
