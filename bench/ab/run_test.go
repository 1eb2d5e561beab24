package ab

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"understudy/bridge/history/historytest"
)

// A fake stands in for Hadoop. Its jobs' maps end after 40 s. The jobs take 45 s,
// a second more each round, and longer with a fault.
type fake struct {
	late    map[string]int // seconds, by arm
	spoil   func(t *trial) error
	starts  int
	stopped bool

	sync.Mutex
	began map[string]time.Duration // by trial
}

func (f *fake) run(t *testing.T, o Options) (result *Result, err error) {
	t.Helper()
	return f.runUntil(t, o, 1000*time.Hour)
}

func (f *fake) runUntil(t *testing.T, o Options, interrupt time.Duration) (result *Result, err error) {
	t.Helper()
	o.Size, f.began = Full, map[string]time.Duration{}
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), interrupt)
		defer cancel()
		result, err = run(ctx, o, f.start)
	})
	return result, err
}

func (f *fake) start(context.Context, Options, archive) (testbed, func(), error) {
	f.starts++
	start := time.Now()
	return func(ctx context.Context, t *trial, eased func()) ([]byte, error) {
		f.Lock()
		f.began[t.String()] = time.Since(start)
		f.Unlock()
		time.AfterFunc(40*time.Second, eased)
		seconds := 45 + t.round
		if t.scenario.faulty {
			seconds += f.late[t.arm]
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(time.Duration(seconds) * time.Second):
		}
		if f.spoil != nil {
			if err := f.spoil(t); err != nil {
				return nil, err
			}
		}
		return fakeHistory(t, seconds).Bytes(true), nil
	}, func() { f.stopped = true }, nil
}

func fakeHistory(t *trial, seconds int) *historytest.Job {
	job := &historytest.Job{Name: t.spec.Name, Finish: seconds}
	for task := range t.spec.Maps {
		job.Attempts = append(job.Attempts, historytest.Attempt{Task: task, Node: "127.0.0.2", Start: 3, End: 34})
	}
	for task := range t.spec.Reduces {
		job.Attempts = append(job.Attempts, historytest.Attempt{Reduce: true, Task: task, Node: "127.0.0.3", Start: 35, End: seconds})
	}
	return job
}

var late = map[string]int{Off: 100, Stock: 40, Understudy: 10}

func TestDelayIsMeasuredFromTheRoundsHealthyJobWithSpeculationOff(t *testing.T) {
	f := fake{late: late}
	result, err := f.run(t, Options{Rounds: 3})
	if err != nil {
		t.Fatal(err)
	}
	if len(result.Jobs) != 45 || len(result.Results) != 15 || f.starts != 1 || !f.stopped {
		t.Errorf("%d jobs, %d results, %d starts, stopped: %t", len(result.Jobs), len(result.Results), f.starts, f.stopped)
	}
	for arm, want := range map[string]float64{Off: 300, Stock: 120, Understudy: 30} {
		if got := result.Total(arm).Delay; got != want {
			t.Errorf("%s: summed delay %g, want %g", arm, got, want)
		}
	}
	if got := result.Total(Understudy).ToReference.Delay.String(); got != "0.25 [0.25, 0.25]" {
		t.Errorf("delay / stock = %s", got)
	}
}

func TestAJobOverlapsOnlyALateOneWithNoBackups(t *testing.T) {
	for alone, want := range map[bool][]time.Duration{
		false: {0, 46, 92, 138, 188, 274},
		true:  {0, 46, 92, 138, 284, 370},
	} {
		f := fake{late: late}
		if _, err := f.run(t, Options{Rounds: 1, Scenarios: []string{"hang"}, Alone: alone}); err != nil {
			t.Fatal(err)
		}
		var got []time.Duration
		for _, at := range f.began {
			got = append(got, at/time.Second)
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("alone %t: jobs start at %d s, want %d", alone, got, want)
		}
	}
}

