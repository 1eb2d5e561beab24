package recording

import (
	"errors"
	"fmt"
	"time"

	"understudy/speculator"
)

// A Header is what is known when a job's recording begins.
type Header struct {
	ID, Name string
	Spec     speculator.Spec
	Why      [2]string // for each phase's level
	Priors   [2]speculator.PhasePrior
	Habits   speculator.Habits
}

// firstLine is a Header as it is written.
type firstLine struct {
	Version whole     `json:"understudy"`
	Job     string    `json:"job,omitempty"`
	Name    string    `json:"name,omitempty"`
	User    string    `json:"user,omitempty"`
	Maps    phaseLine `json:"maps"`
	Reduces phaseLine `json:"reduces"`

	SingleTask bool `json:"single_task,omitempty"`
	Sampled    bool `json:"sampled,omitempty"`

	ReportInterval   seconds `json:"report_interval_s"`
	TaskTimeout      seconds `json:"task_timeout_s"`
	MinBackups       int     `json:"min_backups"`
	ShareOfTasks     float64 `json:"share_of_tasks"`
	ShareOfRunning   float64 `json:"share_of_running"`
	PauseAfterLaunch seconds `json:"pause_after_launch_s"`
	PauseAfterNone   seconds `json:"pause_after_none_s"`
	BlacklistPercent int     `json:"blacklist_percent"`

	Habits speculator.Habits `json:"habits"`
}

type phaseLine struct {
	Tasks       whole                  `json:"tasks"`
	Sizes       []whole                `json:"sizes,omitempty"`
	Speculative bool                   `json:"speculative"`
	Level       string                 `json:"level"`
	Why         string                 `json:"why,omitempty"`
	MaxAttempts int                    `json:"max_attempts,omitempty"`
	History     *speculator.PhasePrior `json:"history,omitempty"`
}

// defaultHeader holds what a first line may leave out.
func defaultHeader() *Header {
	phase := speculator.PhaseSpec{Speculative: true, Level: speculator.LevelFull}
	spec := speculator.Spec{Phases: [2]speculator.PhaseSpec{phase, phase}, Rules: speculator.DefaultRules()}
	return &Header{Spec: spec, Habits: speculator.NewCluster().Habits}
}

func (h *Header) line() firstLine {
	rules := &h.Spec.Rules
	first := firstLine{
		Job: h.ID, Name: h.Name, User: h.Spec.User, SingleTask: h.Spec.SingleTask, Sampled: h.Spec.Sampled,
		ReportInterval: seconds(rules.ReportInterval), TaskTimeout: seconds(rules.TaskTimeout),
		MinBackups: rules.MinBackups, ShareOfTasks: rules.ShareOfTasks, ShareOfRunning: rules.ShareOfRunning,
		PauseAfterLaunch: seconds(rules.PauseAfterLaunch), PauseAfterNone: seconds(rules.PauseAfterNone),
		BlacklistPercent: rules.BlacklistPercent, Habits: h.Habits,
	}
	for kind, to := range first.phases() {
		phase := &h.Spec.Phases[kind]
		*to = phaseLine{whole(phase.Tasks), convert[whole](phase.Sizes), phase.Speculative, phase.Level.String(), h.Why[kind], phase.MaxAttempts, nil}
		if h.Priors[kind].Runs > 0 {
			to.History = &h.Priors[kind]
		}
	}
	return first
}

func (f *firstLine) phases() [2]*phaseLine { return [2]*phaseLine{&f.Maps, &f.Reduces} }

func (f *firstLine) header() (*Header, error) {
	h := &Header{ID: f.Job, Name: f.Name, Habits: f.Habits, Spec: speculator.Spec{
		SingleTask: f.SingleTask, Sampled: f.Sampled,
		Rules: speculator.Rules{
			ReportInterval: time.Duration(f.ReportInterval), TaskTimeout: time.Duration(f.TaskTimeout),
			MinBackups: f.MinBackups, ShareOfTasks: f.ShareOfTasks, ShareOfRunning: f.ShareOfRunning,
			PauseAfterLaunch: time.Duration(f.PauseAfterLaunch), PauseAfterNone: time.Duration(f.PauseAfterNone),
			BlacklistPercent: f.BlacklistPercent,
		},
	}}
	if min(f.ReportInterval, f.TaskTimeout, f.PauseAfterLaunch, f.PauseAfterNone) < 0 {
		return nil, errors.New("an interval, a time-out or a pause cannot be negative")
	}
	for kind, phase := range f.phases() {
		level, err := named("level", phase.Level, speculator.LevelNone, speculator.LevelFull)
		if err != nil {
			return nil, err
		}
		if phase.Tasks == 0 {
			phase.Tasks = whole(len(phase.Sizes))
		}
		h.Why[kind], h.Spec.Phases[kind] = phase.Why, speculator.PhaseSpec{
			Tasks: int(phase.Tasks), Sizes: convert[int64](phase.Sizes), Speculative: phase.Speculative, Level: level, MaxAttempts: phase.MaxAttempts,
		}
		if prior := phase.History; prior != nil {
			if len(prior.Heavy) > speculator.MaxHeavy {
				return nil, fmt.Errorf("history lists %d heavy tasks: the limit is %d", len(prior.Heavy), speculator.MaxHeavy)
			}
			prior.Runs = max(prior.Runs, 1)
			h.Priors[kind] = *prior
		}
	}
	if f.Maps.Tasks == 0 && f.Reduces.Tasks == 0 {
		return nil, errors.New(`the job has no tasks: give, say, "maps": {"tasks": 20}`)
	}
	return h, nil
}
