// Package jobs joins the engine to the rest of the daemon. It holds every job
// that is linked or watched, logs its verdicts and follows its backups.
package jobs

import (
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"understudy/speculator"
)

// These bound the daemon's memory, at several times the largest clusters' needs.
const (
	MaxJobs        = 10_000
	MaxTasksInAll  = 10_000_000
	MaxRunning     = 100_000 // attempts with containers, in one job
	MaxRunningAll  = 1_000_000
	closedJobsKept = 200
)

// A Registry is safe for concurrent use. All jobs share what is known of the
// nodes, so one lock covers every call of the engine; nothing waits under it.
type Registry struct {
	log *slog.Logger
	// Record, if set before the first Open, may give each job a Recorder.
	Record func(info *Info, spec *speculator.Spec) Recorder

	mu      sync.Mutex
	cluster *speculator.Cluster
	policy  speculator.NewPolicy
	acting  bool
	jobs    map[string]*Job // open, or in closed
	closed  []*Job          // oldest first
	totals  Totals
}

// A Recorder is told all that the engine is, in order, outside the registry's lock.
type Recorder interface {
	Host(node speculator.NodeID, name string)
	Observe(reports []speculator.Report)
	Refused(id speculator.AttemptID, action speculator.Action)
	Decide(now time.Duration)
	Close()
}

// NewRegistry returns a registry that only shows its verdicts, until SetActing.
func NewRegistry(policy speculator.NewPolicy, log *slog.Logger) *Registry {
	cluster := speculator.NewCluster()
	cluster.Now = time.Now()
	return &Registry{log: log, cluster: cluster, policy: policy, jobs: map[string]*Job{}}
}

// SetActing says whether linked jobs are sent requests, or left to Hadoop.
func (r *Registry) SetActing(acting bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.acting = acting
}

// SetPolicy takes effect for jobs opened from now on.
func (r *Registry) SetPolicy(policy speculator.NewPolicy) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.policy = policy
}

// WithCluster calls use, which must be quick, with what the jobs share.
func (r *Registry) WithCluster(use func(cluster *speculator.Cluster)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cluster.Now = time.Now()
	use(r.cluster)
}

// Learn takes in a finished job, whose nodes are those of Node.
func (r *Registry) Learn(job *speculator.FinishedJob) {
	lesson := speculator.Study(job)
	r.WithCluster(func(cluster *speculator.Cluster) { cluster.Learn(lesson) })
}

// Node returns the ID of a host.
func (r *Registry) Node(host string) speculator.NodeID {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.cluster.Node(host)
}

// Linked reports whether a job's plugin is connected.
func (r *Registry) Linked(id string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	job := r.jobs[id]
	return job != nil && job.engine != nil && job.info.Source == Linked
}

// Open starts following a job, in place of any earlier Job of its ID: a plugin
// may reconnect before its old link is seen to be dead. A watcher never
// displaces a link. The caller must Close the job.
func (r *Registry) Open(info Info) (*Job, error) {
	spec, settingsErr := info.spec()
	job := &Job{registry: r, info: info, acl: info.viewACL(), opened: time.Now(), log: r.log.With("job", info.ID)}
	if err := r.install(job, spec); err != nil {
		return nil, err
	}
	if r.Record != nil {
		job.recorder = r.Record(&info, &spec)
	}
	job.log.Info("job "+info.Source.String(), "user", info.User, "name", info.Name,
		"maps", spec.Phases[speculator.Map].Tasks, "map_level", spec.Phases[speculator.Map].Level.String(),
		"reduces", spec.Phases[speculator.Reduce].Tasks, "reduce_level", spec.Phases[speculator.Reduce].Level.String())
	if settingsErr != nil {
		job.log.Warn("using defaults for the job's bad settings", "err", settingsErr)
	}
	return job, nil
}

func (r *Registry) install(job *Job, spec speculator.Spec) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	old := r.jobs[job.info.ID]
	if old != nil && old.engine != nil {
		if old.info.Source == Linked && job.info.Source == Watched {
			return ErrReplaced
		}
		r.retire(old)
	}
	if r.totals.Jobs[Linked]+r.totals.Jobs[Watched] >= MaxJobs {
		return fmt.Errorf("the daemon is at its limit of %d jobs", MaxJobs)
	}
	if r.totals.Tasks+job.info.tasks() > MaxTasksInAll {
		return fmt.Errorf("the job would take the daemon past its limit of %d tasks", MaxTasksInAll)
	}
	engine, err := speculator.NewJob(spec, r.cluster, r.policy)
	if err != nil {
		return err
	}
	job.engine, job.recent = engine, newRecent(job.info.tasks())
	job.info.Sizes, job.info.Settings = nil, nil // a closed job is kept, and must be small
	if old != nil {
		job.ledger, old.ledger = old.ledger, ledger{}
		r.closed = slices.DeleteFunc(r.closed, func(closed *Job) bool { return closed == old })
	}
	r.jobs[job.info.ID] = job
	r.totals.Jobs[job.info.Source]++
	r.totals.Tasks += job.info.tasks()
	return nil
}

// retire drops an open job's engine, and keeps the rest for a while.
func (r *Registry) retire(job *Job) {
	job.last, job.engine = job.phases(), nil
	r.totals.Jobs[job.info.Source]--
	r.totals.Tasks -= job.info.tasks()
	r.totals.slots -= job.slots
	if len(r.closed) == closedJobsKept {
		delete(r.jobs, r.closed[0].info.ID)
		r.closed = slices.Delete(r.closed, 0, 1)
	}
	r.closed = append(r.closed, job)
}

// Totals count the open jobs, and all that has happened since the daemon started.
type Totals struct {
	Jobs  [2]int // open, by Source
	Tasks int    // of the open jobs

	Reports  uint64
	Batches  uint64
	Requests [speculator.Avoid + 1]uint64 // sent to plugins, by action
	Shown    [speculator.Avoid + 1]uint64 // only shown, for a watched job or in a dry run
	Answers  [outcomeCount]uint64         // by Outcome
	Backups  [2]Tally                     // by Launcher

	slots int
}

// Totals returns the present counts.
func (r *Registry) Totals() Totals {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.totals
}
