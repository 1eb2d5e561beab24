package sim_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"understudy/bench/report"
	"understudy/bench/sim"
	"understudy/speculator"
)

const s = time.Second

type id = speculator.AttemptID

var (
	firstMap    = id{}
	firstBackup = id{Number: 1}
	firstReduce = id{Kind: speculator.Reduce}

	toTheMillisecond = cmp.Comparer(func(a, b time.Duration) bool { return (a - b).Abs() < time.Millisecond })
)

// newWorkload has one job of 60 s tasks, on ten nodes with 3 s of start-up.
func newWorkload(maps, reduces, containers int, fates map[id]sim.Fate) (*sim.Workload, *sim.Job) {
	w := &sim.Workload{Name: "test", Cluster: sim.DefaultCluster()}
	w.Cluster.Nodes, w.Cluster.Startup = 10, 3*s
	task := []sim.Task{{Work: 60 * s, Bytes: 6000}}
	w.Jobs = []sim.Job{{
		Name:        "job",
		Tasks:       [2][]sim.Task{slices.Repeat(task, maps), slices.Repeat(task, reduces)},
		Containers:  containers,
		RecordBytes: 10,
		Luck:        sim.LuckFunc(func(a sim.Attempt) sim.Fate { return fates[a.AttemptID] }),
	}}
	return w, &w.Jobs[0]
}

// A script is a policy that asks for given actions at given times, and keeps all it is shown.
type script struct {
	steps []step

	job     *speculator.Job
	reports map[id][]speculator.Report
}

type step struct {
	at      time.Duration
	action  speculator.Action
	attempt id
}

func (*script) KeepsOwnCaps() bool { return false }

func (p *script) Observe(attempt *speculator.Attempt, _ *speculator.Report) {
	p.reports[attempt.ID] = append(p.reports[attempt.ID], attempt.Report)
}

func (p *script) Judge(now time.Duration) {
	for _, step := range p.steps {
		if step.at == now {
			p.job.Propose(p.job.Find(step.attempt), step.action, speculator.Straggling, speculator.Estimate{})
		}
	}
}

func (p *script) last(attempt id) speculator.Report {
	return p.reports[attempt][len(p.reports[attempt])-1]
}

func play(t *testing.T, w *sim.Workload, steps ...step) (report.Job, *script) {
	t.Helper()
	p := &script{steps: steps}
	jobs, err := w.Run(t.Context(), sim.Policy{Name: "script", Learns: true, New: func(job *speculator.Job) speculator.Policy {
		p.job, p.reports = job, map[id][]speculator.Report{}
		return p
	}})
	if err != nil {
		t.Fatal(err)
	}
	return jobs[len(jobs)-1], p
}

func check[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, toTheMillisecond, cmpopts.EquateApprox(0.001, 0.001)); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestFaultsCostWhatArithmeticSays(t *testing.T) {
	for name, test := range map[string]struct {
		fate sim.Fate
		want time.Duration
	}{
		"none":                 {sim.Fate{}, 63 * s},
		"a wait and noise":     {sim.Fate{Wait: 2 * s, Factor: 1.5}, 95 * s},
		"pause":                {sim.Fate{PauseAt: 0.25, PauseFor: 20 * s}, 83 * s},
		"slowdown":             {sim.Fate{SlowAt: 0.75, SlowSpeed: 0.1}, 198 * s},
		"pause, then slowdown": {sim.Fate{PauseAt: 0.5, PauseFor: s, SlowAt: 0.51, SlowSpeed: 0.5}, 93400 * time.Millisecond},
		"hang":                 {sim.Fate{Hangs: true, HangAt: 0.25}, (3 + 15 + 600 + 63) * s},
		"hang at once":         {sim.Fate{Hangs: true}, (3 + 600 + 63) * s},
		"failure":              {sim.Fate{Fails: true, Factor: 0.5}, (33 + 63) * s},
	} {
		w, _ := newWorkload(2, 0, 2, map[id]sim.Fate{firstMap: test.fate})
		got, _ := play(t, w)
		check(t, name, got, report.Job{Time: test.want, Container: test.want - test.fate.Wait + 63*s})
	}
}

