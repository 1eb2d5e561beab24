package speculator

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// A Policy judges the attempts of one job. It reads the job and never changes
// it, except through [Job.Hold] and [Job.Propose].
type Policy interface {
	// Observe is told of each report that the job accepts, after the job has
	// stored it. Neither pointer may be kept.
	Observe(attempt *Attempt, before *Report)
	// Judge calls Hold or Propose for the attempts on which it has a view.
	Judge(now time.Duration)
	// KeepsOwnCaps is true of a policy that reproduces another system, whose
	// counting of attempts and backups then replaces the job's. Switches and
	// levels bind every policy.
	KeepsOwnCaps() bool
}

// A NewPolicy sets a policy up for a job, and does all its allocating.
type NewPolicy func(job *Job) Policy

var policies = map[string]NewPolicy{
	"adaptive": Adaptive,
	"hadoop":   Hadoop,
}

// PolicyNames lists the policies that the daemon can run.
func PolicyNames() []string { return slices.Sorted(maps.Keys(policies)) }

// PolicyNamed returns one of PolicyNames.
func PolicyNamed(name string) (NewPolicy, error) {
	policy, ok := policies[name]
	if !ok {
		return nil, fmt.Errorf("no policy named %q: expected %s", name, strings.Join(PolicyNames(), " or "))
	}
	return policy, nil
}

// Notes hold a policy's own state for each attempt, indexed by [Attempt.Slot].
type Notes[T any] []T

// NewNotes reserves as much room as the job has.
func NewNotes[T any](job *Job) Notes[T] { return make(Notes[T], 0, cap(job.attempts)) }

// Open returns the note for an attempt being observed, blank unless the attempt
// already had a container. Once opened, a note can be read by index.
func (n *Notes[T]) Open(attempt *Attempt, before *Report) *T {
	var blank T
	for len(*n) <= int(attempt.Slot) {
		*n = append(*n, blank)
	}
	note := &(*n)[attempt.Slot]
	if !before.State.HasContainer() {
		*note = blank
	}
	return note
}
