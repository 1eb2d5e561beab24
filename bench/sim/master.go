package sim

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"understudy/bench/report"
	"understudy/speculator"
)

const (
	batchInterval = time.Second
	// quietTick paces the work of attempts that send no reports.
	quietTick = 6 * time.Second
	// longestJob stops a job that cannot end, such as one whose every attempt hangs.
	longestJob = 30 * 24 * time.Hour
)

// A master plays the ApplicationMaster of each of a workload's jobs in turn.
type master struct {
	cluster   Cluster
	tick      time.Duration
	faultFree bool

	job     *Job
	now     time.Duration
	tasks   [2][]task
	done    [2]int
	outcome report.Job

	agenda agenda
	// All attempts tick at one interval, so a queue keeps them in order of time.
	ticking line
	pool    pool

	scheduler
	link
}

func (m *master) run(ctx context.Context, job *Job) (report.Job, error) {
	if err := m.begin(job); err != nil {
		return report.Job{}, err
	}
	for batch := batchInterval; m.runUntil(batch); batch += batchInterval {
		m.now = batch
		m.exchange()
		if batch%time.Hour == 0 && ctx.Err() != nil {
			return report.Job{}, ctx.Err()
		}
		if batch > longestJob {
			return report.Job{}, fmt.Errorf("still running after %.0f simulated days", longestJob.Hours()/24)
		}
	}
	m.outcome.Time = m.now + job.Overhead
	m.finish()
	return m.outcome, ctx.Err()
}

func (m *master) begin(job *Job) error {
	m.job, m.now, m.done, m.outcome = job, 0, [2]int{}, report.Job{}
	m.agenda = m.agenda[:0]
	m.ticking.reset()
	m.pool.reset()
	m.resetScheduler()
	if err := m.connect(); err != nil {
		return err
	}
	for _, kind := range speculator.Kinds {
		m.tasks[kind] = append(m.tasks[kind][:0], make([]task, len(job.Tasks[kind]))...)
		for i := range m.tasks[kind] {
			t := &m.tasks[kind][i]
			t.Task = &job.Tasks[kind][i]
			a := m.request(speculator.AttemptID{Kind: kind, Task: int32(i)}, false)
			if !t.AfterMaps || len(job.Tasks[speculator.Map]) == 0 {
				m.enqueueAfter(t.Ready, a)
			}
		}
	}
	m.dispatch()
	return nil
}

// runUntil plays every event up to a time, and says whether the job goes on.
func (m *master) runUntil(limit time.Duration) bool {
	for m.remaining(speculator.Map)+m.remaining(speculator.Reduce) > 0 {
		next := limit + 1
		if len(m.agenda) > 0 {
			next = min(next, m.agenda[0].at)
		}
		switch {
		case !m.ticking.empty() && m.ticking.first().nextTick < next:
			if a := m.ticking.pop(); a.live() {
				m.now = a.nextTick
				m.step(a)
			}
		case next <= limit:
			m.now = next
			m.handle(m.agenda.pop())
			m.dispatch()
		default:
			return true
		}
	}
	return false
}

func (m *master) remaining(kind speculator.Kind) int { return len(m.tasks[kind]) - m.done[kind] }

func (m *master) after(delay time.Duration, kind eventKind, a *attempt) {
	m.agenda.push(event{m.now + delay, a, kind})
}

func (m *master) handle(e event) {
	a := e.attempt
	switch {
	case e.kind == released:
		m.release(a)
		if a.replaced && !a.task.done {
			m.retry(a, true)
		}
	case !a.live():
	case e.kind == taskReady:
		m.enqueue(a)
	case e.kind == granted:
		m.launch(a)
	case e.kind == startedUp:
		a.working, a.motion = true, motion{at: m.now, speed: 1}
		a.strike(&a.fate)
		m.step(a)
	case e.kind == timedOut || a.fate.Fails:
		m.fail(a)
	default:
		m.succeed(a)
	}
}

// request creates the next attempt of id's task, waiting for a container.
func (m *master) request(id speculator.AttemptID, extra bool) *attempt {
	t := &m.tasks[id.Kind][id.Task]
	id.Number = t.counts[0] + t.counts[1]
	count := &t.counts[0]
	if extra {
		count = &t.counts[1]
		m.outcome.Backups++
	}
	a := m.pool.take()
	a.task, a.older, a.extra, a.anywhere = t, t.newest, extra, t.failed
	a.report = speculator.Report{
		ID: id, State: speculator.Waiting, Backup: t.count((*attempt).live) > 0,
		Requested: m.now, Start: speculator.NotStarted, At: m.now,
	}
	a.fate = m.job.Luck.Fate(Attempt{id, extra, int(*count)})
	if m.faultFree {
		a.fate.removeFaults()
	}
	*count++
	t.newest = a
	m.changed(a)
	return a
}

func (t *task) count(test func(*attempt) bool) int {
	count := 0
	for a := t.newest; a != nil; a = a.older {
		if test(a) {
			count++
		}
	}
	return count
}

func (a *attempt) running() bool { return a.report.State == speculator.Running }

func (m *master) retry(ended *attempt, extra bool) {
	a := m.request(ended.report.ID, extra)
	a.anywhere = true
	m.enqueue(a)
}

