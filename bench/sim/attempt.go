package sim

import (
	"slices"
	"time"

	"understudy/speculator"
)

type task struct {
	*Task
	newest *attempt
	counts [2]int32 // of attempts: regular, and extra
	failed bool     // an attempt has
	done   bool
}

type attempt struct {
	report speculator.Report // what the AM knows
	dirty  bool              // the report has changed since the last batch

	motion
	nextTick time.Duration
	ticks    uint64
	work     float64 // in nanoseconds, noise included
	rate     float64 // share of work per nanosecond until the next tick, slowdown aside

	task   *task
	older  *attempt // its task's attempt before it
	fate   Fate
	node   int32
	timing timing

	extra    bool // a policy caused it
	anywhere bool // it has no preference for its task's hosts
	counted  bool // it counts against the job's containers
	working  bool // it has started up
	replaced bool // the policy had it killed
}

func (a *attempt) live() bool { return !a.report.State.Ended() }

// A motion is how far an attempt has got.
type motion struct {
	at          time.Duration
	done        float64 // share of its work
	nextFault   float64 // the point of the next fault, or 1
	speed       float64 // less than 1 after a slowdown
	pausedUntil time.Duration
	paused      bool // the pause has begun, and may be over
	slowed      bool
	hung        bool // since at
}

// advance moves on to the time until, or stops early at a hang or the end of the
// work. It does no work beyond the point limit.
func (m *motion) advance(fate *Fate, rate float64, until time.Duration, limit float64) {
	for !m.hung && m.done < 1 {
		m.at = max(m.at, min(m.pausedUntil, until))
		reach := m.done + rate*m.speed*float64(until-m.at)
		if reach < m.nextFault || limit < m.nextFault || m.pausedUntil > until {
			m.at, m.done = until, max(m.done, min(reach, limit))
			return
		}
		m.at = min(until, m.at+time.Duration((m.nextFault-m.done)/(rate*m.speed)))
		m.done = m.nextFault
		m.strike(fate)
	}
}

// strike applies the faults that are due, and finds the next.
func (m *motion) strike(fate *Fate) {
	m.nextFault = 1
	due := func(point float64) bool {
		if point > m.done {
			m.nextFault = min(m.nextFault, point)
		}
		return point <= m.done && m.done < 1
	}
	if fate.PauseFor > 0 && !m.paused && due(fate.PauseAt) {
		m.paused, m.pausedUntil = true, m.at+fate.PauseFor
	}
	if fate.SlowSpeed > 0 && !m.slowed && due(fate.SlowAt) {
		m.slowed, m.speed = true, fate.SlowSpeed
	}
	m.hung = fate.Hangs && due(fate.HangAt)
}

// removeFaults leaves noise and pauses, which healthy clusters have too.
func (f *Fate) removeFaults() {
	if f.Fails {
		*f = Fate{Wait: f.Wait, Key: f.Key, Pinned: f.Pinned, Node: f.Node}
	}
	f.SlowSpeed, f.Hangs = 0, false
}

// progressAt turns a share of work into a share of progress.
func (f *Fate) progressAt(done float64) float64 {
	if f.Shape == nil || done >= 1 {
		return done
	}
	step := slices.IndexFunc(f.Shape, func(end float64) bool { return end > done })
	from := f.stepStart(step)
	return (float64(step) + (done-from)/(f.Shape[step]-from)) / float64(len(f.Shape))
}

// stageEnd is the point at which a reduce ends its shuffle (0) or its sort (1).
func (f *Fate) stageEnd(stage int) float64 {
	if f.Shape == nil {
		return float64(stage+1) / 3
	}
	return f.stepStart((stage + 1) * len(f.Shape) / 3)
}

func (f *Fate) stepStart(step int) float64 {
	if step == 0 {
		return 0
	}
	return f.Shape[step-1]
}

// show puts the attempt's progress and counters into its report.
func (m *master) show(a *attempt) {
	job, report, size := m.job, &a.report, float64(a.task.Bytes)
	progress := a.fate.progressAt(a.done)
	if a.fate.Fails {
		progress *= a.fate.Reaches
	}
	read, fetched := progress, progress
	switch {
	case report.ID.Kind == speculator.Reduce:
		read, fetched = max(3*progress-2, 0), min(3*progress, 1)
		report.Stage = speculator.StageShuffle + speculator.Stage(min(3*progress, 2))
	case job.Blind:
		report.Stage, progress, fetched = speculator.StageMap, 0, 0
	default:
		report.Stage, progress = speculator.StageMap, progress*(1-job.SortShare)
	}
	m.setProgress(a, float32(progress))
	report.Bytes = int64(fetched * size)
	if job.RecordBytes > 0 {
		report.Records = int64(read * size / float64(job.RecordBytes))
		report.Written = report.Records
	}
}

func (m *master) setProgress(a *attempt, progress float32) {
	if m.policy.Learns {
		a.time(progress, m.now)
	}
	a.report.At, a.report.Progress = m.now, progress
	m.changed(a)
}
