package oracle

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"understudy/speculator"
)

// A pick is a backup that one side chose.
type pick struct {
	At   time.Duration
	Type string
	Task int32
	Gain time.Duration
}

// A stream is a random job, played by a stand-in for the AM to the engine and into a script.
type stream struct {
	*rand.Rand
	script *script
	job    *speculator.Job
	now    time.Duration
	tasks  [2][]task
	picks  []pick
	outage bool // all maps' output is lost in this step, which closes Hadoop's gate again

	// Its character, so that some streams are orderly and others wild.
	grain    time.Duration // times are multiples of it; a coarse one makes ties
	taskTime time.Duration
	trouble  float64 // the chance, each step, of each kind of mishap
	eager    float64 // the chance, each step, that an attempt gets its container, or is launched
	chatty   float64 // the chance, each step, that an attempt reports
}

type task struct {
	attempts []*attempt
	over     bool
}

type attempt struct {
	speculator.Report
	runTime     time.Duration
	silentUntil time.Duration
	blind       bool // it reports a progress of 0
}

func oneOf[T any](s *stream, choices ...T) T { return choices[s.IntN(len(choices))] }

func (s *stream) chance(p float64) bool { return s.Float64() < p }

// play writes one seed's stream to a script, and returns the engine's picks.
func play(t *testing.T, out *script, seed uint64, c contender) []pick {
	t.Helper()
	s := &stream{Rand: rand.New(rand.NewPCG(seed, 0)), script: out}
	s.grain = oneOf(s, time.Millisecond, 500*time.Millisecond, time.Second)
	s.taskTime = oneOf[time.Duration](s, 5, 15, 30) * time.Second * time.Duration(c.stretch)
	s.trouble = oneOf(s, 0, 0.003, 0.02) / float64(c.stretch)
	s.eager, s.chatty = oneOf(s, 0.4, 0.8, 1), oneOf(s, 0.15, 0.5, 1)

	spec := speculator.Spec{Rules: speculator.DefaultRules()}
	if s.chance(0.8) {
		spec.Rules.MinBackups = oneOf(s, 0, 1, 2, 10)
		spec.Rules.ShareOfTasks, spec.Rules.ShareOfRunning = oneOf(s, 0, 0.01, 0.1, 0.3), oneOf(s, 0, 0.1, 0.35, 1)
		spec.Rules.PauseAfterLaunch = oneOf[time.Duration](s, 0, 1000, 4500, 15000) * time.Millisecond
		spec.Rules.PauseAfterNone = oneOf[time.Duration](s, 0, 1000, 2500) * time.Millisecond
	}
	for kind, tasks := range [2]int{oneOf(s, 1, 2, 3, 5, 8, 12, 20, 21, 41), oneOf(s, 0, 0, 1, 2, 4, 10)} {
		spec.Phases[kind] = speculator.PhaseSpec{Tasks: tasks, Speculative: true, Level: speculator.LevelFull}
		s.tasks[kind] = make([]task, tasks)
	}
	out.job(spec, c.estimator)
	var err error
	if s.job, err = speculator.NewJob(spec, speculator.NewCluster(), c.policy); err != nil {
		t.Fatal(err)
	}

	for range 80 * c.stretch {
		s.now += time.Duration(s.Int64N(int64(2500 * time.Millisecond))).Truncate(s.grain)
		s.outage = s.chance(2 * s.trouble)
		for _, kind := range speculator.Kinds {
			for i := range s.tasks[kind] {
				s.step(kind, int32(i))
			}
		}
		s.decide()
	}
	return s.picks
}

