package speculator_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	. "understudy/speculator" //nolint:revive,staticcheck // the tests speak the engine's words throughout
)

func twenty(t *testing.T, odd map[AttemptID]script) *master {
	return newMaster(t, 20, 0, except(script{work: 60}, odd))
}

func TestADropInSpeedIsMetWithinThreeReports(t *testing.T) {
	m := twenty(t, map[AttemptID]script{mapID(1, 0): {work: 60, speed: 0.2, from: 0.5}}).run()
	if v := m.want(Launch, mapID(1, 0)).wantReason(mapID(1, 0), SlowedDown); v.at > 39 {
		t.Errorf("it fell at 30 s, and the backup was asked for at %g s", v.at)
	}
}

func TestNoBackupIsLaunchedThatCannotFinishFirst(t *testing.T) {
	twenty(t, map[AttemptID]script{mapID(1, 0): {work: 60, speed: 0.2, from: 0.9}}).run().want(Launch).wantReason(mapID(1, 0), TooLate)
}

func TestASlowTaskThatWillNotEndLastIsLeft(t *testing.T) {
	m := twenty(t, map[AttemptID]script{mapID(0, 0): {work: 600}, mapID(1, 0): {work: 60, speed: 0.2}})
	m.spec.Phases[Map].Sizes[0] *= 10
	m.run().want(Launch).wantReason(mapID(1, 0), NotCritical)
}

func TestAHeavyTaskCostsOneBackupAndNoMore(t *testing.T) {
	m := twenty(t, map[AttemptID]script{mapID(1, 0): {work: 400}, mapID(1, 1): {work: 400}}).run()
	m.want(Launch, mapID(1, 0)).want(Replace).wantReason(mapID(1, 1), HeavyWork)
}

func TestATaskThatWasHeavyInEarlierRunsGetsNoBackup(t *testing.T) {
	m := twenty(t, map[AttemptID]script{mapID(1, 0): {work: 400}})
	m.spec.Recurrence = "nightly"
	attempts := make([]FinishedAttempt, 20)
	for i := range attempts {
		attempts[i] = FinishedAttempt{ID: mapID(int32(i), 0), State: Succeeded, End: time.Minute, Bytes: splitBytes}
	}
	attempts[1].End = secs(400)
	for range 2 {
		m.cluster.Learn(Study(&FinishedJob{Recurrence: "nightly", Attempts: attempts}))
	}
	m.run().want(Launch)
}

func TestAFullClusterGetsOnlyTheBackupsThatSaveMuch(t *testing.T) {
	odd := map[AttemptID]script{mapID(1, 0): {work: 60, speed: 0.3, from: 0.55}}
	twenty(t, odd).run().want(Launch, mapID(1, 0))
	m := twenty(t, odd)
	m.cluster.Full = true
	m.run().want(Launch).wantReason(mapID(1, 0), NoHeadroom)

	m = twenty(t, map[AttemptID]script{mapID(1, 0): {work: 60, hangs: true, from: 0.4}})
	m.cluster.Full = true
	m.run().want(Launch, mapID(1, 0))
}

func TestTroubleThatAllTasksShareGetsNoBackups(t *testing.T) {
	m := newMaster(t, 20, 0, except(script{work: 60, speed: 0.2, from: 0.5}, nil))
	m.run().want(Launch).wantReason(mapID(1, 0), Widespread)
}

func TestAJobLearnsThatItsStallsPass(t *testing.T) {
	m := newMaster(t, 200, 0, func(id AttemptID) script {
		s := script{work: 60}
		if id.Task%10 == 9 {
			s.from, s.pause = 0.5, 20
		}
		return s
	})
	first := len(m.run().requests(Launch))
	again := newMaster(t, 200, 0, m.scripts)
	again.cluster = m.cluster
	if later := len(again.run().requests(Launch)); first == 0 || later != 0 {
		t.Errorf("%d backups in the first job and %v in the second, want some and then none", first, later)
	}
}

func TestASlowShuffleSaysLittleOfALongReduce(t *testing.T) {
	m := newMaster(t, 0, 20, func(id AttemptID) script {
		shuffle := 12.0
		if id == reduceID(1) {
			shuffle = 24
		}
		return script{work: shuffle + 1000, progress: func(share float64) float64 {
			worked := share * (shuffle + 1000)
			if worked < shuffle {
				return worked / shuffle / 3
			}
			return (2 + (worked-shuffle)/1000) / 3
		}}
	})
	m.run().want(Launch)
}

func TestTasksThatNeverReportAreJudgedByTheirPeersTimes(t *testing.T) {
	m := newMaster(t, 20, 0, except(script{work: 60, firstReport: 5000}, map[AttemptID]script{
		mapID(1, 0): {work: 60, speed: 0.05, firstReport: 5000},
	}))
	m.spec.Rules.ReportInterval, m.spec.Rules.TaskTimeout = 0, 0
	m.run().want(Launch, mapID(1, 0)).wantDoneBy(300)
}

func TestTheManualExplainsEveryReasonAndNoOther(t *testing.T) {
	manual, err := os.ReadFile("../docs/policies.md")
	if err != nil {
		t.Fatal(err)
	}
	_, tables, _ := strings.Cut(string(manual), "\n## Reasons\n")
	var listed, want []string
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z-]+)` \\|").FindAllStringSubmatch(tables, -1) {
		listed = append(listed, row[1])
	}
	for _, reason := range Reasons() {
		want = append(want, reason.String())
	}
	slices.Sort(listed)
	if slices.Sort(want); !slices.Equal(listed, want) {
		t.Errorf("docs/policies.md lists %q, want %q", listed, want)
	}
}

func TestAReduceThatEndsStraightFromItsWaitDoesNotHideAHang(t *testing.T) {
	m := newMaster(t, 4, 4, func(id AttemptID) script {
		switch id {
		case reduceID(0):
			return script{work: 0.5}
		case reduceID(1):
			return script{work: 30, from: 0.9, hangs: true}
		}
		return script{work: 30}
	})
	m.reducesAt = 10
	m.run().want(Launch, reduceID(1)).wantDoneBy(120)
}

func TestAFirstWavesSlowStartIsNotExpectedOfLaterBackups(t *testing.T) {
	m := newMaster(t, 16, 0, func(id AttemptID) script {
		switch {
		case id.Task < 12:
			return script{work: 20, setUp: 30, firstReport: 33}
		case id == mapID(15, 0):
			return script{work: 20, speed: 0.3, from: 0.45}
		}
		return script{work: 20}
	})
	m.width = 12
	m.run().want(Launch, mapID(15, 0))
}
