package watch

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"math"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"understudy/bridge/jobs"
	"understudy/bridge/yarn"
	"understudy/conf"
	"understudy/speculator"
)

// amEpoch is years off the daemon's clock, as no real AM's is.
const amEpoch = 1_700_000_000_000

const never = math.MaxFloat32

// A fakeAttempt's times are seconds since its job's start. It reports every 6 s.
type fakeAttempt struct {
	created, start float64
	takes          float64
	stopsAt        float64 // makes no progress from then on, if not 0
	commits        bool    // once it has stopped
	killedAt       float64 // if not 0
}

func (a fakeAttempt) end() float64 {
	if a.stopsAt > 0 || a.killedAt > 0 {
		return never
	}
	return a.start + a.takes
}

type object = map[string]any

// A fakeAM answers as AMWebServices does, for a job of maps.
type fakeAM struct {
	tasks       [][]fakeAttempt
	firstNumber int
	settings    map[string]string
	uber        bool
	refuse      func(now float64, w http.ResponseWriter) bool
}

// healthyJob is one wave of maps.
func healthyJob(maps int, seconds float64) *fakeAM {
	am := &fakeAM{settings: map[string]string{"mapreduce.job.name": "test"}}
	for i := range maps {
		am.tasks = append(am.tasks, []fakeAttempt{{start: 1 + math.Mod(float64(i)*0.7, 6), takes: seconds}})
	}
	return am
}

func millis(seconds float64) int64 { return amEpoch + int64(seconds*1000) }

func (am *fakeAM) attempts(task int, now float64) (rows []object) {
	won := never
	for _, a := range am.tasks[task] {
		won = min(won, a.end())
	}
	for i, a := range am.tasks[task] {
		if now < a.created || won < a.created {
			break
		}
		r := object{"id": fmt.Sprintf("attempt_1_0001_m_%06d_%d", task, am.firstNumber+i), "state": "STARTING", "progress": 0.0, "startTime": int64(0)}
		if min(now, won) >= a.start {
			worked := math.Floor((now-a.start)/6) * 6
			if a.stopsAt > 0 {
				worked = min(worked, a.stopsAt-a.start)
			}
			r["state"], r["progress"], r["startTime"] = "RUNNING", 100*worked/a.takes, millis(a.start)
			r["nodeHttpAddress"] = fmt.Sprintf("node%d:8042", (task+i)%10)
		}
		switch {
		case a.killedAt > 0 && now >= a.killedAt:
			r["state"], r["progress"], r["finishTime"] = "KILLED", 100.0, millis(a.killedAt)
		case now >= won && a.end() == won:
			r["state"], r["progress"], r["finishTime"] = "SUCCEEDED", 100.0, millis(won)
		case now >= won:
			r["state"], r["progress"], r["finishTime"] = "KILLED", 100.0, millis(won)
		case a.commits && now >= a.stopsAt:
			r["state"] = "COMMIT_PENDING"
		}
		rows = append(rows, r)
	}
	return rows
}

func (am *fakeAM) task(task int, now float64) object {
	r := object{"id": fmt.Sprintf("task_1_0001_m_%06d", task), "state": "SCHEDULED", "progress": 0.0, "startTime": millis(0), "successfulAttempt": ""}
	if first := am.tasks[task][0]; now >= first.start {
		r["state"], r["startTime"] = "RUNNING", millis(first.start)
	}
	for _, a := range am.attempts(task, now) {
		if a["state"] != "KILLED" {
			r["progress"] = max(r["progress"].(float64), a["progress"].(float64))
		}
		if a["state"] == "SUCCEEDED" {
			r["state"], r["successfulAttempt"], r["finishTime"] = "SUCCEEDED", a["id"], a["finishTime"]
		}
	}
	return r
}

func (am *fakeAM) job(now float64) object {
	tasks, attempts := map[any]int{}, map[any]int{}
	for i := range am.tasks {
		tasks[am.task(i, now)["state"]]++
		for _, a := range am.attempts(i, now) {
			attempts[a["state"]]++
		}
	}
	return object{
		"state": "RUNNING", "uberized": am.uber, "startTime": millis(0), "elapsedTime": int64(now * 1000),
		"mapsTotal": len(am.tasks), "mapsCompleted": tasks["SUCCEEDED"], "mapsRunning": tasks["RUNNING"],
		"newMapAttempts": attempts["STARTING"], "runningMapAttempts": attempts["RUNNING"] + attempts["COMMIT_PENDING"],
		"successfulMapAttempts": attempts["SUCCEEDED"], "killedMapAttempts": attempts["KILLED"],
	}
}

