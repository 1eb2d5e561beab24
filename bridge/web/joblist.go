package web

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"understudy/bridge/jobs"
	"understudy/bridge/watch"
	"understudy/bridge/yarn"
	"understudy/speculator"
)

const (
	// lingering is how long the ResourceManager may go on listing a job that has ended.
	lingering = 20 * time.Second
	// A job's data is stale after this long with no news.
	linkedStaleAfter  = 10 * time.Second
	watchedStaleAfter = time.Minute
)

// The states of a job.
const (
	linked    = "linked"
	watched   = "watched"
	unwatched = "unwatched" // the ResourceManager lists it, and nothing is known of its tasks
	ended     = "ended"
)

var states = []string{linked, watched, unwatched, ended}

// A Job is one row of the list.
type Job struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	User  string `json:"user"`
	Queue string `json:"queue,omitempty"`
	State string `json:"state"`

	Without *Without `json:"without_understudy,omitempty"`
	Age     Seconds  `json:"age_s"` // since the daemon last heard of its tasks
	Stale   bool     `json:"stale"`

	Map         Phase   `json:"map"`
	Reduce      Phase   `json:"reduce"`
	Backups     Backups `json:"backups"`
	WouldLaunch int     `json:"would_launch"`
	OptInSaving Seconds `json:"estimated_opt_in_saving_s"`
}

// Without is why a running job gets no help.
type Without struct {
	Cause watch.Cause `json:"cause"`
	Text  string      `json:"text"`
	Error string      `json:"error,omitempty"` // why it cannot be watched
}

// A Phase is a job's maps or its reduces.
type Phase struct {
	Tasks       int    `json:"tasks"`
	Finished    int    `json:"finished"`
	Running     int    `json:"running"`
	Speculative bool   `json:"speculative"`
	Level       string `json:"level,omitempty"` // empty in a phase with no tasks
	LevelText   string `json:"level_text,omitempty"`
}

// A JobList holds the jobs that its viewer may see.
type JobList struct {
	Window
	Jobs []Job `json:"jobs"`
}

// An entry is a job that the registry or the ResourceManager knows of.
type entry struct {
	*jobs.Summary
	state string
}

func stateOf(job *jobs.Summary, cluster *yarn.Snapshot) string {
	if job.Open {
		return job.Source.String()
	}
	if _, listed := cluster.Jobs[job.ID]; listed && cluster.Taken.Sub(lastHeard(job)) > lingering {
		return unwatched
	}
	return ended
}

func lastHeard(job *jobs.Summary) time.Time { return cmp.Or(job.DecidedAt, job.Opened) }

func unreadEntry(app *yarn.App) entry {
	return entry{&jobs.Summary{ID: app.JobID(), User: app.User, Name: app.Name}, unwatched}
}

func (s *Server) entries(cluster *yarn.Snapshot) []entry {
	summaries := s.sources.Jobs.Summaries()
	entries, known := make([]entry, 0, len(summaries)), make(map[string]bool, len(summaries))
	for i := range summaries {
		entries, known[summaries[i].ID] = append(entries, entry{&summaries[i], stateOf(&summaries[i], cluster)}), true
	}
	for id, app := range cluster.Jobs {
		if !known[id] {
			entries = append(entries, unreadEntry(&app))
		}
	}
	return entries
}

// orders give the number by which a list is sorted, highest first.
var orders = map[string]func(job *jobs.Summary) int{
	"backups": func(job *jobs.Summary) int {
		return job.Backups[jobs.ByUnderstudy].Launched + job.WouldLaunch + min(int(job.OptInSaving), 1)
	},
	"saving": func(job *jobs.Summary) int { return int(job.Backups[jobs.ByUnderstudy].Saved + job.OptInSaving) },
	"tasks": func(job *jobs.Summary) int {
		return job.Phases[speculator.Map].Tasks + job.Phases[speculator.Reduce].Tasks
	},
	"newest": func(*jobs.Summary) int { return 0 },
}

func (s *Server) jobList(r *http.Request, who viewer) (JobList, error) {
	state, order := strings.ToLower(parameter(r, "state")), strings.ToLower(cmp.Or(parameter(r, "sort"), "backups"))
	if state != "" && !slices.Contains(states, state) {
		return JobList{}, badRequest("state", state, "one of "+strings.Join(states, ", "))
	}
	weigh := orders[order]
	if weigh == nil {
		return JobList{}, badRequest("sort", order, "one of "+strings.Join(slices.Sorted(maps.Keys(orders)), ", "))
	}
	cluster := s.sources.Cluster()
	search := strings.Replace(strings.ToLower(parameter(r, "q")), "application_", "job_", 1)
	entries := slices.DeleteFunc(s.entries(cluster), func(e entry) bool {
		return state != "" && e.state != state || !s.gate.rules.mayView(who, e.Summary) || search != "" && !e.mentions(search, cluster)
	})
	slices.SortFunc(entries, func(a, b entry) int {
		if (a.state == ended) != (b.state == ended) {
			return cmp.Compare(slices.Index(states, a.state), slices.Index(states, b.state))
		}
		// A longer ID has a higher number.
		return cmp.Or(cmp.Compare(weigh(b.Summary), weigh(a.Summary)), cmp.Compare(len(b.ID), len(a.ID)), strings.Compare(b.ID, a.ID))
	})
	entries, window, err := window(r, entries)
	list := JobList{window, make([]Job, len(entries))}
	for i, e := range entries {
		list.Jobs[i] = s.describe(e, cluster)
	}
	return list, err
}

func (e entry) mentions(search string, cluster *yarn.Snapshot) bool {
	return slices.ContainsFunc([]string{e.ID, e.User, e.Name, cluster.Jobs[e.ID].Queue}, func(text string) bool {
		return strings.Contains(strings.Replace(strings.ToLower(clip(text)), "application_", "job_", 1), search)
	})
}

func (s *Server) describe(e entry, cluster *yarn.Snapshot) Job {
	job := Job{
		ID: e.ID, Name: clip(e.Name), User: clip(e.User), Queue: clip(cluster.Jobs[e.ID].Queue), State: e.state,
		Map: phaseOf(e.Phases[speculator.Map]), Reduce: phaseOf(e.Phases[speculator.Reduce]),
		Backups: backupsOf(e.Backups), WouldLaunch: e.WouldLaunch, OptInSaving: seconds(e.OptInSaving),
	}
	var age time.Duration
	if heard := lastHeard(e.Summary); !heard.IsZero() {
		age = time.Since(heard)
	}
	job.Age = seconds(age)
	switch e.state {
	case linked:
		job.Stale = age > linkedStaleAfter
	case watched, unwatched:
		job.Without = &Without{Cause: watch.NotRead, Text: "it has no link, and has not been watched"}
		if status, ok := s.sources.Watch.Status(e.ID); ok {
			job.Without = &Without{status.Cause, clip(status.Text), errorText(status.Err)}
		}
		job.Stale = age > watchedStaleAfter || age > 0 && (job.Without.Error != "" || e.state == unwatched)
	}
	return job
}

func phaseOf(p jobs.PhaseSummary) Phase {
	if p.Tasks == 0 {
		return Phase{}
	}
	return Phase{p.Tasks, p.Finished, p.Running, p.Speculative, p.Level.Level.String(), clip(p.Level.Text)}
}
