package speculator_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	. "understudy/speculator" //nolint:revive,staticcheck // the tests speak the engine's words throughout
)

// greedy asks for one action on every attempt, the highest task first.
type greedy struct {
	job    *Job
	action Action
}

func wanting(action Action) NewPolicy { return func(job *Job) Policy { return &greedy{job, action} } }

func (*greedy) Observe(*Attempt, *Report) {}
func (*greedy) KeepsOwnCaps() bool        { return false }

func (g *greedy) Judge(time.Duration) {
	for _, slot := range g.job.Phases[Map].Leads {
		attempt := g.job.At(slot)
		g.job.Propose(attempt, g.action, Straggling, Estimate{Gain: time.Duration(attempt.ID.Task)})
	}
}

// A driver feeds a job of maps by hand.
type driver struct {
	*Job
	t *testing.T
}

func newDriver(t *testing.T, maps int, policy NewPolicy, adjust ...func(*Spec)) driver {
	t.Helper()
	spec := newMaster(t, maps, 0, nil).spec
	for _, change := range adjust {
		change(&spec)
	}
	job, err := NewJob(spec, NewCluster(), policy)
	if err != nil {
		t.Fatal(err)
	}
	return driver{job, t}
}

func (d driver) report(id AttemptID, state State) {
	lead := d.Lead(id.Kind, id.Task)
	backup := lead != NoSlot && d.At(lead).ID.Number < id.Number
	d.Observe(&Report{ID: id, State: state, Backup: backup, Node: d.Cluster.Node(fmt.Sprint("node", id.Task))})
}

func (d driver) wantRequests(now float64, want ...AttemptID) {
	d.t.Helper()
	var got []AttemptID
	for _, v := range d.Decide(nil, secs(now)) {
		if v.Action != NoAction {
			got = append(got, v.Attempt)
		}
	}
	if !slices.Equal(got, want) {
		d.t.Errorf("at %g s the requests are for %v, want %v", now, got, want)
	}
}

func TestEachLimitWithholdsWithItsReason(t *testing.T) {
	type step struct {
		number int32
		state  State
	}
	running := []step{{0, Running}}
	race := []step{{0, Running}, {1, Running}}
	level := func(level Level) func(*Spec) { return func(s *Spec) { s.Phases[Map].Level = level } }
	for name, c := range map[string]struct {
		action Action
		steps  []step
		adjust func(*Spec)
		want   Reason
	}{
		"no limit":              {Launch, running, nil, Straggling},
		"switch off":            {Launch, running, func(s *Spec) { s.Phases[Map].Speculative = false }, SwitchedOff},
		"level none":            {Launch, running, level(LevelNone), UnsafeOutput},
		"cautious, gate closed": {Launch, running, level(LevelCautious), CautiousLevel},
		"cautious kill":         {Replace, race, level(LevelCautious), CautiousLevel},
		"one task":              {Launch, running, func(s *Spec) { s.Phases[Map].Tasks, s.Phases[Map].Sizes = 1, nil }, SingleTask},
		"no room":               {Launch, running, func(s *Spec) { s.Rules = Rules{} }, CapReached},
		"not launched":          {Launch, []step{{0, Starting}}, nil, NotRunning},
		"committing":            {Launch, []step{{0, Committing}}, nil, IsCommitting},
		"backup committing":     {Replace, []step{{0, Running}, {1, Committing}}, nil, IsCommitting},
		"backup waiting":        {Launch, []step{{0, Running}, {1, Waiting}}, nil, HasBackup},
		"backup won":            {Launch, []step{{0, Running}, {1, Succeeded}}, nil, TaskOver},
		"backup failed":         {Launch, []step{{0, Running}, {1, Failed}}, nil, Failures},
		"backup killed":         {Launch, []step{{0, Running}, {1, Killed}}, nil, Straggling},
		"two failures of four":  {Launch, []step{{0, Failed}, {1, Failed}, {2, Running}}, nil, Straggling},
		"three of four":         {Launch, []step{{0, Failed}, {1, Failed}, {2, Failed}, {3, Running}}, nil, Failures},
		"no failure allowed":    {Launch, running, func(s *Spec) { s.Phases[Map].MaxAttempts = 1 }, Failures},
		"lone attempt":          {Replace, running, nil, OnlyAttempt},
		"race":                  {Replace, race, nil, Straggling},
	} {
		t.Run(name, func(t *testing.T) {
			if c.adjust == nil {
				c.adjust = func(*Spec) {}
			}
			job := newDriver(t, 10, wanting(c.action), c.adjust)
			for _, s := range c.steps {
				job.report(mapID(0, s.number), s.state)
			}
			got := job.Decide(nil, 0)
			if len(got) != 1 || got[0].Reason != c.want || (got[0].Action != NoAction) != (c.want == Straggling) {
				t.Errorf("verdicts = %+v, want one that is %s", got, c.want)
			}
		})
	}
}

