package speculator

import (
	"fmt"
	"time"
)

// MaxTasks is the most tasks that one job may have.
const MaxTasks = 2_000_000

const defaultMaxAttempts = 4

// A Level says how much a phase's output can bear being produced twice.
type Level uint8

// The levels, safest first.
const (
	LevelNone     Level = iota // no backups
	LevelCautious              // backups once Hadoop's gate is open; no kills
	LevelFull                  // all that the policy does
)

func (l Level) String() string { return nameOf(l, "none", "cautious", "full") }

// A Spec is what is known of a job before its tasks run.
type Spec struct {
	Phases [2]PhaseSpec // by Kind
	Rules  Rules

	// SingleTask opts in to backups in a phase of one task.
	SingleTask bool
	// Recurrence is the same for all runs of a recurring job, and empty if unknown.
	Recurrence string
	// Sampled marks reports that are second-hand: roughly timed, without sizes, and
	// with nodes only for the slow. The Cluster learns nothing from them.
	Sampled bool
	// User owns the job. One user's jobs alone cannot turn others' jobs against a node.
	User string

	// Room is how many attempts with containers to reserve memory for. Zero
	// reserves for every task and its backup. Observe allocates only beyond it.
	Room int
}

// A PhaseSpec describes a job's maps or its reduces.
type PhaseSpec struct {
	Tasks       int
	Sizes       []int64 // input bytes by task; nil, or 0 for a task, if unknown
	Speculative bool    // the job's own switch
	Level       Level
	MaxAttempts int // the failures at which a task fails the job; 0 for Hadoop's default
}

// Rules are the job's Hadoop settings that bear on speculation.
type Rules struct {
	// Live backups are capped by the largest of these three.
	MinBackups     int
	ShareOfTasks   float64
	ShareOfRunning float64

	// The hadoop policy's pauses between scans.
	PauseAfterLaunch time.Duration
	PauseAfterNone   time.Duration

	ReportInterval time.Duration // 0 if tasks send no periodic reports
	TaskTimeout    time.Duration // 0 if a silent attempt is never failed

	// BlacklistPercent is the share of nodes at which the AM starts to ignore
	// its blacklist; 0 if it keeps none.
	BlacklistPercent int
}

// DefaultRules returns Hadoop's defaults.
func DefaultRules() Rules {
	return Rules{
		MinBackups:       10,
		ShareOfTasks:     0.01,
		ShareOfRunning:   0.1,
		PauseAfterLaunch: 15 * time.Second,
		PauseAfterNone:   time.Second,
		ReportInterval:   6 * time.Second,
		TaskTimeout:      10 * time.Minute,
		BlacklistPercent: 33,
	}
}

// Cap is the most backups that may be live in a phase, rounded as Hadoop does.
func (r *Rules) Cap(tasks, runningTasks int) int {
	byTasks := javaInt(max(float64(r.MinBackups), r.ShareOfTasks*float64(tasks)))
	return javaInt(max(float64(byTasks), r.ShareOfRunning*float64(runningTasks)))
}

func (s *Spec) check() error {
	for _, kind := range Kinds {
		phase := &s.Phases[kind]
		if phase.Tasks < 0 || phase.Tasks > MaxTasks {
			return fmt.Errorf("a job cannot have %d %s tasks: the limit is %d", phase.Tasks, kind, MaxTasks)
		}
		if phase.Sizes != nil && len(phase.Sizes) != phase.Tasks {
			return fmt.Errorf("%d sizes given for %d %s tasks", len(phase.Sizes), phase.Tasks, kind)
		}
	}
	if tasks := s.Phases[Map].Tasks + s.Phases[Reduce].Tasks; tasks > MaxTasks {
		return fmt.Errorf("a job cannot have %d tasks: the limit is %d", tasks, MaxTasks)
	}
	return nil
}
