package jobs

import (
	"cmp"
	"slices"
	"time"

	"understudy/speculator"
)

// A Concern is how much an attempt deserves an operator's eye.
type Concern uint8

// A timeline puts the highest first.
const (
	Usual     Concern = iota
	Slow              // and a backup is not worth it, or not yet
	Straggler         // it has a backup, or the policy wants one
)

func (c Concern) String() string { return [...]string{"usual", "slow", "straggler"}[c] }

func concernOf(reason speculator.Reason) Concern {
	switch reason {
	case speculator.NotJudged, speculator.OnSchedule, speculator.TooNew, speculator.TooLate, speculator.IsCommitting,
		speculator.GateClosed, speculator.ContainersPending, speculator.WaitingForMaps:
		return Usual
	case speculator.InDoubt, speculator.NotCritical, speculator.NotTheWorst:
		return Slow
	}
	return Straggler
}

// A Selection picks the tasks of a timeline.
type Selection struct {
	Limit  int                   // of tasks
	Reason *speculator.Reason    // only running tasks whose oldest attempt has it
	Task   *speculator.AttemptID // only this attempt's task
	Ended  bool                  // only tasks that are not running
}

// A Timeline is a copy of part of a job.
type Timeline struct {
	Summary
	Tasks   []Task                    // running ones first, and in both groups stragglers first
	Reasons map[speculator.Reason]int // of all the running tasks
}

// A Task has the attempts that are running or have lately ended, oldest first.
type Task struct {
	Kind     speculator.Kind
	Number   int32
	Running  bool
	Concern  Concern
	Attempts []Attempt

	end time.Duration // real or estimated
}

// An Attempt is one's latest report, and what was made of it.
type Attempt struct {
	speculator.Report
	speculator.Estimate                   // while it runs
	Reason              speculator.Reason // likewise
	Host                string
	Shown               Shown
	Origin              Origin
}

// An Origin is who launched a backup, if the daemon has followed it.
type Origin struct {
	Known  bool
	By     Launcher
	Reason speculator.Reason // if ByUnderstudy
	Saved  time.Duration     // an estimate, if it won
}

// A rank is the little that a scan copies of a running task.
type rank struct {
	key    taskKey
	reason speculator.Reason
	racing bool
	end    time.Duration
}

func (r rank) concern() Concern {
	if r.racing {
		return Straggler
	}
	return concernOf(r.reason)
}

// compareRanks is by task among equals, so that rows keep their places from one look to the next.
func compareRanks(a, b rank) int {
	if order := cmp.Compare(b.concern(), a.concern()); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(b.end, a.end), cmp.Compare(a.key.kind, b.key.kind), cmp.Compare(a.key.task, b.key.task))
}

// Timeline copies the tasks of a job that most deserve a look. A wide job moves
// on while it is read, so the counts of its reasons may be out by a few.
func (r *Registry) Timeline(id string, selection Selection) (timeline Timeline, found bool) {
	r.mu.Lock()
	job := r.jobs[id]
	r.mu.Unlock()
	if job == nil {
		return timeline, false
	}
	ranks, reasons := job.scan(selection)
	tasks := taskSet{}
	for chunk := range slices.Chunk(ranks, jobsPerLock) {
		for _, attempt := range job.runningAttempts(chunk) {
			tasks.add(attempt)
		}
	}
	for _, rank := range ranks {
		if task := tasks[rank.key]; task != nil {
			task.Running, task.Concern, task.end = true, rank.concern(), rank.end
		}
	}
	summary, ended := job.endedAttempts()
	for _, attempt := range ended {
		key := taskOf(attempt.ID)
		if tasks[key] != nil || selection.Reason == nil && selection.picksTask(key) && !attempt.taskRuns {
			tasks.add(attempt.Attempt)
		}
	}
	ordered := tasks.ordered()
	return Timeline{summary, ordered[:min(len(ordered), selection.Limit)], reasons}, true
}

func (s *Selection) picksTask(key taskKey) bool { return s.Task == nil || taskOf(*s.Task) == key }

func (s *Selection) picksRunning(r rank) bool {
	return !s.Ended && s.picksTask(r.key) && (s.Reason == nil || *s.Reason == r.reason)
}

// scan ranks every running task, and keeps the first Limit of those selected.
func (j *Job) scan(selection Selection) ([]rank, map[speculator.Reason]int) {
	var best []rank
	var counts [1 << 8]int
	var cutoff *rank // no rank after it can be among the best
	chunk := make([]rank, 0, attemptsPerLock)
	trim := func() {
		slices.SortFunc(best, compareRanks)
		best = best[:min(len(best), selection.Limit)]
	}
	for _, kind := range speculator.Kinds {
		for from := 0; ; from += attemptsPerLock {
			if chunk = j.ranks(chunk[:0], kind, from); len(chunk) == 0 {
				break
			}
			for _, rank := range chunk {
				counts[rank.reason]++
				if selection.picksRunning(rank) && (cutoff == nil || compareRanks(rank, *cutoff) < 0) {
					best = append(best, rank)
				}
			}
			if len(best) > 2*selection.Limit {
				trim()
				cutoff = new(best[len(best)-1])
			}
		}
	}
	trim()
	reasons := map[speculator.Reason]int{}
	for reason, count := range counts {
		if count > 0 {
			reasons[speculator.Reason(reason)] = count
		}
	}
	return best, reasons
}

