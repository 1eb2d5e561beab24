package watch

import (
	"time"

	"understudy/conf"
	"understudy/speculator"
)

// A Cause is why a job runs without Understudy, as logs and JSON name it.
type Cause string

// The first that applies is given, since installing the plugin would not mend those above NoPlugin.
const (
	NotRead        Cause = "not-read" // yet, or see Status.Err
	Uber           Cause = "uber"
	SpeculationOff Cause = "speculation-off"
	UnsafeOutput   Cause = "unsafe-output"
	NoPlugin       Cause = "no-plugin"
	NotLinked      Cause = "not-linked"
)

// A Status is what the watcher knows of a running job that has no link.
type Status struct {
	Cause Cause
	Text  string // the cause for an operator; it may quote the job's settings

	Polled time.Time // the latest good poll; zero if the job is not in the registry
	Err    error     // why the latest poll failed, or why the job is not watched
}

var unread = Status{Cause: NotRead, Text: "its ApplicationMaster has not been read yet"}

const uberText = "an uber job runs its tasks inside the ApplicationMaster, which never speculates"

// Explain gives the Cause of a finished job. NotLinked then means that nothing
// in its settings kept it from Understudy.
func Explain(config *conf.Config, tasks [2]int, uber bool) (Cause, string) {
	if uber {
		return Uber, uberText
	}
	settings, err := settingsOf(config, tasks[speculator.Reduce] > 0)
	if err != nil {
		return NotRead, err.Error()
	}
	return explain(tasks, &settings)
}

func explain(tasks [2]int, settings *jobSettings) (Cause, string) {
	speculation := settings.speculation()
	cause, text := SpeculationOff, "the job has switched speculation off"
	for kind, on := range []bool{speculation.Map, speculation.Reduce} {
		level := settings.levels[kind]
		switch {
		case !on || tasks[kind] == 0:
		case level.Level == speculator.LevelNone:
			cause, text = UnsafeOutput, level.Text
		case settings.hasPlugin:
			return NotLinked, "the job names the plugin, which has not reached this daemon: see its ApplicationMaster's log"
		default:
			return NoPlugin, "the job does not load the plugin"
		}
	}
	return cause, text
}
