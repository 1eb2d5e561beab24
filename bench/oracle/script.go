package oracle

import (
	"bytes"
	"fmt"
	"time"

	"understudy/speculator"
)

// A script tells the Java side what happens to jobs, a line for each event,
// with times in milliseconds:
//
//	job MAPS REDUCES [KEY VALUE]...
//	attempt TIME TYPE TASK NUMBER STATE PROGRESS TASK_HAS_FAILED
//	decide TIME MAP_PICK REDUCE_PICK
//
// The picks are the engine's, or -1. Hadoop uses them only to break a tie.
type script struct{ bytes.Buffer }

const noPick = -1

var taskTypes = [...]string{speculator.Map: "MAP", speculator.Reduce: "REDUCE"}

// hadoopStates are constants of TaskAttemptStateInternal.
var hadoopStates = [...]string{
	speculator.Waiting:    "UNASSIGNED",
	speculator.Starting:   "ASSIGNED",
	speculator.Running:    "RUNNING",
	speculator.Committing: "COMMIT_PENDING",
	speculator.Succeeded:  "SUCCEEDED",
	speculator.Failed:     "FAILED",
	speculator.Killed:     "KILLED",
	speculator.Abandoned:  "FAILED",
}

func (s *script) job(spec speculator.Spec, estimator string) {
	const key = " mapreduce.job.speculative."
	rules := spec.Rules
	fmt.Fprint(s, "job ", spec.Phases[speculator.Map].Tasks, spec.Phases[speculator.Reduce].Tasks,
		key+"minimum-allowed-tasks ", rules.MinBackups,
		key+"speculative-cap-total-tasks ", rules.ShareOfTasks,
		key+"speculative-cap-running-tasks ", rules.ShareOfRunning,
		key+"retry-after-speculate ", rules.PauseAfterLaunch.Milliseconds(),
		key+"retry-after-no-speculate ", rules.PauseAfterNone.Milliseconds(),
		" yarn.app.mapreduce.am.job.task.estimator.class org.apache.hadoop.mapreduce.v2.app.speculate.", estimator, "\n")
}

func (s *script) attempt(r *speculator.Report) {
	fmt.Fprintln(s, "attempt", r.At.Milliseconds(), taskTypes[r.ID.Kind], r.ID.Task, r.ID.Number,
		hadoopStates[r.State], r.Progress, r.State == speculator.Abandoned)
}

func (s *script) decide(now time.Duration, picks [2]int32) {
	fmt.Fprintln(s, "decide", now.Milliseconds(), picks[speculator.Map], picks[speculator.Reduce])
}
