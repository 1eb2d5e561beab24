package speculator

import (
	"math/bits"
	"time"
)

// A Phase is a job's maps or its reduces. Policies may read its fields.
type Phase struct {
	PhaseSpec
	Kind Kind

	// Leads has the oldest attempt with a container of each task that has one.
	// Tasks that have finished or not begun are not in it, so a scan of it costs
	// what is running.
	Leads []Slot

	Finished int // tasks that have succeeded or been abandoned
	Waiting  int // attempts waiting for a container
	Backups  int // live attempts beyond each task's first, and launches asked for

	tasks []task
}

// GateOpen is Hadoop's condition for any backup: a task and 5% have finished.
func (p *Phase) GateOpen() bool {
	return p.Finished >= 1 && float32(p.Finished)/float32(p.Tasks) >= 0.05
}

// Size returns a task's input bytes, or 0 if they are not known.
func (p *Phase) Size(task int32) int64 {
	if p.Sizes == nil {
		return 0
	}
	return max(p.Sizes[task], 0)
}

// Done reports whether a task has succeeded or been abandoned.
func (p *Phase) Done(task int32) bool { return p.tasks[task].done }

// A Slot locates an attempt for as long as it has a container.
type Slot int32

// NoSlot ends a task's list of attempts.
const NoSlot Slot = -1

// An Attempt is the latest report of an attempt, and the latest verdict on it.
type Attempt struct {
	Report
	Estimate
	Reason Reason

	// Copies counts its task's live attempts, waiting ones and a launch that has
	// been asked for included.
	Copies uint8
	// Asked is true while the AM has yet to act on a request about its task.
	Asked bool

	Slot Slot
	Next Slot // its task's next younger attempt with a container

	place     int32         // index in Leads, if it is a lead
	refusedAt time.Duration // when the AM last refused a request about it
}

// attemptWindow is how many of a task's latest attempt numbers are remembered.
const attemptWindow = 32

// A task is kept small, because every task of every job has one.
type task struct {
	lead   Slot
	newest int32 // the highest attempt number seen
	winner int32 // the attempt that succeeded, or -1
	// Bit i of these stands for attempt newest-i.
	seen, waiting uint32

	backups  uint8  // its share of Phase.Backups
	replaced uint8  // how many of its attempts the policy has had killed
	asked    Action // the request that the AM has yet to act on
	done     bool

	failures     uint8
	backupFailed bool
}

// admit makes room in the window for an attempt and returns its bit, which is 0
// for an attempt too old to be in it.
func (t *task) admit(number int32) uint32 {
	if ahead := number - t.newest; ahead > 0 {
		t.seen <<= ahead
		t.waiting <<= ahead
		t.newest = number
	}
	if t.newest-number >= attemptWindow {
		return 0
	}
	return 1 << (t.newest - number)
}

func (t *task) waitingCount() int { return bits.OnesCount32(t.waiting) }
