package ab

import (
	"reflect"
	"testing"

	"understudy/bench/cluster"
	"understudy/bench/workload"
)

func planned(t *testing.T, o Options) []*trial {
	t.Helper()
	o.Size = Full
	trials, err := plan(o, cluster.NodeNames(cluster.DefaultNodes))
	if err != nil {
		t.Fatal(err)
	}
	return trials
}

func TestTheArmsOfAJobAreNeighboursAndDifferOnlyInTheSwitches(t *testing.T) {
	trials, first := planned(t, Options{Rounds: 3}), map[[2]string]int{}
	for i, trial := range trials {
		for _, key := range []string{"mapreduce.map.speculative", "mapreduce.reduce.speculative"} {
			if on := trial.spec.Properties[key] == "true"; on == (trial.arm == Off) {
				t.Errorf("%s: %s is %t", trial, key, on)
			}
			delete(trial.spec.Properties, key)
		}
		trial.spec.Name = ""
		if i%3 == 0 {
			first[[2]string{trial.scenario.name, trial.arm}]++
		} else if !reflect.DeepEqual(trial.spec, trials[i-1].spec) {
			t.Errorf("%s runs %+v, but the arm before it %+v", trial, trial.spec, trials[i-1].spec)
		}
	}
	if len(first) != 15 {
		t.Errorf("in three rounds each arm should go first once in each scenario: %v", first)
	}
}

func TestAJobDependsOnlyOnItsSeedScenarioAndRound(t *testing.T) {
	faults := func(o Options) []workload.Fault {
		for _, trial := range planned(t, o) {
			if trial.String() == "slowdown, round 2, off" {
				return trial.spec.Faults
			}
		}
		return nil
	}
	want := faults(Options{Seed: 5, Rounds: 2})
	if got := faults(Options{Seed: 5, Rounds: 9, Scenarios: []string{"slowdown"}}); len(got) != 1 || got[0] != want[0] {
		t.Errorf("faults %+v, want %+v", got, want)
	}
	if got := faults(Options{Seed: 6, Rounds: 2}); got[0] == want[0] {
		t.Errorf("two seeds give %+v", got)
	}
}

func TestFaultsStrikeEveryTaskAndEveryTenthOfTheWork(t *testing.T) {
	var tenths [10]int
	tasks := map[workload.Fault]bool{}
	for _, trial := range planned(t, Options{Rounds: MaxRounds, Scenarios: []string{"hang", "slowdown"}}) {
		for _, fault := range trial.spec.Faults {
			tenths[int(10*fault.From)]++
			tasks[workload.Fault{Phase: fault.Phase, Task: fault.Task}] = true
		}
	}
	for _, count := range tenths {
		if count < 30 || count > 90 || len(tasks) != 14 {
			t.Fatalf("%d tasks are struck, and each tenth %v times; want 14, and about 60", len(tasks), tenths)
		}
	}
}
