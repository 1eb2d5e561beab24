package report_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"understudy/bench/report"
)

const s = time.Second

// series has jobs that take 100 s without faults, and waste twice their delay.
func series(scenario, policy string, faulty bool, delays ...float64) report.Series {
	all := report.Series{Scenario: scenario, Policy: policy, Faulty: faulty}
	for _, seconds := range delays {
		delay := time.Duration(seconds * float64(s))
		all.Jobs = append(all.Jobs, report.Job{Time: 100*s + delay, FaultFree: 100 * s, Wasted: 2 * delay, Container: 500 * s, Backups: 2, BackupsWon: 1})
	}
	return all
}

func mustReport(t *testing.T, all ...report.Series) *report.Report {
	t.Helper()
	r, err := report.New(all, report.Options{Title: "Test", Reference: "stock", Peers: []string{"stock", "peer"}})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func check[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-6)); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestTotalsSumDelayOverFaultyScenariosAndWasteOverAll(t *testing.T) {
	r := mustReport(t,
		series("calm", "stock", false, 1, 3), series("calm", "peer", false, 50, 50), series("calm", "ours", false, 0, 2),
		series("hang", "stock", true, 10, 30), series("hang", "peer", true, 10, 10), series("hang", "ours", true, 2, 6))

	ours := r.Total("ours")
	check(t, "total", ours.Measures, report.Measures{Job: 205, Delay: 4, Wasted: 10, Container: 1000, Backups: 8, BackupsWon: 4})
	check(t, "best peer", r.BestPeer, "peer")
	check(t, "delay to the reference", ours.ToReference.Delay.Value, 0.2)
	check(t, "waste to the reference", ours.ToReference.Wasted.Value, 10.0/44)
	check(t, "delay to the best peer", ours.ToBestPeer.Delay.Value, 0.4)
}

func TestPercentilesInterpolate(t *testing.T) {
	r := mustReport(t, series("a", "stock", true, 40, 0, 10, 30, 20))
	check(t, "job time", r.Results[0].JobPercentiles, report.Percentiles{P50: 120, P95: 138, P99: 139.6})
}

func TestIntervalsArePaired(t *testing.T) {
	r := mustReport(t, series("a", "stock", true, 2, 2000, 20, 8, 600), series("a", "ours", true, 1, 1000, 10, 4, 300))
	check(t, "an exact half", *r.Total("ours").ToReference.Delay.Interval, [2]float64{0.5, 0.5})
}

func TestIntervalsCoverTheTrueRatio(t *testing.T) {
	random, covered, width := rand.New(rand.NewPCG(1, 2)), 0, 0.0
	for range 200 {
		var stock, ours []float64
		for range 200 {
			delay := 10 * random.ExpFloat64()
			stock, ours = append(stock, delay), append(ours, delay*random.Float64())
		}
		interval := mustReport(t, series("a", "stock", true, stock...), series("a", "ours", true, ours...)).Total("ours").ToReference.Delay.Interval
		if width += (interval[1] - interval[0]) / 200; interval[0] <= 0.5 && 0.5 <= interval[1] {
			covered++
		}
	}
	// The ratio's standard error is the root of 2/12/200.
	if want := 2 * 1.96 * math.Sqrt(2.0/12/200); covered < 180 || math.Abs(width/want-1) > 0.1 {
		t.Errorf("%d of 200 intervals cover it, with a width of %.3f; want about 190 and %.3f", covered, width, want)
	}
}

func TestRatiosThatMeanNothingAreLeftOut(t *testing.T) {
	r := mustReport(t, series("calm", "stock", false, 0, 0), series("one", "stock", true, 5))
	if calm, one := r.Results[0].ToReference, r.Results[1].ToReference; calm.Delay != nil || one.Delay.Interval != nil {
		t.Errorf("ratio to no delay = %v, ratio of one job = %v", calm.Delay, one.Delay)
	}
	if _, err := json.Marshal(r); err != nil {
		t.Error(err)
	}
}

func TestSeriesThatCannotBePairedAreRefused(t *testing.T) {
	a := series("a", "stock", true, 1, 2)
	for _, other := range []report.Series{a, series("a", "ours", true, 1), series("b", "ours", true, 1, 2)} {
		if _, err := report.New([]report.Series{a, other}, report.Options{}); err == nil {
			t.Errorf("%s under %s was accepted", other.Scenario, other.Policy)
		}
	}
}

func TestNamesStayTextAndEqualFiguresCanBeDrawn(t *testing.T) {
	const name = "<script>\x1b[2J"
	r := mustReport(t, series(name, "stock", true, 0, 0), series(name, "ours", true, 0, 0))
	var table, page strings.Builder
	if err := r.WriteTable(&table); err != nil || !strings.Contains(table.String(), `<script>\x1b[2J (2 jobs)`) {
		t.Errorf("error %v, table:\n%s", err, &table)
	}
	if err := r.WriteHTML(&page); err != nil || strings.Count(page.String(), "<svg") != 3 || !strings.Contains(page.String(), "&lt;script&gt;") {
		t.Errorf("error %v, page:\n%s", err, &page)
	}
	for _, unwanted := range []string{"<script", "\x1b", "NaN", "Inf", "ZgotmplZ", "http:", "https:"} {
		if strings.Contains(page.String(), unwanted) {
			t.Errorf("the page holds %q", unwanted)
		}
	}
}

func TestReplayErrorIsUnsigned(t *testing.T) {
	got := report.NewReplayError("a", "stock", []time.Duration{100 * s, 200 * s, 300 * s}, []report.Job{{Time: 130 * s}, {Time: 170 * s}, {Time: 300 * s}})
	check(t, "error", got, report.ReplayError{Scenario: "a", Policy: "stock", Jobs: 3, Recorded: 200, Replayed: 200, Mean: 0.15, Median: 0.15, Worst: 0.3})
}
