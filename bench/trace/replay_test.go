package trace

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"understudy/bench/peers"
	"understudy/bench/report"
	"understudy/bench/sim"
	"understudy/bench/suite"
	"understudy/bridge/history/historytest"
	"understudy/bridge/storage"
	"understudy/speculator"
)

const s = time.Second

type attempt = historytest.Attempt

// options has no wait for containers, so that times can be worked out by hand.
func options(t testing.TB) Options {
	t.Helper()
	standard, err := suite.Load("")
	if err != nil {
		t.Fatal(err)
	}
	standard.Cluster.ContainerWait, standard.Scenarios = 0, standard.Scenarios[:1]
	return Options{Suite: standard, Seed: 1}
}

func load(t *testing.T, paths ...string) *Traces {
	t.Helper()
	traces, err := Load(t.Context(), storage.Options{}, paths, nil)
	if err != nil {
		t.Fatal(err)
	}
	return traces
}

// twentyMaps has map 0 as given, and nineteen that run from 12 s to 72 s. The
// job is launched at 10 s and finishes 5 s after its last attempt.
func twentyMaps(more ...attempt) *historytest.Job {
	job := &historytest.Job{Number: 1, Name: "daily", User: "ann", Launch: 10, Attempts: more}
	for task := 1; task < 20; task++ {
		job.Attempts = append(job.Attempts, attempt{Task: task, Node: fmt.Sprint("n", task), Start: 12, End: 72, Bytes: 1e8})
	}
	for _, a := range job.Attempts {
		job.Finish = max(job.Finish, a.End+5)
	}
	return job
}

