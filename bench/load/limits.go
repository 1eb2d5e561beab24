package load

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"understudy/bench/simcluster"
	"understudy/bridge/jobs"
	"understudy/bridge/link"
	"understudy/speculator"
)

const (
	limitsMemoryCap = 2 << 30
	// spareLinks is the default of understudy.link.max-per-host, here on top of the jobs' own.
	spareLinks = 500
)

// Limits says what the daemon, under a memory cap, made of links that pass each limit.
type Limits struct {
	MemoryCapMiB int       `json:"memory_cap_mib"`
	Refusals     []Refusal `json:"refusals"`
}

// A Refusal is the answer to one trial. Its time includes filling up to the limit.
type Refusal struct {
	Limit   string  `json:"limit"`
	AfterMS float64 `json:"after_ms"`
	Message string  `json:"message"`
}

// A trial passes a limit, and returns the refusal.
type trial struct {
	limit string
	want  string // in the refusal; empty where the daemon only hangs up
	try   func(r *run, ctx context.Context) error
}

var trials = []trial{
	{"frame size", "a frame of", func(r *run, ctx context.Context) error {
		info := r.newJob(1)
		for i := range 5 {
			info.Settings[strconv.Itoa(i)] = strings.Repeat("x", 60_000)
		}
		return r.linked(ctx, info, tick)
	}},
	{"tasks in a job", "the limit is", func(r *run, ctx context.Context) error {
		return r.linked(ctx, r.newJob(speculator.MaxTasks+1), tick)
	}},
	{"reports a second", "reports a second", func(r *run, ctx context.Context) error {
		return r.linked(ctx, r.newJob(2000), flood)
	}},
	{"batches a second", "batches a second", func(r *run, ctx context.Context) error {
		return r.linked(ctx, r.newJob(1), func(client *link.Client) error {
			return repeat(1000, func() error { return tick(client) })
		})
	}},
	{"hosts in a job", "hosts", func(r *run, ctx context.Context) error {
		return r.linked(ctx, r.newJob(1), func(client *link.Client) error {
			for i := range 20_001 {
				client.Host(fmt.Sprintf("%0255d", i))
			}
			return tick(client)
		})
	}},
	{"links from a host", "", func(r *run, ctx context.Context) error {
		return repeat(2*spareLinks, func() error {
			_, err := r.dial(ctx)
			return err
		})
	}},
	{"running attempts in a job", "running attempts", func(r *run, ctx context.Context) error {
		return r.linked(ctx, r.newJob(jobs.MaxRunning+1), startAttempts(jobs.MaxRunning+1))
	}},
	{"tasks in all", "past its limit", func(r *run, ctx context.Context) error {
		return repeat(10, func() error { return r.linked(ctx, r.newJob(speculator.MaxTasks), tick) })
	}},
	{"running attempts in all", "running attempts", func(r *run, ctx context.Context) error {
		return repeat(20, func() error { return r.linked(ctx, r.newJob(jobs.MaxRunning), startAttempts(jobs.MaxRunning)) })
	}},
}

func (r *run) setLimits() {
	r.memoryCap = limitsMemoryCap
	r.site["understudy.link.max-per-host"] = strconv.Itoa(r.Jobs + spareLinks)
}

// limits runs the trials beside the jobs, and then measures those as usual.
func (r *run) limits(ctx context.Context) (Result, error) {
	figures := &Limits{MemoryCapMiB: limitsMemoryCap >> 20}
	r.fleet.takeTraffic()
	idle, err := r.daemon.metric(ctx, "go_goroutines")
	if err != nil {
		return Result{}, err
	}
	for _, trial := range trials {
		refusal, err := r.attempt(ctx, trial)
		if err == nil {
			err = r.awaitGoroutines(ctx, idle)
		}
		if err != nil {
			return Result{}, err
		}
		figures.Refusals = append(figures.Refusals, refusal)
	}
	cut := r.fleet.takeTraffic().failures
	result, err := r.measure(ctx, r.Duration)
	result.Limits, result.Dropped = figures, result.Dropped+cut
	return result, err
}

func (r *run) attempt(ctx context.Context, t trial) (Refusal, error) {
	fmt.Fprintf(r.Progress, "Passing the limit on %s\n", t.limit)
	ctx, closeLinks := context.WithTimeout(ctx, linkingTime)
	defer closeLinks()
	began := time.Now()
	refusal := t.try(r, ctx)
	if refusal == nil {
		return Refusal{}, fmt.Errorf("the daemon took a link past the limit on %s", t.limit)
	}
	message, _, _ := strings.Cut(refusal.Error(), "\n") // the rest is of the write that was cut off
	if !strings.Contains(message, t.want) {
		return Refusal{}, fmt.Errorf("past the limit on %s, the link failed for another cause: %w", t.limit, refusal)
	}
	return Refusal{t.limit, 1000 * time.Since(began).Seconds(), message}, nil
}

// awaitGoroutines waits for the daemon to let go of a trial's links, which would count against the next.
func (r *run) awaitGoroutines(ctx context.Context, idle int) error {
	const slack = 30 // for the watcher and idle connections
	ctx, cancel := context.WithTimeout(ctx, linkingTime)
	defer cancel()
	for {
		simcluster.Pause(ctx, 100*time.Millisecond)
		if count, err := r.daemon.metric(ctx, "go_goroutines"); err != nil || count <= idle+slack {
			return err
		}
	}
}

// newJob is one that the ResourceManager shows, and that claims so many maps.
func (r *run) newJob(maps int) jobs.Info {
	info := r.cluster.Submit(jobSpec("trial", 1, 1)).Info()
	info.Tasks, info.Sizes = [2]int{maps, 0}, make([]int64, maps)
	return info
}

// dial's link is closed when ctx ends.
func (r *run) dial(ctx context.Context) (*link.Client, error) {
	client, err := link.Dial(ctx, r.daemon.Link, r.daemon.Fingerprint)
	if err == nil {
		context.AfterFunc(ctx, func() { client.Close() })
	}
	return client, err
}

// linked calls use on a new link, which stays open unless it fails.
func (r *run) linked(ctx context.Context, info jobs.Info, use func(client *link.Client) error) error {
	client, err := r.dial(ctx)
	if err != nil {
		return err
	}
	if err = client.Greet(info, time.Second); err == nil {
		err = use(client)
	}
	if err != nil {
		client.Close()
	}
	return err
}

func tick(client *link.Client) error {
	_, err := client.Tick(time.Second)
	return err
}

func startAttempts(count int32) func(client *link.Client) error {
	return func(client *link.Client) error {
		for task := range count {
			client.Report(&speculator.Report{ID: speculator.AttemptID{Task: task}, State: speculator.Running})
		}
		return tick(client)
	}
}

// repeat stops at the first error.
func repeat(times int, step func() error) (err error) {
	for ; times > 0 && err == nil; times-- {
		err = step()
	}
	return err
}