func TestAnInterruptedRunReportsItsCompletePairs(t *testing.T) {
	// By 400 s the hang of round 1 has run in all arms, and round 2's healthy job in two.
	f := fake{late: late}
	result, err := f.runUntil(t, Options{Rounds: 2, Scenarios: []string{"hang"}}, 400*time.Second)
	if err == nil || err.Error() != "interrupted; the report covers 6 of 12 jobs" {
		t.Errorf("error: %v", err)
	}
	if result == nil || len(result.Jobs) != 6 || !f.stopped {
		t.Fatalf("result %+v, stopped: %t", result, f.stopped)
	}

	result, err = f.runUntil(t, Options{Rounds: 2}, 100*time.Second)
	if result != nil || err == nil || !strings.HasPrefix(err.Error(), "interrupted, before any job") {
		t.Errorf("result %+v, error %v", result, err)
	}
}

func TestAJobThatGoesWrongStopsTheRunAndIsNamed(t *testing.T) {
	wrong := errors.New("the output is wrong")
	f := fake{spoil: func(t *trial) error {
		if t.scenario.name == "slow-node" && t.arm == Understudy {
			return wrong
		}
		return nil
	}}
	dir := t.TempDir()
	result, err := f.run(t, Options{Rounds: 1, Dir: dir})
	if !errors.Is(err, wrong) || !strings.HasPrefix(err.Error(), "slow-node, round 1, understudy: ") {
		t.Errorf("error: %v", err)
	}
	if len(result.Jobs) != 3 || len(f.began) != 5 {
		t.Errorf("%d jobs reported of %d begun, want 3 of 5", len(result.Jobs), len(f.began))
	}
	if _, err := os.Stat(filepath.Join(dir, "slow-node-1-understudy.jhist.gz")); err == nil {
		t.Error("the wrong job was kept, and would be reused")
	}
}

func TestAFolderSparesTheJobsThatItHolds(t *testing.T) {
	f, o := fake{late: late}, Options{Rounds: 1, Dir: filepath.Join(t.TempDir(), "new")}
	for _, step := range []struct{ rounds, run, starts int }{{1, 15, 1}, {2, 15, 2}, {2, 0, 2}} {
		o.Rounds = step.rounds
		result, err := f.run(t, o)
		if err != nil {
			t.Fatal(err)
		}
		if len(f.began) != step.run || f.starts != step.starts || len(result.Jobs) != 15*step.rounds {
			t.Errorf("%+v: ran %d jobs, reported %d, started Hadoop %d times", step, len(f.began), len(result.Jobs), f.starts)
		}
	}

	o.Seed = 2
	if _, err := f.run(t, o); err == nil || !strings.Contains(err.Error(), "healthy-1-off.jhist.gz: the history is of the job") {
		t.Errorf("another seed's folder: %v", err)
	}
	o.Seed = 0
	if err := os.Truncate(filepath.Join(o.Dir, "hang-2-off.jhist.gz"), 500); err != nil {
		t.Fatal(err)
	}
	if _, err := f.run(t, o); err == nil || !strings.Contains(err.Error(), "hang-2-off.jhist.gz") || !strings.Contains(err.Error(), "cut off") {
		t.Errorf("a file that is cut off: %v", err)
	}
}

func TestBadOptionsAreRefusedBeforeHadoopStarts(t *testing.T) {
	for want, o := range map[string]Options{
		"from 1 to 100, not 0":         {},
		"from 1 to 100, not 101":       {Rounds: 101},
		`no scenario is named "hangs"`: {Rounds: 1, Scenarios: []string{"hangs"}},
		"not a directory":              {Rounds: 1, Dir: "run_test.go/results"},
	} {
		var f fake
		if _, err := f.run(t, o); err == nil || !strings.Contains(err.Error(), want) || f.starts > 0 {
			t.Errorf("%+v: error %v after %d starts, want %q", o, err, f.starts, want)
		}
	}
}