func (m *master) launch(a *attempt) {
	m.place(a)
	if there := a.fate.There; there != nil && a.node == a.fate.Node {
		key := a.fate.Key
		a.fate = *there
		a.fate.Key = key
	}
	a.work = max(float64(a.task.Work)*cmp.Or(a.fate.Factor, 1), 1)
	a.report.State, a.report.Node = speculator.Running, m.nodeIDs[a.node]
	a.report.Start, a.report.At = m.now, m.now
	m.changed(a)
	m.after(m.cluster.Startup, startedUp, a)
}

func (m *master) nodeSpeed(node int32) float64 {
	if m.faultFree || m.job.NodeSpeeds == nil {
		return 1
	}
	return m.job.NodeSpeeds[node]
}

// step brings an attempt up to now, has it report, and plans its next interval.
func (m *master) step(a *attempt) {
	if a.ticks > 0 {
		a.advance(&a.fate, a.rate, m.now, m.limit(a))
	}
	if a.hung {
		m.after(max(a.at+m.cluster.TaskTimeout-m.now, 0), timedOut, a)
		return
	}
	if m.now >= a.pausedUntil && m.cluster.ReportInterval > 0 {
		m.show(a)
	}
	a.ticks++
	a.rate = m.nodeSpeed(a.node) * m.job.Jitter.factor(Key(a.fate.Key).With(a.ticks)) / a.work
	a.nextTick = m.now + m.tick
	if !m.planEnd(a) {
		m.ticking.push(a)
	}
}

// planEnd schedules the end of an attempt's work, if that comes by its next tick.
func (m *master) planEnd(a *attempt) bool {
	if a.speed <= 1 && a.done+a.rate*float64(a.nextTick-a.at) < 1 {
		return false
	}
	ahead := a.motion
	ahead.advance(&a.fate, a.rate, a.nextTick, m.limit(a))
	if ahead.done >= 1 {
		m.after(ahead.at-m.now, workEnded, a)
	}
	return ahead.done >= 1
}

// limit is the point beyond which an attempt cannot work yet: a reduce can fetch
// only from the maps that have finished.
func (m *master) limit(a *attempt) float64 {
	if a.report.ID.Kind == speculator.Map || m.remaining(speculator.Map) == 0 || a.fate.Fails {
		return 1
	}
	maps := float64(len(m.tasks[speculator.Map]))
	early := 1 - cmp.Or(a.fate.LateShuffle, 1/maps)
	return math.Nextafter(a.fate.stageEnd(0)*early*float64(m.done[speculator.Map])/max(maps-1, 1), 0)
}

func (m *master) succeed(a *attempt) {
	kind := a.report.ID.Kind
	a.advance(&a.fate, a.rate, m.now, 1)
	a.done, a.task.done = 1, true
	m.show(a)
	m.end(a, speculator.Succeeded, 0)
	for loser := a.task.newest; loser != nil; loser = loser.older {
		if loser.live() {
			m.end(loser, speculator.Killed, m.cluster.KillTime)
		}
	}
	if kind == speculator.Map && m.remaining(kind) == 1 {
		m.endMaps()
	} else {
		m.done[kind]++
	}
}

// endMaps counts the last map, which lets reduces leave the shuffle from now on.
func (m *master) endMaps() {
	var shuffling []*attempt
	for i := range m.tasks[speculator.Reduce] {
		t := &m.tasks[speculator.Reduce][i]
		if t.AfterMaps {
			m.enqueueAfter(t.Ready, t.newest)
		}
		for a := t.newest; a != nil; a = a.older {
			if a.live() && a.working && !a.fate.Fails {
				a.advance(&a.fate, a.rate, m.now, m.limit(a))
				shuffling = append(shuffling, a)
			}
		}
	}
	m.done[speculator.Map]++
	for _, a := range shuffling {
		m.planEnd(a)
	}
}

// fail follows TaskImpl: no retry while another attempt has a container.
func (m *master) fail(a *attempt) {
	a.task.failed = true
	m.end(a, speculator.Failed, 0)
	if a.task.count((*attempt).running) == 0 {
		m.retry(a, false)
	}
}

// end closes an attempt's account. Its container is held for a further time.
func (m *master) end(a *attempt, state speculator.State, held time.Duration) {
	won := state == speculator.Succeeded
	if a.running() {
		used := m.now + held - a.report.Start
		m.outcome.Container += used
		if a.replaced || a.extra && !won {
			m.outcome.Wasted += used
		}
	} else {
		held = 0
	}
	if a.extra && won {
		m.outcome.BackupsWon++
	}
	// Hadoop forces the progress of every attempt that ends to 1. Its history
	// shows that, but the plugin keeps a loser's last report.
	last := a.report.Progress
	if m.setProgress(a, 1); !won {
		a.report.Progress = last
	}
	a.report.State = state
	if held > 0 || a.replaced {
		m.after(held, released, a)
	} else {
		m.release(a)
	}
}

// A pool hands out attempts that keep their address, and reuses them job after job.
type pool struct {
	blocks []*[poolBlock]attempt
	used   int
}

const poolBlock = 256

func (p *pool) reset() { p.used = 0 }

func (p *pool) at(i int) *attempt { return &p.blocks[i/poolBlock][i%poolBlock] }

func (p *pool) take() *attempt {
	if p.used == len(p.blocks)*poolBlock {
		p.blocks = append(p.blocks, new([poolBlock]attempt))
	}
	a := p.at(p.used)
	p.used++
	*a = attempt{}
	return a
}
