package history

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	maxTextBytes       = 1024 // of a name; the rest is dropped
	maxDiagnosticBytes = 200
	maxAttemptsPerTask = 10_000
	maxTimestamp       = 1 << 43 // the year 2248; any span below it fits a time.Duration
	listedBadEvents    = 3
)

var errTooBig = errors.New("the job is too big")

// A builder folds events into a Job.
type builder struct {
	job       Job
	tasks     [2][]Task
	positions map[TaskID]int
	texts     map[string]string
	records   int
	badEvents int
}

func newBuilder() *builder {
	return &builder{positions: map[TaskID]int{}, texts: map[string]string{}}
}

func (b *builder) apply(e *event) error {
	if b.records >= maxRecords {
		return fmt.Errorf("%w: over %d tasks and attempts", errTooBig, maxRecords)
	}
	subject, action, _ := strings.Cut(e.Type, "_")
	switch subject {
	case "AM":
		b.records++
		b.job.MasterStarts = append(b.job.MasterStarts, timestamp(e.Record.Start))
	case "JOB":
		return b.applyToJob(action, &e.Record)
	case "TASK":
		return b.applyToTask(action, &e.Record)
	case "MAP", "REDUCE":
		return b.applyToAttempt(action, &e.Record)
	}
	return nil
}

func (b *builder) applyToJob(action string, r *record) error {
	if err := b.claim(strings.TrimPrefix(r.JobID, "job_")); err != nil {
		return err
	}
	job := &b.job
	switch action {
	case "SUBMITTED":
		job.Name, job.User, job.Queue = b.text(r.JobName), b.text(r.User), b.text(r.Queue)
		job.Submit = timestamp(r.Submit)
	case "QUEUE_CHANGED":
		job.Queue = b.text(r.Queue)
	case "INITED":
		job.Launch, job.Uber = timestamp(r.Launch), r.Uberized
	case "INFO_CHANGED":
		job.Submit, job.Launch = timestamp(r.Submit), timestamp(r.Launch)
	case "FINISHED":
		job.Status, job.Finish = Succeeded, timestamp(r.Finish)
	case "FAILED", "KILLED", "ERROR":
		// Hadoop picks this event's type from its status, and calls any it does not know KILLED.
		job.Status, job.Finish = Status(b.text(cmp.Or(r.JobStatus, action))), timestamp(r.Finish)
	}
	return nil
}

func (b *builder) applyToTask(action string, r *record) error {
	task, _, err := b.task(strings.TrimPrefix(r.TaskID, "task_"))
	if err != nil {
		return err
	}
	switch action {
	case "STARTED":
		task.Start = timestamp(r.Start)
	case "UPDATED":
		task.Finish = timestamp(r.Finish)
	case "FINISHED":
		task.Status, task.Finish = Succeeded, timestamp(r.Finish)
	case "FAILED":
		task.Status, task.Finish = failedOrKilled(r.Status), timestamp(r.Finish)
	}
	return nil
}

func (b *builder) applyToAttempt(action string, r *record) error {
	a, taskType, err := b.attempt(r.AttemptID)
	if err != nil {
		return err
	}
	switch action {
	case "ATTEMPT_STARTED":
		a.Start, a.Node, a.Locality = timestamp(r.Start), b.text(r.Tracker), b.text(r.Locality)
		a.mark = markOf(r.Avataar)
		return nil
	case "ATTEMPT_FINISHED":
		a.Status = Succeeded
		a.MapFinish, a.ShuffleFinish, a.SortFinish = timestamp(r.MapFinish), timestamp(r.ShuffleFinish), timestamp(r.SortFinish)
	default:
		a.Status = failedOrKilled(r.Status)
		a.winner, a.LostRace = raceWinner(r.Error)
		// Older releases use the first wording.
		a.TimedOut = strings.Contains(r.Error, " Timed out after ") || strings.Contains(r.Error, " task timeout set: ")
		a.Diagnostic = clip(r.Error, maxDiagnosticBytes)
	}
	a.Finish, a.Counters = timestamp(r.Finish), r.Counters.pick(taskType)
	if r.Host != "" && r.Host != "UNKNOWN" {
		a.Node, a.Rack = b.text(r.Host), b.text(r.Rack)
	}
	if len(r.ClockSplits) == ProgressSplits {
		a.ClockSplits = [ProgressSplits]int32(r.ClockSplits)
	}
	return nil
}

