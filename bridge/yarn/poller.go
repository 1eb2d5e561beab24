package yarn

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	// longestBackOff trades load on a sick ResourceManager for how soon its return is seen.
	longestBackOff = time.Minute
	// nodeListAge is how long the list of nodes is reused while their count holds.
	nodeListAge = 30 * time.Second

	// The ResourceManager writes each list whole, so a list is reused for this long
	// per item. At 10,000 items that is half a minute for jobs and five for nodes.
	restPerJob  = 3 * time.Millisecond
	restPerNode = 30 * time.Millisecond
)

// A Snapshot is the cluster at one moment. Nobody may change it.
type Snapshot struct {
	Taken           time.Time // zero until a poll has succeeded
	ResourceManager ResourceManager
	Jobs            map[string]App // by job id; on a large cluster, older than Taken
	Nodes           []Node         // older than Taken
	Headroom        Headroom

	// Err is why the latest poll failed; the other fields are then from the last good one.
	Err error

	jobsTaken, nodesTaken time.Time
	nodesCounted          int // Headroom.ActiveNodes at nodesTaken
}

// Fresh reports whether the latest poll succeeded.
func (s *Snapshot) Fresh() bool { return s.Err == nil && !s.Taken.IsZero() }

// A Poller keeps a Snapshot up to date.
type Poller struct {
	client   *Client
	interval time.Duration
	log      *slog.Logger
	latest   atomic.Pointer[Snapshot]
}

// NewPoller returns a Poller that does nothing until Run.
func NewPoller(client *Client, interval time.Duration, log *slog.Logger) *Poller {
	p := &Poller{client: client, interval: interval, log: log}
	p.latest.Store(&Snapshot{})
	return p
}

// Snapshot never blocks and is never nil.
func (p *Poller) Snapshot() *Snapshot { return p.latest.Load() }

// Run polls until ctx ends. Linked jobs do not need the ResourceManager, so no
// failure is fatal.
func (p *Poller) Run(ctx context.Context) {
	defer p.client.Close()
	retry := NewBackOff(p.interval, longestBackOff)
	for {
		next, err := p.poll(ctx, time.Now())
		if ctx.Err() != nil {
			return
		}
		wait := p.interval
		if p.publish(next, err); err != nil {
			wait = retry.NextBackOff()
		} else {
			retry.Reset()
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
	}
}

// NewBackOff gives waits that double from interval to longest, give or take a tenth.
func NewBackOff(interval, longest time.Duration) *backoff.ExponentialBackOff {
	return &backoff.ExponentialBackOff{InitialInterval: interval, MaxInterval: max(interval, longest), Multiplier: 2, RandomizationFactor: 0.1}
}

func (p *Poller) poll(ctx context.Context, now time.Time) (*Snapshot, error) {
	next := *p.Snapshot()
	next.Taken, next.Err = now, nil
	if now.Sub(next.jobsTaken) >= time.Duration(len(next.Jobs))*restPerJob {
		apps, err := p.client.RunningJobs(ctx)
		if err != nil {
			return nil, err
		}
		next.Jobs, next.jobsTaken = make(map[string]App, len(apps)), now
		for _, app := range apps {
			next.Jobs[app.JobID()] = app
		}
	}
	var err error
	if next.Headroom, err = p.client.Headroom(ctx); err != nil {
		return nil, err
	}
	if next.needsNodes() {
		if next.Nodes, err = p.client.Nodes(ctx); err != nil {
			return nil, err
		}
		next.nodesTaken, next.nodesCounted = now, next.Headroom.ActiveNodes
	}
	next.ResourceManager, err = p.client.Active(ctx)
	return &next, err
}

func (s *Snapshot) needsNodes() bool {
	age := s.Taken.Sub(s.nodesTaken)
	return age >= time.Duration(len(s.Nodes))*restPerNode && (age >= nodeListAge || s.Headroom.ActiveNodes != s.nodesCounted)
}

// publish logs only changes, so that an outage is one line however long it lasts.
func (p *Poller) publish(next *Snapshot, err error) {
	last := p.Snapshot()
	switch {
	case err != nil:
		if last.Err == nil {
			p.log.Warn("cannot read the ResourceManager; will keep trying", "err", err)
		}
		stale := *last
		stale.Err = err
		next = &stale
	case last.Err != nil:
		p.log.Info("the ResourceManager answers again", "address", next.ResourceManager.URL)
	case next.ResourceManager != last.ResourceManager:
		p.log.Info("reading the ResourceManager", "address", next.ResourceManager.URL, "hadoop", next.ResourceManager.HadoopVersion)
	}
	p.latest.Store(next)
}
