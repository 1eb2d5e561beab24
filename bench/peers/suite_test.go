package peers_test

import (
	"testing"

	"understudy/bench/peers"
	"understudy/bench/report"
	"understudy/bench/sim"
	"understudy/bench/suite"
)

// BenchmarkSuite gives benchstat each policy's summed delay and waste on the default suite.
func BenchmarkSuite(b *testing.B) {
	standard, err := suite.Load("")
	if err != nil {
		b.Fatal(err)
	}
	workloads := standard.Workloads(1)
	for _, policy := range peers.All() {
		b.Run("policy="+policy.Name, func(b *testing.B) {
			var total report.Total
			for b.Loop() {
				total = compare(b, workloads, policy).Totals[0]
			}
			b.ReportMetric(total.Delay, "delay-sec")
			b.ReportMetric(total.Wasted, "wasted-sec")
			b.ReportMetric(float64(total.Backups), "backups")
		})
	}
}

func compare(t testing.TB, workloads []sim.Workload, policies ...sim.Policy) *report.Report {
	t.Helper()
	series, err := sim.Compare(t.Context(), workloads, policies, nil)
	if err != nil {
		t.Fatal(err)
	}
	result, err := report.New(series, report.Options{Reference: peers.Reference, Peers: peers.Names()})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// slice is the default suite with a few small jobs.
func slice(t *testing.T, seed uint64, scenarios ...string) []sim.Workload {
	t.Helper()
	standard, err := suite.Load("")
	if err == nil {
		err = standard.Keep(scenarios)
	}
	if err != nil {
		t.Fatal(err)
	}
	standard.JobsPerScenario, standard.Jobs.Maps = 30, suite.Range{2, 100}
	return standard.Workloads(seed)
}

func TestASeedGivesTheSameFiguresWhateverElseIsRun(t *testing.T) {
	all := compare(t, slice(t, 7, "hang", "mixed"), peers.All()...)
	for i, policy := range peers.All() {
		alone := compare(t, slice(t, 7, "mixed"), policy).Results[0]
		if among := all.Results[len(peers.All())+i]; alone.Measures != among.Measures {
			t.Errorf("%s alone: %+v, but among others: %+v", policy.Name, alone.Measures, among.Measures)
		}
	}
	if other := compare(t, slice(t, 8, "hang"), sim.Off); other.Results[0].Job == all.Results[0].Job {
		t.Error("another seed gave the same jobs")
	}
}

func TestEveryPeerRescuesHangsAndTheBoundBeatsThem(t *testing.T) {
	result := compare(t, slice(t, 1, "hang", "slowdown", "slow-nodes"), peers.All()...)
	off, bound := result.Total("off"), result.Total("informed")
	if off.Wasted != 0 || off.Backups != 0 {
		t.Errorf("off = %+v, want no backups", off.Measures)
	}
	for _, name := range peers.Names()[1:] {
		if peer := result.Total(name); peer.Delay >= off.Delay || peer.Delay <= bound.Delay || peer.BackupsWon == 0 {
			t.Errorf("%s = %+v, want a delay between %.0f and %.0f s", name, peer.Measures, bound.Delay, off.Delay)
		}
	}
}

func TestTheBoundLeavesSkewAlone(t *testing.T) {
	policies, err := peers.Named(" Informed ")
	if err != nil {
		t.Fatal(err)
	}
	if total := compare(t, slice(t, 1, "skew", "hidden-skew"), policies...).Totals[0]; total.Backups != 0 {
		t.Errorf("it launched %d backups", total.Backups)
	}
}
