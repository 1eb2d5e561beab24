package load

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"understudy/bench/simcluster"
)

const (
	taskTime       = time.Minute
	reportInterval = 3 * time.Second
	stragglerShare = 0.03
	linkingTime    = time.Minute // after which a run gives up
)

// A fleet keeps a number of jobs running, and counts what their links do.
type fleet struct {
	size    Size
	plugin  simcluster.Plugin
	cluster *simcluster.Cluster
	seats   []seat
	stop    func() // and wait for the jobs to end

	mu      sync.Mutex
	traffic traffic
	sent    int // reports that this daemon process has replied to
}

// A seat is taken by one job after another.
type seat struct {
	master atomic.Pointer[simcluster.Master]
	linked atomic.Bool
}

// traffic is what the links have done since it was last taken.
type traffic struct {
	reports, requests, failures, finished int
	lastFailure                           error
	// Times to the reply, in milliseconds: of every batch, and of those that brought a request.
	batches, deciding []float64
}

func jobSpec(name string, tasks, running int) simcluster.Spec {
	return simcluster.Spec{
		Name: name, User: "load", Tasks: [2]int{tasks - tasks/10, tasks / 10}, Slots: running,
		TaskTime: taskTime, Stragglers: stragglerShare, ReportInterval: reportInterval,
	}
}

func (f *fleet) spec(seat int) simcluster.Spec {
	spec := jobSpec(fmt.Sprint("load-", seat), f.size.Tasks, f.size.Running)
	spec.User = fmt.Sprint("user", seat%50)
	return spec
}

// submit starts the jobs at ages spread over their first seven tenths, so that
// a short run sees none of them drain.
func (f *fleet) submit(cluster *simcluster.Cluster) {
	f.cluster, f.seats = cluster, make([]seat, f.size.Jobs)
	random := rand.New(rand.NewPCG(1, 1))
	waves := float64(f.size.Tasks) / float64(f.size.Running)
	for i := range f.seats {
		spec := f.spec(i)
		spec.Age = time.Duration((0.1 + 0.6*waves*random.Float64()) * float64(taskTime))
		f.seats[i].master.Store(cluster.Submit(spec))
	}
}

func (f *fleet) start(ctx context.Context, daemon *process) {
	f.plugin.Daemon, f.plugin.Fingerprint, f.plugin.OnFailure = daemon.Link, daemon.Fingerprint, f.noteFailure
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	for i := range f.seats {
		running.Go(func() { f.occupy(ctx, i) })
	}
	f.stop = func() { cancel(); running.Wait() }
}

func (f *fleet) occupy(ctx context.Context, number int) {
	seat, plugin := &f.seats[number], f.plugin
	plugin.OnBatch = func(batch simcluster.Batch) {
		f.noteBatch(batch)
		if batch.First {
			seat.linked.Store(true)
		}
	}
	// Real jobs do not send their batches in step.
	simcluster.Pause(ctx, time.Second*time.Duration(number)/time.Duration(len(f.seats)))
	for {
		if seat.master.Load().Run(ctx, plugin); ctx.Err() != nil {
			return
		}
		f.mu.Lock()
		f.traffic.finished++
		f.mu.Unlock()
		seat.master.Store(f.cluster.Submit(f.spec(number)))
	}
}

func (f *fleet) noteBatch(batch simcluster.Batch) {
	f.mu.Lock()
	defer f.mu.Unlock()
	t, took := &f.traffic, 1000*batch.Took.Seconds()
	f.sent += batch.Reports
	t.reports, t.requests, t.batches = t.reports+batch.Reports, t.requests+batch.Requests, append(t.batches, took)
	if batch.Requests > 0 {
		t.deciding = append(t.deciding, took)
	}
}

func (f *fleet) noteFailure(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.traffic.failures++
	f.traffic.lastFailure = err
}

func (f *fleet) takeTraffic() traffic {
	f.mu.Lock()
	defer f.mu.Unlock()
	taken := f.traffic
	f.traffic = traffic{}
	return taken
}

func (f *fleet) running() (attempts int) {
	for i := range f.seats {
		attempts += f.seats[i].master.Load().Running()
	}
	return attempts
}

func (f *fleet) forgetLinks() {
	for i := range f.seats {
		f.seats[i].linked.Store(false)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.sent = 0
}

// awaitLinks returns once every job has had the reply to its whole state.
func (f *fleet) awaitLinks(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, linkingTime)
	defer cancel()
	for i := range f.seats {
		for !f.seats[i].linked.Load() {
			if !simcluster.Pause(ctx, 10*time.Millisecond) {
				return fmt.Errorf("some jobs had no link after %v; the last failure: %w", linkingTime, f.takeTraffic().lastFailure)
			}
		}
	}
	return nil
}
