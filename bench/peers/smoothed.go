package peers

import (
	"math"

	"understudy/speculator"
)

// The defaults of yarn.app.mapreduce.am.job.task.estimator.simple.exponential.smooth.*.
const (
	smoothingMillis  = 120_000
	stagnationMillis = 360_000
	skippedReadings  = 24
)

// HadoopSmoothed is Hadoop's DefaultSpeculator with its
// SimpleExponentialTaskRuntimeEstimator, faults included. Products are wrapped in
// float64 because Java never fuses them with a sum.
func HadoopSmoothed(job *speculator.Job) speculator.Policy {
	return speculator.HadoopWith(job, &smoothed{speculator.NewNotes[forecaster](job)})
}

type smoothed struct{ notes speculator.Notes[forecaster] }

type forecaster struct {
	last, previous reading
	timeConstant   int64 // 0 before the first reading
}

type reading struct {
	at       int64
	progress float64
	forecast float64 // progress per millisecond
	index    int
}

func (s *smoothed) Open(attempt *speculator.Attempt, before *speculator.Report) {
	s.notes.Open(attempt, before)
}

func (s *smoothed) RunTime(attempt *speculator.Attempt, at int64) int64 {
	f, start, progress := &s.notes[attempt.Slot], attempt.Start.Milliseconds(), float64(attempt.Progress)
	if f.timeConstant == 0 {
		// The report of a launch is not a reading.
		if attempt.Start == speculator.NotStarted || at <= start {
			return -1
		}
		seed := reading{at: start, forecast: progress / float64(at-start)}
		*f = forecaster{seed, seed, smoothingMillis}
	}
	f.append(at, progress, start)

	forecast := -1.0 // so an attempt in its warm-up looks almost endless
	if f.last.index > skippedReadings {
		forecast = f.last.forecast
	}
	left := max(0, min(1, 1-f.last.progress)) / max(1e-10, forecast)
	if math.IsNaN(left) {
		left = 0
	}
	return int64(left) + f.last.at - start
}

func (f *forecaster) append(at int64, progress float64, start int64) {
	// Java's Double.compare puts NaN above every number.
	if f.last.at >= at && (f.last.progress >= progress || math.IsNaN(f.last.progress)) {
		return
	}
	from := f.last
	if at == f.last.at {
		from = f.previous
	}
	if from.index == skippedReadings {
		f.timeConstant = max(f.timeConstant, at-start)
	}
	rate := (progress - from.progress) / float64(at-from.at)
	weight := 1 - math.Exp(float64(f.last.at-at)/float64(f.timeConstant))
	forecast := float64(weight*rate) + float64((1-weight)*from.forecast)
	f.last, f.previous = reading{at, progress, forecast, from.index + 1}, from
}

// Stagnated is inverted, as in Hadoop: it holds while readings are recent.
func (s *smoothed) Stagnated(attempt *speculator.Attempt, now int64) bool {
	last := &s.notes[attempt.Slot].last
	return last.index > skippedReadings && last.at+stagnationMillis > now
}

func (*smoothed) NewRunTime(count int, sum, sumOfSquares float64) int64 {
	if count <= 1 {
		return 0
	}
	n := float64(count)
	mean := sum / n
	deviation := math.Sqrt(max(sumOfSquares/n-float64(mean*mean), 0))
	upper := mean + 1.96*deviation/math.Sqrt(n)
	return int64(upper + min(upper*0.25, deviation/2))
}
