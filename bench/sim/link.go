package sim

import (
	"fmt"
	"time"

	"understudy/speculator"
)

// maxFailures is Hadoop's default for how many of a task's attempts may fail.
const maxFailures = 4

// A link plays the plugin: it batches changes for the engine and applies its requests.
type link struct {
	policy  Policy
	shared  *speculator.Cluster
	nodeIDs []speculator.NodeID
	began   time.Time // the job, by the wall clock
	history speculator.FinishedJob

	engine   *speculator.Job // nil if speculation is off
	placer   Placer
	ownCaps  bool
	batch    []*attempt
	verdicts []speculator.Verdict
}

func newLink(policy Policy, nodes int) link {
	l := link{policy: policy, shared: speculator.NewCluster(), began: firstDay}
	l.shared.Nodes = nodes
	for node := range nodes {
		l.nodeIDs = append(l.nodeIDs, l.shared.Node(fmt.Sprint("node", node)))
	}
	return l
}

// connect sets the engine up with what a plugin can read of a job.
func (m *master) connect() (err error) {
	if m.policy.New == nil {
		return nil
	}
	spec := speculator.Spec{
		Rules:      speculator.DefaultRules(),
		SingleTask: m.job.SingleTask,
		Recurrence: m.job.Name,
		Room:       m.job.Containers,
	}
	spec.Rules.ReportInterval, spec.Rules.TaskTimeout = m.cluster.ReportInterval, m.cluster.TaskTimeout
	if m.policy.Adjust != nil {
		m.policy.Adjust(&spec.Rules)
	}
	for _, kind := range speculator.Kinds {
		spec.Phases[kind] = speculator.PhaseSpec{Tasks: len(m.job.Tasks[kind]), Speculative: !m.job.SwitchedOff[kind], Level: speculator.LevelFull}
	}
	maps := &spec.Phases[speculator.Map]
	maps.Sizes = make([]int64, maps.Tasks)
	for i := range maps.Sizes {
		maps.Sizes[i] = m.job.Tasks[speculator.Map][i].Bytes
	}
	m.began = m.began.Add(m.job.Idle)
	m.shared.Now = m.began
	m.engine, err = speculator.NewJob(spec, m.shared, func(job *speculator.Job) speculator.Policy {
		policy := m.policy.New(job)
		m.ownCaps = policy.KeepsOwnCaps()
		m.placer, _ = policy.(Placer)
		if insider, ok := policy.(Insider); ok {
			insider.Reveal(truth{m})
		}
		return policy
	})
	return err
}

func (l *link) changed(a *attempt) {
	if l.engine != nil && !a.dirty {
		a.dirty = true
		l.batch = append(l.batch, a)
	}
}

func (l *link) flush() {
	for _, a := range l.batch {
		a.dirty = false
		l.engine.Observe(&a.report)
	}
	l.batch = l.batch[:0]
}

// exchange sends one batch, has the engine decide, and applies what it asks.
func (m *master) exchange() {
	if m.engine == nil {
		return
	}
	m.shared.Now = m.began.Add(m.now)
	m.flush()
	m.shared.Full = !m.hasRoom(speculator.Map)
	m.verdicts = m.engine.Decide(m.verdicts[:0], m.now)
	for i := range m.verdicts {
		if v := &m.verdicts[i]; v.Action != speculator.NoAction && !m.apply(v) {
			m.engine.Refused(v.Attempt, v.Action, m.now)
		}
	}
	m.dispatch()
}

// apply checks a request as the plugin does. A policy that reproduces another
// system is held only to what any AM needs: a running attempt to act on.
func (m *master) apply(v *speculator.Verdict) bool {
	a := m.find(v.Attempt)
	live, running := a.task.count((*attempt).live), a.task.count((*attempt).running)
	switch {
	case v.Action == speculator.Avoid:
		m.avoided[a.node] = true
	case !a.running():
		return false
	case v.Action == speculator.Launch && (m.ownCaps || live == 1 && a.task.bearsAFailure()):
		m.enqueue(m.request(v.Attempt, true))
	case v.Action == speculator.Replace && (m.ownCaps || live == 2 && running == 2):
		a.replaced = true
		m.end(a, speculator.Killed, m.cluster.KillTime)
	default:
		return false
	}
	return true
}

// bearsAFailure is the plugin's test that a failed backup could not end the job.
func (t *task) bearsAFailure() bool {
	failed := func(a *attempt) bool { return a.report.State == speculator.Failed }
	failedBackup := func(a *attempt) bool { return failed(a) && a.report.Backup }
	return t.count(failedBackup) == 0 && t.count(failed)+1 < maxFailures
}

func (m *master) find(id speculator.AttemptID) *attempt {
	a := m.tasks[id.Kind][id.Task].newest
	for a.report.ID.Number != id.Number {
		a = a.older
	}
	return a
}

// finish sends the last batch, and then the history.
func (m *master) finish() {
	if m.engine != nil {
		m.flush()
	}
	if m.policy.Learns {
		m.learn()
	}
	m.began = m.began.Add(m.outcome.Time)
}

type truth struct{ *master }

func (t truth) Queued(kind speculator.Kind) bool { return !t.hasRoom(kind) }

func (t truth) Outlook(id speculator.AttemptID) Outlook {
	a := t.find(id)
	now := motion{speed: 1, pausedUntil: a.report.Start + t.cluster.Startup}
	if a.working {
		now = a.motion
		now.advance(&a.fate, a.rate, t.now, t.limit(a))
	}
	speed := t.nodeSpeed(a.node) * now.speed
	outlook := Outlook{
		Left:     max(now.pausedUntil-t.now, 0) + time.Duration((1-now.done)*float64(a.task.Work)/speed),
		Fresh:    t.waited/t.grants + t.cluster.Startup + a.task.Work,
		Stricken: now.hung || speed < 1 || now.paused && now.pausedUntil > t.now,
		SlowNode: t.nodeSpeed(a.node) < 1,
	}
	if now.hung {
		outlook.Left = Never
	}
	return outlook
}
