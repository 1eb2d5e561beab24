// Package sim is a discrete-event model of MapReduce jobs on a YARN cluster. It
// shows the engine what the plugin would, once a second, and gives it the levers
// of a real ApplicationMaster. It draws nothing itself: all luck is in the [Job].
package sim

import (
	"time"

	"understudy/speculator"
)

// A Workload is jobs that run one after another on one cluster.
type Workload struct {
	Name    string
	Faulty  bool // its delay counts toward a suite's
	Cluster Cluster
	Jobs    []Job
}

// A Cluster holds what is the same for all of a workload's jobs.
type Cluster struct {
	Nodes int // each has unlimited slots

	Startup        time.Duration // from launch to the first work and first report
	KillTime       time.Duration // from a kill to the release of the container
	ReportInterval time.Duration // 0 if attempts send no periodic reports
	TaskTimeout    time.Duration // from a hang to the attempt's failure

	SlowStart   float64 // share of maps that must finish before a reduce starts
	ReduceShare float64 // share of a job's containers that reduces may hold while maps remain
}

// DefaultCluster has Hadoop's defaults, and no nodes yet.
func DefaultCluster() Cluster {
	rules := speculator.DefaultRules()
	return Cluster{
		KillTime:       time.Second,
		ReportInterval: rules.ReportInterval,
		TaskTimeout:    rules.TaskTimeout,
		SlowStart:      0.05,
		ReduceShare:    0.5,
	}
}

// A Job is the truth about one job, most of which no policy is shown.
type Job struct {
	Name       string    // the same for all runs of a recurring job
	Tasks      [2][]Task // by speculator.Kind; tasks start in this order
	Containers int       // how many the job may hold
	Luck       Luck

	NodeSpeeds []float64     // by node, as shares of a healthy one's; nil if all are healthy
	Overhead   time.Duration // job time before the first request and after the last task
	Idle       time.Duration // since the job before it ended

	SingleTask  bool    // opts in to backups in a phase of one task
	SwitchedOff [2]bool // it has speculation off, by speculator.Kind

	Blind       bool    // maps show neither progress nor bytes, only records
	RecordBytes int64   // 0 for no record counters
	SortShare   float64 // the last share of a map's progress, which it passes in no time
	Jitter      *Jitter // nil if attempts hold a steady speed
}

// A Task is one map or reduce.
type Task struct {
	Work  time.Duration // run time on a healthy node, without start-up or noise
	Bytes int64
	Hosts []int32 // the nodes that hold its input; nil if any will do

	// Ready is the earliest that its first attempt can be given a container. It
	// counts from the job's start or, with AfterMaps, from the last map's end.
	Ready     time.Duration
	AfterMaps bool
}

// Luck decides what befalls each attempt. It must give the same answer to the
// same question, from any goroutine, so that every policy meets the same luck.
type Luck interface {
	Fate(attempt Attempt) Fate
}

// LuckFunc makes a Luck of a function.
type LuckFunc func(attempt Attempt) Fate

// Fate calls f.
func (f LuckFunc) Fate(attempt Attempt) Fate { return f(attempt) }

// An Attempt says which attempt is about to ask for a container.
type Attempt struct {
	speculator.AttemptID
	Extra   bool // a policy caused it: it is a backup or a replacement
	Ordinal int  // how many of its task's attempts before it were equally Extra
}

// A Fate is what will befall one attempt. The zero value is a flawless run.
// Points are shares of the attempt's work, from 0 to 1.
type Fate struct {
	Wait   time.Duration // for a container, once the job has one free
	Factor float64       // on the task's Work; 0 stands for 1
	Key    uint64        // chooses its node and its jitter
	Pinned bool          // it goes to Node, if that is allowed
	Node   int32
	There  *Fate // if set, what befalls it instead if it lands on Node

	PauseAt  float64
	PauseFor time.Duration // 0 for no pause

	SlowAt    float64
	SlowSpeed float64 // 0 for no slowdown

	HangAt float64
	Hangs  bool

	Fails   bool    // at the end of its run
	Reaches float64 // the progress that it has made by then

	// Shape has the point at which it ends each equal step of progress, the last
	// being 1. With none, progress is proportional to work.
	Shape []float64
	// LateShuffle is the share of a reduce's shuffle that cannot be done before
	// the last map ends; 0 stands for that map's own share.
	LateShuffle float64
}

// A Policy is one of the contestants.
type Policy struct {
	Name string
	New  speculator.NewPolicy // nil for no speculation
	// Learns is set if it reads what the engine learns from finished jobs.
	Learns bool
	// Adjust, if set, changes Hadoop's default settings.
	Adjust func(*speculator.Rules)
}

// A Placer is a policy from a system whose scheduler chooses nodes. Its extra
// attempts never go to a node that has run their task.
type Placer interface {
	// Allows reports whether a new attempt may go to a node.
	Allows(node speculator.NodeID, extra bool, now time.Duration) bool
}

// An Insider is a policy that is told what no real one could be.
type Insider interface {
	Reveal(Truth)
}

// Truth is what an Insider is told.
type Truth interface {
	// Outlook describes an attempt that has a container.
	Outlook(id speculator.AttemptID) Outlook
	// Queued reports whether a backup would have to wait for other attempts to end.
	Queued(kind speculator.Kind) bool
}

// An Outlook is an attempt's prospect, from its task's true work and the faults
// that have struck so far. It leaves out noise.
type Outlook struct {
	Left     time.Duration // until it ends, or Never
	Fresh    time.Duration // until a new attempt on a healthy node would end, with the usual wait
	Stricken bool          // it is slow, paused or hung
	SlowNode bool
}

// Never is the time left to a hung attempt.
const Never time.Duration = 1 << 60
