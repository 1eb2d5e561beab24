package trace

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"understudy/bench/peers"
	"understudy/bench/sim"
	"understudy/bridge/history"
	"understudy/bridge/history/historytest"
	"understudy/bridge/storage"
	"understudy/speculator"
)

// In rumen, the clock of node "late" is 400 s behind. Map 0's backup wins there,
// and map 1's first attempt is killed long before its second starts.
const rumen = `{"jobID": "job_1_0001", "outcome": "SUCCESS", "launchTime": 1000000, "finishTime": 1210000,
 "mapTasks": [
  {"taskID": "task_1_0001_m_000001", "startTime": 1002000, "finishTime": 1200000, "attempts": [
   {"attemptID": "attempt_1_0001_m_000001_0", "result": "KILLED", "hostName": "late", "startTime": 602000, "finishTime": 632000},
   {"attemptID": "attempt_1_0001_m_000001_1", "result": "SUCCESS", "hostName": "b", "startTime": 1140000, "finishTime": 1200000}]},
  {"taskID": "task_1_0001_m_000000", "startTime": 1002000, "finishTime": 1150000,
   "preferredLocations": [{"layers": ["rack", "a\\.b"]}], "attempts": [
   {"attemptID": "attempt_1_0001_m_000000_1", "result": "SUCCESS", "hostName": "/r/late", "startTime": 700000, "finishTime": 750000, "hdfsBytesRead": 9},
   {"attemptID": "attempt_1_0001_m_000000_0", "result": "KILLED", "hostName": "/r/a\\.b", "startTime": 1002000, "finishTime": 1160000},
   {"attemptID": "attempt_1_0001_m_000000_2", "result": null, "hostName": null, "startTime": -1, "finishTime": -1}]}]}
{"jobID": "job_1_0002", "outcome": "FAILED"}
`

const swim = "job0\t9\t9\t0\t0\t14347\njob1\t18\t9\t335544320\t1073741825\t697\njob2\t20\t2\t1000\t5\t5\n"

func save(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	historytest.WriteFile(t, path, []byte(content))
	return path
}

func TestRumenAttemptsArePutOnOneClock(t *testing.T) {
	traces := load(t, save(t, "day.json", rumen))
	var got []string
	for _, task := range traces.recordings[0].jobs[0].Maps {
		for _, a := range task.Attempts {
			got = append(got, fmt.Sprint(a.Node, " ", a.Start/1000, a.Finish/1000, a.Backup, a.LostRace, a.Locality == nodeLocal))
		}
	}
	want := []string{
		"a.b 1002 1150 false true true", "late 1100 1150 true false false",
		"late 1002 1032 false false false", "b 1140 1200 false false false",
	}
	if diff := cmp.Diff(want, got); diff != "" || len(traces.skipped) != 1 {
		t.Errorf("skipped %q\n%s", traces.skipped, diff)
	}
}

func TestSWIMJobsAreCutIntoTasksWithAndWithoutTheOptIn(t *testing.T) {
	traces, chosen := load(t, save(t, "day.tsv", swim)), options(t)
	for most, want := range map[int]string{0: "1+0 3+2 1+1 ", 2: "1+0 3+2 "} {
		chosen.SWIMJobs = most
		workloads, err := traces.Workloads(chosen)
		if err != nil {
			t.Fatal(err)
		}
		for i, name := range []string{"day, healthy", "day, healthy, single-task opt-in"} {
			got := ""
			for _, job := range workloads[i].Jobs {
				got += fmt.Sprint(len(job.Tasks[speculator.Map]), "+", len(job.Tasks[speculator.Reduce]), " ")
			}
			if got != want || workloads[i].Name != name || workloads[i].Jobs[0].SingleTask != (i == 1) {
				t.Errorf("%s has tasks %s, want %s in %s", workloads[i].Name, got, want, name)
			}
		}
	}
}

func TestSWIMJobsWithTooManyTasksAreRefused(t *testing.T) {
	traces := load(t, save(t, "day.tsv", strings.Repeat("job\t0\t0\t2e14\t0\t0\n", 14)))
	if _, err := traces.Workloads(options(t)); err == nil || !strings.Contains(err.Error(), "ask for fewer jobs") {
		t.Errorf("error = %v", err)
	}
}

