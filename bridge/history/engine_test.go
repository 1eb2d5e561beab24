package history

import (
	"bytes"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"understudy/bridge/history/historytest"
	"understudy/conf"
	"understudy/speculator"
)

func readScript(t *testing.T, script historytest.Job) *Job {
	t.Helper()
	job, err := Read(bytes.NewReader(script.Bytes(true)))
	if err != nil {
		t.Fatal(err)
	}
	return job
}

func TestEngineGetsEachAttemptThatRanOnTheJobsOwnClock(t *testing.T) {
	job := readScript(t, historytest.Job{User: "ann", Launch: 5, Finish: 100, Attempts: []historytest.Attempt{
		{Node: "a", Start: 10, End: 50, Status: "KILLED", Bytes: 3},
		{Number: 1, Node: "b", Start: 30, End: 49, Bytes: 7},
		{Reduce: true, Task: 4, Node: "a", Start: 40, Shuffled: 60, End: 90, Bytes: 9},
		{Reduce: true, Task: 4, Number: 1, End: 90, Status: "KILLED"},
	}})

	got := job.ForEngine(nil, speculator.NewCluster().Node)

	const s = time.Second
	want := &speculator.FinishedJob{User: "ann", End: job.Finish.Time(), Attempts: []speculator.FinishedAttempt{
		{State: speculator.Killed, Node: 1, End: 40 * s, Bytes: 3},
		{ID: speculator.AttemptID{Number: 1}, State: speculator.Succeeded, Node: 2, Start: 20 * s, End: 39 * s, Bytes: 7},
		{
			ID: speculator.AttemptID{Kind: speculator.Reduce, Task: 4}, State: speculator.Succeeded, Node: 1,
			Start: 30 * s, ShuffleEnd: 50 * s, SortEnd: 50 * s, End: 80 * s, Bytes: 9,
		},
	}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyAUsersOwnSuccessfulRunsMakeAPrior(t *testing.T) {
	config := conf.JobFromMap(map[string]string{"mapreduce.job.user.name": "ann", "mapreduce.job.name": "daily"}, "job.xml")
	key := func(user, status string) string {
		return readScript(t, historytest.Job{User: user, Status: status, Finish: 9}).ForEngine(config, nil).Recurrence
	}
	if ann, bob, killed := key("ann", ""), key("bob", ""), key("ann", "KILLED"); ann == "" || bob == ann || killed != "" {
		t.Errorf("keys: ann's %q, bob's posing as ann %q, ann's killed %q", ann, bob, killed)
	}
}
