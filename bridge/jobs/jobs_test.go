package jobs_test

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"understudy/bridge/jobs"
	"understudy/bridge/levels"
	"understudy/speculator"
)

const second = time.Second

var straggler, backup = speculator.AttemptID{Task: 1}, speculator.AttemptID{Task: 1, Number: 1}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newRegistry() (*jobs.Registry, *strings.Builder) {
	log := &strings.Builder{}
	registry := jobs.NewRegistry(speculator.Hadoop, slog.New(slog.NewTextHandler(log, nil)))
	registry.SetActing(true)
	return registry, log
}

func infoOf(source jobs.Source, maps int) jobs.Info {
	return jobs.Info{ID: "job_7_0042", Source: source, Tasks: [2]int{maps, 0}, Levels: [2]levels.Decision{{Level: speculator.LevelFull}}}
}

func observe(t *testing.T, job *jobs.Job, reports ...speculator.Report) {
	t.Helper()
	if err := job.Observe(reports); err != nil {
		t.Fatal(err)
	}
}

// openStraggling returns a job whose map 0 took 10 s, and whose map 1 should end at 81 s.
func openStraggling(t *testing.T, registry *jobs.Registry, info jobs.Info) *jobs.Job {
	t.Helper()
	job := must(registry.Open(info))
	observe(t, job,
		speculator.Report{State: speculator.Succeeded, Progress: 1, Start: second, At: 11 * second},
		speculator.Report{ID: straggler, State: speculator.Running, Node: job.Node("worker-1"), Progress: 0.125, Start: second, At: 11 * second})
	return job
}

func backupAt(state speculator.State, at time.Duration) speculator.Report {
	return speculator.Report{ID: backup, State: state, Backup: true, Start: 13 * second, At: at}
}

func requireLog(t *testing.T, log fmt.Stringer, want string) {
	t.Helper()
	if !strings.Contains(log.String(), want) {
		t.Errorf("the log lacks %q:\n%s", want, log)
	}
}

func TestBackupIsFollowedToItsEnd(t *testing.T) {
	for end, want := range map[speculator.State]jobs.Tally{
		speculator.Succeeded: {Launched: 1, Won: 1, Spent: 10 * second, Saved: 58 * second},
		speculator.Killed:    {Launched: 1, Lost: 1, Spent: 10 * second, Wasted: 10 * second},
	} {
		registry, log := newRegistry()
		job := openStraggling(t, registry, infoOf(jobs.Linked, 2))
		must(job.Decide(12 * second))
		job.Answer(straggler, speculator.Launch, jobs.Applied)

		observe(t, job, backupAt(speculator.Running, 13*second), backupAt(end, 23*second), backupAt(end, 23*second))

		if got := registry.Totals().Backups; got != [2]jobs.Tally{jobs.ByUnderstudy: want} {
			t.Errorf("%v: backups = %+v, want %+v", end, got, want)
		}
		requireLog(t, log, "msg=launch job=job_7_0042 attempt=attempt_7_0042_m_000001_0 node=worker-1 reason=straggling")
	}
}

func TestBackupIsCountedOnceAcrossAReconnect(t *testing.T) {
	registry, log := newRegistry()
	job := openStraggling(t, registry, infoOf(jobs.Linked, 2))
	must(job.Decide(12 * second))
	observe(t, job, backupAt(speculator.Running, 13*second))

	for range 2 {
		job.Close()
		job = openStraggling(t, registry, infoOf(jobs.Linked, 2))
		observe(t, job, backupAt(speculator.Succeeded, 23*second))
	}

	if got := registry.Totals().Backups; got[jobs.ByUnderstudy].Launched != 1 || got[jobs.ByUnderstudy].Won != 1 || got[jobs.ByHadoop].Launched != 0 {
		t.Errorf("backups = %+v", got)
	}
	requireLog(t, log, `msg="backup won" job=job_7_0042 attempt=attempt_7_0042_m_000001_1`)
}

func TestBackupAfterARefusalIsHadoops(t *testing.T) {
	registry, log := newRegistry()
	job := openStraggling(t, registry, infoOf(jobs.Linked, 2))
	must(job.Decide(12 * second))

	job.Answer(straggler, speculator.Launch, jobs.Stale)
	observe(t, job, backupAt(speculator.Running, 13*second))

	if got := registry.Totals().Backups; got != [2]jobs.Tally{jobs.ByHadoop: {Launched: 1}} {
		t.Errorf("backups = %+v", got)
	}
	requireLog(t, log, "action=launch attempt=attempt_7_0042_m_000001_0 reason=stale")
}

func TestWatchedJobIsOnlyShownAndYieldsToALink(t *testing.T) {
	registry, log := newRegistry()
	watched := openStraggling(t, registry, infoOf(jobs.Watched, 2))
	if decision := must(watched.Decide(12 * second)); decision.Acting || len(decision.Requests) > 0 {
		t.Errorf("decision = %+v", decision)
	}
	requireLog(t, log, `msg="would launch"`)

	must(registry.Open(infoOf(jobs.Linked, 2)))
	_, decideErr := watched.Decide(13 * second)
	watched.Close()
	_, openErr := registry.Open(infoOf(jobs.Watched, 2))

	if !errors.Is(decideErr, jobs.ErrReplaced) || !errors.Is(openErr, jobs.ErrReplaced) || !registry.Linked("job_7_0042") {
		t.Errorf("errors %v and %v, linked: %t", decideErr, openErr, registry.Linked("job_7_0042"))
	}
}

func TestStragglerShownWhilePausedGetsItsBackupOnResuming(t *testing.T) {
	registry, _ := newRegistry()
	registry.SetActing(false)
	job := openStraggling(t, registry, infoOf(jobs.Linked, 2))
	must(job.Decide(12 * second))

	registry.SetActing(true)
	if _, err := job.Decide(13 * second); !errors.Is(err, jobs.ErrResumed) {
		t.Fatalf("error = %v", err)
	}
	job.Close()

	if decision := must(openStraggling(t, registry, infoOf(jobs.Linked, 2)).Decide(15 * second)); len(decision.Requests) != 1 {
		t.Errorf("decision = %+v", decision)
	}
}

func TestJobsOwnSwitchWithholdsItsBackup(t *testing.T) {
	registry, _ := newRegistry()
	info := infoOf(jobs.Linked, 2)
	info.Settings = map[string]string{"mapreduce.map.speculative": "FALSE"}

	if decision := must(openStraggling(t, registry, info).Decide(12 * second)); len(decision.Requests) > 0 {
		t.Errorf("decision = %+v", decision)
	}
}

func TestJobWithTooManyRunningAttemptsIsRefused(t *testing.T) {
	registry, _ := newRegistry()
	job := must(registry.Open(infoOf(jobs.Linked, 200_000)))
	reports := make([]speculator.Report, jobs.MaxRunning+1)
	for i := range reports {
		reports[i] = speculator.Report{ID: speculator.AttemptID{Task: int32(i)}, State: speculator.Running}
	}
	observe(t, job, reports[1:]...)

	if err := job.Observe(reports[:1]); err == nil || !strings.Contains(err.Error(), "100000 running attempts") {
		t.Errorf("error = %v", err)
	}
}
