package web

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"understudy/bridge/audit"
	"understudy/bridge/jobs"
	"understudy/bridge/levels"
	"understudy/bridge/watch"
	"understudy/bridge/yarn"
	"understudy/conf"
	"understudy/speculator"
)

// A fixture is a server on a free port, over a real registry.
type fixture struct {
	testing.TB
	*Server
	registry *jobs.Registry
	snapshot atomic.Pointer[yarn.Snapshot]
	state    atomic.Pointer[DaemonState]
	statuses fakeWatcher
	stateDir string
	client   *http.Client
	logged   bytes.Buffer // read it after stop
	stop     func()
}

type fakeWatcher map[string]watch.Status

func (w fakeWatcher) Totals() watch.Totals { return watch.Totals{} }

func (w fakeWatcher) Status(id string) (watch.Status, bool) {
	status, ok := w[id]
	return status, ok
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// site is the properties of a cluster's site files.
type site map[string]string

func prepare(t testing.TB, properties site) (*fixture, error) {
	f := &fixture{TB: t, stateDir: t.TempDir(), statuses: fakeWatcher{}, client: &http.Client{Transport: &http.Transport{}}}
	xml := `<configuration><property name="understudy.web.listen" value="127.0.0.1:0"/>`
	for key, value := range properties {
		xml += fmt.Sprintf("<property><name>%s</name><value>%s</value></property>", key, value)
	}
	writeFile(t, filepath.Join(f.stateDir, "core-site.xml"), xml+"</configuration>")
	config := must(conf.Load(f.stateDir))
	settings := must(config.Settings())
	settings.StateDir = f.stateDir

	f.registry = jobs.NewRegistry(func(job *speculator.Job) speculator.Policy { return linear{job} }, slog.New(slog.DiscardHandler))
	f.registry.SetActing(true)
	f.state.Store(&DaemonState{Policy: "adaptive"})
	f.list()
	var err error
	f.Server, err = New(config, settings, Sources{f.registry, f.snapshot.Load, f.statuses, audit.New(false), func() DaemonState { return *f.state.Load() }},
		slog.New(slog.NewTextHandler(&f.logged, &slog.HandlerOptions{Level: slog.LevelDebug})))
	return f, err
}

func start(t testing.TB, properties site) *fixture {
	f := must(prepare(t, properties))
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { f.Run(ctx) })
	f.stop = func() { cancel(); running.Wait() }
	t.Cleanup(f.stop)
	return f
}