// replay returns a job's outcome under a policy, as drawn and pessimistic.
func replay(t *testing.T, job *historytest.Job, policy sim.Policy) (drawn, pessimistic report.Job) {
	t.Helper()
	workloads, err := load(t, job.Save(t, t.TempDir())).Workloads(options(t))
	if err != nil {
		t.Fatal(err)
	}
	series, err := sim.Compare(t.Context(), workloads, []sim.Policy{policy}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return series[0].Jobs[0], series[1].Jobs[0]
}

func about(t *testing.T, what string, got, want time.Duration) {
	t.Helper()
	if (got - want).Abs() > 50*time.Millisecond {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func TestABackupThatNeverRanDoesAsItsPeersOrAsItsStraggler(t *testing.T) {
	job := twentyMaps(attempt{Node: "n0", Start: 12, End: 612, Bytes: 1e8})
	off, _ := replay(t, job, sim.Off)
	about(t, "time with no backup", off.Time, 607*s)
	about(t, "time with no straggler", off.FaultFree, 67*s)

	// Hadoop's gate opens at 62 s, and it acts at that second's scan or the next.
	drawn, pessimistic := replay(t, job, peers.Stock)
	if drawn.Time < 127*s-time.Millisecond || drawn.Time > 128*s || drawn.BackupsWon != 1 {
		t.Errorf("drawn = %+v, want a backup that wins at 122 s", drawn)
	}
	about(t, "pessimistic time", pessimistic.Time, 607*s)
	if pessimistic.Wasted < 540*s || pessimistic.BackupsWon != 0 {
		t.Errorf("pessimistic = %+v, want a backup that loses", pessimistic)
	}
}

func TestABackupOfALargeTaskIsAsLong(t *testing.T) {
	drawn, _ := replay(t, twentyMaps(attempt{Node: "n0", Start: 12, End: 612, Bytes: 1e9}), peers.Stock)
	about(t, "time", drawn.Time, 607*s)
	about(t, "time with no straggler", drawn.FaultFree, 607*s)
}

func TestABackupOnTheStragglersNodeIsAsSlow(t *testing.T) {
	job := twentyMaps(attempt{Start: 12, End: 612, Bytes: 1e8})
	for i := range job.Attempts {
		job.Attempts[i].Node = "only"
	}
	drawn, _ := replay(t, job, peers.Stock)
	about(t, "time", drawn.Time, 607*s)
}

func TestAnAttemptThatLostARaceWouldHaveRunLonger(t *testing.T) {
	job := twentyMaps(
		attempt{Node: "n0", Start: 12, End: 143, Status: "KILLED", Error: historytest.LostTo(1)},
		attempt{Number: 1, Node: "n1", Start: 93, End: 143, Avataar: "SPECULATIVE", Bytes: 1e8})
	drawn, pessimistic := replay(t, job, sim.Off)
	about(t, "drawn", drawn.Time, (2+1+2*130+5)*s)
	about(t, "pessimistic", pessimistic.Time, (2+131+1+5)*s)

	described, err := load(t, job.Save(t, t.TempDir())).Describe(t.Context(), options(t))
	if err != nil {
		t.Fatal(err)
	}
	if e := described.ReplayErrors[0]; e.Policy != "recorded" || e.Recorded != 138 || e.Worst > 1.01/138 {
		t.Errorf("replay error = %+v, want a second at most", e)
	}
}

func TestAnAttemptThatTimedOutFallsSilent(t *testing.T) {
	job := twentyMaps(
		attempt{Node: "n0", Start: 12, End: 643, Status: "FAILED", Error: "AttemptID:x Timed out after 600 secs"},
		attempt{Number: 1, Node: "n1", Start: 650, End: 710, Bytes: 1e8})
	off, _ := replay(t, job, sim.Off)
	about(t, "time", off.Time, 705*s)
	about(t, "time with no failure", off.FaultFree, 67*s)

	workloads, _ := load(t, job.Save(t, t.TempDir())).Workloads(options(t))
	if fate := workloads[0].Jobs[0].Luck.Fate(sim.Attempt{}); !fate.Fails || fate.PauseFor != 600*s || int(100*fate.Reaches) != 50 {
		t.Errorf("fate = %+v, want 600 s of silence half way", fate)
	}
}

func TestReducesGainWhatTheMapsGain(t *testing.T) {
	job := twentyMaps(
		attempt{Node: "n0", Start: 12, End: 612, Bytes: 1e8},
		attempt{Reduce: true, Node: "n1", Start: 80, Shuffled: 616, End: 656},
		attempt{Reduce: true, Task: 1, Node: "n2", Start: 614, Shuffled: 620, End: 650})
	off, _ := replay(t, job, sim.Off)
	about(t, "time", off.Time, 651*s)
	// The maps end at 62 s. The first reduce then starts at 70 s, and needs 1 + 1 + 44 s.
	about(t, "time with no straggler", off.FaultFree, (70+46+5)*s)
}

func TestReplayErrorHonoursTheJobsSwitches(t *testing.T) {
	job := twentyMaps(attempt{Node: "n0", Start: 12, End: 612, Bytes: 1e8})
	for value, wantExact := range map[string]bool{"false": true, "true": false} {
		job.Conf = map[string]string{"mapreduce.map.speculative": value}
		described, err := load(t, job.Save(t, t.TempDir())).Describe(t.Context(), options(t))
		if err != nil {
			t.Fatal(err)
		}
		if e := described.ReplayErrors[1]; e.Policy != "hadoop" || e.Worst < 0.001 != wantExact {
			t.Errorf("with the switch %s: %+v", value, e)
		}
	}
}

func TestAnyJobReplaysToItsOwnTimeAndUnderAnyPolicy(t *testing.T) {
	folder := t.TempDir()
	rapid.Check(t, func(r *rapid.T) {
		job := &historytest.Job{Number: 1, Launch: 10}
		between := func(low, high int) int { return rapid.IntRange(low, high).Draw(r, "n") }
		mapsEnd := 0
		for _, reduce := range []bool{false, true} {
			for task := range between(1, 6) {
				a := attempt{Reduce: reduce, Task: task, End: between(10, 100), Status: "FAILED"}
				for failures := between(0, 2); a.Status != ""; a.Number++ {
					a.Start, a.Node, a.Bytes = a.End+between(1, 5), fmt.Sprint("n", between(0, 3)), int64(between(0, 3))<<26
					a.End = a.Start + between(2, 200)
					if a.Number == failures {
						if a.Status = ""; reduce {
							a.Shuffled = max(a.Start+2, mapsEnd+between(0, 4))
							a.End = a.Shuffled + between(1, 100)
						}
					}
					job.Attempts, job.Finish = append(job.Attempts, a), max(job.Finish, a.End+1)
				}
			}
			mapsEnd = job.Finish - 1
		}
		traces := load(t, job.Save(t, folder))
		described, err := traces.Describe(t.Context(), options(t))
		if err != nil {
			r.Fatal(err)
		}
		if e := described.ReplayErrors[0]; e.Worst*e.Recorded > 1.1 {
			r.Fatalf("replay error = %+v", e)
		}
		workloads, _ := traces.Workloads(options(t))
		if _, err := sim.Compare(t.Context(), workloads, peers.All(), nil); err != nil {
			r.Fatal(err)
		}
	})
}

func TestRealTracesReplayToTheirRecordedTimes(t *testing.T) {
	const data = "../../../shared/data/"
	if _, err := os.Stat(data); err != nil {
		t.Skip(err)
	}
	traces := load(t, data+"traces/19-jobs.trace.json.gz", data+"history")
	described, err := traces.Describe(t.Context(), options(t))
	if err != nil {
		t.Fatal(err)
	}
	for i, jobs := range []int{14, 27} {
		if e := described.ReplayErrors[2*i]; e.Jobs != jobs || e.Mean > 0.02 {
			t.Errorf("replay error = %+v, want %d jobs within 2%%", e, jobs)
		}
	}
}

func TestFoldersSkipWhatCannotBeReplayedAndSayWhy(t *testing.T) {
	folder := t.TempDir()
	good := twentyMaps(attempt{Node: "n0", Start: 12, End: 72})
	good.Save(t, folder)
	good.Save(t, filepath.Join(folder, "copy"))
	failed, restarted := *good, *good
	failed.Number, failed.Status = 2, "FAILED"
	restarted.Number, restarted.Restarts = 3, []int{11, 40}
	failed.Save(t, folder)
	restarted.Save(t, folder)
	broken := filepath.Join(folder, "broken.jhist")
	historytest.WriteFile(t, broken, []byte("<html>"))

	traces := load(t, folder)
	if jobs := traces.recordings[0].jobs; len(jobs) != 1 || len(jobs[0].Tasks(0)) != 20 {
		t.Errorf("read %d jobs, want one", len(jobs))
	}
	for i, want := range []string{"not a job history file", "did not succeed", "restarted"} {
		if len(traces.skipped) != 3 || !strings.Contains(traces.skipped[i].Reason, want) {
			t.Fatalf("skipped = %q, want %q", traces.skipped, want)
		}
	}
	for path, want := range map[string]string{
		broken: "broken.jhist: not a job history file", folder + "/none": "no such file", t.TempDir(): "found no .jhist",
		filepath.Join(folder, failed.FileName()): "no job can be replayed",
	} {
		if _, err := Load(t.Context(), storage.Options{}, []string{path}, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error = %v, want %q", path, err, want)
		}
	}
}

func TestRunsOfOneJobShareAName(t *testing.T) {
	folder := t.TempDir()
	for i, name := range []string{"sales 2026-01-01", "stock 2026-01-01", "sales 2026-01-02"} {
		job := twentyMaps(attempt{Node: "n0", Start: 12, End: 72})
		job.Number, job.Name = i+1, name
		job.Save(t, folder)
	}
	workloads, _ := load(t, folder).Workloads(options(t))
	if jobs := workloads[0].Jobs; jobs[0].Name != jobs[2].Name || jobs[0].Name == jobs[1].Name || len(jobs[0].Tasks[speculator.Map]) != 20 {
		t.Errorf("names = %q, %q, %q", jobs[0].Name, jobs[1].Name, jobs[2].Name)
	}
}