func (am *fakeAM) answer(path string, now float64) object {
	var list []object
	switch path {
	case "":
		return object{"job": am.job(now)}
	case "/conf":
		for key, value := range am.settings {
			list = append(list, object{"name": key, "value": value})
		}
		return object{"conf": object{"path": "job.xml", "property": list}}
	case "/tasks":
		for i := range am.tasks {
			list = append(list, am.task(i, now))
		}
		return object{"tasks": object{"task": list}}
	}
	task, _ := strconv.Atoi(strings.TrimSuffix(path[strings.LastIndex(path, "_")+1:], "/attempts"))
	return object{"taskAttempts": object{"taskAttempt": am.attempts(task, now)}}
}

type request struct {
	job, path string
	at        float64
}

// A rig is a watcher, a registry and fake AMs, on synctest's clock.
type rig struct {
	*Watcher
	t        *testing.T
	began    time.Time
	snapshot atomic.Pointer[yarn.Snapshot]
	ams      map[string]*fakeAM

	mu       sync.Mutex
	requests []request
	lines    []object
}

const firstJob = "job_1_0001"

func defaultSettings() conf.WatchSettings {
	settings, _ := conf.Defaults().Settings()
	return settings.Watch
}

// newRig must be called in a bubble. Its jobs are numbered from 1.
func newRig(t *testing.T, policy speculator.NewPolicy, settings conf.WatchSettings, ams ...*fakeAM) *rig {
	r := &rig{t: t, began: time.Now(), ams: map[string]*fakeAM{}}
	snapshot := &yarn.Snapshot{Taken: r.began, Jobs: map[string]yarn.App{}}
	for i := range 10 {
		snapshot.Nodes = append(snapshot.Nodes, yarn.Node{Host: fmt.Sprint("node", i)})
	}
	for i, am := range ams {
		app := yarn.App{ID: fmt.Sprintf("application_1_%04d", i+1), User: "ann", Name: "test"}
		app.AMContainerLogs = fmt.Sprintf("http://node0/logs/container_e07_1_0001_%02d_000001/ann", 1+am.firstNumber/1000)
		snapshot.Jobs[app.JobID()], r.ams[app.JobID()] = app, am
	}
	r.snapshot.Store(snapshot)
	log := slog.New(slog.NewJSONHandler(r, nil))
	registry := jobs.NewRegistry(policy, log)
	registry.SetActing(true)
	r.Watcher = New(settings, yarn.NewClient(yarn.Options{WebProxy: "http://proxy.invalid", Transport: r}), r.snapshot.Load, registry, log)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { r.Run(ctx) })
	t.Cleanup(func() {
		cancel()
		running.Wait()
		if totals := registry.Totals(); totals.Jobs[jobs.Watched] != 0 || totals.Requests != (jobs.Totals{}).Requests {
			t.Errorf("the watcher left a job open, or asked for an action: %+v", totals)
		}
	})
	return r
}

// until moves the fake clock to that many seconds after the start.
func (r *rig) until(seconds float64) {
	<-time.After(time.Until(r.began.Add(time.Duration(seconds * float64(time.Second)))))
	synctest.Wait()
}

func (r *rig) RoundTrip(req *http.Request) (*http.Response, error) {
	_, below, _ := strings.Cut(req.URL.Path, "/ws/v1/mapreduce/jobs/")
	job, path, now := below[:len(firstJob)], below[len(firstJob):], time.Since(r.began).Seconds()
	if req.Method != http.MethodGet {
		r.t.Errorf("%s %s", req.Method, req.URL)
	}
	r.mu.Lock()
	r.requests = append(r.requests, request{job, path, now})
	r.mu.Unlock()
	w := httptest.NewRecorder()
	if am := r.ams[job]; am.refuse == nil || !am.refuse(now, w) {
		if err := json.NewEncoder(w).Encode(am.answer(path, now)); err != nil {
			return nil, err
		}
	}
	return w.Result(), nil
}

// Write takes a line of the log.
func (r *rig) Write(text []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lines = append(r.lines, object{"at": time.Since(r.began).Seconds()})
	return len(text), json.Unmarshal(text, &r.lines[len(r.lines)-1])
}

func (r *rig) logged(message string) (lines []object) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, line := range r.lines {
		if line["msg"] == message {
			lines = append(lines, line)
		}
	}
	return lines
}

// asked returns the requests whose path ends so.
func (r *rig) asked(suffix string) (requests []request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, req := range r.requests {
		if strings.HasSuffix(req.path, suffix) {
			requests = append(requests, req)
		}
	}
	return requests
}

// change publishes a changed copy of the ResourceManager's snapshot.
func (r *rig) change(edit func(*yarn.Snapshot)) {
	snapshot := *r.snapshot.Load()
	edit(&snapshot)
	r.snapshot.Store(&snapshot)
}

// underEachPolicy runs a test in a bubble of its own for each policy.
func underEachPolicy(t *testing.T, test func(t *testing.T, policy speculator.NewPolicy)) {
	for name, policy := range map[string]speculator.NewPolicy{"hadoop": speculator.Hadoop, "adaptive": speculator.Adaptive} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { test(t, policy) })
		})
	}
}
