package recording

import (
	"bytes"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"understudy/bridge/jobs"
	"understudy/bridge/levels"
	"understudy/speculator"
)

type rig struct {
	*Folder
	t   *testing.T
	log bytes.Buffer
}

func newRig(t *testing.T, redact bool) *rig {
	r := &rig{t: t}
	log := slog.New(slog.NewTextHandler(&r.log, nil))
	registry := jobs.NewRegistry(speculator.Adaptive, log)
	registry.SetActing(true)
	var err error
	if r.Folder, err = OpenFolder(filepath.Join(t.TempDir(), "new", "folder"), redact, registry, log); err != nil {
		t.Fatal(err)
	}
	registry.Record = r.Record
	return r
}

// serve runs a job with one slow map, and checks that it gets its backup.
func (r *rig) serve(id string) {
	r.t.Helper()
	level := levels.Decision{Level: speculator.LevelFull, Text: "secret.Format"}
	job, err := r.registry.Open(jobs.Info{ID: id, User: "secret-user", Name: "SELECT secret", Tasks: [2]int{6}, Levels: [2]levels.Decision{level, level}})
	if err != nil {
		r.t.Fatal(err)
	}
	defer job.Close()
	launches := 0
	for step := range 10 {
		now := time.Duration(step) * 6 * time.Second
		reports := make([]speculator.Report, 6)
		for task := range reports {
			reports[task] = speculator.Report{
				ID: speculator.AttemptID{Task: int32(task)}, State: speculator.Running, At: now,
				Node: job.Node(fmt.Sprint("secret-host", task)), Progress: float32(step) / 20,
			}
		}
		reports[5].Progress /= 10
		if err := job.Observe(reports); err != nil {
			r.t.Fatal(err)
		}
		decision, _ := job.Decide(now)
		launches += len(decision.Requests)
	}
	if launches != 1 {
		r.t.Errorf("%s got %d requests, want 1", id, launches)
	}
}

func (r *rig) read(name string) string {
	r.t.Helper()
	text, err := os.ReadFile(filepath.Join(r.dir, name))
	if err != nil {
		r.t.Fatal(err)
	}
	return string(text)
}

func TestEachLinkGetsAPrivateRecordingThatReplays(t *testing.T) {
	r := newRig(t, false)
	r.serve("job_1_0001")
	r.serve("job_1_0001")
	for _, name := range []string{"job_1_0001.jsonl", "job_1_0001.2.jsonl"} {
		if got := requests(t, r.read(name)); !cmp.Equal(got, []string{"launch m5_0 secret-host5"}) {
			t.Errorf("%s replays to %q", name, got)
		}
		if info, err := os.Stat(filepath.Join(r.dir, name)); err != nil || info.Mode() != 0o600 {
			t.Errorf("%s: %v, %v", name, info.Mode(), err)
		}
	}
}

func TestARedactedRecordingHoldsNoNames(t *testing.T) {
	r := newRig(t, true)
	r.serve("job_1_0001")
	text := r.read("job_1_0001.jsonl")
	if got := requests(t, text); strings.Contains(text, "secret") || !cmp.Equal(got, []string{"launch m5_0 node6"}) {
		t.Errorf("it replays to %q, from %.900s", got, text)
	}
}

func TestARecordingThatPassesItsLimitEndsWhole(t *testing.T) {
	r := newRig(t, false)
	r.fileLimit = 8000
	r.serve("job_1_0001")
	text := r.read("job_1_0001.jsonl")
	if len(text) > 8000 || len(requests(t, text)) != 1 || strings.Count(r.log.String(), "cut short") != 1 {
		t.Errorf("%d bytes were kept; the log is %s", len(text), &r.log)
	}
}

func TestAFullFolderTakesJobsAgainOnceEmptied(t *testing.T) {
	r := newRig(t, false)
	r.serve("job_1_0001")
	r.folderLimit = int64(len(r.read("job_1_0001.jsonl")))
	r.serve("job_1_0002")
	if !strings.Contains(r.log.String(), "holds its limit") {
		t.Errorf("the log is %s", &r.log)
	}
	if err := os.Remove(filepath.Join(r.dir, "job_1_0001.jsonl")); err != nil {
		t.Fatal(err)
	}
	r.serve("job_1_0003")
	if len(requests(t, r.read("job_1_0003.jsonl"))) != 1 {
		t.Error("the job after the clean-up was not recorded")
	}
}

func TestAJobThatCannotBeRecordedIsStillServed(t *testing.T) {
	r := newRig(t, false)
	r.serve("../outside")
	if err := os.Remove(r.dir); err != nil {
		t.Fatal(err)
	}
	r.serve("job_1_0001")
	if left, _ := os.ReadDir(filepath.Dir(r.dir)); len(left) != 0 || strings.Count(r.log.String(), "not recording") != 2 {
		t.Errorf("it wrote %v; the log is %s", left, &r.log)
	}
}