func TestTasksRunInWaves(t *testing.T) {
	w, job := newWorkload(5, 0, 2, nil)
	job.Overhead = 10 * s
	got, _ := play(t, w)
	check(t, "time", got.Time, (3*63+10)*s)
}

func TestAttemptsReportOnlyWhileTheyMove(t *testing.T) {
	w, _ := newWorkload(2, 0, 2, map[id]sim.Fate{firstMap: {Wait: 1500 * time.Millisecond, PauseAt: 0.15, PauseFor: 12 * s, Hangs: true, HangAt: 0.35}})
	_, p := play(t, w)
	type seen struct {
		State    speculator.State
		At       float64
		Progress float32
	}
	var got []seen
	for _, r := range p.reports[firstMap] {
		got = append(got, seen{r.State, r.At.Seconds(), r.Progress})
	}
	check(t, "reports", got, []seen{
		{speculator.Waiting, 0, 0}, {speculator.Running, 1.5, 0}, {speculator.Running, 4.5, 0}, {speculator.Running, 10.5, 0.1},
		{speculator.Running, 28.5, 0.2}, {speculator.Running, 34.5, 0.3}, {speculator.Failed, 637.5, 0.3},
	})
}

func TestBlindMapsShowOnlyRecords(t *testing.T) {
	w, job := newWorkload(2, 0, 2, nil)
	job.Blind = true
	_, p := play(t, w)
	half := p.reports[firstMap][6]
	if half.At != 33*s || half.Progress != 0 || half.Bytes != 0 || half.Records < 299 || half.Records > 300 {
		t.Errorf("report = %+v, want 300 records and nothing else at 33 s", half)
	}
}

func TestReducesWaitInTheShuffleForTheLastMap(t *testing.T) {
	w, _ := newWorkload(4, 3, 4, map[id]sim.Fate{firstMap: {Factor: 5}})
	got, p := play(t, w)

	if sizes := p.job.Spec.Phases[speculator.Reduce].Sizes; sizes != nil {
		t.Errorf("the policy was shown the reduces' sizes: %v", sizes)
	}
	for _, r := range p.reports[firstReduce] {
		if r.At > 100*s && r.At < 303*s && (r.Stage != speculator.StageShuffle || r.Progress != 0.25 || r.Bytes < 4499 || r.Bytes > 4500 || r.Records != 0) {
			t.Fatalf("report = %+v, want three quarters of the shuffle", r)
		}
	}
	// The last map ends at 303 s. Two reduces, which is half of the containers, have a
	// quarter of their shuffle and two thirds of their work left. The third starts then.
	check(t, "start of an early reduce", p.last(firstReduce).Start, 63*s)
	check(t, "end of an early reduce", p.last(firstReduce).At, (303+5+40)*s)
	check(t, "job time", got.Time, (303+63)*s)
}

func TestAWinningBackupIsNoWaste(t *testing.T) {
	w, _ := newWorkload(2, 0, 3, map[id]sim.Fate{firstMap: {Hangs: true}})
	got, p := play(t, w, step{10 * s, speculator.Launch, firstMap})
	check(t, "outcome", got, report.Job{Time: 73 * s, Container: (74 + 63 + 63) * s, Backups: 1, BackupsWon: 1})
	check(t, "the loser's state", p.last(firstMap).State, speculator.Killed)
	check(t, "the backup's mark", p.last(firstBackup).Backup, true)
}

func TestALosingBackupIsWaste(t *testing.T) {
	w, _ := newWorkload(2, 0, 3, nil)
	got, _ := play(t, w, step{10 * s, speculator.Launch, firstMap})
	check(t, "outcome", got, report.Job{Time: 63 * s, Wasted: 54 * s, Container: (54 + 126) * s, Backups: 1})
}

func TestBackupsAreServedLast(t *testing.T) {
	w, _ := newWorkload(3, 0, 2, map[id]sim.Fate{firstMap: {Hangs: true}})
	_, p := play(t, w, step{10 * s, speculator.Launch, firstMap})
	check(t, "request", p.last(firstBackup).Requested, 10*s)
	check(t, "start", p.last(firstBackup).Start, 126*s)
}

