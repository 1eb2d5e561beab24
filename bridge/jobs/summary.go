package jobs

import (
	"maps"
	"slices"
	"strings"
	"time"

	"understudy/bridge/levels"
	"understudy/bridge/recurrence"
	"understudy/conf"
	"understudy/speculator"
)

// Views share the registry's lock with every link, so they take it for this many items at a time,
// and allocate before they do.
const (
	jobsPerLock     = 128
	nodesPerLock    = 256
	attemptsPerLock = 1024
)

// A ViewACL is what a job's own settings say of who may see it.
type ViewACL struct {
	List    string // in Hadoop's form: users, a space, and groups
	Enabled bool   // by the job, whatever the site files say
}

func (i *Info) viewACL() ViewACL {
	list := i.Settings[conf.ViewACLKey]
	if len(list) >= recurrence.MaxValueBytes { // it was cut, and part of a name may be another's
		list = list[:max(strings.LastIndexAny(list, ", "), 0)]
	}
	return ViewACL{list, strings.EqualFold(i.Settings[conf.ACLsEnabledKey], "true")}
}

// A Summary is a copy of what a list of jobs shows of one.
type Summary struct {
	ID, User, Name string
	Source         Source
	ACL            ViewACL
	Open           bool

	Opened, DecidedAt time.Time     // DecidedAt is zero before the first decision
	Now               time.Duration // the job's clock at DecidedAt

	Phases      [2]PhaseSummary // by speculator.Kind
	Backups     [2]Tally        // by Launcher
	WouldLaunch int             // launches that were only shown
	OptInSaving time.Duration   // an estimate of what understudy.single-task would have saved
}

// A PhaseSummary counts a job's maps or its reduces.
type PhaseSummary struct {
	Tasks, Finished, Running int
	Speculative              bool // the job's own switch
	Level                    levels.Decision
}

func (j *Job) phases() [2]PhaseSummary {
	if j.engine == nil {
		return j.last
	}
	var phases [2]PhaseSummary
	for kind := range phases {
		p := &j.engine.Phases[kind]
		phases[kind] = PhaseSummary{p.Tasks, p.Finished, len(p.Leads), p.Speculative, j.info.Levels[kind]}
	}
	return phases
}

func (j *Job) summary() Summary {
	return Summary{
		ID: j.info.ID, User: j.info.User, Name: j.info.Name, Source: j.info.Source, ACL: j.acl, Open: j.engine != nil,
		Opened: j.opened, DecidedAt: j.decidedAt, Now: j.now,
		Phases: j.phases(), Backups: j.ledger.tallies, WouldLaunch: j.recent.wouldLaunch,
		OptInSaving: j.recent.optIns[speculator.Map].saving + j.recent.optIns[speculator.Reduce].saving,
	}
}

// Summary returns an open or lately closed job's.
func (r *Registry) Summary(id string) (summary Summary, found bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if job := r.jobs[id]; job != nil {
		return job.summary(), true
	}
	return summary, false
}

func (r *Registry) allJobs() []*Job {
	totals := r.Totals()
	all := make([]*Job, 0, totals.Jobs[Linked]+totals.Jobs[Watched]+closedJobsKept)
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.AppendSeq(all, maps.Values(r.jobs))
}

// Summaries lists the open and lately closed jobs, in no order.
func (r *Registry) Summaries() []Summary {
	all := r.allJobs()
	summaries := make([]Summary, 0, len(all))
	for chunk := range slices.Chunk(all, jobsPerLock) {
		r.mu.Lock()
		for _, job := range chunk {
			summaries = append(summaries, job.summary())
		}
		r.mu.Unlock()
	}
	return summaries
}

// NodeSpeeds lists the nodes on which attempts have lately been timed.
func (r *Registry) NodeSpeeds() []speculator.NodeSpeed {
	var speeds []speculator.NodeSpeed
	chunk := make([]speculator.NodeSpeed, nodesPerLock)
	for first := speculator.NoNode + 1; ; first += nodesPerLock {
		r.WithCluster(func(cluster *speculator.Cluster) {
			for i := range chunk {
				chunk[i] = cluster.Speed(first + speculator.NodeID(i))
			}
		})
		for _, speed := range chunk {
			if speed.Host == "" {
				return speeds
			}
			if speed.Attempts > 0.01 {
				speeds = append(speeds, speed)
			}
		}
	}
}
