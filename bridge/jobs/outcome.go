package jobs

// An Outcome is what a plugin made of a request. The order is the protocol's.
type Outcome uint8

// All but Applied are refusals, which change nothing. docs/protocol.md explains each.
const (
	Applied Outcome = iota
	Stale
	Unknown
	SwitchedOff
	Level
	SingleTask
	NotRunning
	Committing
	HasBackup
	CapReached
	Failures
	OnlyAttempt
	ReplacedEnough
	TooFewNodes
	AlreadyAvoided

	outcomeCount
)

var outcomeNames = [outcomeCount]string{
	"applied", "stale", "unknown", "switched-off", "level", "single-task", "not-running", "committing",
	"has-backup", "cap-reached", "failures", "only-attempt", "replaced-enough", "too-few-nodes", "already-avoided",
}

func (o Outcome) String() string { return outcomeNames[o] }

// Valid reports whether the outcome is one of those above.
func (o Outcome) Valid() bool { return o < outcomeCount }
