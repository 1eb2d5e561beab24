// Package history reads the .jhist files that MapReduce leaves behind, from
// Hadoop 2.0 on, in Avro's JSON and binary encodings.
package history

import (
	"iter"
	"time"
)

// A Timestamp is milliseconds since the epoch; zero means "not recorded".
type Timestamp int64

// Time returns the instant in UTC.
func (t Timestamp) Time() time.Time { return time.UnixMilli(int64(t)).UTC() }

// Since returns t - earlier, or 0 if either is unknown or they are out of order.
func (t Timestamp) Since(earlier Timestamp) time.Duration {
	if earlier <= 0 || t < earlier {
		return 0
	}
	return time.Duration(t-earlier) * time.Millisecond
}

// A Status is how a job, task or attempt ended, in Hadoop's spelling.
type Status string

// The ways to end. Only a job can end in Errored.
const (
	Unfinished Status = ""
	Succeeded  Status = "SUCCEEDED"
	Failed     Status = "FAILED"
	Killed     Status = "KILLED"
	Errored    Status = "ERROR"
)

// A TaskType is Map or Reduce.
type TaskType uint8

// The two types of task.
const (
	Map TaskType = iota
	Reduce
)

// TaskTypes lists the types in the order that they run.
var TaskTypes = [...]TaskType{Map, Reduce}

func (t TaskType) String() string {
	if t == Map {
		return "map"
	}
	return "reduce"
}

// A Job is what one history file records.
type Job struct {
	ID, Name, User, Queue  string
	Status                 Status
	Submit, Launch, Finish Timestamp
	Uber                   bool        // the tasks ran inside the ApplicationMaster
	MasterStarts           []Timestamp // more than one if the ApplicationMaster restarted
	Maps, Reduces          []Task      // in order of Index

	// Faults says what could not be read. A job with faults is incomplete: it
	// holds the rest.
	Faults []string
}

// Incomplete reports whether the file was cut off or partly unreadable.
func (j *Job) Incomplete() bool { return len(j.Faults) > 0 }

// Tasks returns the job's maps or its reduces.
func (j *Job) Tasks(t TaskType) []Task {
	if t == Map {
		return j.Maps
	}
	return j.Reduces
}

// A TaskID names a task within its job.
type TaskID struct {
	Type  TaskType
	Index int
}

// Attempts yields every attempt with its task, maps first.
func (j *Job) Attempts() iter.Seq2[TaskID, *Attempt] {
	return func(yield func(TaskID, *Attempt) bool) {
		for _, taskType := range TaskTypes {
			for _, task := range j.Tasks(taskType) {
				for i := range task.Attempts {
					if !yield(TaskID{taskType, task.Index}, &task.Attempts[i]) {
						return
					}
				}
			}
		}
	}
}

// FirstStart returns when the first attempt started, or 0 if none did. After a
// restart of the master, that is before Launch.
func (j *Job) FirstStart() (first Timestamp) {
	for _, a := range j.Attempts() {
		if a.Start > 0 && (first == 0 || a.Start < first) {
			first = a.Start
		}
	}
	return first
}

// A Task is one map or reduce. A task of a killed or failed job may have no attempts.
type Task struct {
	Index         int // the number in its id; a reduce's partition
	Start, Finish Timestamp
	Status        Status
	Attempts      []Attempt // in order of Number
}

// Winner returns the attempt whose output the job kept, or nil.
func (t *Task) Winner() *Attempt {
	for i := len(t.Attempts) - 1; i >= 0; i-- {
		if t.Attempts[i].Status == Succeeded {
			return &t.Attempts[i]
		}
	}
	return nil
}

// ProgressSplits is the number of equal steps of progress that Hadoop times by default.
const ProgressSplits = 12

// An Attempt is one run of a task.
type Attempt struct {
	Number int    // the last part of its id; a restarted master counts from 1000
	Status Status // the last one: a map that succeeded is killed if its output is lost

	// Backup is set if the attempt was started to race another of its task.
	Backup bool
	// LostRace is set if Hadoop killed it because another attempt finished first.
	LostRace bool
	// TimedOut is set if Hadoop failed it for sending no progress.
	TimedOut bool

	Node, Rack string // Node is a host name, empty if the attempt never had a container
	Locality   string // NODE_LOCAL, RACK_LOCAL, OFF_SWITCH, or empty in old files

	Start, Finish Timestamp // Start is zero if the attempt never had a container
	// The ends of the inner phases, for attempts that succeeded.
	MapFinish, ShuffleFinish, SortFinish Timestamp

	// ClockSplits holds the milliseconds spent in each twelfth of progress, or
	// zeros if the job timed another number of steps. Hadoop invents the tail
	// of an attempt that was killed or failed.
	ClockSplits [ProgressSplits]int32

	Counters   Counters
	Diagnostic string // the start of Hadoop's reason for a kill or failure

	mark   mark
	winner int // the attempt it lost to, if LostRace
}

// RunTime is how long the attempt held its container; 0 if that is unknown.
func (a *Attempt) RunTime() time.Duration { return a.Finish.Since(a.Start) }

// Counters are the few of an attempt's counters that say how much work it had.
type Counters struct {
	// InputBytes is what a map's input format read, or else what it read from
	// file systems other than the local one; for a reduce, the bytes shuffled.
	InputBytes   int64
	InputRecords int64
	CPUMillis    int64
}

// Totals counts a job's attempts.
type Totals struct {
	Attempts, Succeeded, Failed, Killed int
	NeverStarted                        int // ended while waiting for a container
	Backups, BackupsWon                 int
}

// Totals counts the job's attempts by how they ended.
func (j *Job) Totals() Totals {
	var sum Totals
	for _, a := range j.Attempts() {
		sum.add(a)
	}
	return sum
}

func (t *Totals) add(a *Attempt) {
	t.Attempts++
	switch a.Status {
	case Succeeded:
		t.Succeeded++
	case Failed:
		t.Failed++
	case Killed:
		t.Killed++
	}
	if a.Start == 0 && a.Node == "" {
		t.NeverStarted++
	}
	if a.Backup {
		t.Backups++
		if a.Status == Succeeded {
			t.BackupsWon++
		}
	}
}
