package peers

import (
	"time"

	"understudy/speculator"
)

// The defaults of spark.speculation.* that both releases share.
const (
	sparkMinRunTime    = 100 * time.Millisecond
	sparkRateShare     = 0.75
	sparkLongRunFactor = 2
)

// Spark3 is the rule of Spark 3.5's TaskSetManager.
func Spark3(job *speculator.Job) speculator.Policy {
	return &spark{base: newBase(job), quantile: 0.75, multiplier: 1.5}
}

// Spark4 is the same rule with Spark 4.0's more wary defaults.
func Spark4(job *speculator.Job) speculator.Policy {
	return &spark{base: newBase(job), quantile: 0.9, multiplier: 3}
}

type spark struct {
	base
	quantile, multiplier float64
	successes            [2]sparkSuccesses
}

type sparkSuccesses struct {
	runTimes         ascending // in seconds
	records, seconds float64
}

func (s *spark) Observe(attempt *speculator.Attempt, before *speculator.Report) {
	if s.observe(attempt, before) {
		done, runTime := &s.successes[attempt.ID.Kind], s.runTime(attempt, attempt.At).Seconds()
		done.runTimes.add(runTime)
		done.records += float64(attempt.Records)
		done.seconds += runTime
	}
}

func (s *spark) Judge(now time.Duration) {
	phase := s.current()
	done := &s.successes[phase.Kind]
	if len(done.runTimes) < max(1, int(s.quantile*float64(phase.Tasks))) {
		return
	}
	limit := max(s.multiplier*done.runTimes[len(done.runTimes)/2], sparkMinRunTime.Seconds())
	for _, slot := range phase.Leads {
		attempt := s.job.At(slot)
		elapsed := s.runTime(attempt, now).Seconds()
		if attempt.Copies > 1 || elapsed <= limit {
			continue
		}
		// With no rate to compare with, Spark takes every task as inefficient.
		read := s.runTime(attempt, s.readAt(attempt, now)).Seconds()
		efficient := done.records > 0 && attempt.Records > 0 &&
			float64(attempt.Records)/read >= sparkRateShare*done.records/done.seconds
		if elapsed > sparkLongRunFactor*limit || !efficient {
			s.launch(attempt)
		}
	}
}
