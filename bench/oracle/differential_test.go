package oracle

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"understudy/bench/cluster"
	"understudy/bench/peers"
	"understudy/speculator"
	"understudy/speculator/speculatortest"
)

var (
	hadoopVersion = flag.String("hadoop", cluster.DefaultVersion, "the version of Hadoop to compare with")
	firstSeed     = flag.Uint64("seed", 0, "the seed of the first stream")
)

// A contender is a policy that claims to pick as DefaultSpeculator does with some estimator.
type contender struct {
	policy    speculator.NewPolicy
	estimator string
	streams   int
	stretch   int // makes streams and tasks this many times longer
}

// An outcome is how a contender's streams compare.
type outcome struct {
	picks       map[string]int // Hadoop's, by type
	differences []string       // the first of each stream that has any
}

// compare plays every contender's streams to the engine, and to Hadoop in one JVM.
func compare(t *testing.T, contenders ...contender) []outcome {
	t.Helper()
	var s script
	var ours [][]pick
	for _, c := range contenders {
		for seed := range uint64(c.streams) {
			ours = append(ours, play(t, &s, *firstSeed+seed, c))
		}
	}
	theirs := replay(t, &s)
	if len(theirs) != len(ours) {
		t.Fatalf("Hadoop played %d of %d streams", len(theirs), len(ours))
	}
	var outcomes []outcome
	for _, c := range contenders {
		o := outcome{picks: map[string]int{}}
		for seed := range c.streams {
			for _, p := range theirs[seed] {
				o.picks[p.Type]++
			}
			if difference := firstDifference(ours[seed], theirs[seed]); difference != "" {
				o.differences = append(o.differences, fmt.Sprintf("seed %d: %s", *firstSeed+uint64(seed), difference))
			}
		}
		outcomes, ours, theirs = append(outcomes, o), ours[c.streams:], theirs[c.streams:]
	}
	return outcomes
}

func firstDifference(ours, theirs []pick) string {
	if slices.Equal(ours, theirs) {
		return ""
	}
	for len(ours) > 0 && len(theirs) > 0 && ours[0] == theirs[0] {
		ours, theirs = ours[1:], theirs[1:]
	}
	return fmt.Sprintf("the engine's next pick is %v, Hadoop's %v", ours[:min(1, len(ours))], theirs[:min(1, len(theirs))])
}

// replay returns Hadoop's picks in each job of a script.
func replay(t *testing.T, s *script) (jobs [][]pick) {
	t.Helper()
	if testing.Short() {
		t.Skip("needs Hadoop's jars")
	}
	jvm, err := java(t.Context(), *hadoopVersion, os.Stderr, "-XX:+UseSerialGC", "understudy.oracle.Replay")
	if err != nil {
		t.Fatal(err)
	}
	jvm.Stdin, jvm.Stderr = s, os.Stderr
	output, err := jvm.Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(output)) {
		if line == "job\n" {
			jobs = append(jobs, nil)
			continue
		}
		var p pick
		if _, err := fmt.Sscan(line, &p.At, &p.Type, &p.Task, &p.Gain); err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		p.At, p.Gain = p.At*time.Millisecond, p.Gain*time.Millisecond
		jobs[len(jobs)-1] = append(jobs[len(jobs)-1], p)
	}
	return jobs
}

func requireSamePicks(t *testing.T, c contender) {
	t.Helper()
	o := compare(t, c)[0]
	t.Logf("%d streams; Hadoop's picks: %v", c.streams, o.picks)
	if o.picks["MAP"] < c.streams || o.picks["REDUCE"] < c.streams/4 {
		t.Errorf("too few picks to prove anything: %v", o.picks)
	}
	if n := len(o.differences); n > 0 {
		t.Errorf("%d streams differ:\n%s", n, strings.Join(o.differences[:min(n, 10)], "\n"))
	}
}

func TestHadoopPolicyPicksAsDefaultSpeculatorDoes(t *testing.T) {
	requireSamePicks(t, contender{speculator.Hadoop, linearEstimator, 3000, 1})
}

// The streams are long, since the estimator ignores an attempt's first 24 readings.
func TestSmoothedPeerPicksAsHadoopsExponentialEstimatorDoes(t *testing.T) {
	requireSamePicks(t, contender{peers.HadoopSmoothed, "SimpleExponentialTaskRuntimeEstimator", 400, 6})
}

func TestAPolicyThatIsSlightlyWrongIsCaught(t *testing.T) {
	mutations := []func(*speculator.Rules){
		func(r *speculator.Rules) { r.MinBackups++ },
		func(r *speculator.Rules) { r.ShareOfTasks *= 0.9 },
		func(r *speculator.Rules) { r.ShareOfRunning *= 0.9 },
		func(r *speculator.Rules) { r.PauseAfterLaunch += time.Millisecond },
		func(r *speculator.Rules) { r.PauseAfterNone += time.Millisecond },
	}
	var mutants []contender
	for _, mutate := range mutations {
		policy := func(job *speculator.Job) speculator.Policy {
			mutate(&job.Spec.Rules)
			return speculator.Hadoop(job)
		}
		mutants = append(mutants, contender{policy, linearEstimator, 150, 1})
	}
	for i, o := range compare(t, mutants...) {
		if len(o.differences) == 0 {
			t.Errorf("mutation %d went unnoticed", i)
		}
	}
}

// If Hadoop's scan left early, as it does while a container is awaited, its time would mean nothing.
func TestTheTimedJobGivesHadoopTheSameStragglerAsTheEngine(t *testing.T) {
	size := speculatortest.Sizes[1]
	text, err := loadScript(size)
	if err != nil {
		t.Fatal(err)
	}
	var s script
	s.Write(text)
	theirs := replay(t, &s)[0]

	load, err := speculatortest.NewLoad(size, speculator.Hadoop)
	if err != nil {
		t.Fatal(err)
	}
	ours := slices.DeleteFunc(load.Decide(), func(v speculator.Verdict) bool { return v.Action != speculator.Launch })
	if len(ours) != 1 || len(theirs) != 1 || ours[0].Attempt.Task != theirs[0].Task || ours[0].Gain != theirs[0].Gain {
		t.Errorf("the engine picks %+v, Hadoop %+v", ours, theirs)
	}
}
