package trace

import (
	"regexp"
	"strconv"
	"time"

	"understudy/bench/sim"
	"understudy/bridge/history"
)

const (
	// startup is the part of every recorded run time in which no work is done.
	startup = time.Second
	// stepsPerStage is how finely a reduce's shuffle, sort and reduce are each shaped.
	stepsPerStage = 16
	// stragglerFactor is the usual definition of a straggler, as a multiple of the median.
	stragglerFactor = 1.5
	leastWork       = 0.001
)

var timedOut = regexp.MustCompile(`Timed out after (\d{1,6}) secs`)

// A run is a recorded attempt, measured. Times are in seconds.
type run struct {
	*history.Attempt
	task *replayTask
	node int32
	wait time.Duration // from its forerunner's end to its start

	work   float64 // leaves out start-up, silence and the wait for maps
	waited float64 // how long a reduce had run when the last map ended
	silent float64 // how long it hung before it timed out
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

// fails is true of an attempt that ended early for any cause but a lost race.
func (r *run) fails() bool { return r.Status != history.Succeeded && !r.LostRace }

// measure is given 0 for a map's mapsEnd.
func (r *run) measure(mapsEnd history.Timestamp) {
	r.work = (r.RunTime() - startup).Seconds()
	if !r.fails() {
		r.waited = max((min(mapsEnd, r.Finish).Since(r.Start) - startup).Seconds(), 0)
	} else if found := timedOut.FindStringSubmatch(r.Diagnostic); found != nil {
		silent, _ := strconv.Atoi(found[1])
		r.silent = min(float64(silent), max(r.work, 0))
	}
	r.work = max(r.work-r.waited-r.silent, leastWork)
}

// stages splits a reduce's work into shuffle, sort and reduce. One that did not
// finish is split as its task's winner was.
func (r *run) stages() [3]float64 {
	won := r.task.winner
	if won.ShuffleFinish <= 0 {
		return [3]float64{r.work / 3, r.work / 3, r.work / 3}
	}
	reduce := min(won.Finish.Since(max(won.SortFinish, won.ShuffleFinish)).Seconds()/won.work, 1)
	sort := min(won.SortFinish.Since(won.ShuffleFinish).Seconds()/won.work, 1-reduce)
	return [3]float64{(1 - reduce - sort) * r.work, sort * r.work, reduce * r.work}
}

// fate has an attempt of task t do as r did. For a reduce, early is the time that
// it takes to fetch what r fetched before the last map ended.
func (r *run) fate(t *replayTask, early float64) sim.Fate {
	scale := t.weight / r.task.weight
	work := r.work * scale
	var fate sim.Fate
	switch {
	case r.fails():
		// No file says how far it got: take the usual pace.
		fate.Fails, fate.Reaches = true, min(work/t.usual, 0.95)
		fate.PauseAt, fate.PauseFor = 0.9999, seconds(r.silent)
		early = 0
	case t.phase.reduces:
		fate.Shape, fate.LateShuffle = r.reduceShape(early)
	case r.Status == history.Succeeded:
		fate.Shape = r.mapShape()
	}
	fate.Factor = (work + early*scale) / t.usual
	if slowness := work / t.usual; slowness > stragglerFactor {
		// As a fault, which the run without faults leaves out.
		fate.Factor, fate.SlowSpeed = fate.Factor/slowness, 1/slowness
	}
	return fate
}

func (r *run) mapShape() []float64 {
	steps := make([]float64, len(r.ClockSplits))
	unspent := startup.Seconds()
	for i, millis := range r.ClockSplits {
		step := max(float64(millis)/1000, 0)
		steps[i], unspent = max(step-unspent, 0), max(unspent-step, 0)
	}
	return shapeOf(steps)
}

func (r *run) reduceShape(early float64) (shape []float64, lateShuffle float64) {
	stages := r.stages()
	stages[0] = max(stages[0], leastWork)
	steps := make([]float64, 0, len(stages)*stepsPerStage)
	for stage, length := range stages {
		splits := r.task.winner.ClockSplits[4*stage:][:4]
		timed := 0.0
		for _, millis := range splits {
			timed += float64(max(millis, 0)) + 1
		}
		for step := range stepsPerStage {
			steps = append(steps, length*(float64(max(splits[4*step/stepsPerStage], 0))+1)/timed*4/stepsPerStage)
		}
	}
	if r.waited == 0 {
		return shapeOf(steps), 0
	}
	// A shuffle's progress counts maps, so its last steps are those that had to wait.
	before := r.task.phase.earlySteps
	for step := range stepsPerStage {
		steps[step] = stages[0] / float64(stepsPerStage-before)
		if step < before {
			steps[step] = early / float64(before)
		}
	}
	return shapeOf(steps), stages[0] / (stages[0] + early)
}

// shapeOf turns the lengths of steps into their ends, or nil if none has a length.
func shapeOf(steps []float64) []float64 {
	sum := 0.0
	for i, step := range steps {
		sum += step
		steps[i] = sum
	}
	if sum == 0 {
		return nil
	}
	for i := range steps {
		steps[i] /= sum
	}
	return steps
}

// earlyAsRecorded is short, so that a replayed reduce keeps up with the maps as it did.
func (r *run) earlyAsRecorded() float64 { return r.early(r.stages()[0] / 4) }

// earlyAfresh gives a new attempt's whole shuffle a third of its time.
func (r *run) earlyAfresh() float64 {
	stages := r.stages()
	return r.early(max((stages[1]+stages[2])/2-stages[0], stages[0]/4))
}

func (r *run) early(guess float64) float64 {
	if r.task.phase.earlySteps == 0 {
		return 0
	}
	return min(guess, r.waited)
}
