package speculator_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	. "understudy/speculator" //nolint:revive,staticcheck // the tests speak the engine's words throughout
)

// A chaos sends a job plausible reports with nonsense among them, and keeps its
// own account of what the job has accepted.
type chaos struct {
	*rand.Rand
	t        *testing.T
	job      *Job
	nonsense float64 // the chance that any one field is
	now      time.Duration

	accepted map[AttemptID]Report
	ids      []AttemptID
	asked    map[AttemptID]bool // by a task's first attempt: a launch has yet to show
	launches int
}

func pick[T float32 | int64 | int32 | time.Duration](c *chaos, sound T, odd ...T) T {
	if c.Float64() < c.nonsense {
		return odd[c.IntN(len(odd))]
	}
	return sound
}

func newChaos(t *testing.T, seed uint64, cluster *Cluster, policy NewPolicy) *chaos {
	c := &chaos{Rand: rand.New(rand.NewPCG(seed, 0)), t: t, accepted: map[AttemptID]Report{}, asked: map[AttemptID]bool{}}
	c.nonsense = []float64{0, 0.005, 0.05, 0.3}[seed%4]
	spec := newMaster(t, 1+c.IntN(30), c.IntN(6), nil).spec
	spec.Rules.MinBackups, spec.SingleTask, spec.Room, spec.User = c.IntN(4), c.IntN(2) == 0, c.IntN(8), fmt.Sprint(c.IntN(6))
	spec.Rules.ReportInterval = pick(c, spec.Rules.ReportInterval, 0, -1, math.MaxInt64)
	for i := range spec.Phases[Map].Sizes {
		spec.Phases[Map].Sizes[i] = pick[int64](c, splitBytes, 0, -1, 1, math.MaxInt64)
	}
	var err error
	if c.job, err = NewJob(spec, cluster, policy); err != nil {
		t.Fatal(err)
	}
	for _, kind := range Kinds {
		for task := range int32(spec.Phases[kind].Tasks) {
			c.ids = append(c.ids, AttemptID{Kind: kind, Task: task})
		}
	}
	return c
}

func (c *chaos) time(sound time.Duration) time.Duration {
	return pick(c, sound, sound-time.Minute, sound+time.Hour, 0, NotStarted, math.MinInt64, math.MaxInt64)
}

func (c *chaos) report(id AttemptID) {
	r, seen := c.accepted[id]
	if !seen || r.State < Running {
		r = Report{ID: id, Backup: id.Number > 0, Node: c.job.Cluster.Node(fmt.Sprint("node", c.IntN(8))), Requested: c.now, Start: c.now}
	}
	speed := []float32{0.05, 0.05, 0.05, 0.005, 0}[(id.Task+id.Number*3)%5]
	done := min(float32((c.now-r.Start).Seconds())/3*speed, 1)
	switch luck := c.Float64(); {
	case luck < c.nonsense/4:
		r.State = State(c.IntN(int(Abandoned) + 2))
	case done == 1:
		r.State = min(max(r.State+1, Committing), Succeeded)
	case !seen:
		r.State = Waiting + State(c.IntN(3))
	default:
		r.State = max(r.State, Running)
	}
	r.Progress = pick(c, done, float32(math.NaN()), float32(math.Inf(1)), -0.4, 7.5, done/2, 0, 1e-30)
	r.Bytes = pick(c, int64(done*splitBytes), -1, 0, math.MaxInt64)
	r.Records = pick(c, r.Bytes/100, -1, 0, math.MaxInt64)
	r.Start, r.Requested, r.At = c.time(r.Start), c.time(r.Requested), c.time(c.now)
	r.ID.Task, r.ID.Number = pick(c, id.Task, -1, 99), pick(c, id.Number, -1, id.Number+1)
	r.Node = NodeID(pick(c, int32(r.Node), -1, 0, 1<<30))
	if _, known := c.accepted[r.ID]; c.job.Observe(&r) {
		if c.accepted[r.ID] = r; !known {
			delete(c.asked, AttemptID{Kind: r.ID.Kind, Task: r.ID.Task})
		}
	}
}

