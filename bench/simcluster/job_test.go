package simcluster

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"understudy/bridge/jobs"
	"understudy/bridge/link"
	"understudy/speculator"
)

func TestAJobInMidRunFillsItsSlotsAndReportsOncePerInterval(t *testing.T) {
	spec := Spec{Tasks: [2]int{2000, 0}, Slots: 200, TaskTime: time.Hour, Age: 3 * time.Hour, ReportInterval: 3 * time.Second}
	j := newJob(spec, &Options{Nodes: 50}, 1)
	states := map[speculator.State]int{}
	j.collect(true, func(report speculator.Report) { states[report.State]++ })
	running := states[speculator.Running] // a container may be starting
	if running < 198 || running > 200 || running+states[speculator.Waiting]+states[speculator.Succeeded] != 2000 {
		t.Errorf("the whole state has %v, want 2,000 attempts with about 200 running", states)
	}

	reports := 0
	for second := range 3 {
		j.advance(spec.Age + time.Duration(second+1)*time.Second)
		j.collect(false, func(speculator.Report) { reports++ })
	}
	if reports < 198 || reports > 202 {
		t.Errorf("%d reports in one interval, want about 200", reports)
	}
}

// The engine is the judge of what an AM can say.
func TestWhateverIsAskedEveryTaskFinishesOnceAndNoReportIsOutOfOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		spec := Spec{
			Tasks: [2]int{rapid.IntRange(1, 20).Draw(t, "maps"), rapid.IntRange(0, 5).Draw(t, "reduces")},
			Slots: rapid.IntRange(1, 8).Draw(t, "slots"), TaskTime: 10 * time.Second, Stragglers: 0.3, ReportInterval: time.Second,
		}
		j := newJob(spec, &Options{Nodes: 4}, rapid.Uint64().Draw(t, "seed"))
		engine, err := speculator.NewJob(speculator.Spec{
			Phases: [2]speculator.PhaseSpec{{Tasks: spec.Tasks[0]}, {Tasks: spec.Tasks[1]}},
		}, speculator.NewCluster(), speculator.Hadoop)
		if err != nil {
			t.Fatal(err)
		}
		step, successes := time.Duration(rapid.IntRange(1, 7).Draw(t, "step"))*time.Second, 0
		for !j.done() {
			target := j.attempts[j.random.IntN(len(j.attempts))].report.ID
			j.apply(link.Request{Attempt: target, Action: speculator.Launch + speculator.Action(j.random.IntN(3))})
			j.advance(j.now + step)
			j.collect(false, func(report speculator.Report) {
				if !engine.Observe(&report) || report.At > j.now {
					t.Fatalf("at %v, a report that cannot be: %+v", j.now, report)
				}
				if report.State == speculator.Succeeded {
					successes++
				}
			})
		}
		finished := engine.Phases[0].Finished + engine.Phases[1].Finished
		if tasks := spec.Tasks[0] + spec.Tasks[1]; successes != tasks || finished != tasks {
			t.Fatalf("%d attempts succeeded and %d tasks finished, of %d", successes, finished, tasks)
		}
	})
}

func TestATaskGetsOneBackupAtATime(t *testing.T) {
	spec := Spec{Tasks: [2]int{2, 0}, Slots: 1, TaskTime: time.Minute, Age: 10 * time.Second, ReportInterval: time.Second}
	j := newJob(spec, &Options{Nodes: 4}, 1)
	for i, step := range []struct {
		task   int32
		action speculator.Action
		want   jobs.Outcome
	}{
		{1, speculator.Launch, jobs.NotRunning},
		{0, speculator.Replace, jobs.OnlyAttempt},
		{0, speculator.Launch, jobs.Applied},
		{0, speculator.Launch, jobs.HasBackup},
	} {
		if got := j.apply(link.Request{Attempt: speculator.AttemptID{Task: step.task}, Action: step.action}); got != step.want {
			t.Errorf("request %d: %v, want %v", i, got, step.want)
		}
	}
}
