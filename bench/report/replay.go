package report

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/montanaflynn/stats"
)

// A Skip is a file or a job that a comparison left out.
type Skip struct {
	What   string `json:"what"`
	Reason string `json:"reason"`
}

// A ReplayError compares a replay with no change of policy with what was recorded.
type ReplayError struct {
	Scenario string  `json:"scenario"`
	Policy   string  `json:"policy"` // whose backups it had
	Jobs     int     `json:"jobs"`
	Recorded float64 `json:"recorded_s"` // mean job times
	Replayed float64 `json:"replayed_s"`
	// Each job's error is unsigned, and a share of its recorded time.
	Mean   float64 `json:"mean_error"`
	Median float64 `json:"median_error"`
	Worst  float64 `json:"worst_error"`
}

// NewReplayError needs at least one job, and recorded times above zero.
func NewReplayError(scenario, policy string, recorded []time.Duration, replayed []Job) ReplayError {
	e := ReplayError{Scenario: scenario, Policy: policy, Jobs: len(recorded)}
	shares := make([]float64, e.Jobs)
	for i, was := range recorded {
		e.Recorded += was.Seconds() / float64(e.Jobs)
		e.Replayed += replayed[i].Time.Seconds() / float64(e.Jobs)
		shares[i] = math.Abs(replayed[i].Time.Seconds()/was.Seconds() - 1)
	}
	e.Mean, _ = stats.Mean(shares)
	e.Median, e.Worst = percentile(shares, 50), slices.Max(shares)
	return e
}

func (e ReplayError) String() string {
	return fmt.Sprintf("Replay error of %s with %s backups: %.1f s a job against %.1f s; a job is off by %.1f%% on average (median %.1f%%, worst %.1f%%).",
		e.Scenario, e.Policy, e.Replayed, e.Recorded, 100*e.Mean, 100*e.Median, 100*e.Worst)
}

// describeSkips gives a line to each of the first few reasons.
func describeSkips(skips []Skip) []string {
	const shown = 8
	var firsts []Skip
	counts := map[string]int{}
	for _, skip := range skips {
		if counts[skip.Reason]++; counts[skip.Reason] == 1 && len(firsts) < shown {
			firsts = append(firsts, skip)
		}
	}
	var lines []string
	rest := len(skips)
	for _, first := range firsts {
		what, count := first.What, counts[first.Reason]
		if count > 1 {
			what += fmt.Sprintf(" and %d more", count-1)
		}
		lines, rest = append(lines, fmt.Sprintf("Skipped %s: %s.", what, first.Reason)), rest-count
	}
	if rest > 0 {
		lines = append(lines, fmt.Sprintf("Skipped %d for other reasons, which the JSON lists.", rest))
	}
	return lines
}
