package web

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"understudy/bridge/jobs"
	"understudy/speculator"
)

// A JobDetail is a job with the tasks that most deserve a look. Its times are on the job's own clock.
type JobDetail struct {
	Job
	Links   Links         `json:"links"`
	Now     Seconds       `json:"now_s"`
	Reasons []ReasonCount `json:"reasons"` // of all its running tasks, commonest first
	Tasks   []Task        `json:"tasks"`
}

// Links lead to Hadoop's own pages.
type Links struct {
	ResourceManager string `json:"resource_manager,omitempty"`
	History         string `json:"history,omitempty"` // which answers once the job has ended
}

// A Reason is a speculator.Reason.
type Reason struct {
	Name string `json:"reason"`
	Text string `json:"text"`
}

func reasonOf(reason speculator.Reason) Reason { return Reason{reason.String(), reason.Text()} }

// A ReasonCount is how many running tasks have one reason.
type ReasonCount struct {
	Reason
	Tasks int `json:"tasks"`
}

// A Task has the attempts that are running or have lately ended, oldest first.
type Task struct {
	Type     string    `json:"type"`
	Number   int32     `json:"number"`
	Concern  string    `json:"concern"`
	Attempts []Attempt `json:"attempts"`
}

// An Attempt has no Start before its launch, and no End while it runs.
type Attempt struct {
	ID       string   `json:"id"`
	Number   int32    `json:"-"`
	State    string   `json:"state"`
	Stage    string   `json:"stage"`
	Node     string   `json:"node"`
	Progress float64  `json:"progress"`
	Start    *Seconds `json:"start_s,omitempty"`
	End      *Seconds `json:"end_s,omitempty"`

	Verdict *Verdict `json:"verdict,omitempty"` // while it runs
	Backup  *Backup  `json:"backup,omitempty"`
	Would   *Would   `json:"would,omitempty"`
}

// A Verdict is the latest on a running attempt.
type Verdict struct {
	Reason
	Withheld bool     `json:"withheld"` // the policy wanted to act, and a limit stopped it
	End      *Seconds `json:"estimated_end_s,omitempty"`
	Gain     Seconds  `json:"estimated_gain_s"`
}

// A Backup says who launched an attempt beside another, and why if Understudy did.
type Backup struct {
	By string `json:"by"` // understudy, hadoop, or unknown if it ended before the daemon saw it
	*Reason
	Saved Seconds `json:"estimated_saving_s"`
}

// Would is a request that was only shown.
type Would struct {
	Action string `json:"action"`
	Reason
	At   Seconds `json:"at_s"`
	Gain Seconds `json:"estimated_gain_s"`
}

func (s *Server) job(r *http.Request, who viewer) (JobDetail, error) {
	selection, err := selectionOf(r)
	if err != nil {
		return JobDetail{}, err
	}
	id, cluster := strings.Replace(r.PathValue("id"), "application_", "job_", 1), s.sources.Cluster()
	timeline, found := s.sources.Jobs.Timeline(id, selection)
	e := entry{&timeline.Summary, stateOf(&timeline.Summary, cluster)}
	if app, listed := cluster.Jobs[id]; listed && !found {
		e, found = unreadEntry(&app), true
	}
	if !found || !s.gate.rules.mayView(who, e.Summary) {
		return JobDetail{}, refusal{http.StatusNotFound, fmt.Sprintf("%.60q is not running, did not end lately, or is not yours to see", id)}
	}
	detail := JobDetail{Job: s.describe(e, cluster), Now: seconds(e.Now), Reasons: countReasons(timeline.Reasons), Tasks: make([]Task, len(timeline.Tasks))}
	if base := cluster.ResourceManager.URL; base != "" {
		detail.Links.ResourceManager = base + "/cluster/app/application_" + strings.TrimPrefix(id, "job_")
	}
	if s.historyServer != "" {
		detail.Links.History = s.historyServer + "/jobhistory/job/" + id
	}
	for i, task := range timeline.Tasks {
		detail.Tasks[i] = Task{task.Kind.String(), task.Number, task.Concern.String(), make([]Attempt, len(task.Attempts))}
		for j := range task.Attempts {
			detail.Tasks[i].Attempts[j] = attemptOf(id, &task.Attempts[j])
		}
	}
	return detail, nil
}

