package simcluster

import (
	"time"

	"understudy/speculator"
)

const (
	splitBytes  = 128 << 20
	recordBytes = 128
	noRival     = -1
)

// An attempt's whole run is drawn when it is given a container.
type attempt struct {
	report speculator.Report // its Node is an index of the cluster's hosts

	start, end time.Duration
	healthy    time.Duration // how long it would run without a fault
	faultAt    time.Duration // from then to its end it moves at another speed
	bytes      int64
	rival      int32 // the other live attempt of its task
	unsent     bool
}

func (a *attempt) progressAt(at time.Duration) float64 {
	before := float64(min(at, a.faultAt)-a.start) / float64(a.healthy)
	if at <= a.faultAt {
		return before
	}
	return before + (1-before)*float64(at-a.faultAt)/float64(a.end-a.faultAt)
}

// reportAt has a running attempt say where it is.
func (a *attempt) reportAt(at time.Duration) {
	r, progress := &a.report, a.progressAt(at)
	r.At, r.Progress, r.Stage = at, float32(progress), speculator.StageMap
	read, handled := progress, progress
	if r.ID.Kind == speculator.Reduce { // a third each for shuffle, sort and reduce
		r.Stage = min(speculator.StageShuffle+speculator.Stage(3*progress), speculator.StageReduce)
		read, handled = min(3*progress, 1), max(3*progress-2, 0)
	}
	r.Bytes, r.Records = int64(read*float64(a.bytes)), int64(handled*float64(a.bytes)/recordBytes)
	r.Written = r.Records
}