func (s *stream) decide() {
	picks := [2]int32{noPick, noPick}
	verdicts := slices.DeleteFunc(s.job.Decide(nil, s.now), func(v speculator.Verdict) bool { return v.Action != speculator.Launch })
	slices.SortFunc(verdicts, func(a, b speculator.Verdict) int { return int(a.Attempt.Kind) - int(b.Attempt.Kind) })
	for _, v := range verdicts {
		picks[v.Attempt.Kind] = v.Attempt.Task
		s.picks = append(s.picks, pick{s.now, taskTypes[v.Attempt.Kind], v.Attempt.Task, v.Gain})
	}
	s.script.decide(s.now, picks)
	for _, v := range verdicts {
		if s.tasks[v.Attempt.Kind][v.Attempt.Task].over {
			s.job.Refused(v.Attempt, v.Action, s.now) // the AM ignores it
		} else {
			s.addAttempt(v.Attempt.Kind, v.Attempt.Task)
		}
	}
}

func (s *stream) addAttempt(kind speculator.Kind, index int32) {
	t := &s.tasks[kind][index]
	a := &attempt{
		Report: speculator.Report{
			ID:        speculator.AttemptID{Kind: kind, Task: index, Number: int32(len(t.attempts))},
			Backup:    t.hasLiveAttempt(),
			Requested: s.now,
			Start:     speculator.NotStarted,
		},
		runTime: s.taskTime * oneOf[time.Duration](s, 1, 1, 1, 2, 4, 4, 20),
		blind:   s.chance(0.05),
	}
	t.attempts = append(t.attempts, a)
	s.move(a, speculator.Waiting)
}

func (t *task) hasLiveAttempt() bool {
	return slices.ContainsFunc(t.attempts, func(a *attempt) bool { return !a.State.Ended() })
}

func (s *stream) move(a *attempt, state speculator.State) {
	a.State, a.At = state, s.now
	if state.Ended() {
		a.Progress = 1 // even if it failed
	}
	s.job.Observe(&a.Report)
	s.script.attempt(&a.Report)
}

func (s *stream) step(kind speculator.Kind, index int32) {
	t := &s.tasks[kind][index]
	if !t.over && !t.hasLiveAttempt() && s.chance(s.eager) {
		s.addAttempt(kind, index)
	}
	for _, a := range t.attempts {
		switch {
		case a.State == speculator.Succeeded && kind == speculator.Map && (s.outage || s.chance(s.trouble)): // lost output
			t.over = false
			s.move(a, oneOf(s, speculator.Failed, speculator.Killed))
		case a.State.Ended():
		case t.over:
			if s.chance(s.eager) { // a loser can linger
				s.move(a, speculator.Killed)
			}
		case s.chance(s.trouble):
			s.move(a, oneOf(s, speculator.Failed, speculator.Failed, speculator.Killed, speculator.Killed, speculator.Abandoned))
			t.over = a.State == speculator.Abandoned
			if a.State == speculator.Killed && len(t.attempts) < 8 {
				s.addAttempt(kind, index) // even beside a live one
			}
		default:
			s.advance(a)
			t.over = a.State == speculator.Succeeded
		}
	}
}

func (s *stream) advance(a *attempt) {
	if a.State == speculator.Waiting && s.chance(s.eager) {
		s.move(a, speculator.Starting)
	}
	if a.State == speculator.Starting && s.chance(s.eager) {
		a.Start = s.now
		s.move(a, speculator.Running)
	}
	// No JVM reports in the millisecond of its launch.
	if a.State < speculator.Running || s.now == a.Start || s.now < a.silentUntil {
		return
	}
	done := float32(s.now-a.Start) / float32(a.runTime)
	switch {
	case s.chance(2 * s.trouble):
		a.silentUntil = s.now + oneOf(s, 9*time.Second, 25*time.Second, time.Hour)
	case done >= 1:
		s.move(a, oneOf(s, speculator.Committing, speculator.Committing, speculator.Succeeded))
	case s.chance(3 * s.trouble):
		a.Progress = oneOf(s, 0, float32(math.NaN()), 1, 1.5, -0.25, 1e-6, a.Progress, a.Progress/2)
		s.move(a, a.State)
	case s.chance(s.chatty):
		if !a.blind {
			a.Progress = done
		}
		s.move(a, a.State)
	}
}