func TestFilesReadTheSameHoweverTheyAreSaved(t *testing.T) {
	jhist := twentyMaps(attempt{Node: "n0", Start: 12, End: 72})
	for _, text := range []string{rumen, swim, string(jhist.Bytes(false))} {
		var zipped bytes.Buffer
		zipper := gzip.NewWriter(&zipped)
		_, _ = zipper.Write([]byte(text))
		zipper.Close()
		want := load(t, save(t, "a.txt", text))
		for _, variant := range []string{"\ufeff" + text, strings.ReplaceAll(text, "\n", " \r\n") + "\r\n", zipped.String()} {
			unexported := cmp.AllowUnexported(Traces{}, recording{}, recordedJob{}, sample{}, sizedJob{}, history.Attempt{})
			if diff := cmp.Diff(want, load(t, save(t, "a.txt", variant)), unexported); diff != "" {
				t.Error(diff)
			}
		}
	}
}

func TestBadFilesAreRefusedWithTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                     "the file is empty",
		"name,time\n":                          "not a .jhist file, a Rumen trace or a SWIM file: line 1: expected 6 columns",
		swim + "job3\t1\t1\t-5\t0\t0":          `line 4: input bytes: expected a whole number, 0 or more, found "-5"`,
		swim + "j\t1\t1\t9e18\t0\t0":           "line 4: input bytes: 9000000000000000000 would need more than 2000000 tasks",
		strings.ReplaceAll(swim, "\n", "\r"):   `found "14347\rjob1"`,
		swim + "j\t1\t1\t1 000\t0\t0":          `found "1 000"`,
		rumen[:400]:                            "job 1 of the Rumen trace: the JSON is cut off",
		rumen + `{"launchTime": "soon"}`:       "job 3 of the Rumen trace: launchTime cannot be a JSON string",
		`[{"jobID": "job_1_0001"}]`:            "found a JSON array",
		`{"a": 1}`:                             "it has no jobID",
		`{"name": "root", "children": []}`:     "Rumen topology",
		`{"a":` + strings.Repeat("[", 100_000): "exceeded max depth",
	} {
		_, err := Load(t.Context(), storage.Options{}, []string{save(t, "bad", text)}, nil)
		if err == nil || !strings.Contains(strings.ToLower(err.Error()), strings.ToLower(want)) {
			t.Errorf("%.30q: error = %v, want %q", text, err, want)
		}
	}
}

func TestSplittingKeepsAJobsBytes(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		want := rapid.Int64Range(reduceBytes/10+1, 1<<46).Draw(r, "bytes")
		jobs, err := readSWIM(strings.NewReader(fmt.Sprintf("job\t0\t0\t0\t%d\t0", want)))
		if err != nil {
			r.Fatal(err)
		}
		tasks, size := split(jobs[0].shuffle, reduceBytes, maxReduces)
		if got := float64(tasks) * size * reduceBytes / float64(want); tasks > maxReduces || got < 0.999 || got > 1.001 {
			r.Fatalf("%d tasks of size %v", tasks, size)
		}
	})
}

func FuzzRumenReplays(f *testing.F) {
	f.Add([]byte(rumen))
	f.Add([]byte(strings.ReplaceAll(strings.ReplaceAll(rumen, "mapTasks", "reduceTasks"), `"hdfsBytesRead": 9`, `"shuffleFinished": 710000`)))
	chosen := options(f)
	f.Fuzz(func(t *testing.T, text []byte) {
		l := loader{history: &recording{}}
		if l.addRumen(storage.Path{Name: "fuzz"}, bytes.NewReader(text)) != nil || len(l.recordings[0].jobs) == 0 {
			return
		}
		workloads, _ := l.Workloads(chosen)
		series, err := sim.Compare(t.Context(), workloads, []sim.Policy{peers.Stock}, nil)
		if err != nil {
			t.Fatal(err)
		}
		if job := series[0].Jobs[0]; job.Time <= 0 || job.Wasted > job.Container {
			t.Errorf("outcome = %+v", job)
		}
	})
}

func FuzzSWIM(f *testing.F) {
	f.Add([]byte(swim))
	f.Fuzz(func(t *testing.T, text []byte) {
		jobs, err := readSWIM(bytes.NewReader(text))
		if err == nil && len(jobs) == 0 {
			t.Error("no jobs and no error")
		}
		for _, job := range jobs {
			if tasks, size := split(job.shuffle, reduceBytes, maxReduces); tasks < 1 || size < smallestTask {
				t.Errorf("%+v has %d reduces of size %v", job, tasks, size)
			}
		}
	})
}