func (j *Job) ranks(dst []rank, kind speculator.Kind, from int) []rank {
	j.registry.mu.Lock()
	defer j.registry.mu.Unlock()
	if j.engine == nil {
		return dst
	}
	leads := j.engine.Phases[kind].Leads
	for _, slot := range leads[min(from, len(leads)):min(from+cap(dst), len(leads))] {
		attempt := j.engine.At(slot)
		dst = append(dst, rank{taskOf(attempt.ID), j.reasonOf(attempt), attempt.Copies > 1, attempt.End})
	}
	return dst
}

// reasonOf looks past the engine, which takes a request that was only shown as pending.
func (j *Job) reasonOf(attempt *speculator.Attempt) speculator.Reason {
	if attempt.Asked && j.hasShown {
		if shown, ok := j.recent.shown[attempt.ID]; ok {
			return shown.Reason
		}
	}
	return attempt.Reason
}

func (j *Job) runningAttempts(ranks []rank) []Attempt {
	attempts := make([]Attempt, 0, 2*len(ranks))
	j.registry.mu.Lock()
	defer j.registry.mu.Unlock()
	if j.engine == nil {
		return nil
	}
	for _, rank := range ranks {
		for slot := j.engine.Lead(rank.key.kind, rank.key.task); slot != speculator.NoSlot; slot = j.engine.At(slot).Next {
			running := j.engine.At(slot)
			attempt := j.attempt(&running.Report, j.recent.shown[running.ID])
			attempt.Estimate, attempt.Reason = running.Estimate, j.reasonOf(running)
			if live, ok := j.ledger.live[running.ID]; ok {
				attempt.Origin = Origin{Known: true, By: live.by, Reason: live.reason}
			}
			attempts = append(attempts, attempt)
		}
	}
	return attempts
}

func (j *Job) attempt(report *speculator.Report, shown Shown) Attempt {
	return Attempt{Report: *report, Host: j.registry.cluster.Host(report.Node), Shown: shown}
}

type pastAttempt struct {
	Attempt
	taskRuns bool
}

func (j *Job) endedAttempts() (Summary, []pastAttempt) {
	attempts := make([]pastAttempt, 0, backupsListed+2*endedKept)
	add := func(attempt Attempt) {
		runs := j.engine != nil && j.engine.Lead(attempt.ID.Kind, attempt.ID.Task) != speculator.NoSlot
		attempts = append(attempts, pastAttempt{attempt, runs})
	}
	j.registry.mu.Lock()
	defer j.registry.mu.Unlock()
	for _, backup := range j.ledger.ended {
		// An AM that has restarted may have split the job differently.
		if int(backup.ID.Task) < j.info.Tasks[backup.ID.Kind] {
			attempt := j.attempt(&backup.Report, Shown{})
			attempt.Origin = Origin{true, backup.By, backup.Reason, backup.Saved}
			add(attempt)
		}
	}
	for _, ring := range []*ring{&j.recent.notable, &j.recent.usual} {
		for i := range ring.attempts {
			add(j.attempt(&ring.attempts[i].Report, ring.attempts[i].shown))
		}
	}
	return j.summary(), attempts
}

type taskSet map[taskKey]*Task

// add keeps one report of an attempt, the furthest on: a map that has succeeded can still be killed.
func (s taskSet) add(attempt Attempt) {
	key := taskOf(attempt.ID)
	if s[key] == nil {
		s[key] = &Task{Kind: key.kind, Number: key.task}
	}
	task := s[key]
	at, known := slices.BinarySearchFunc(task.Attempts, attempt.ID.Number, func(a Attempt, number int32) int { return cmp.Compare(a.ID.Number, number) })
	switch {
	case !known:
		task.Attempts = slices.Insert(task.Attempts, at, attempt)
	case attempt.State > task.Attempts[at].State:
		task.Attempts[at] = attempt
	}
	if !task.Running {
		task.end = max(task.end, attempt.At)
		if attempt.Backup || attempt.Shown.Action != speculator.NoAction {
			task.Concern = Straggler
		}
	}
}

func (s taskSet) ordered() []Task {
	tasks := make([]Task, 0, len(s))
	for _, task := range s {
		tasks = append(tasks, *task)
	}
	slices.SortFunc(tasks, func(a, b Task) int {
		return cmp.Or(cmp.Compare(a.group(), b.group()), cmp.Compare(b.Concern, a.Concern), cmp.Compare(b.end, a.end),
			cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Number, b.Number))
	})
	return tasks
}

func (t *Task) group() int {
	if t.Running {
		return 0
	}
	return 1
}
