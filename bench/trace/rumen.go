package trace

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"understudy/bridge/history"
	"understudy/conf"
)

// maxRumenJobBytes allows for a job of some 300,000 tasks.
const maxRumenJobBytes = 512 << 20

var errTopology = errors.New("it is a Rumen topology, which a replay does not need")

// Rumen gives -1 for a time or a count that it does not know.
type rumenJob struct {
	JobID, JobName, User, Outcome string
	LaunchTime, FinishTime        history.Timestamp
	MapTasks, ReduceTasks         []rumenTask
	JobProperties                 map[string]string
	Children                      []struct{} // of a topology
}

type rumenTask struct {
	TaskID                string
	StartTime, FinishTime history.Timestamp
	Attempts              []rumenAttempt
	PreferredLocations    []struct{ Layers []string }
}

type rumenAttempt struct {
	AttemptID, Result, HostName   string
	StartTime, FinishTime         history.Timestamp
	ShuffleFinished, SortFinished history.Timestamp
	ClockSplits                   []int32

	HDFSBytesRead, MapInputBytes, MapInputRecords int64
	ReduceShuffleBytes, ReduceInputRecords        int64
}

// readRumen hands over each job of a stream of JSON objects.
func readRumen(in io.Reader, visit func(recordedJob) error) error {
	limited := &io.LimitedReader{R: in}
	decoder := json.NewDecoder(limited)
	for count := 1; ; count++ {
		var job rumenJob
		limited.N = maxRumenJobBytes
		err := decoder.Decode(&job)
		mismatch, _ := errors.AsType[*json.UnmarshalTypeError](err)
		switch {
		case err != nil && limited.N == 0:
			err = fmt.Errorf("larger than %d MiB", maxRumenJobBytes>>20)
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, io.ErrUnexpectedEOF):
			err = errors.New("the JSON is cut off")
		case mismatch != nil && mismatch.Field == "":
			err = fmt.Errorf("found a JSON %s: a Rumen trace has one object after another", mismatch.Value)
		case mismatch != nil:
			err = fmt.Errorf("%s cannot be a JSON %s", mismatch.Field, mismatch.Value)
		case err != nil:
		case job.JobID == "" && job.Children != nil:
			return errTopology
		case job.JobID == "":
			err = errors.New("it has no jobID")
		default:
			err = visit(job.recorded())
		}
		if err != nil {
			return fmt.Errorf("job %d of the Rumen trace: %w", count, err)
		}
	}
}

func rumenStatus(text string) history.Status {
	if text = strings.ToUpper(strings.TrimSpace(text)); text == "SUCCESS" {
		return history.Succeeded
	}
	return history.Status(text)
}

func (r *rumenJob) recorded() recordedJob {
	job := &history.Job{
		ID: r.JobID, Name: r.JobName, User: r.User, Status: rumenStatus(r.Outcome),
		Launch: r.LaunchTime, Finish: r.FinishTime,
		Maps: rumenTasks(r.MapTasks, history.Map), Reduces: rumenTasks(r.ReduceTasks, history.Reduce),
	}
	return newRecordedJob(job, conf.JobFromMap(r.JobProperties, r.JobID))
}

// lastNumber reads the number that ends the id of a task or an attempt.
func lastNumber(id string) int {
	number, _ := strconv.Atoi(id[strings.LastIndexByte(id, '_')+1:])
	return number
}

func rumenTasks(from []rumenTask, kind history.TaskType) []history.Task {
	tasks := make([]history.Task, len(from))
	for i := range from {
		r := &from[i]
		task := history.Task{Index: lastNumber(r.TaskID), Start: r.StartTime, Finish: r.FinishTime}
		for a := range r.Attempts {
			if attempt := r.attempt(&r.Attempts[a], kind); attempt.Start > 0 && attempt.Finish >= attempt.Start {
				task.Attempts = append(task.Attempts, attempt)
			}
		}
		slices.SortStableFunc(task.Attempts, func(a, b history.Attempt) int { return cmp.Compare(a.Number, b.Number) })
		align(&task)
		tasks[i] = task
	}
	slices.SortStableFunc(tasks, func(a, b history.Task) int { return cmp.Compare(a.Index, b.Index) })
	return tasks
}

// hostOf reads "/rack/node" or a bare node, with dots escaped or not.
func hostOf(text string) string {
	return strings.ReplaceAll(text[strings.LastIndexByte(text, '/')+1:], `\`, "")
}

func (t *rumenTask) attempt(r *rumenAttempt, kind history.TaskType) history.Attempt {
	a := history.Attempt{
		Number: lastNumber(r.AttemptID), Status: rumenStatus(r.Result), Node: hostOf(r.HostName),
		Start: r.StartTime, Finish: r.FinishTime, ShuffleFinish: r.ShuffleFinished, SortFinish: r.SortFinished,
		Counters: history.Counters{InputBytes: max(r.HDFSBytesRead, r.MapInputBytes), InputRecords: r.MapInputRecords},
	}
	if kind == history.Reduce {
		a.Counters = history.Counters{InputBytes: r.ReduceShuffleBytes, InputRecords: r.ReduceInputRecords}
	}
	if len(r.ClockSplits) == len(a.ClockSplits) {
		copy(a.ClockSplits[:], r.ClockSplits)
	}
	for _, location := range t.PreferredLocations {
		if layers := location.Layers; len(layers) > 0 && hostOf(layers[len(layers)-1]) == a.Node {
			a.Locality = nodeLocal
		}
	}
	return a
}

// align puts a task's attempts on the master's clock, and marks its backups.
// Old traces time each attempt by its node's clock, which can be minutes out, so
// only run times and the task's own start and end can be trusted.
func align(task *history.Task) {
	winner := task.Winner()
	if winner == nil || task.Start <= 0 || task.Finish < task.Start {
		return
	}
	move(winner, max(task.Finish-(winner.Finish-winner.Start), task.Start))
	free := task.Start // when the attempts so far had ended
	for i := range task.Attempts {
		a := &task.Attempts[i]
		latest := task.Finish - (a.Finish - a.Start)
		switch {
		case a == winner:
			continue
		case a.Number > winner.Number:
			a.Backup = true
			move(a, max(latest, winner.Start))
		case a.Start < free || a.Start > latest:
			move(a, free)
		}
		// One that ended before the winner was half way was killed for another cause.
		a.LostRace = a.Status == history.Killed && (a.Backup || a.Finish > winner.Start+(winner.Finish-winner.Start)/2)
		if a.LostRace {
			a.Finish = max(min(a.Finish, winner.Finish), a.Start)
			winner.Backup = winner.Backup || !a.Backup
		}
		free = min(a.Finish, winner.Start)
	}
}

func move(a *history.Attempt, start history.Timestamp) {
	shift := start - a.Start
	for _, at := range []*history.Timestamp{&a.Start, &a.Finish, &a.ShuffleFinish, &a.SortFinish} {
		if *at > 0 {
			*at += shift
		}
	}
}
