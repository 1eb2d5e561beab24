// Package workload runs a MapReduce job whose tasks are paced by sleeping, so
// that two cores carry dozens of them, with faults by node and by attempt. The
// job reads real input from HDFS, and its output is checked. See docs/test-cluster.md.
package workload

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"
)

// A Phase is a type of task, as Hadoop names it.
type Phase string

// The phases of a job.
const (
	Map    Phase = "MAP"
	Reduce Phase = "REDUCE"
)

// Any matches all, as a Fault's Task or Attempt.
const Any = -1

// maxTotalSize keeps a job's input, which is made in memory, to 1 GB.
const maxTotalSize = 5000

// A Spec describes a job. The same sizes always give the same input and output.
type Spec struct {
	Name    string // "workload" if empty
	Maps    int
	MapTime time.Duration // of a healthy map of size 1, without the start of its JVM
	// MapSizes skews the input: map i reads MapSizes[i] times the usual bytes, and
	// takes as much longer. Maps past its end have size 1. Hadoop numbers maps
	// largest first, so sizes must not rise.
	MapSizes []float64

	Reduces     int
	ReduceTime  time.Duration // of the mean healthy reduce, after its shuffle and sort
	ReduceSizes []float64     // each reduce's relative share of the records; 1 past its end

	Faults     []Fault
	Properties map[string]string // more job properties
	LibJars    []string          // jars to ship with the job
}

// A Fault changes the speed of the attempts that it matches. Where several match, their speeds multiply.
type Fault struct {
	Phase   Phase   // both if empty
	Task    int     // the number in the task's id, or Any
	Attempt int     // the number in the attempt's id (the first is 0), or Any
	Node    string  // one of the cluster's Nodes; all if empty
	Speed   float64 // 1 is healthy; 0 hangs, and sends no more reports
	From    float64 // the share of its records that the attempt handles first, unharmed
}

// Slow makes a task's first attempt fall to speed once that share of its work is done.
func Slow(phase Phase, task int, speed, from float64) Fault {
	return Fault{Phase: phase, Task: task, Speed: speed, From: from}
}

// Hang makes a task's first attempt stop for good once that share of its work is done.
func Hang(phase Phase, task int, from float64) Fault {
	return Slow(phase, task, 0, from)
}

// SlowNode makes every attempt on a node run at speed.
func SlowNode(node string, speed float64) Fault {
	return Fault{Task: Any, Attempt: Any, Node: node, Speed: speed}
}

// encode gives the form that Pacer.java reads.
func (f Fault) encode() string {
	number := func(n int) string {
		if n == Any {
			return "*"
		}
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s %s %s %s %g %g",
		cmp.Or(f.Phase, "*"), number(f.Task), number(f.Attempt), cmp.Or(f.Node, "*"), f.Speed, f.From)
}

// validate refuses, among others, a fault that could never strike: its test would prove nothing.
func (s Spec) validate(nodes []string) error {
	if s.Maps < 1 || s.Maps > maxTotalSize || s.Reduces < 0 || s.Reduces > maxTotalSize {
		return fmt.Errorf("%d maps and %d reduces: want 1 to %[3]d and 0 to %[3]d", s.Maps, s.Reduces, maxTotalSize)
	}
	if len(s.MapSizes) > s.Maps || len(s.ReduceSizes) > s.Reduces {
		return errors.New("there are more sizes than tasks")
	}
	if slices.ContainsFunc(slices.Concat(s.MapSizes, s.ReduceSizes), func(size float64) bool { return !(size > 0) }) {
		return errors.New("every size must be above 0")
	}
	sizes := s.AllMapSizes()
	if sum(sizes) > maxTotalSize {
		return fmt.Errorf("the maps' sizes add up to more than %d", maxTotalSize)
	}
	if slices.Reverse(sizes); !slices.IsSorted(sizes) {
		return errors.New("map sizes must not rise, since Hadoop numbers maps largest first")
	}
	tasks := map[Phase]int{Map: s.Maps, Reduce: s.Reduces, "": max(s.Maps, s.Reduces)}
	for _, f := range s.Faults {
		switch {
		case tasks[f.Phase] == 0 || f.Task < Any || f.Task >= tasks[f.Phase] || f.Attempt < Any:
			return fmt.Errorf("fault %+v names no attempt of the job", f)
		case f.Node != "" && !slices.Contains(nodes, f.Node):
			return fmt.Errorf("fault %+v names none of the nodes %v", f, nodes)
		case !(f.Speed >= 0 && f.From >= 0 && f.From < 1):
			return fmt.Errorf("fault %+v needs a speed of 0 or more, from a point in [0, 1)", f)
		}
	}
	return nil
}

// AllMapSizes returns the size of every map.
func (s Spec) AllMapSizes() []float64 { return padded(s.MapSizes, s.Maps) }

// padded returns a size for each of n tasks.
func padded(sizes []float64, n int) []float64 {
	return slices.Concat(sizes, slices.Repeat([]float64{1}, n-len(sizes)))
}

func sum(sizes []float64) (total float64) {
	for _, size := range sizes {
		total += size
	}
	return total
}
