package peers_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"understudy/bench/sim"
	"understudy/speculator"
)

const s = time.Second

// A stage feeds a policy the reports of one job's maps. Task i runs on node i+1
// and has 1,000 bytes and 1,000 records, unless a test says otherwise.
type stage struct {
	t      *testing.T
	job    *speculator.Job
	policy speculator.Policy
	kind   speculator.Kind
}

func newStage(t *testing.T, policy speculator.NewPolicy, maps int, adjust ...func(*speculator.Spec)) *stage {
	t.Helper()
	spec := speculator.Spec{Rules: speculator.DefaultRules(), Room: maps}
	spec.Phases[speculator.Map] = speculator.PhaseSpec{
		Tasks: maps, Sizes: slices.Repeat([]int64{1000}, maps), Speculative: true, Level: speculator.LevelFull,
	}
	for _, f := range adjust {
		f(&spec)
	}
	cluster := speculator.NewCluster()
	for cluster.Nodes = 0; cluster.Nodes < maps; cluster.Nodes++ {
		cluster.Node(fmt.Sprint(cluster.Nodes))
	}
	g := &stage{t: t}
	var err error
	g.job, err = speculator.NewJob(spec, cluster, func(job *speculator.Job) speculator.Policy {
		g.policy = policy(job)
		return g.policy
	})
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func withSize(task int, bytes int64) func(*speculator.Spec) {
	return func(spec *speculator.Spec) { spec.Phases[speculator.Map].Sizes[task] = bytes }
}

func (g *stage) report(task, number int, state speculator.State, start, at time.Duration, progress float32) {
	g.t.Helper()
	size := float32(max(g.job.Phases[g.kind].Size(int32(task)), 1000))
	report := speculator.Report{
		ID:    speculator.AttemptID{Kind: g.kind, Task: int32(task), Number: int32(number)},
		State: state, Backup: number > 0, Node: speculator.NodeID(task + 1), Progress: progress,
		Requested: max(start, 0), Start: start, At: at, Bytes: int64(progress * size), Records: int64(progress * size),
	}
	if !g.job.Observe(&report) {
		g.t.Fatalf("the job refused %+v", report)
	}
}

// start launches first attempts at time 0. Each reports at once, so it has no start-up.
func (g *stage) start(from, to int) {
	for task := from; task < to; task++ {
		g.report(task, 0, speculator.Running, 0, 1, 0)
	}
}

func (g *stage) finish(from, to int, at time.Duration) {
	for task := from; task < to; task++ {
		g.report(task, 0, speculator.Succeeded, 0, at, 1)
	}
}

func (g *stage) progress(task int, at time.Duration, progress float32) {
	g.report(task, 0, speculator.Running, 0, at, progress)
}

// expect checks what the policy asks for, as in "launch 3.0" for attempt 0 of task 3.
func (g *stage) expect(now time.Duration, want ...string) {
	g.t.Helper()
	var got []string
	for _, v := range g.job.Decide(nil, now) {
		if v.Action != speculator.NoAction {
			got = append(got, fmt.Sprintf("%s %d.%d", v.Action, v.Attempt.Task, v.Attempt.Number))
		}
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		g.t.Errorf("at %v it asks for %q, want %q", now, got, want)
	}
}

func (g *stage) allows(task int, backup bool, now time.Duration) bool {
	return g.policy.(sim.Placer).Allows(speculator.NodeID(task+1), backup, now)
}