func TestAReplacementFollowsTheKillAndMayGoAnywhere(t *testing.T) {
	replacement := id{Number: 2}
	w, job := newWorkload(2, 0, 3, map[id]sim.Fate{replacement: {Key: 1}})
	job.Tasks[speculator.Map][0].Hosts = []int32{0}
	job.NodeSpeeds = append([]float64{0.1}, slices.Repeat([]float64{1}, 9)...)
	job.Tasks[speculator.Map][1].Hosts = []int32{1}

	got, p := play(t, w, step{10 * s, speculator.Launch, firstMap}, step{20 * s, speculator.Replace, firstBackup})

	check(t, "the backup's node", p.last(firstBackup).Node, p.last(firstMap).Node)
	check(t, "request", p.last(replacement).Requested, 21*s)
	check(t, "outcome", got, report.Job{Time: 84 * s, Wasted: 11 * s, Container: (85 + 11 + 63 + 63) * s, Backups: 2, BackupsWon: 1})
}

func TestAnAvoidedNodeGetsNoMoreAttempts(t *testing.T) {
	w, job := newWorkload(40, 0, 20, nil)
	for i := range job.Tasks[speculator.Map] {
		job.Tasks[speculator.Map][i].Hosts = []int32{int32(i % 10)}
	}
	_, p := play(t, w, step{10 * s, speculator.Avoid, firstMap})
	for attempt := range p.reports {
		if r := p.last(attempt); (r.Node == p.last(firstMap).Node) != (attempt.Task == 0 || attempt.Task == 10) {
			t.Errorf("task %d started at %v on node %d", attempt.Task, r.Start, r.Node)
		}
	}
}

func TestAFailureBesideARunningBackupAddsNoAttempt(t *testing.T) {
	w, _ := newWorkload(2, 0, 4, map[id]sim.Fate{firstMap: {Fails: true, Factor: 0.5}})
	_, p := play(t, w, step{10 * s, speculator.Launch, firstMap})
	check(t, "attempts", len(p.reports), 3)
}

func TestNoBackupFollowsOneThatFailed(t *testing.T) {
	w, _ := newWorkload(2, 0, 4, map[id]sim.Fate{firstMap: {Factor: 5}, firstBackup: {Fails: true, Factor: 0.1}})
	got, _ := play(t, w, step{10 * s, speculator.Launch, firstMap}, step{40 * s, speculator.Launch, firstMap})
	check(t, "backups", got.Backups, 1)
}

func TestDelayIsMeasuredWithoutFaultsButWithPauses(t *testing.T) {
	w, job := newWorkload(1, 0, 2, map[id]sim.Fate{firstMap: {PauseFor: 10 * s, SlowSpeed: 0.5}})
	job.NodeSpeeds = slices.Repeat([]float64{0.5}, 10)
	series, err := sim.Compare(t.Context(), []sim.Workload{*w}, []sim.Policy{sim.Off}, nil)
	if err != nil {
		t.Fatal(err)
	}
	check(t, "outcome", series[0].Jobs[0], report.Job{Time: 253 * s, FaultFree: 73 * s, Container: 253 * s})
}

func TestJobsThatCannotRunAreRefused(t *testing.T) {
	for want, spoil := range map[string]func(*sim.Workload){
		"no containers":          func(w *sim.Workload) { w.Jobs[0].Containers = 0 },
		"needs 1 to 50000 nodes": func(w *sim.Workload) { w.Cluster.Nodes = 0 },
		"1 speeds given for 10":  func(w *sim.Workload) { w.Jobs[0].NodeSpeeds = []float64{1} },
		"still running": func(w *sim.Workload) {
			w.Jobs[0].Luck = sim.LuckFunc(func(sim.Attempt) sim.Fate { return sim.Fate{Hangs: true} })
		},
	} {
		w, _ := newWorkload(1, 0, 1, nil)
		spoil(w)
		if _, err := w.Run(t.Context(), sim.Off); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
}

func TestARunCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	w, _ := newWorkload(1, 0, 1, nil)
	if _, err := w.Run(ctx, sim.Off); !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v, want a cancellation", err)
	}
}
