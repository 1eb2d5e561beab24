package jobs

import (
	"fmt"
	"strconv"
	"strings"

	"understudy/bridge/levels"
	"understudy/bridge/recurrence"
	"understudy/conf"
	"understudy/speculator"
)

// A Source is how the daemon learns of a job's attempts.
type Source uint8

// Only a linked job can be sent requests.
const (
	Linked  Source = iota // from its plugin
	Watched               // from its AM's REST API
)

func (s Source) String() string { return [...]string{"linked", "watched"}[s] }

// Info is what is known of a job before its attempts. Its owner chose the texts.
type Info struct {
	ID, User, Name string
	Source         Source

	Tasks    [2]int             // by speculator.Kind
	Levels   [2]levels.Decision // likewise
	Sizes    []int64            // the maps' input bytes; nil if unknown
	Settings map[string]string  // those of plugin.SharedKeys that the job sets
}

// firstRoom is the memory reserved for running attempts; a wider job grows it.
const firstRoom = 64

// AttemptName returns an attempt's ID as Hadoop writes it.
func AttemptName(jobID string, id speculator.AttemptID) string {
	return fmt.Sprintf("attempt_%s_%.1s_%06d_%d", strings.TrimPrefix(jobID, "job_"), id.Kind, id.Task, id.Number)
}

func (i *Info) tasks() int { return i.Tasks[speculator.Map] + i.Tasks[speculator.Reduce] }

// spec is usable even with an error, which names the settings left at their defaults.
func (i *Info) spec() (speculator.Spec, error) {
	settings, err := conf.ReadSpeculation(func(key string) (string, bool) {
		value, ok := i.Settings[key]
		return value, ok
	})
	spec := speculator.Spec{
		Rules: speculator.Rules{
			MinBackups:       settings.MinimumAllowedTasks,
			ShareOfTasks:     settings.TotalTasksCap,
			ShareOfRunning:   settings.RunningTasksCap,
			PauseAfterLaunch: settings.RetryAfterSpeculate,
			PauseAfterNone:   settings.RetryAfterNoSpeculate,
			ReportInterval:   settings.ReportInterval,
			TaskTimeout:      settings.TaskTimeout,
			BlacklistPercent: i.blacklistPercent(),
		},
		User:       i.User,
		SingleTask: strings.EqualFold(i.Settings["understudy.single-task"], "true"),
		Recurrence: recurrence.Key(i.settingOrOwner),
		Sampled:    i.Source == Watched,
		Room:       firstRoom,
	}
	for kind, on := range []bool{settings.Map, settings.Reduce} {
		spec.Phases[kind] = speculator.PhaseSpec{Tasks: i.Tasks[kind], Speculative: on, Level: i.Levels[kind].Level}
		// An unset or bad value gives 0, which is Hadoop's default to the engine.
		spec.Phases[kind].MaxAttempts, _ = strconv.Atoi(i.Settings["mapreduce."+speculator.Kind(kind).String()+".maxattempts"])
	}
	spec.Phases[speculator.Map].Sizes = i.Sizes
	return spec, err
}

// settingOrOwner keeps a job from claiming another user's priors.
func (i *Info) settingOrOwner(key string) string {
	if key == "mapreduce.job.user.name" {
		return i.User
	}
	return i.Settings[key]
}

func (i *Info) blacklistPercent() int {
	const prefix = "yarn.app.mapreduce.am.job.node-blacklisting."
	if strings.EqualFold(i.Settings[prefix+"enable"], "false") {
		return 0
	}
	if percent, err := strconv.Atoi(i.Settings[prefix+"ignore-threshold-node-percent"]); err == nil {
		return max(percent, 0)
	}
	return speculator.DefaultRules().BlacklistPercent
}