// taskName takes "m 12", "map 12", "r_000003", and a whole task or attempt ID.
var taskName = regexp.MustCompile(`(?i)^(?:(?:task|attempt)_\d+_\d+_)?(m|map|r|reduce)[ _]*(\d{1,9})(?:[_.]\d+)?$`)

func selectionOf(r *http.Request) (selection jobs.Selection, err error) {
	if name := strings.ToLower(parameter(r, "reason")); name != "" {
		all := speculator.Reasons()
		at := slices.IndexFunc(all, func(reason speculator.Reason) bool { return reason.String() == name })
		if at < 0 {
			return selection, badRequest("reason", name, "a reason's name, such as on-schedule")
		}
		selection.Reason = &all[at]
	}
	if name := parameter(r, "task"); name != "" {
		parts := taskName.FindStringSubmatch(name)
		if parts == nil {
			return selection, badRequest("task", name, `"map 12", "reduce 3", or a task's or attempt's ID`)
		}
		number, _ := strconv.Atoi(parts[2]) // nine digits fit
		selection.Task = &speculator.AttemptID{Task: int32(number)}
		if strings.EqualFold(parts[1][:1], "r") {
			selection.Task.Kind = speculator.Reduce
		}
	}
	switch state := strings.ToLower(parameter(r, "state")); state {
	case "", ended:
		selection.Ended = state == ended
	default:
		return selection, badRequest("state", state, ended)
	}
	selection.Limit, err = number(r, "limit", usualRows, 1, maxRows)
	return selection, err
}

func countReasons(tasks map[speculator.Reason]int) []ReasonCount {
	counts := make([]ReasonCount, 0, len(tasks))
	for reason, count := range tasks {
		counts = append(counts, ReasonCount{reasonOf(reason), count})
	}
	slices.SortFunc(counts, func(a, b ReasonCount) int { return cmp.Or(cmp.Compare(b.Tasks, a.Tasks), cmp.Compare(a.Name, b.Name)) })
	return counts
}

func attemptOf(jobID string, a *jobs.Attempt) Attempt {
	attempt := Attempt{ID: jobs.AttemptName(jobID, a.ID), Number: a.ID.Number, State: a.State.String(), Stage: a.Stage.String(), Node: a.Host}
	if a.Progress > 0 { // a task may claim anything, NaN too
		attempt.Progress = math.Round(1000*min(float64(a.Progress), 1)) / 1000
	}
	if a.Start != speculator.NotStarted {
		attempt.Start = new(seconds(a.Start))
	}
	if a.State.Ended() {
		attempt.End = new(seconds(a.At))
	} else {
		attempt.Verdict = &Verdict{Reason: reasonOf(a.Reason), Withheld: a.Reason.Withheld(), Gain: seconds(a.Gain)}
		if end := cmp.Or(a.End, backupEnd(a)); end != 0 {
			attempt.Verdict.End = new(seconds(end))
		}
	}
	switch origin := a.Origin; {
	case origin.Known:
		attempt.Backup = &Backup{By: origin.By.String(), Saved: seconds(origin.Saved)}
		if origin.By == jobs.ByUnderstudy {
			attempt.Backup.Reason = new(reasonOf(origin.Reason))
		}
	case a.Backup:
		attempt.Backup = &Backup{By: "unknown"}
	}
	if shown := a.Shown; shown.Action != speculator.NoAction {
		attempt.Would = &Would{shown.Action.String(), reasonOf(shown.Reason), seconds(shown.At), seconds(shown.Gain)}
	}
	return attempt
}

// backupEnd carries a backup's pace so far forward, since policies estimate only what they might double.
func backupEnd(a *jobs.Attempt) time.Duration {
	const leastProgress = 0.05
	if a.Backup && a.Start != speculator.NotStarted && a.Progress >= leastProgress {
		return a.Start + time.Duration(float64(a.At-a.Start)/min(float64(a.Progress), 1))
	}
	return 0
}
