package audit

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"understudy/bridge/history"
	"understudy/bridge/levels"
	"understudy/conf"
	"understudy/speculator"
)

// unknown is the level of a job whose configuration could not be read.
const unknown = "unknown"

// A Job is the audit's row for one job. docs/history.md defines each figure.
type Job struct {
	ID       string    `json:"job"`
	Name     string    `json:"name"`
	User     string    `json:"user"`
	Queue    string    `json:"queue"`
	Status   string    `json:"status"` // UNKNOWN if the file stops before the job's end
	Finished time.Time `json:"finished,omitzero"`
	Wall     *Millis   `json:"wall_ms"` // nil if unknown
	Maps     int       `json:"maps"`
	Reduces  int       `json:"reduces"`
	Tally

	Map      Phase `json:"map"`
	Reduce   Phase `json:"reduce"`
	Plugin   bool  `json:"plugin"` // it ran under Understudy's plugin
	Restarts int   `json:"am_restarts"`

	File       string   `json:"file,omitempty"`
	Incomplete bool     `json:"incomplete"`
	Faults     []string `json:"faults,omitempty"`
}

// A Tally holds the figures that add up over jobs.
type Tally struct {
	Attempts  int `json:"attempts"`
	Succeeded int `json:"succeeded"`
	Failed    int `json:"failed"`
	Killed    int `json:"killed"`

	Backups       int `json:"backups"`
	BackupsWon    int `json:"backups_won"`
	BackupsLost   int `json:"backups_lost"`
	UnsafeBackups int `json:"unsafe_backups"`

	// Containers' time: of all attempts, of backups that lost, and of attempts that lost to a backup.
	Container Millis `json:"container_ms"`
	Wasted    Millis `json:"wasted_ms"`
	Overtaken Millis `json:"overtaken_ms"`

	// Jobs' time.
	StragglerLoss Millis `json:"straggler_ms"`
	SkewLoss      Millis `json:"skew_ms"`
	Saved         Millis `json:"estimated_saved_ms"`
	OptInSaving   Millis `json:"estimated_opt_in_saving_ms"`
}

func (t *Tally) add(other *Tally) {
	t.Attempts += other.Attempts
	t.Succeeded += other.Succeeded
	t.Failed += other.Failed
	t.Killed += other.Killed
	t.Backups += other.Backups
	t.BackupsWon += other.BackupsWon
	t.BackupsLost += other.BackupsLost
	t.UnsafeBackups += other.UnsafeBackups
	t.Container += other.Container
	t.Wasted += other.Wasted
	t.Overtaken += other.Overtaken
	t.StragglerLoss += other.StragglerLoss
	t.SkewLoss += other.SkewLoss
	t.Saved += other.Saved
	t.OptInSaving += other.OptInSaving
}

// A Phase is the audit of a job's maps or reduces.
type Phase struct {
	Type  history.TaskType `json:"-"`
	Tasks int              `json:"tasks"`

	Level       string `json:"level,omitempty"` // under Understudy; empty if there are no tasks
	Cause       string `json:"cause,omitempty"`
	Reason      string `json:"reason,omitempty"`
	SwitchedOff bool   `json:"switched_off"`
	// OptIn lists the settings that the job needs before Understudy gives the phase a backup.
	OptIn []string `json:"opt_in,omitempty"`

	Backups       int      `json:"backups"`
	Stragglers    int      `json:"stragglers"`
	StragglerLoss Millis   `json:"straggler_ms"`
	SkewLoss      Millis   `json:"skew_ms"`
	Saved         Millis   `json:"estimated_saved_ms"`
	Recoverable   Millis   `json:"estimated_recoverable_ms"` // by prompt backups
	Straggler     *Outlier `json:"last_straggler,omitempty"`
	Heavy         *Outlier `json:"last_heavy_task,omitempty"`
}

// An Outlier is a task with Factor times the expected time, or the usual input.
type Outlier struct {
	Task   int     `json:"task"`
	Node   string  `json:"node"`
	Factor float64 `json:"factor"`
}

// Phases returns the job's maps and reduces.
func (j *Job) Phases() [2]*Phase { return [2]*Phase{&j.Map, &j.Reduce} }

