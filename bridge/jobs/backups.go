package jobs

import (
	"slices"
	"time"

	"understudy/speculator"
)

// backupsListed is how many of a job's ended backups are kept one by one.
const backupsListed = 100

// A Launcher is who asked for a backup.
type Launcher uint8

// A backup that was live before the daemon first saw its job counts as Hadoop's.
const (
	ByUnderstudy Launcher = iota
	ByHadoop
)

func (l Launcher) String() string { return [...]string{"understudy", "hadoop"}[l] }

// A Tally counts backups. Those neither won nor lost are live, or ended unseen.
type Tally struct {
	Launched, Won, Lost int
	Spent               time.Duration // container time of those that have ended
	Wasted              time.Duration // the part of it spent by those that lost
	Saved               time.Duration // an estimate of how much sooner the winners' tasks ended
}

// A Backup is the latest report of one, and why it ran.
type Backup struct {
	speculator.Report
	By     Launcher
	Reason speculator.Reason // if ByUnderstudy
	Saved  time.Duration     // an estimate, if it won
}

// Won reports whether it finished its task.
func (b *Backup) Won() bool { return b.State == speculator.Succeeded }

// RunTime is how long it has held its container, as of its latest report.
func (b *Backup) RunTime() time.Duration {
	if b.Start == speculator.NotStarted {
		return 0
	}
	return max(b.At-b.Start, 0)
}

// A ledger follows one job's backups to their end. It outlives a reconnect.
type ledger struct {
	asked   map[taskKey]speculator.Verdict // requests whose new attempt has yet to be seen
	live    map[speculator.AttemptID]liveBackup
	ended   []Backup // the latest, oldest first
	tallies [2]Tally // by Launcher
}

type liveBackup struct {
	by           Launcher
	reason       speculator.Reason
	stragglerEnd time.Duration // as estimated when the backup was asked for
}

type taskKey struct {
	kind speculator.Kind
	task int32
}

func taskOf(id speculator.AttemptID) taskKey { return taskKey{id.Kind, id.Task} }

func (l *ledger) noteRequest(request speculator.Verdict) {
	if request.Action == speculator.Avoid {
		return
	}
	if l.asked == nil {
		l.asked = map[taskKey]speculator.Verdict{}
	}
	l.asked[taskOf(request.Attempt)] = request
}

func (l *ledger) noteRefusal(id speculator.AttemptID, action speculator.Action) {
	if l.asked[taskOf(id)].Action == action {
		delete(l.asked, taskOf(id))
	}
}

// follow takes an accepted report of a backup.
func (j *Job) follow(report *speculator.Report) {
	l := &j.ledger
	live, known := l.live[report.ID]
	if !known {
		request, ours := l.asked[taskOf(report.ID)]
		ours = ours && report.ID.Number > request.Attempt.Number
		if report.State.Ended() && !ours || len(l.live) >= MaxRunning {
			return // a link starts with the job's whole past
		}
		live = liveBackup{by: ByHadoop}
		if ours {
			live = liveBackup{ByUnderstudy, request.Reason, request.End}
			delete(l.asked, taskOf(report.ID))
		}
		if l.live == nil {
			l.live = map[speculator.AttemptID]liveBackup{}
		}
		l.live[report.ID] = live
		l.tallies[live.by].Launched++
		j.registry.totals.Backups[live.by].Launched++
	}
	if report.State.Ended() {
		j.settle(report, live)
	}
}

func (j *Job) settle(report *speculator.Report, live liveBackup) {
	backup := Backup{Report: *report, By: live.by, Reason: live.reason}
	if backup.Won() {
		backup.Saved = max(live.stragglerEnd-report.At, 0)
		// A stalled attempt looks endless, but Hadoop would have timed it out.
		if timeout := j.engine.Spec.Rules.TaskTimeout; timeout > 0 {
			backup.Saved = min(backup.Saved, timeout)
		}
	}
	l := &j.ledger
	delete(l.live, report.ID)
	if len(l.ended) == backupsListed {
		l.ended = slices.Delete(l.ended, 0, 1)
	}
	l.ended = append(l.ended, backup)
	l.tallies[live.by].add(&backup)
	j.registry.totals.Backups[live.by].add(&backup)
	j.ended = append(j.ended, backup)
}

func (t *Tally) add(ended *Backup) {
	t.Spent += ended.RunTime()
	if ended.Won() {
		t.Won++
		t.Saved += ended.Saved
	} else {
		t.Lost++
		t.Wasted += ended.RunTime()
	}
}