func writeFile(t testing.TB, path, text string) string {
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// list has the ResourceManager show these jobs.
func (f *fixture) list(apps ...yarn.App) {
	snapshot := &yarn.Snapshot{Taken: time.Now(), Jobs: map[string]yarn.App{}}
	snapshot.ResourceManager.URL, snapshot.Headroom.ActiveNodes = "http://rm.test:8088", 40
	for _, app := range apps {
		snapshot.Jobs[app.JobID()] = app
	}
	f.snapshot.Store(snapshot)
}

type reply struct {
	status int
	header http.Header
	body   string
}

func (f *fixture) get(path string, changes ...func(*http.Request)) reply {
	f.Helper()
	request := must(http.NewRequestWithContext(f.Context(), http.MethodGet, f.URL()+path, nil))
	for _, change := range changes {
		change(request)
	}
	response, err := f.client.Do(request)
	if err != nil {
		f.Fatal(err)
	}
	defer response.Body.Close()
	return reply{response.StatusCode, response.Header, string(must(io.ReadAll(response.Body)))}
}

func call[T any](f *fixture, path string, changes ...func(*http.Request)) (value T) {
	f.Helper()
	reply := f.get("/api/v1/"+path, changes...)
	if err := json.Unmarshal([]byte(reply.body), &value); err != nil || reply.status != http.StatusOK {
		f.Fatalf("%s: %d %s (%v)", path, reply.status, reply.body, err)
	}
	return value
}

// linear is a policy whose verdicts can be worked out by hand: a backup takes 60 s.
type linear struct{ job *speculator.Job }

func (linear) Observe(*speculator.Attempt, *speculator.Report) {}
func (linear) KeepsOwnCaps() bool                              { return false }

func (p linear) Judge(now time.Duration) {
	for kind := range p.job.Phases {
		for _, slot := range p.job.Phases[kind].Leads {
			a := p.job.At(slot)
			end := a.Start + time.Duration(float64(now-a.Start)/float64(a.Progress)).Round(time.Second)
			switch estimate := (speculator.Estimate{End: end, Gain: end - now - time.Minute}); {
			case a.Copies > 1:
				p.job.Hold(a, speculator.HasBackup, estimate)
			case estimate.Gain > 0:
				p.job.Propose(a, speculator.Launch, speculator.Straggling, estimate)
			default:
				p.job.Hold(a, speculator.OnSchedule, estimate)
			}
		}
	}
}

type testJob struct {
	*jobs.Job
	id string
}

func jobID(number int) string { return fmt.Sprintf("job_1700000000000_%04d", number) }

func (f *fixture) open(number, maps int, changes ...func(*jobs.Info)) testJob {
	full := levels.Decision{Level: speculator.LevelFull, Cause: "files", Text: "it writes files"}
	info := jobs.Info{ID: jobID(number), User: "ann", Name: fmt.Sprint("nightly sum ", number), Tasks: [2]int{maps, 0}, Levels: [2]levels.Decision{full, full}}
	for _, change := range changes {
		change(&info)
	}
	return testJob{must(f.registry.Open(info)), info.ID}
}

// A step is a report of a map's attempt, in seconds. Attempts after the first are backups.
type step struct {
	task, number int
	state        speculator.State
	progress     float32
	start, at    time.Duration
	host         string
}

// play observes the steps, and then decides.
func (j testJob) play(now time.Duration, steps ...step) {
	reports := make([]speculator.Report, len(steps))
	for i, s := range steps {
		if s.host == "" {
			s.host = fmt.Sprintf("worker-%02d", (s.task+7*s.number)%40)
		}
		reports[i] = speculator.Report{
			ID: speculator.AttemptID{Task: int32(s.task), Number: int32(s.number)}, State: s.state, Stage: speculator.StageMap,
			Backup: s.number > 0, Node: j.Node(s.host), Progress: s.progress, Start: s.start * time.Second, At: s.at * time.Second,
		}
	}
	must(0, j.Observe(reports))
	must(j.Decide(now * time.Second))
}

func running(task int, progress float32) step {
	return step{task: task, state: speculator.Running, progress: progress, at: 30}
}

// straggle leaves a job of 4 maps at 30 s, with map 0 done and map 2 due to end at 300 s.
func (j testJob) straggle() {
	j.play(30, step{task: 0, state: speculator.Succeeded, progress: 1, at: 28}, running(1, 0.5), running(2, 0.1), running(3, 0.6))
}

// race goes on from straggle to 40 s, with map 2's backup running.
func (j testJob) race() {
	j.play(40, step{task: 2, number: 1, state: speculator.Running, progress: 0.2, start: 32, at: 40})
}

// win goes on from race to 90 s, when the backup has won.
func (j testJob) win() {
	j.play(90, step{task: 2, number: 1, state: speculator.Succeeded, progress: 1, start: 32, at: 90}, step{task: 2, state: speculator.Killed, progress: 0.3, at: 90},
		step{task: 1, state: speculator.Succeeded, progress: 1, at: 60}, step{task: 3, state: speculator.Succeeded, progress: 1, at: 50})
}

// openBusy opens a job in mid-run, in which one running task in 50 straggles.
func (f *fixture) openBusy(number, maps, runningMaps int) testJob {
	job, steps := f.open(number, maps), make([]step, maps)
	for task := range steps {
		switch {
		case task >= runningMaps:
			steps[task] = step{task: task, state: speculator.Succeeded, progress: 1, at: 20}
		case task%50 == 7:
			steps[task] = running(task, 0.1+float32(task%13)/100)
		default:
			steps[task] = running(task, 0.4+float32(task*7919%1009)/2000)
		}
	}
	job.play(30, steps...)
	return job
}
