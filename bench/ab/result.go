package ab

import (
	"context"
	"fmt"
	"io"
	"math"
	"text/tabwriter"

	"understudy/bench/report"
)

// Tolerance is how far a simulated job time may be from the real one, as a share of it.
const Tolerance = 0.15

// A Result is the simulator's kind of report, and the real jobs behind it.
type Result struct {
	*report.Report
	Simulator []Agreement `json:"simulator"` // as Report.Results
	Jobs      []Job       `json:"jobs"`
}

// An Agreement sets the simulator's mean job time beside the real one.
type Agreement struct {
	Scenario  string  `json:"scenario"`
	Policy    string  `json:"policy"`
	Real      float64 `json:"real_s"`
	Simulated float64 `json:"simulated_s"`
	Error     float64 `json:"error"` // as a share of the real time
	Agrees    bool    `json:"agrees"`
}

// A Job is one real job, whose output was right.
type Job struct {
	Scenario string `json:"scenario"`
	Policy   string `json:"policy"`
	Round    int    `json:"round"`
	Trouble  string `json:"trouble"`
	report.Measures
	Simulated float64 `json:"simulated_s"`
}

func summarize(ctx context.Context, o Options, nodes []string, trials []*trial, planned int) (*Result, error) {
	model := newModel(o.Size, nodes, rounds(trials, healthy, Off))
	var result Result
	var all []report.Series
	for _, s := range scenarios {
		for _, arm := range arms {
			group := rounds(trials, s.name, arm)
			if len(group) == 0 {
				continue
			}
			series, agreement := report.Series{Scenario: s.name, Policy: arm, Faulty: s.faulty}, Agreement{Scenario: s.name, Policy: arm}
			for _, t := range group {
				job := measure(t.history)
				job.FaultFree = measure(t.baseline(trials).history).Time
				simulated, err := model.simulate(ctx, t)
				if err != nil {
					return nil, err
				}
				series.Jobs = append(series.Jobs, job)
				result.Jobs = append(result.Jobs, Job{s.name, arm, t.round, t.trouble, report.Measures{
					Job: job.Time.Seconds(), Delay: (job.Time - job.FaultFree).Seconds(), Wasted: job.Wasted.Seconds(),
					Container: job.Container.Seconds(), Backups: job.Backups, BackupsWon: job.BackupsWon,
				}, simulated.Seconds()})
				agreement.Real += job.Time.Seconds() / float64(len(group))
				agreement.Simulated += simulated.Seconds() / float64(len(group))
			}
			agreement.Error = agreement.Simulated/agreement.Real - 1
			agreement.Agrees = math.Abs(agreement.Error) <= Tolerance
			all, result.Simulator = append(all, series), append(result.Simulator, agreement)
		}
	}

	var err error
	result.Report, err = report.New(all, report.Options{
		Title:     fmt.Sprintf("Real Hadoop on loopback, seed %d: %s", o.Seed, o.Size),
		Reference: Stock,
		Notes: []string{
			fmt.Sprintf("The figures cover %d of %d planned jobs. Each gave the right output, byte for byte.", len(trials), planned),
			result.worstAgreement(),
		},
	})
	if err != nil {
		return nil, err
	}
	return &result, nil
}

func (r *Result) worstAgreement() string {
	worst := r.Simulator[0]
	for _, a := range r.Simulator {
		if a.Policy != Understudy && math.Abs(a.Error) > math.Abs(worst.Error) {
			worst = a
		}
	}
	verdict := "within"
	if !worst.Agrees {
		verdict = "outside"
	}
	return fmt.Sprintf("The simulator's largest error for %s and %s is %+.1f%% (%s, %s), %s its tolerance of %.0f%%.",
		Off, Stock, 100*worst.Error, worst.Scenario, worst.Policy, verdict, 100*Tolerance)
}

// WriteTable writes the report for a terminal, and then the simulator's job times beside the real ones.
func (r *Result) WriteTable(w io.Writer) error {
	if err := r.Report.WriteTable(w); err != nil {
		return err
	}
	columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(columns, "\nThe same jobs in the simulator\nscenario\tpolicy\treal s\tsimulated s\terror\t")
	for _, a := range r.Simulator {
		fmt.Fprintf(columns, "%s\t%s\t%.1f\t%.1f\t%+.1f%%\t\n", a.Scenario, a.Policy, a.Real, a.Simulated, 100*a.Error)
	}
	return columns.Flush()
}
