// Package speculator decides which running MapReduce tasks deserve a backup.
//
// Reports and the time go into a [Job]; verdicts with reasons come out. A
// [Policy] judges and proposes, and the job applies the limits. The package has
// no I/O, clock, goroutine or lock: callers serialise all use of a [Cluster] and
// its jobs. Times are durations since any instant the caller picks for a job.
package speculator
