package peers

import (
	"math"
	"time"

	"understudy/speculator"
)

// The paper's constants.
const (
	mantriPeriod      = 10.0 // Δ in seconds, or a tenth of a shorter task
	mantriChance      = 0.25
	mantriGainPeriods = 3
	mantriMaxCopies   = 3
	mantriMaxRestarts = 3
)

// mantriWarmUp is the share of a task's expected time over which its speed is first
// measured. The paper sets no minimum, but a few noisy reports restart healthy tasks.
const mantriWarmUp = 1.0 / 3

// Mantri is the restart and duplication rule of Ananthanarayanan et al., OSDI 2010.
func Mantri(job *speculator.Job) speculator.Policy {
	return &mantri{base: newBase(job), origins: speculator.NewNotes[origin](job), restarts: map[mantriTask]int{}}
}

type mantri struct {
	base
	origins  speculator.Notes[origin]
	finished [2]mantriFinished
	restarts map[mantriTask]int
	wait     mean // for a container, in seconds, of maps that did not have to queue
}

type mantriTask struct {
	kind speculator.Kind
	task int32
}

// An origin is the report from which an attempt's speed is measured: its first,
// or for a reduce its last before the maps ended.
type origin struct {
	known       bool
	at          time.Duration
	progress    float64
	startupTime time.Duration
}

// mantriFinished describes a phase's finished tasks. Times are in seconds.
type mantriFinished struct {
	sizes
	perByte     ascending
	meanPerByte mean
	runTime     mean
	startup     mean
	records     mean
}

func (f *mantriFinished) period() float64 { return min(mantriPeriod, f.runTime.value()/10) }

func (m *mantri) Observe(attempt *speculator.Attempt, before *speculator.Report) {
	from := m.origins.Open(attempt, before)
	if m.observe(attempt, before) {
		if !from.known {
			from.at = attempt.Start
		}
		done := &m.finished[attempt.ID.Kind]
		runTime := (attempt.At - from.at).Seconds() / max(1-from.progress, 0.01)
		done.finished.add(m.size(attempt))
		perByte := runTime / done.orUsual(m.size(attempt))
		done.perByte.add(perByte)
		done.meanPerByte.add(perByte)
		done.runTime.add(runTime)
		done.startup.add(from.startupTime.Seconds())
		done.records.add(float64(attempt.Records))
		return
	}
	if attempt.State == speculator.Running && before.State != speculator.Running &&
		attempt.ID.Kind == speculator.Map && attempt.ID.Number == 0 && int(attempt.ID.Task) < m.job.Spec.Room {
		m.wait.add((attempt.Start - attempt.Requested).Seconds())
	}
	if attempt.State != speculator.Running || attempt.At == attempt.Start {
		return
	}
	if !from.known {
		from.startupTime = attempt.At - attempt.Start
	}
	if !from.known || attempt.ID.Kind == speculator.Reduce && m.mapsRemain() {
		from.known, from.at, from.progress = true, attempt.At, float64(attempt.Progress)
	}
}

// timeLeft is t_rem, in seconds. It fails for an attempt that is too new to judge.
func (m *mantri) timeLeft(attempt *speculator.Attempt, now time.Duration) (float64, bool) {
	from, done, at := &m.origins[attempt.Slot], &m.finished[attempt.ID.Kind], m.readAt(attempt, now)
	began := from.at
	if !from.known {
		began = attempt.Start + time.Duration(done.startup.value()*float64(time.Second))
	}
	share := float64(attempt.Progress)
	if share == 0 && done.records.sum > 0 && attempt.ID.Kind == speculator.Map {
		// Where progress is blind, records say how much has been read.
		expected := done.records.value() * done.orUsual(m.size(attempt)) / done.orUsual(0)
		share = min(float64(attempt.Records)/expected, 0.99)
	}
	enough := mantriWarmUp * done.meanPerByte.value() * done.orUsual(m.size(attempt))
	if (at - began).Seconds() < max(enough, done.period()) {
		return 0, false
	}
	if share <= from.progress {
		return math.Inf(1), true
	}
	return (at-began).Seconds()*(1-share)/(share-from.progress) - (now - at).Seconds(), true
}

func (m *mantri) Judge(now time.Duration) {
	phase := m.current()
	if len(m.finished[phase.Kind].perByte) == 0 {
		return
	}
	tasksWait := m.tasksWait(phase)
	for _, slot := range phase.Leads {
		m.judgeTask(m.job.At(slot), tasksWait, now)
	}
}

func (m *mantri) judgeTask(lead *speculator.Attempt, tasksWait bool, now time.Duration) {
	done := &m.finished[lead.ID.Kind]
	period := done.period()

	var slowest *speculator.Attempt
	least, most, copies := math.Inf(1), math.Inf(-1), 0
	for slot := lead.Slot; slot != speculator.NoSlot; slot = m.job.At(slot).Next {
		attempt := m.job.At(slot)
		left, known := m.timeLeft(attempt, now)
		if !known {
			return
		}
		if left > most {
			slowest, most = attempt, left
		}
		least = min(least, left)
		copies++
	}
	if lead.Asked || int(lead.Copies) > copies {
		return // a copy is on its way
	}

	size, delay := done.orUsual(m.size(lead)), m.wait.value()+done.startup.value()
	gain := least - (done.meanPerByte.value()*size + delay)
	// A new copy saves resources if it needs less than this many seconds per byte.
	saving := (least*float64(copies)/float64(copies+1) - delay) / size
	switch {
	case !tasksWait && gain <= mantriGainPeriods*period:
	case !tasksWait && copies == 1:
		m.launch(lead)
	case !tasksWait:
		// The AM's way to start a third copy and keep the fastest two.
		m.restart(slowest)
	case copies < mantriMaxCopies && saving > done.perByte[int(mantriChance*float64(len(done.perByte)))]:
		m.launch(lead)
	case gain > period:
		m.restart(slowest)
	}
}

func (m *mantri) restart(attempt *speculator.Attempt) {
	if task := (mantriTask{attempt.ID.Kind, attempt.ID.Task}); m.restarts[task] < mantriMaxRestarts {
		m.restarts[task]++
		m.job.Propose(attempt, speculator.Replace, speculator.Straggling, speculator.Estimate{})
	}
}
