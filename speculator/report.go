package speculator

import "time"

// A Kind tells a job's maps from its reduces.
type Kind uint8

// The two phases of a job.
const (
	Map Kind = iota
	Reduce
)

// Kinds lists the phases in the order that Hadoop scans them.
var Kinds = [...]Kind{Map, Reduce}

func (k Kind) String() string { return nameOf(k, "map", "reduce") }

// A State is where an attempt stands in its life.
type State uint8

// An attempt only moves down this list, though it may skip states.
const (
	Unseen     State = iota // never reported
	Waiting                 // for a container
	Starting                // has a container that is not yet launched
	Running                 // launched
	Committing              // has asked to commit its output
	Succeeded               // a map can still turn Failed or Killed, when its output is lost
	Failed
	Killed
	Abandoned // failed, and its task will not be tried again
)

func (s State) String() string {
	return nameOf(s, "unseen", "waiting", "starting", "running", "committing", "succeeded", "failed", "killed", "abandoned")
}

// HasContainer reports whether the attempt occupies a node.
func (s State) HasContainer() bool { return s >= Starting && s <= Committing }

// Ended reports whether the attempt is over.
func (s State) Ended() bool { return s >= Succeeded }

// A Stage is the step of its work that an attempt last reported.
type Stage uint8

// The stages, which Hadoop calls phases.
const (
	StageStart Stage = iota
	StageMap
	StageShuffle
	StageSort
	StageReduce
	StageCleanup
)

func (s Stage) String() string {
	return nameOf(s, "start", "map", "shuffle", "sort", "reduce", "cleanup")
}

// An AttemptID names an attempt within its job, with Hadoop's own numbers.
type AttemptID struct {
	Kind   Kind
	Task   int32
	Number int32
}

// A Report is an attempt's whole present state, so repeating one changes
// nothing and a job can be rebuilt from the latest report of each attempt.
type Report struct {
	ID     AttemptID
	State  State
	Stage  Stage
	Backup bool // it was created beside another live attempt of its task
	Node   NodeID

	// Progress is what the task claims: usually 0 to 1, but it can be anything.
	Progress float32

	Requested time.Duration // when it asked for a container
	Start     time.Duration // when it was launched, or NotStarted
	// At is when its last progress report reached the AM, or Start before the
	// first. For an attempt that has ended, it is the end.
	At time.Duration

	Bytes   int64 // input read by a map; fetched by a reduce's shuffle
	Records int64 // input records
	Written int64 // output records
}

// NotStarted is the Start of an attempt that has not been launched, or whose
// launch the AM did not see because it recovered the attempt after a restart.
const NotStarted time.Duration = -1 << 62

func nameOf[T ~uint8](value T, names ...string) string {
	if int(value) >= len(names) {
		return "unknown"
	}
	return names[value]
}
