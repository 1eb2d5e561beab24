package workload

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"understudy/bench/cluster"
	"understudy/bridge/yarn"
)

// An Attempt is one try at a task, as Hadoop's REST APIs show it.
type Attempt struct {
	ID            string
	Phase         Phase
	Task, Number  int
	State         string    // such as RUNNING, SUCCEEDED, KILLED or FAILED
	Node          string    // one of the cluster's Nodes, once it has a container
	Progress      float64   // from 0 to 1; always 1 once it has ended
	Start, Finish time.Time // zero until they happen
	Diagnostics   string    // a loser's has "Speculation: <winner> succeeded first!"
}

// AttemptsOf returns one task's attempts, in the order of their numbers.
func (r Result) AttemptsOf(phase Phase, task int) []Attempt {
	return slices.DeleteFunc(slices.Clone(r.Attempts), func(a Attempt) bool { return a.Phase != phase || a.Task != task })
}

// Attempts asks the job's AM for its attempts. It fails while no AM is running.
func (r *Run) Attempts(ctx context.Context) ([]Attempt, error) {
	return readAttempts(ctx, r.cluster.ResourceManagerURL+"/proxy/"+r.AppID+"/ws/v1/mapreduce/jobs/"+r.JobID)
}

// AwaitAttempt waits until the AM shows an attempt that is wanted. It fails if the job ends first.
func (r *Run) AwaitAttempt(ctx context.Context, wanted func(Attempt) bool) (Attempt, error) {
	var found Attempt
	err := r.cluster.Await(ctx, func() (bool, error) {
		app, err := r.application(ctx)
		if err != nil || app.ended() {
			return false, cmp.Or(err, fmt.Errorf("%s ended as %s before the awaited attempt", r.JobID, app.FinalStatus))
		}
		attempts, _ := r.Attempts(ctx) // the AM may not be up yet
		i := slices.IndexFunc(attempts, wanted)
		if i >= 0 {
			found = attempts[i]
		}
		return i >= 0, nil
	})
	return found, err
}

// readAttempts reads from an AM or from the history server, whose APIs are alike.
func readAttempts(ctx context.Context, jobURL string) ([]Attempt, error) {
	tasks, err := getList[struct{ ID string }](ctx, jobURL+"/tasks", "task")
	if err != nil {
		return nil, err
	}
	var attempts []Attempt
	for _, task := range tasks {
		list, err := getList[struct {
			ID, State, NodeHTTPAddress, Diagnostics string
			Type                                    Phase
			Progress                                float64
			StartTime, FinishTime                   int64
		}](ctx, jobURL+"/tasks/"+task.ID+"/attempts", "taskAttempt")
		if err != nil {
			return nil, err
		}
		for _, a := range list {
			node, _, _ := strings.Cut(a.NodeHTTPAddress, ":")
			attempts = append(attempts, Attempt{
				ID: a.ID, Phase: a.Type, Task: lastNumber(task.ID), Number: lastNumber(a.ID),
				State: a.State, Node: node, Progress: a.Progress / 100,
				Start: at(a.StartTime), Finish: at(a.FinishTime), Diagnostics: a.Diagnostics,
			})
		}
	}
	slices.SortFunc(attempts, func(a, b Attempt) int {
		return cmp.Or(cmp.Compare(a.Phase, b.Phase), cmp.Compare(a.Task, b.Task), cmp.Compare(a.Number, b.Number))
	})
	return attempts, nil
}

// getList allows for Hadoop 3.5, whose history server writes a list of one without brackets.
func getList[T any](ctx context.Context, url, element string) ([]T, error) {
	var body json.RawMessage
	if err := cluster.GetJSON(ctx, url, &body); err != nil {
		return nil, err
	}
	return yarn.DecodeList[T](body, element+"s", element)
}

func lastNumber(id string) int {
	n, _ := strconv.Atoi(id[strings.LastIndex(id, "_")+1:]) // Hadoop's ids all end in one
	return n
}

// at converts Hadoop's milliseconds, of which 0 and -1 mean "not yet".
func at(millis int64) time.Time {
	if millis <= 0 {
		return time.Time{}
	}
	return time.UnixMilli(millis)
}
