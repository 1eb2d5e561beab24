package conf

import (
	"errors"
	"fmt"
	"time"
)

const (
	keyMapSpeculative    = "mapreduce.map.speculative"
	keyReduceSpeculative = "mapreduce.reduce.speculative"
	keyMinimumAllowed    = "mapreduce.job.speculative.minimum-allowed-tasks"
	keyTotalCap          = "mapreduce.job.speculative.speculative-cap-total-tasks"
	keyRunningCap        = "mapreduce.job.speculative.speculative-cap-running-tasks"
	keyRetryAfterLaunch  = "mapreduce.job.speculative.retry-after-speculate"
	keyRetryAfterNothing = "mapreduce.job.speculative.retry-after-no-speculate"
	keyTaskTimeout       = "mapreduce.task.timeout"
	keyReportInterval    = "mapreduce.task.progress-report.interval"
)

// SpeculationKeys are the Hadoop keys that ReadSpeculation reads.
var SpeculationKeys = []string{
	keyMapSpeculative, keyReduceSpeculative, keyMinimumAllowed, keyTotalCap, keyRunningCap,
	keyRetryAfterLaunch, keyRetryAfterNothing, keyTaskTimeout, keyReportInterval,
}

// Speculation is what a job's own Hadoop keys say about backups.
type Speculation struct {
	Map, Reduce bool // the two switches

	// A phase's cap on live backups is the largest of these three.
	MinimumAllowedTasks int
	TotalTasksCap       float64 // a share of all the phase's tasks
	RunningTasksCap     float64 // a share of its running tasks

	RetryAfterSpeculate   time.Duration
	RetryAfterNoSpeculate time.Duration

	TaskTimeout    time.Duration // 0 means none
	ReportInterval time.Duration // between a task's progress reports
}

// ReadSpeculation reads a job's settings from lookup, which must know keys by
// their current names, as Config.Lookup does. The result is always usable: a
// number that Hadoop would throw on is reported, and takes its default.
func ReadSpeculation(lookup func(key string) (string, bool)) (Speculation, error) {
	r := &jobReader{lookup: lookup}
	s := r.read()
	var err error
	for _, problem := range r.problems {
		err = errors.Join(err, problem)
	}
	return s, err
}

func (r *jobReader) read() Speculation {
	s := Speculation{
		Map:                   r.enabled(keyMapSpeculative),
		Reduce:                r.enabled(keyReduceSpeculative),
		MinimumAllowedTasks:   readJobKey(r, keyMinimumAllowed, parseInt),
		TotalTasksCap:         readJobKey(r, keyTotalCap, parseDouble),
		RunningTasksCap:       readJobKey(r, keyRunningCap, parseDouble),
		RetryAfterSpeculate:   readJobKey(r, keyRetryAfterLaunch, parseMilliseconds),
		RetryAfterNoSpeculate: readJobKey(r, keyRetryAfterNothing, parseMilliseconds),
		TaskTimeout:           readJobKey(r, keyTaskTimeout, parseMilliseconds),
	}
	// Hadoop takes a hundredth of the time-out, in float arithmetic.
	derived := scale(int64(float32(0.01)*float32(s.TaskTimeout.Milliseconds())), time.Millisecond)
	s.ReportInterval = readJobKeyOr(r, keyReportInterval, parseMilliseconds, derived)
	return s
}

type jobReader struct {
	lookup   func(key string) (string, bool)
	problems []valueError
}

// enabled reads a switch. Unset, it is mapred-default.xml's true; but the AM's
// own fallback, which junk gets, is false.
func (r *jobReader) enabled(key string) bool {
	text, set := r.lookup(key)
	on, err := parseBool(trim(text))
	return !set || on && err == nil
}

// CheckSwitches reports a speculation switch that is neither true nor false.
// Hadoop runs on with one, so this is a matter for a warning.
func (c *Config) CheckSwitches() (problems error) {
	for _, key := range []string{keyMapSpeculative, keyReduceSpeculative} {
		text, set := c.Lookup(key)
		if _, err := parseBool(text); set && err != nil {
			problems = errors.Join(problems, c.invalid(key, fmt.Errorf("%w; Hadoop takes it for false", err)))
		}
	}
	return problems
}

func readJobKey[T any](r *jobReader, key string, parse func(string) (T, error)) T {
	fallback, _ := parse(hadoopDefaults[key])
	return readJobKeyOr(r, key, parse, fallback)
}

func readJobKeyOr[T any](r *jobReader, key string, parse func(string) (T, error), fallback T) T {
	text, ok := r.lookup(key)
	if !ok {
		return fallback
	}
	parsed, err := parse(trim(text))
	if err != nil {
		r.problems = append(r.problems, valueError{key, text, err})
		return fallback
	}
	return parsed
}
