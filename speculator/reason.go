package speculator

// A Reason says why a verdict is what it is.
type Reason uint8

// Reasons given by policies.
const (
	NotJudged Reason = iota
	Straggling
	OnSchedule
	TooNew
	TooLate
	HasBackup
	IsCommitting
	GateClosed
	ContainersPending
	NotTheWorst
	OnSlowNode
	SlowedDown
	Stalled
	CannotWin
	InDoubt
	NotCritical
	NoHeadroom
	Widespread
	HeavyWork
	WaitingForMaps

	// The limits' reasons, from here to the end, say why a proposal was withheld.
	CapReached
	SwitchedOff
	UnsafeOutput
	SingleTask
	CautiousLevel
	TaskOver
	NotRunning
	Failures
	AlreadyAsked
	OnlyAttempt
	ReplacedEnough
	TooFewNodes
	AlreadyAvoided

	reasonCount
)

var reasons = [reasonCount]struct{ name, text string }{
	NotJudged:         {"not-judged", "the policy has not looked at it yet"},
	Straggling:        {"straggling", "a backup should finish first"},
	OnSchedule:        {"on-schedule", "it is keeping pace"},
	TooNew:            {"too-new", "it has not run long enough to judge"},
	TooLate:           {"too-late", "it should finish before a backup could"},
	HasBackup:         {"has-backup", "its task already has a second attempt"},
	IsCommitting:      {"committing", "its task is committing its output"},
	GateClosed:        {"gate-closed", "too few tasks have finished: Hadoop waits for one, and for 5%"},
	ContainersPending: {"containers-pending", "other attempts are still waiting for containers"},
	NotTheWorst:       {"not-the-worst", "another task gains more, and Hadoop launches one backup at a time"},
	OnSlowNode:        {"slow-node", "its node is slowing the attempts that run there"},
	SlowedDown:        {"slowed-down", "it has fallen well below its own earlier speed"},
	Stalled:           {"stalled", "it has stopped moving for longer than pauses last"},
	CannotWin:         {"cannot-win", "a new attempt should finish before either of its task's two"},
	InDoubt:           {"in-doubt", "it looks slow, but a backup is not yet worth the risk of waste"},
	NotCritical:       {"not-critical", "it is slow, but other tasks will end later still"},
	NoHeadroom:        {"no-headroom", "it is slow, but a backup would wait for a container and take it from other work"},
	Widespread:        {"widespread", "many of its peers are as troubled, so a backup would be too"},
	HeavyWork:         {"heavy-task", "both attempts of its task are slow on sound nodes, so the work is heavy"},
	WaitingForMaps:    {"waiting-for-maps", "it is waiting for maps to finish, as a backup would"},

	CapReached:     {"cap-reached", "the phase has as many live backups as the job allows"},
	SwitchedOff:    {"switched-off", "the job has switched speculation off for this phase"},
	UnsafeOutput:   {"unsafe-output", "its output is not known to be safe to write twice"},
	SingleTask:     {"single-task", "a phase of one task gets a backup only if the job opts in"},
	CautiousLevel:  {"cautious-level", "the phase's level allows only backups, once a task and 5% have finished"},
	TaskOver:       {"task-over", "its task has finished"},
	NotRunning:     {"not-running", "it has not been launched yet"},
	Failures:       {"failures", "a backup of its task has failed, or one more failure would fail the job"},
	AlreadyAsked:   {"already-asked", "the AM has yet to act on an earlier request, or has just refused one"},
	OnlyAttempt:    {"only-attempt", "it is its task's only running attempt"},
	ReplacedEnough: {"replaced-enough", "its task has had as many attempts replaced as is allowed"},
	TooFewNodes:    {"too-few-nodes", "avoiding its node would leave the job too few others"},
	AlreadyAvoided: {"already-avoided", "the job is already kept off its node"},
}

// String returns the reason's short name, as logs and JSON show it.
func (r Reason) String() string { return reasons[r].name }

// Text explains the reason to an operator.
func (r Reason) Text() string { return reasons[r].text }

// Withheld reports whether a limit stopped something that the policy wanted.
func (r Reason) Withheld() bool { return r >= CapReached }

// Reasons lists every reason.
func Reasons() []Reason {
	all := make([]Reason, reasonCount)
	for i := range all {
		all[i] = Reason(i)
	}
	return all
}
