package watch

import (
	"encoding/json"
	"math"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"understudy/speculator"
)

func newTestPhase(kind speculator.Kind, tasks int, originMillis int64) *phase {
	return &phase{
		kind: kind, tasks: make([]task, tasks), sorts: true, cadence: 6 * time.Second, clock: &clock{originMillis: originMillis},
		node: func(string) speculator.NodeID { return speculator.NoNode },
	}
}

func newTestEngine(t rapid.TB, maps int) *speculator.Job {
	spec := speculator.Spec{Rules: speculator.DefaultRules()}
	spec.Phases[speculator.Map] = speculator.PhaseSpec{Tasks: maps, Speculative: true, Level: speculator.LevelFull}
	engine, err := speculator.NewJob(spec, speculator.NewCluster(), speculator.Adaptive)
	if err != nil {
		t.Fatal(err)
	}
	return engine
}

func decoded[T any](t rapid.TB, reply object, decode func([]byte) (T, error)) T {
	body, _ := json.Marshal(reply)
	value, err := decode(body)
	if err != nil {
		t.Fatal(err)
	}
	return value
}

// drawTask gives a task some killed attempts, and then one or two that race.
func drawTask(t *rapid.T) (attempts []fakeAttempt) {
	seconds := rapid.Float64Range(1, 60)
	now := 0.0
	for range rapid.IntRange(0, 2).Draw(t, "retries") {
		a := fakeAttempt{created: now, start: now + seconds.Draw(t, "wait"), takes: 100}
		a.killedAt = a.start + seconds.Draw(t, "life")
		attempts, now = append(attempts, a), a.killedAt
	}
	for range rapid.IntRange(1, 2).Draw(t, "racers") {
		a := fakeAttempt{created: now, start: now + seconds.Draw(t, "wait"), takes: 4 * seconds.Draw(t, "takes")}
		attempts, now = append(attempts, a), a.start+1
	}
	return attempts
}

func TestTheEngineEndsInStepWithTheAMWhateverIsLeftUnread(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		am := &fakeAM{tasks: rapid.SliceOfN(rapid.Custom(drawTask), 1, 6).Draw(t, "tasks")}
		p, engine := newTestPhase(speculator.Map, len(am.tasks), amEpoch), newTestEngine(t, len(am.tasks))
		maps := &engine.Phases[speculator.Map]
		for now := 1.0; now < 700; now += rapid.Float64Range(5, 60).Draw(t, "period") {
			job, at := decoded(t, am.answer("", now), decodeJob), time.Duration(now*float64(time.Second))
			l := p.list(decoded(t, am.answer("/tasks", now), decodeTasks), job.counts(speculator.Map), at, true)
			for _, s := range l.suspects[:min(len(l.suspects), rapid.IntRange(0, 3).Draw(t, "budget"))] {
				s.entry.attempts = decoded(t, object{"taskAttempts": object{"taskAttempt": am.attempts(int(s.entry.ID.Task), now)}}, decodeAttempts)
			}
			for _, report := range p.advance(nil, l) {
				if int(report.ID.Number) >= len(am.tasks[report.ID.Task]) || report.At > at {
					t.Fatalf("at %v, an invented attempt or time: %+v", at, report)
				}
				engine.Observe(&report)
			}
			if maps.Finished != job.MapsCompleted {
				t.Fatalf("at %v the engine has %d tasks finished, and the AM %d", at, maps.Finished, job.MapsCompleted)
			}
			engine.Decide(nil, at)
		}
		if len(maps.Leads) != 0 || maps.Waiting != 0 {
			t.Fatalf("%d running and %d waiting after the end", len(maps.Leads), maps.Waiting)
		}
	})
}

func TestAMapWhoseOutputIsLostRunsAgain(t *testing.T) {
	p, engine := newTestPhase(speculator.Map, 1, 0), newTestEngine(t, 1)
	attempt := func(number int32) name { return name{speculator.AttemptID{Number: number}, true} }
	for i, step := range []struct {
		task              row
		attempts          []row
		finished, running int
	}{
		{row{State: "SUCCEEDED", Winner: attempt(0)}, nil, 1, 0},
		{row{State: "SCHEDULED"}, nil, 0, 0},
		{row{State: "RUNNING"}, []row{{ID: attempt(0), State: "FAILED"}, {ID: attempt(1), State: "RUNNING", StartMillis: 1}}, 0, 1},
		{row{State: "SUCCEEDED", Winner: attempt(1)}, nil, 1, 0},
		{row{State: "SUCCEEDED", Winner: attempt(2)}, nil, 1, 0}, // lost and made again between two polls
	} {
		step.task.ID = attempt(0)
		l := p.list([]row{step.task}, counts{tasks: 1, attempts: 2}, time.Duration(i+1)*time.Minute, true)
		for _, s := range l.suspects {
			s.entry.attempts = step.attempts
		}
		for _, report := range p.advance(nil, l) {
			engine.Observe(&report)
		}
		if maps := &engine.Phases[speculator.Map]; maps.Finished != step.finished || len(maps.Leads) != step.running {
			t.Errorf("step %d: %d finished and %d running", i, maps.Finished, len(maps.Leads))
		}
	}
}

func FuzzReplies(f *testing.F) {
	am := healthyJob(3, 60)
	am.tasks[1] = []fakeAttempt{{start: 1, takes: 600}, {created: 20, start: 22, takes: 60}}
	seed := func(path string, now float64) []byte {
		body, _ := json.Marshal(am.answer(path, now))
		return body
	}
	f.Add(seed("", 30), seed("/tasks", 30), seed("/tasks/task_1_0001_m_000001/attempts", 30), seed("/tasks", 90))
	f.Fuzz(func(t *testing.T, jobBody, firstTasks, attempts, laterTasks []byte) {
		job, _ := decodeJob(jobBody)
		p, engine := newTestPhase(speculator.Map, 3, 0), newTestEngine(t, 3)
		p.clock.set(&job)
		for i, body := range [][]byte{firstTasks, laterTasks, firstTasks} {
			rows, _ := decodeTasks(body)
			now := p.clock.elapsed + time.Duration(i)*time.Minute
			l := p.list(rows, job.counts(speculator.Map), now, true)
			for _, s := range l.suspects {
				s.entry.attempts, _ = decodeAttempts(attempts)
			}
			for _, report := range p.advance(nil, l) {
				if progress := float64(report.Progress); report.ID.Task >= 3 || report.ID.Number < 0 || math.IsNaN(progress) || math.IsInf(progress, 0) {
					t.Fatalf("%+v", report)
				}
				engine.Observe(&report)
			}
			engine.Decide(nil, now)
		}
	})
}

// BenchmarkListing is the daemon's share of one poll: from a reply of running tasks to their reports.
func BenchmarkListing(b *testing.B) {
	for _, tasks := range []int{200, 20_000} {
		body, _ := json.Marshal(healthyJob(tasks, 600).answer("/tasks", 60))
		b.Run(strconv.Itoa(tasks), func(b *testing.B) {
			b.SetBytes(int64(len(body)))
			for b.Loop() {
				p := newTestPhase(speculator.Map, tasks, amEpoch)
				rows, err := decodeTasks(body)
				if reports := p.advance(nil, p.list(rows, counts{}, time.Minute, true)); len(reports) != tasks || err != nil {
					b.Fatalf("%d reports, %v", len(reports), err)
				}
			}
		})
	}
}
