package watch

import (
	"fmt"
	"math"
	"regexp"
	"strconv"

	"understudy/bridge/yarn"
	"understudy/speculator"
)

// maxAttempts is the most attempts that one task may list.
const maxAttempts = 1000

// A jobReply is /jobs/{job}.
type jobReply struct {
	State         string
	Uber          bool  `json:"uberized"`
	StartMillis   int64 `json:"startTime"`
	ElapsedMillis int64 `json:"elapsedTime"`

	MapsTotal, MapsCompleted, MapsRunning          int
	ReducesTotal, ReducesCompleted, ReducesRunning int

	NewMapAttempts, RunningMapAttempts, SuccessfulMapAttempts          int
	NewReduceAttempts, RunningReduceAttempts, SuccessfulReduceAttempts int
	FailedMapAttempts, KilledMapAttempts                               int
	FailedReduceAttempts, KilledReduceAttempts                         int
}

// counts are what a jobReply says of one phase.
type counts struct {
	tasks, completed, running int
	attempts                  int // in any state
	lost                      int // attempts that failed or were killed
}

func (j *jobReply) counts(kind speculator.Kind) counts {
	if kind == speculator.Map {
		lost := j.FailedMapAttempts + j.KilledMapAttempts
		return counts{j.MapsTotal, j.MapsCompleted, j.MapsRunning, j.NewMapAttempts + j.RunningMapAttempts + j.SuccessfulMapAttempts + lost, lost}
	}
	lost := j.FailedReduceAttempts + j.KilledReduceAttempts
	return counts{j.ReducesTotal, j.ReducesCompleted, j.ReducesRunning, j.NewReduceAttempts + j.RunningReduceAttempts + j.SuccessfulReduceAttempts + lost, lost}
}

// plain reports whether every task is still on its first attempt.
func (c counts) plain() bool { return c.attempts <= c.tasks }

// A row is a task or an attempt. A task's has its first attempt's start, and
// the progress of its best.
type row struct {
	ID           name
	State        string
	Percent      yarn.Number `json:"progress"`
	StartMillis  int64       `json:"startTime"`
	FinishMillis int64       `json:"finishTime"`

	Winner  name   `json:"successfulAttempt"` // of a task
	Address string `json:"nodeHttpAddress"`   // of an attempt
}

func (r *row) progress() float32 {
	return float32(min(max(r.Percent/100, -math.MaxFloat32), math.MaxFloat32))
}

// A name is the ID of a task, whose Number is then 0, or of an attempt.
type name struct {
	speculator.AttemptID
	valid bool
}

var namePattern = regexp.MustCompile(`^(?:task|attempt)_[\d_]{3,40}_([mr])_(\d{1,9})(?:_(\d{1,9}))?$`)

// UnmarshalText leaves the name invalid for other text, such as an unfinished task's "" winner.
func (n *name) UnmarshalText(text []byte) error {
	*n = name{}
	if parts := namePattern.FindSubmatch(text); parts != nil {
		task, _ := strconv.ParseInt(string(parts[2]), 10, 32)
		number, _ := strconv.ParseInt(string(parts[3]), 10, 32)
		n.Task, n.Number, n.valid = int32(task), int32(number), true
		if parts[1][0] == 'r' {
			n.Kind = speculator.Reduce
		}
	}
	return nil
}

func decodeJob(body []byte) (jobReply, error) { return yarn.DecodeObject[jobReply](body, "job") }

func decodeTasks(body []byte) ([]row, error) { return yarn.DecodeList[row](body, "tasks", "task") }

func decodeAttempts(body []byte) ([]row, error) {
	rows, err := yarn.DecodeList[row](body, "taskAttempts", "taskAttempt")
	if len(rows) > maxAttempts {
		return nil, fmt.Errorf("the task has more attempts than the limit of %d", maxAttempts)
	}
	return rows, err
}
