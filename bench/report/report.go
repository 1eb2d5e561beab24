// Package report turns the outcomes of jobs, simulated or real, into figures
// with confidence intervals, and writes them as a table, JSON or a web page.
package report

import (
	"fmt"
	"slices"
	"time"

	"github.com/montanaflynn/stats"
)

// A Job is the outcome of one job under one policy.
type Job struct {
	Time      time.Duration
	FaultFree time.Duration // the same job's time with no speculation and no faults

	// Wasted is the container time of backups and replacements that did not win,
	// and of first attempts that the policy killed.
	Wasted    time.Duration
	Container time.Duration // of all attempts

	Backups, BackupsWon int // replacements included
}

// A Series is a scenario's jobs under one policy. All series of a scenario hold
// the same jobs in the same order, which is what pairs them.
type Series struct {
	Scenario, Policy string
	Faulty           bool // its delay counts toward the total
	Jobs             []Job
}

// Options say what is compared.
type Options struct {
	Title string
	Notes []string // on how the figures were made
	// Reference is the policy to which ratios are taken. Without it there are none.
	Reference string
	// Peers are the policies that can be the best peer.
	Peers []string
	// Apart is set if the scenarios are not to be summed.
	Apart bool

	ReplayErrors []ReplayError
	Skipped      []Skip
}

// A Report holds all the figures of one comparison.
type Report struct {
	Title     string   `json:"title"`
	Notes     []string `json:"notes,omitempty"`
	Reference string   `json:"reference,omitempty"`
	BestPeer  string   `json:"best_peer,omitempty"` // the peer with the lowest total delay
	Results   []Result `json:"results"`
	Totals    []Total  `json:"totals,omitempty"`

	ReplayErrors []ReplayError `json:"replay_errors,omitempty"`
	Skipped      []Skip        `json:"skipped,omitempty"`

	policies []string
	series   []Series // as Results
}

// Measures are means per job, in seconds, and counts of backups.
type Measures struct {
	Job        float64 `json:"job_s"`
	Delay      float64 `json:"delay_s"`
	Wasted     float64 `json:"wasted_s"`
	Container  float64 `json:"container_s"`
	Backups    int     `json:"backups"`
	BackupsWon int     `json:"backups_won"`
}

// A Result describes one series.
type Result struct {
	Scenario string `json:"scenario"`
	Policy   string `json:"policy"`
	Faulty   bool   `json:"faulty"`
	Jobs     int    `json:"jobs"`
	Measures
	JobPercentiles   Percentiles `json:"job_percentiles_s"`
	DelayPercentiles Percentiles `json:"delay_percentiles_s"`
	ToReference      *Ratios     `json:"to_reference,omitempty"`
}

// A Total sums a policy's results: delay over the faulty scenarios, and
// everything else over all.
type Total struct {
	Policy string `json:"policy"`
	Measures
	ToReference *Ratios `json:"to_reference,omitempty"`
	ToBestPeer  *Ratios `json:"to_best_peer,omitempty"`
}

// Percentiles interpolate between jobs.
type Percentiles struct {
	P50 float64 `json:"p50"`
	P95 float64 `json:"p95"`
	P99 float64 `json:"p99"`
}

// New computes a report. Every scenario needs a series for every policy.
func New(series []Series, options Options) (*Report, error) {
	scenarios, policies, err := arrange(series)
	if err != nil {
		return nil, err
	}
	r := &Report{Title: options.Title, Notes: options.Notes, ReplayErrors: options.ReplayErrors, Skipped: options.Skipped, policies: policies}
	reference := slices.Index(policies, options.Reference)
	if reference >= 0 {
		r.Reference = options.Reference
	}

	totals := make([]sample, len(policies))
	r.Totals = make([]Total, len(policies))
	for _, scenario := range scenarios {
		samples := resample(scenario)
		for p, s := range scenario {
			result := describe(s, samples[p].whole)
			if reference >= 0 {
				result.ToReference = samples[p].over(&samples[reference])
			}
			r.Results, r.series = append(r.Results, result), append(r.series, s)
			totals[p].add(&samples[p], s.Faulty)
			r.Totals[p].Backups += result.Backups
			r.Totals[p].BackupsWon += result.BackupsWon
		}
	}

	if options.Apart {
		r.Totals = nil
		return r, nil
	}
	best := -1
	for p, policy := range policies {
		if slices.Contains(options.Peers, policy) && (best < 0 || totals[p].whole[delay] < totals[best].whole[delay]) {
			best, r.BestPeer = p, policy
		}
	}
	for p, policy := range policies {
		total := &r.Totals[p]
		total.Policy = policy
		total.set(totals[p].whole)
		if reference >= 0 {
			total.ToReference = totals[p].over(&totals[reference])
		}
		if best >= 0 {
			total.ToBestPeer = totals[p].over(&totals[best])
		}
	}
	return r, nil
}

// arrange groups series by scenario and then policy, each in order of first mention.
func arrange(series []Series) (grid [][]Series, policies []string, err error) {
	var scenarios []string
	byName := map[[2]string]Series{}
	for _, s := range series {
		if !slices.Contains(scenarios, s.Scenario) {
			scenarios = append(scenarios, s.Scenario)
		}
		if !slices.Contains(policies, s.Policy) {
			policies = append(policies, s.Policy)
		}
		byName[[2]string{s.Scenario, s.Policy}] = s
	}
	if len(byName) != len(series) {
		return nil, nil, fmt.Errorf("a scenario of %q is given twice for one policy", scenarios)
	}
	for _, scenario := range scenarios {
		var row []Series
		for _, policy := range policies {
			row = append(row, byName[[2]string{scenario, policy}])
			if jobs := len(row[len(row)-1].Jobs); jobs == 0 || jobs != len(row[0].Jobs) {
				return nil, nil, fmt.Errorf("scenario %s has %d jobs under %s, which cannot be paired", scenario, jobs, policy)
			}
		}
		grid = append(grid, row)
	}
	return grid, policies, nil
}

func describe(s Series, whole means) Result {
	result := Result{
		Scenario: s.Scenario, Policy: s.Policy, Faulty: s.Faulty, Jobs: len(s.Jobs),
		JobPercentiles:   percentiles(s.column(jobTime)),
		DelayPercentiles: percentiles(s.column(delay)),
	}
	result.set(whole)
	for _, job := range s.Jobs {
		result.Backups += job.Backups
		result.BackupsWon += job.BackupsWon
	}
	return result
}

func (m *Measures) set(values means) {
	m.Job, m.Delay, m.Wasted, m.Container = values[jobTime], values[delay], values[wasted], values[container]
}

func (s *Series) column(measure int) []float64 {
	values := make([]float64, len(s.Jobs))
	for i := range s.Jobs {
		values[i] = s.Jobs[i].measures()[measure]
	}
	slices.Sort(values)
	return values
}

func percentiles(values []float64) Percentiles {
	return Percentiles{percentile(values, 50), percentile(values, 95), percentile(values, 99)}
}

// percentile needs at least one value, which is the only way it could fail.
func percentile(values []float64, percent float64) float64 {
	value, _ := stats.Percentile(values, percent)
	return value
}

// Total returns a policy's total, or nil.
func (r *Report) Total(policy string) *Total {
	if i := slices.IndexFunc(r.Totals, func(t Total) bool { return t.Policy == policy }); i >= 0 {
		return &r.Totals[i]
	}
	return nil
}
