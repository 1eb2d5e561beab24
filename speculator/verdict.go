package speculator

import "time"

// An Action is what a verdict asks of the AM.
type Action uint8

// The AM cannot cancel a backup or choose its node, so these are all the levers.
const (
	NoAction Action = iota
	Launch          // start a backup beside the attempt
	Replace         // kill the attempt, which makes the AM start another
	Avoid           // keep the job's new attempts off the attempt's node
)

func (a Action) String() string { return nameOf(a, "none", "launch", "replace", "avoid") }

// A Verdict is the answer for one attempt.
type Verdict struct {
	Attempt AttemptID
	Node    NodeID
	Action  Action
	Reason  Reason
	Estimate
}

// An Estimate is the evidence behind a verdict. Zero stands for no estimate.
type Estimate struct {
	End  time.Duration // when the attempt should end if left alone
	Gain time.Duration // how much sooner a backup should end
}
