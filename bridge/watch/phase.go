package watch

import (
	"cmp"
	"slices"
	"time"

	"understudy/speculator"
)

// numbersPerAM is how far apart successive AMs number a task's first attempt.
const numbersPerAM = 1000

// A phase turns what the REST API says of tasks into reports of attempts. A
// task is presumed to be on its first attempt until its attempts are read. Where
// there is reason to doubt that and no budget to read them, it is left out.
type phase struct {
	kind        speculator.Kind
	tasks       []task
	sorts       bool          // the job's maps end with a sort
	firstNumber int32         // of this AM's attempts
	cadence     time.Duration // between a task's progress reports
	clock       *clock
	node        func(address string) speculator.NodeID

	counts counts // at the latest listing
}

type task struct {
	live   []speculator.Report // the latest of each attempt that has not ended
	seen   bool                // some attempt has been reported
	done   bool
	winner int32 // if done

	// When its attempts were last read, or 0; the phase's counts and its progress then.
	readAt       time.Duration
	readWith     int
	readProgress float32
}

// advance appends the reports that bring the engine up to a listing.
func (p *phase) advance(dst []speculator.Report, l *listing) []speculator.Report {
	p.counts = l.counts
	for i := range l.entries {
		e := &l.entries[i]
		t := &p.tasks[e.ID.Task]
		before := len(dst)
		switch e.State {
		case "SUCCEEDED":
			dst = p.succeed(dst, t, e)
		case "FAILED", "KILLED":
			dst = p.abandon(dst, t, e, l.now)
		case "SCHEDULED", "RUNNING":
			dst = p.loseOutput(dst, t, e, l.now)
			if len(e.attempts) > 0 {
				dst = p.takeAttempts(dst, t, e, l)
			} else {
				dst = p.presume(dst, t, e, l)
			}
		}
		t.seen = t.seen || len(dst) > before
	}
	return dst
}

func (p *phase) newReport(e *entry, number int32) speculator.Report {
	return speculator.Report{ID: speculator.AttemptID{Kind: p.kind, Task: e.ID.Task, Number: number}, Start: speculator.NotStarted}
}

// take removes an attempt from the task's live ones and returns it, or a new report.
func (p *phase) take(t *task, e *entry, number int32) speculator.Report {
	at := slices.IndexFunc(t.live, func(r speculator.Report) bool { return r.ID.Number == number })
	if at < 0 {
		return p.newReport(e, number)
	}
	report := t.live[at]
	t.live = slices.Delete(t.live, at, at+1)
	return report
}

// endLive reports the task's live attempts as killed.
func (t *task) endLive(dst []speculator.Report, at time.Duration) []speculator.Report {
	for _, report := range t.live {
		report.State, report.At = speculator.Killed, max(at, report.At)
		dst = append(dst, report)
	}
	t.live = nil
	return dst
}

func (p *phase) succeed(dst []speculator.Report, t *task, e *entry) []speculator.Report {
	if !e.Winner.valid || t.done && t.winner == e.Winner.Number {
		return dst
	}
	end := p.clock.at(e.FinishMillis)
	dst = p.loseOutput(dst, t, e, end)
	report := p.take(t, e, e.Winner.Number)
	// The row's start is the first attempt's, and says nothing of a later one's run time.
	if number := report.ID.Number; report.Start == speculator.NotStarted && number >= p.firstNumber && number%numbersPerAM == 0 {
		start(&report, p.clock.at(e.StartMillis))
	}
	report.State, report.Progress, report.At = speculator.Succeeded, 1, end
	t.done, t.winner = true, report.ID.Number
	return t.endLive(append(dst, report), end)
}

func (p *phase) abandon(dst []speculator.Report, t *task, e *entry, now time.Duration) []speculator.Report {
	if t.done {
		return dst
	}
	report := p.take(t, e, p.firstNumber)
	report.State, report.At = speculator.Abandoned, now
	t.done, t.winner = true, report.ID.Number
	return t.endLive(append(dst, report), now)
}

// loseOutput reopens a finished task that the AM is running again.
func (p *phase) loseOutput(dst []speculator.Report, t *task, e *entry, now time.Duration) []speculator.Report {
	if !t.done {
		return dst
	}
	t.done = false
	report := p.newReport(e, t.winner)
	report.State, report.At = speculator.Killed, now
	return append(dst, report)
}