// claim gives the file to the first job it names, and refuses any other.
func (b *builder) claim(job string) error {
	if b.job.ID != "" && b.job.ID[len("job_"):] == job {
		return nil
	}
	id := "job_" + job
	if !jobIDPattern.MatchString(id) {
		return fmt.Errorf("%.60q is not a job id", id)
	}
	if b.job.ID != "" {
		return fmt.Errorf("it belongs to %s", id)
	}
	b.job.ID = id
	return nil
}

func (b *builder) task(id string) (*Task, TaskType, error) {
	job, key, ok := parseTaskID(id)
	if !ok {
		return nil, 0, fmt.Errorf("%.60q is not the id of a map or reduce", id)
	}
	if err := b.claim(job); err != nil {
		return nil, 0, err
	}
	tasks := &b.tasks[key.Type]
	position, ok := b.positions[key]
	if !ok {
		b.records++
		position = len(*tasks)
		b.positions[key] = position
		*tasks = append(*tasks, Task{Index: key.Index})
	}
	return &(*tasks)[position], key.Type, nil
}

func (b *builder) attempt(id string) (*Attempt, TaskType, error) {
	taskID, number, ok := cutNumber(strings.TrimPrefix(id, "attempt_"))
	if !ok {
		return nil, 0, fmt.Errorf("%.60q is not an attempt id", id)
	}
	task, taskType, err := b.task(taskID)
	if err != nil {
		return nil, 0, err
	}
	position, found := task.find(number)
	if !found {
		if len(task.Attempts) == maxAttemptsPerTask {
			return nil, 0, fmt.Errorf("%w: a task has over %d attempts", errTooBig, maxAttemptsPerTask)
		}
		b.records++
		task.Attempts = slices.Insert(task.Attempts, position, Attempt{Number: number})
	}
	return &task.Attempts[position], taskType, nil
}

// find returns where the attempt with that number is, or belongs.
func (t *Task) find(number int) (position int, found bool) {
	return slices.BinarySearchFunc(t.Attempts, number, func(a Attempt, n int) int { return cmp.Compare(a.Number, n) })
}

// text returns one shared copy of s, so that a node's name is held once.
func (b *builder) text(s string) string {
	kept, ok := b.texts[s]
	if !ok {
		kept = clip(s, maxTextBytes)
		b.texts[kept] = kept
	}
	return kept
}

// skip notes an event that could not be used, and returns an error if reading should stop.
func (b *builder) skip(place string, cause error) error {
	if errors.Is(cause, errTooBig) {
		return cause
	}
	if b.badEvents++; b.badEvents <= listedBadEvents {
		b.job.Faults = append(b.job.Faults, fmt.Sprintf("skipped %s: %.200s", place, cause))
	}
	if b.badEvents == maxBadEvents {
		return fmt.Errorf("gave up at %s", place)
	}
	return nil
}

func (b *builder) finish(readErr error) (*Job, error) {
	job := b.job // a copy, so that the builder's indexes can be freed
	if more := b.badEvents - listedBadEvents; more > 0 {
		job.Faults = append(job.Faults, fmt.Sprintf("skipped %d more events", more))
	}
	switch {
	case errors.Is(readErr, errTooBig):
		return nil, readErr
	case readErr != nil:
		job.Faults = append(job.Faults, readErr.Error())
	case job.Status == Unfinished:
		job.Faults = append(job.Faults, "cut off before the job's end")
	}
	if job.ID == "" {
		return nil, fmt.Errorf("no job in the file: %s", strings.Join(job.Faults, "; "))
	}

	var lastMaster Timestamp
	if len(job.MasterStarts) > 1 {
		lastMaster = slices.Max(job.MasterStarts)
	}
	for _, tasks := range b.tasks {
		slices.SortFunc(tasks, func(a, b Task) int { return cmp.Compare(a.Index, b.Index) })
		for i := range tasks {
			tasks[i].markBackups(lastMaster)
		}
	}
	job.Maps, job.Reduces = b.tasks[Map], b.tasks[Reduce]
	return &job, nil
}

func failedOrKilled(status string) Status {
	if status == string(Failed) {
		return Failed
	}
	return Killed
}

// timestamp turns Hadoop's -1, and any impossible time, into "not recorded".
func timestamp(millis int64) Timestamp {
	if millis < 0 || millis > maxTimestamp {
		return 0
	}
	return Timestamp(millis)
}

// clip returns a valid UTF-8 copy of at most the first limit bytes of s.
func clip(s string, limit int) string {
	return strings.Clone(strings.ToValidUTF8(s[:min(len(s), limit)], ""))
}