func TestTheCapGoesToThoseThatGainMost(t *testing.T) {
	job := newDriver(t, 10, wanting(Launch), func(s *Spec) { s.Rules.MinBackups = 2 })
	for task := range int32(10) {
		job.report(mapID(task, 0), Running)
	}
	job.wantRequests(1, mapID(9, 0), mapID(8, 0))
	job.wantRequests(2)
	job.report(mapID(9, 0), Succeeded)
	job.wantRequests(3, mapID(7, 0))
}

func TestARefusedRequestIsRepeatedOnlyAfterAPause(t *testing.T) {
	job := newDriver(t, 10, wanting(Launch))
	job.report(mapID(0, 0), Running)
	job.wantRequests(1, mapID(0, 0))
	job.Refused(mapID(0, 0), Launch, secs(1))
	job.wantRequests(2)
	job.wantRequests(4, mapID(0, 0))
}

func TestReplacementsAreBounded(t *testing.T) {
	job := newDriver(t, 10, wanting(Replace))
	job.report(mapID(0, 0), Running)
	for number := range int32(MaxReplacements) {
		job.report(mapID(0, number+1), Running)
		job.wantRequests(1, mapID(0, number))
		job.report(mapID(0, number), Killed)
	}
	job.report(mapID(0, MaxReplacements+1), Running)
	if got := job.Decide(nil, 0); len(got) != 1 || got[0].Reason != ReplacedEnough {
		t.Errorf("verdicts = %+v, want %s", got, ReplacedEnough)
	}
}

func TestAvoidingLeavesTheJobEnoughNodes(t *testing.T) {
	for _, c := range []struct{ nodes, used, want int }{{0, 50, 0}, {4, 4, 0}, {50, 50, 8}, {50, 6, 2}, {1000, 200, MaxAvoided}} {
		job := newDriver(t, c.used, wanting(Avoid))
		job.Cluster.Nodes = c.nodes
		for task := range int32(c.used) {
			job.report(mapID(task, 0), Running)
		}
		verdicts := job.Decide(job.Decide(nil, 0), 0)
		if got := len(slices.DeleteFunc(verdicts, func(v Verdict) bool { return v.Action != Avoid })); got != c.want {
			t.Errorf("on %d of %d nodes, %d were avoided, want %d", c.used, c.nodes, got, c.want)
		}
	}
}

func TestStaleAndUnknownReportsAreNotAccepted(t *testing.T) {
	job := newDriver(t, 2, Adaptive)
	job.report(mapID(0, 0), Committing)
	job.report(mapID(1, 0), Killed)
	for _, report := range []Report{
		{ID: mapID(0, 0), State: Running}, {ID: mapID(1, 0), State: Running}, {ID: mapID(2, 0), State: Running},
		{ID: mapID(-1, 0), State: Running}, {ID: reduceID(0), State: Running}, {ID: mapID(0, 1), State: 99},
	} {
		if job.Observe(&report) {
			t.Errorf("accepted %+v", report)
		}
	}
}

func TestALostOutputReopensItsTask(t *testing.T) {
	job := newDriver(t, 2, wanting(Launch))
	job.report(mapID(0, 0), Succeeded)
	job.report(mapID(0, 0), Killed)
	job.report(mapID(0, 1), Running)
	if job.wantRequests(1, mapID(0, 1)); job.Phases[Map].Finished != 0 {
		t.Errorf("%d tasks count as finished, want 0", job.Phases[Map].Finished)
	}
}