// presume reports from the task's row alone.
func (p *phase) presume(dst []speculator.Report, t *task, e *entry, l *listing) []speculator.Report {
	plain := l.counts.plain()
	if !t.seen && (plain || !e.slow) {
		t.live = []speculator.Report{p.newReport(e, p.firstNumber)}
	}
	if len(t.live) != 1 {
		return dst
	}
	report := &t.live[0]
	before := *report
	switch {
	case e.progress() < report.Progress && !plain:
		return t.endLive(dst, l.now) // most likely another attempt has taken over
	case report.State >= speculator.Running:
		p.move(report, e.progress(), l.now)
	case t.readAt != 0: // a later attempt, whose start the row does not show
	case e.State == "RUNNING":
		report.State = speculator.Running
		start(report, p.clock.at(e.StartMillis))
		p.move(report, e.progress(), l.now)
	case report.State == speculator.Unseen:
		report.State, report.Requested = speculator.Waiting, p.clock.at(e.StartMillis)
	}
	if *report == before {
		return dst
	}
	return append(dst, *report)
}

var attemptStates = map[string]speculator.State{
	"NEW": speculator.Waiting, "STARTING": speculator.Waiting, "RUNNING": speculator.Running,
	"COMMIT_PENDING": speculator.Committing, "FAILED": speculator.Failed, "KILLED": speculator.Killed,
}

// takeAttempts reports the attempts that have been read, in place of any presumed one.
func (p *phase) takeAttempts(dst []speculator.Report, t *task, e *entry, l *listing) []speculator.Report {
	if slices.ContainsFunc(e.attempts, func(r row) bool { return r.State == "SUCCEEDED" }) {
		return dst // it has ended since it was listed, and the next list will say so
	}
	slices.SortFunc(e.attempts, func(a, b row) int { return cmp.Compare(a.ID.Number, b.ID.Number) })
	var reports []speculator.Report
	for i := range e.attempts {
		a := &e.attempts[i]
		state, known := attemptStates[a.State]
		if !known || !a.ID.valid {
			continue
		}
		report := p.take(t, e, a.ID.Number)
		if report.State == speculator.Unseen {
			report.Requested = l.now
		}
		report.State, report.Node = state, p.node(a.Address)
		if state == speculator.Waiting && a.Address != "" {
			report.State = speculator.Starting
		}
		if a.StartMillis > 0 && state >= speculator.Running {
			start(&report, p.clock.at(a.StartMillis))
		}
		report.Backup = report.Backup || overlaps(a, e.attempts[:i])
		switch {
		case state.Ended() && a.FinishMillis > 0:
			report.At = p.clock.at(a.FinishMillis)
		case state.Ended():
			report.At = l.now
		case state >= speculator.Running:
			p.move(&report, a.progress(), l.now)
		}
		reports = append(reports, report)
	}
	dst = append(t.endLive(dst, l.now), reports...)
	t.live = slices.DeleteFunc(reports, func(r speculator.Report) bool { return r.State.Ended() })
	t.readAt, t.readWith, t.readProgress = max(l.now, 1), l.counts.attempts+l.counts.lost, e.progress()
	return dst
}

// overlaps tells a backup, which the API does not mark: an earlier attempt is
// live, or outlived its launch.
func overlaps(a *row, earlier []row) bool {
	return slices.ContainsFunc(earlier, func(other row) bool {
		return !attemptStates[other.State].Ended() || a.StartMillis > 0 && other.FinishMillis > a.StartMillis
	})
}

func start(report *speculator.Report, at time.Duration) {
	if report.Start == speculator.NotStarted && (report.Requested == 0 || report.Requested > at) {
		report.Requested = at
	}
	report.Start, report.At = at, max(report.At, at)
}

// move notes a change of progress. The API does not say when the report that
// brought it arrived, so the attempt gets the benefit of the doubt: the earliest time.
func (p *phase) move(report *speculator.Report, progress float32, now time.Duration) {
	if progress != report.Progress {
		report.Progress, report.At = progress, max(now-p.cadence, (report.At+now)/2, report.At)
	}
	report.Stage = p.stageAt(progress)
}

// stageAt goes by progress, since the API has the stage only within text that the task writes.
func (p *phase) stageAt(progress float32) speculator.Stage {
	const mapReadEnds = 0.6669 // Hadoop's 0.667, less rounding
	switch {
	case p.kind == speculator.Reduce:
		return speculator.StageShuffle + speculator.Stage(min(max(3*progress, 0), 2))
	case progress == 0:
		return speculator.StageStart
	case p.sorts && progress >= mapReadEnds:
		return speculator.StageSort
	}
	return speculator.StageMap
}