// Levels returns the level of each phase that has tasks, as in "full/none".
func (j Job) Levels() string {
	if j.Map.Level == "" || j.Reduce.Level == "" {
		return j.Map.Level + j.Reduce.Level
	}
	return j.Map.Level + "/" + j.Reduce.Level
}

func (p *Phase) forbidden() bool { return p.Level == speculator.LevelNone.String() }

// knownToSuffer tells output that a second attempt does harm from output that is only not known to be safe.
func (p *Phase) knownToSuffer() bool {
	return slices.Contains([]string{"direct-output", "shared-file"}, p.Cause)
}

// countAttempts makes the row, with the figures that need no comparison between tasks.
func countAttempts(job *history.Job) Job {
	sum := job.Totals()
	row := Job{
		ID: job.ID, Name: job.Name, User: job.User, Queue: job.Queue, Status: string(job.Status),
		Maps: len(job.Maps), Reduces: len(job.Reduces), Restarts: max(len(job.MasterStarts)-1, 0),
		Incomplete: job.Incomplete(), Faults: slices.Clone(job.Faults),
		Map: Phase{Type: history.Map, Tasks: len(job.Maps)}, Reduce: Phase{Type: history.Reduce, Tasks: len(job.Reduces)},
		Tally: Tally{
			Attempts: sum.Attempts, Succeeded: sum.Succeeded, Failed: sum.Failed, Killed: sum.Killed,
			Backups: sum.Backups, BackupsWon: sum.BackupsWon,
		},
	}
	if job.Status == history.Unfinished {
		row.Status = "UNKNOWN"
	}
	if job.Finish > 0 {
		row.Finished = job.Finish.Time()
	}
	if job.Finish > 0 && job.Launch > 0 {
		row.Wall = new(between(job.Launch, job.Finish))
	}
	for task, a := range job.Attempts() {
		held := between(a.Start, a.Finish)
		row.Container += held
		if a.Backup {
			row.Phases()[task.Type].Backups++
		}
		switch {
		case a.Backup && (a.Status == history.Killed || a.Status == history.Failed):
			row.BackupsLost++
			row.Wasted += held
		case a.LostRace:
			row.Overtaken += held
		}
	}
	return row
}

// readSettings fills in what the job's configuration, which may be nil, allows each phase.
func (j *Job) readSettings(config *conf.Config) {
	if config == nil {
		for _, phase := range j.Phases() {
			if phase.Tasks > 0 {
				phase.Level = unknown
			}
		}
		return
	}
	class, _ := config.Lookup(conf.SpeculatorClassKey)
	j.Plugin = class == conf.PluginClass
	singleTask, _ := config.Lookup(singleTaskKey)
	speculation, _ := config.Speculation() // a bad number takes its default, and only the switches matter
	switches := [2]bool{speculation.Map, speculation.Reduce}
	decisions := levels.Of(config.Map(), j.Reduces > 0)
	for i, phase := range j.Phases() {
		if phase.Tasks == 0 {
			continue
		}
		phase.Level, phase.Cause, phase.Reason = decisions[i].Level.String(), decisions[i].Cause, decisions[i].Text
		if phase.SwitchedOff = !switches[i]; phase.SwitchedOff {
			phase.OptIn = append(phase.OptIn, switchKey(phase.Type)+"=true")
		}
		if phase.forbidden() {
			phase.OptIn = append(phase.OptIn, fmt.Sprintf("understudy.%s.level=full", phase.Type))
			j.UnsafeBackups += phase.Backups
		}
		if phase.Tasks == 1 && !strings.EqualFold(singleTask, "true") {
			phase.OptIn = append(phase.OptIn, singleTaskKey+"=true")
		}
	}
}

const singleTaskKey = "understudy.single-task"

func switchKey(taskType history.TaskType) string {
	return fmt.Sprintf("mapreduce.%s.speculative", taskType)
}

// sumPhases adds the phases' times to the job's.
func (j *Job) sumPhases() {
	for _, phase := range j.Phases() {
		j.StragglerLoss += phase.StragglerLoss
		j.SkewLoss += phase.SkewLoss
		j.Saved += phase.Saved
		if len(phase.OptIn) > 0 {
			j.OptInSaving += phase.Recoverable
		}
	}
}
