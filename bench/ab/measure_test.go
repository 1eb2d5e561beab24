package ab

import (
	"bytes"
	"testing"
	"time"

	"understudy/bench/report"
	"understudy/bridge/history"
	"understudy/bridge/history/historytest"
)

func TestWasteIsLosingBackupsAndAttemptsThatThePolicyKilled(t *testing.T) {
	type attempts = []historytest.Attempt
	const s, backup = time.Second, "SPECULATIVE"
	for name, c := range map[string]struct {
		attempts attempts
		want     report.Job
	}{
		"a backup wins": {attempts{
			{Start: 1, End: 51, Status: "KILLED", Error: historytest.LostTo(1)},
			{Number: 1, Start: 20, End: 50, Avataar: backup},
		}, report.Job{Container: 80 * s, Backups: 1, BackupsWon: 1}},
		"a backup loses": {attempts{
			{Start: 1, End: 41},
			{Number: 1, Start: 30, End: 42, Avataar: backup, Status: "KILLED", Error: historytest.LostTo(0)},
		}, report.Job{Container: 52 * s, Wasted: 12 * s, Backups: 1}},
		"a retry is no backup": {attempts{
			{Start: 1, End: 91, Status: "FAILED"},
			{Number: 1, Start: 92, End: 122},
		}, report.Job{Container: 120 * s}},
		"a first attempt is replaced, and its replacement loses": {attempts{
			{Start: 1, End: 21, Status: "KILLED"},
			{Number: 1, Start: 10, End: 40, Avataar: backup},
			{Number: 2, Start: 22, End: 41, Status: "KILLED", Error: historytest.LostTo(1)},
		}, report.Job{Container: 69 * s, Wasted: 39 * s, Backups: 2, BackupsWon: 1}},
	} {
		for i := range c.attempts {
			c.attempts[i].Node = "a"
		}
		file := historytest.Job{Finish: 130, Attempts: c.attempts}
		job, err := history.Read(bytes.NewReader(file.Bytes(true)))
		if err != nil {
			t.Fatal(err)
		}
		c.want.Time = 130 * s
		if got := measure(job); got != c.want {
			t.Errorf("%s: %+v, want %+v", name, got, c.want)
		}
	}
}