// census counts a phase from the accepted reports alone.
func (c *chaos) census(kind Kind) (states map[int32][Abandoned + 1]int, running, backups int) {
	states = map[int32][Abandoned + 1]int{}
	for id, report := range c.accepted {
		if count := states[id.Task]; id.Kind == kind {
			count[report.State]++
			states[id.Task] = count
		}
	}
	for task, count := range states {
		containers := count[Starting] + count[Running] + count[Committing]
		live := containers + count[Waiting]
		if c.asked[AttemptID{Kind: kind, Task: task}] && !c.job.Phases[kind].Done(task) {
			live++
		}
		running, backups = running+min(containers, 1), backups+max(live-1, 0)
	}
	return states, running, backups
}

func (c *chaos) decide(checked bool) {
	for _, v := range c.job.Decide(nil, c.time(c.now)) {
		if !checked || v.Action != Launch && v.Action != Replace {
			continue
		}
		id, phase := v.Attempt, &c.job.Phases[v.Attempt.Kind]
		states, running, backups := c.census(id.Kind)
		count := states[id.Task]
		live := count[Waiting] + count[Starting] + count[Running]
		if c.accepted[id].State != Running || count[Committing] > 0 || phase.Done(id.Task) || live != int(v.Action) {
			c.t.Fatalf("%+v, for a task whose attempts are %v by state", v, count)
		}
		if v.Action == Replace {
			continue
		}
		if limit := c.job.Spec.Rules.Cap(phase.Tasks, running); backups >= limit {
			c.t.Fatalf("%+v, with %d backups live and a cap of %d", v, backups, limit)
		}
		c.launches++
		if c.IntN(4) == 0 {
			defer c.job.Refused(id, Launch, c.now)
			continue
		}
		c.asked[AttemptID{Kind: id.Kind, Task: id.Task}] = true
		id.Number++
		c.ids = append(c.ids, id)
	}
}

func TestNoReportsCanBreakTheEngineOrItsLimits(t *testing.T) {
	for _, name := range PolicyNames() {
		policy, _ := PolicyNamed(name)
		cluster, launches := NewCluster(), 0
		cluster.Nodes = 50
		for seed := range uint64(400) {
			c := newChaos(t, seed, cluster, policy)
			for range 120 {
				c.now += time.Second
				cluster.Now, cluster.Full = cluster.Now.Add(c.time(time.Second)), c.IntN(10) == 0
				for range len(c.ids)/2 + 1 {
					c.report(c.ids[c.IntN(len(c.ids))])
				}
				c.decide(name == "adaptive")
			}
			if launches += c.launches; !c.job.Sound() {
				t.Fatalf("%s, seed %d: the job's norms are not numbers", name, seed)
			}
			// JSON has no NaN or infinity, so this finds any in what jobs share.
			if _, err := json.Marshal(struct {
				Habits
				Speeds []NodeSpeed
			}{cluster.Habits, cluster.Speeds()}); err != nil {
				t.Fatalf("%s, seed %d: %v", name, seed, err)
			}
		}
		if name == "adaptive" && launches < 200 {
			t.Errorf("only %d launches were checked", launches)
		}
	}
}

func TestAJobOfNonsenseDoesNotBlindLaterJobs(t *testing.T) {
	cluster := NewCluster()
	for seed := range uint64(40) {
		c := newChaos(t, 4*seed+3, cluster, Adaptive)
		for range 3000 {
			c.now += 40 * time.Millisecond
			c.report(c.ids[c.IntN(len(c.ids))])
		}
	}
	m := oneSlow(t, 20, 60, 0.1)
	m.cluster = cluster
	m.run().want(Launch, mapID(1, 0)).wantDoneBy(130)
}
