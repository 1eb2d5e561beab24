package speculator_test

import (
	"testing"

	"understudy/speculator"
	"understudy/speculator/speculatortest"
)

func newLoad(tb testing.TB, policyName string, size speculatortest.Size) *speculatortest.Load {
	tb.Helper()
	policy, err := speculator.PolicyNamed(policyName)
	if err != nil {
		tb.Fatal(err)
	}
	load, err := speculatortest.NewLoad(size, policy)
	if err != nil {
		tb.Fatal(err)
	}
	return load
}

func benchmarkEach(b *testing.B, step func(*speculatortest.Load)) {
	for _, policy := range speculator.PolicyNames() {
		for _, size := range speculatortest.Sizes {
			b.Run(policy+"/"+size.String(), func(b *testing.B) {
				load := newLoad(b, policy, size)
				for b.Loop() {
					step(load)
				}
			})
		}
	}
}

func BenchmarkObserve(b *testing.B) { benchmarkEach(b, (*speculatortest.Load).Report) }

func BenchmarkDecide(b *testing.B) {
	benchmarkEach(b, func(load *speculatortest.Load) { load.Decide() })
}

func TestReportsAndDecisionsAllocateNothing(t *testing.T) {
	for _, policy := range speculator.PolicyNames() {
		for _, size := range speculatortest.Sizes {
			load := newLoad(t, policy, size)
			launches := 0
			// One run holds a task's whole life, since the count is rounded down.
			allocations := testing.AllocsPerRun(1, func() {
				for range 15 {
					for range size.Running {
						load.Report()
					}
					for _, verdict := range load.Decide() {
						if verdict.Action == speculator.Launch {
							launches++
						}
					}
				}
			})
			if allocations != 0 || launches == 0 && size.Running > 100 {
				t.Errorf("%s at %s: %v allocations and %d launches, want 0 and some", policy, size, allocations, launches)
			}
		}
	}
}
