// Package watch follows jobs that have no link, through their AMs' REST API, so
// that the daemon can show what it would launch. It only reads. See docs/watching.md.
package watch

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"understudy/bridge/jobs"
	"understudy/bridge/yarn"
	"understudy/conf"
)

// pollsAtOnce trades load on the web proxy for how little a hung AM delays the others.
const pollsAtOnce = 4

// A Watcher is safe for concurrent use.
type Watcher struct {
	settings conf.WatchSettings
	client   *yarn.Client
	cluster  func() *yarn.Snapshot
	registry *jobs.Registry
	log      *slog.Logger

	budget             *rate.Limiter
	turns              chan struct{} // held for a whole poll, so that its replies are of one moment
	requests, failures atomic.Uint64

	mu      sync.Mutex
	targets map[string]*target // by job ID
}

// New returns a Watcher that does nothing until Run. cluster is a Poller's Snapshot.
func New(settings conf.WatchSettings, client *yarn.Client, cluster func() *yarn.Snapshot, registry *jobs.Registry, log *slog.Logger) *Watcher {
	return &Watcher{
		settings: settings, client: client, cluster: cluster, registry: registry, log: log,
		budget:  newBudget(settings.RequestsInAll),
		turns:   make(chan struct{}, pollsAtOnce),
		targets: map[string]*target{},
	}
}

// Status tells why a job runs without Understudy. It reports false for a job
// that is linked, is not running, or has only just been listed.
func (w *Watcher) Status(jobID string) (Status, bool) {
	w.mu.Lock()
	t := w.targets[jobID]
	w.mu.Unlock()
	if t == nil || w.registry.Linked(jobID) {
		return Status{}, false
	}
	return *t.status.Load(), true
}

// Totals count the requests to AMs since the daemon started.
type Totals struct{ Requests, Failures uint64 }

// Totals returns the present counts.
func (w *Watcher) Totals() Totals { return Totals{w.requests.Load(), w.failures.Load()} }

// Run watches until ctx ends, and then closes its jobs. With watching disabled it returns at once.
func (w *Watcher) Run(ctx context.Context) {
	if !w.settings.Enabled {
		return
	}
	var running sync.WaitGroup
	defer running.Wait()
	for {
		w.reconcile(ctx, &running)
		if !sleep(ctx, w.settings.PollInterval/4) {
			return
		}
	}
}

// reconcile gives each running job that has no link a goroutine, and ends the others'.
func (w *Watcher) reconcile(ctx context.Context, running *sync.WaitGroup) {
	apps := w.cluster().Jobs
	w.mu.Lock()
	defer w.mu.Unlock()
	for id, t := range w.targets {
		// A restarted AM has new attempts and new numbers, so it is watched afresh.
		if app, listed := apps[id]; !listed || app.AMContainerLogs != t.app.AMContainerLogs || w.registry.Linked(id) {
			t.stop()
			delete(w.targets, id)
		}
	}
	for id, app := range apps {
		if w.targets[id] != nil || len(w.targets) >= jobs.MaxJobs || w.registry.Linked(id) {
			continue
		}
		ctx, stop := context.WithCancel(ctx)
		t := &target{Watcher: w, app: app, stop: stop, amBudget: newBudget(w.settings.RequestsPerAM), period: w.settings.PollInterval}
		t.amBudget.AllowN(time.Now(), t.amBudget.Burst()) // empty, or a link that comes and goes would refill it
		t.status.Store(&unread)
		w.targets[id] = t
		running.Go(func() { t.run(ctx) })
	}
}
