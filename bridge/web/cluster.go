package web

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"understudy/bridge/audit"
	"understudy/bridge/jobs"
	"understudy/speculator"
)

// slowChance is the chance from which a node is called slow.
const slowChance = 0.5

// Status is what every page says of the daemon.
type Status struct {
	Mode            string          `json:"mode"` // acting, paused or dry-run
	Policy          string          `json:"policy"`
	Started         time.Time       `json:"started"`
	ResourceManager ResourceManager `json:"resource_manager"`
}

// ResourceManager says how fresh the list of jobs is.
type ResourceManager struct {
	URL   string    `json:"url,omitempty"`
	Read  time.Time `json:"read,omitzero"` // the latest good poll
	Stale bool      `json:"stale"`
	Error string    `json:"error,omitempty"`
	Nodes int       `json:"nodes"`
}

// A Cluster adds up all jobs. It names none, so every viewer sees the same.
type Cluster struct {
	Status
	Jobs        JobCounts `json:"jobs"`
	Backups     Backups   `json:"backups"`
	WouldLaunch uint64    `json:"would_launch"`
	SlowNodes   int       `json:"slow_nodes"`

	Slowest []speculator.NodeSpeed `json:"-"`
}

// JobCounts are of running jobs.
type JobCounts struct {
	Linked    int `json:"linked"`
	Watched   int `json:"watched"`
	Unwatched int `json:"unwatched"`
}

// Backups are counted by who launched them.
type Backups struct {
	Understudy Tally `json:"understudy"`
	Hadoop     Tally `json:"hadoop"`
}

// A Tally is a jobs.Tally.
type Tally struct {
	Launched int     `json:"launched"`
	Won      int     `json:"won"`
	Lost     int     `json:"lost"`
	Spent    Seconds `json:"container_s"`
	Wasted   Seconds `json:"wasted_s"`
	Saved    Seconds `json:"estimated_saving_s"`
}

func backupsOf(tallies [2]jobs.Tally) Backups {
	convert := func(t jobs.Tally) Tally {
		return Tally{t.Launched, t.Won, t.Lost, seconds(t.Spent), seconds(t.Wasted), seconds(t.Saved)}
	}
	return Backups{convert(tallies[jobs.ByUnderstudy]), convert(tallies[jobs.ByHadoop])}
}

var modes = []string{"acting", "paused", "dry-run"}

func (s *Server) status() Status {
	daemon, cluster := s.sources.Daemon(), s.sources.Cluster()
	mode := modes[0]
	switch {
	case daemon.Paused:
		mode = modes[1]
	case daemon.DryRun:
		mode = modes[2]
	}
	return Status{mode, daemon.Policy, s.started.UTC(), ResourceManager{
		cluster.ResourceManager.URL, cluster.Taken.UTC(), !cluster.Fresh(), errorText(cluster.Err), cluster.Headroom.ActiveNodes,
	}}
}

func (s *Server) cluster(*http.Request, viewer) (Cluster, error) {
	totals, slow := s.sources.Jobs.Totals(), s.slowNodes()
	return Cluster{
		Status: s.status(), Jobs: s.countJobs(&totals), Backups: backupsOf(totals.Backups), WouldLaunch: totals.Shown[speculator.Launch],
		SlowNodes: len(slow), Slowest: slow[:min(len(slow), 8)],
	}, nil
}

func (s *Server) countJobs(totals *jobs.Totals) JobCounts {
	counts, snapshot := JobCounts{Linked: totals.Jobs[jobs.Linked], Watched: totals.Jobs[jobs.Watched]}, s.sources.Cluster()
	for id := range snapshot.Jobs {
		if summary, known := s.sources.Jobs.Summary(id); !known || stateOf(&summary, snapshot) == unwatched {
			counts.Unwatched++
		}
	}
	return counts
}

func (s *Server) slowNodes() []speculator.NodeSpeed {
	return slowestFirst(slices.DeleteFunc(s.sources.Jobs.NodeSpeeds(), func(node speculator.NodeSpeed) bool { return node.ChanceSlow < slowChance }))
}

func slowestFirst(nodes []speculator.NodeSpeed) []speculator.NodeSpeed {
	slices.SortFunc(nodes, func(a, b speculator.NodeSpeed) int {
		return cmp.Or(cmp.Compare(a.Speed, b.Speed), cmp.Compare(a.Host, b.Host))
	})
	return nodes
}

// A NodeList is slowest first.
type NodeList struct {
	Window
	Nodes []speculator.NodeSpeed `json:"nodes"`
}

func (s *Server) nodes(r *http.Request, _ viewer) (NodeList, error) {
	nodes, window, err := window(r, slowestFirst(s.sources.Jobs.NodeSpeeds()))
	return NodeList{window, append([]speculator.NodeSpeed{}, nodes...)}, err
}

func (s *Server) history(_ *http.Request, who viewer) (*audit.Report, error) {
	if !s.gate.rules.isAdmin(who) {
		return nil, refusal{http.StatusForbidden, "the audit names every user's jobs, so only the cluster's administrators may see it"}
	}
	return s.sources.Audit.Report(), nil
}
