package suite

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"understudy/bench/peers"
	"understudy/bench/sim"
	"understudy/speculator"
)

const small = `{"jobs_per_scenario": 2, "cluster": {"nodes": 4},
"jobs": {"maps": [2, 5], "task_s": [1, 2]},
"scenarios": [{"name": "a"}]}`

func mustRead(t *testing.T, text string) *Suite {
	t.Helper()
	suite, err := Read(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return suite
}

func TestTheDefaultSuiteIsTheStandardOne(t *testing.T) {
	standard, err := os.ReadFile("../../../shared/suite.json")
	if err != nil {
		t.Skip(err)
	}
	if diff := cmp.Diff(mustRead(t, string(standard)), mustRead(t, string(defaultFile))); diff != "" {
		t.Error(diff)
	}
}

func TestErrorsNameTheField(t *testing.T) {
	for _, test := range []struct{ old, new, want string }{
		{`"nodes": 4`, `"nodes": 0`, "cluster.nodes: must be from 1 to 50000, not 0"},
		{`"nodes": 4`, `"nodes": "4"`, `cluster.nodes: expected a whole number, found "4"`},
		{`"nodes": 4`, `"nodes": 4, "replicas": 5`, "cluster.replicas: must be from 0 to 4, not 5"},
		{`"nodes": 4`, `"nodes": 4, "Nodes": 5`, "line 1: cluster.Nodes: is given twice"},
		{`[2, 5]`, `[5, 2]`, "jobs.maps: must be a pair [lowest, highest], not [5 2]"},
		{`[2, 5]`, `[2.5, 5]`, "jobs.maps: must be whole numbers"},
		{`[2, 5]`, `3`, "line 2: jobs.maps: expected a list, found number"},
		{`, "task_s": [1, 2]`, ``, "jobs.task_s: is missing"},
		{`"task_s"`, `"tasks_s"`, "line 2: jobs.tasks_s: no such field: expected one of maps, waves,"},
		{`"a"}`, `"a", "hang": {"shar": 1}}`, "line 3: scenarios[0].hang.shar: no such field: expected one of share"},
		{`"a"}`, `"a", "hang": {"share": 0.1}}`, "scenarios[0].hang: needs cluster.task_timeout_s"},
		{`"a"}`, `"a", "pause": {"share": 10}}`, "scenarios[0].pause.share: must be from 0 to 1, not 10"},
		{`"a"}`, `"a", "slowdown": {"share": 0.1, "speed": [0, 1]}}`, "scenarios[0].slowdown.speed: must lie within"},
		{`"a"}`, `"a"}, {"name": " A"}`, `scenarios[1].name: "A" is used twice`},
		{`{"name": "a"}`, ``, "scenarios: must list 1 to 100, not 0"},
		{`2, "cluster": {"nodes": 4`, `100000, "cluster": {"nodes": 40000`, "the limit is 20000000"},
		{`"a"}]}`, `"a"},]}`, "line 3: not JSON"},
		{`"a"}]}`, `"a"}]`, "the JSON is cut off"},
		{`"a"}]}`, `"a"}]} {}`, "line 3: text follows the suite"},
		{small, " ", "the file is empty"},
		{small, strings.Repeat("[", 100_000), "exceeded max depth"},
		{small, small + strings.Repeat(" ", 1<<20), "at most 1 MiB"},
	} {
		_, err := Read(strings.NewReader(strings.Replace(small, test.old, test.new, 1)))
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%.40s: error = %v, want %q", test.new, err, test.want)
		}
	}
}

func TestASuiteReadsTheSameHoweverItIsSaved(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(small)
	for _, text := range []string{"\ufeff" + small, strings.ReplaceAll(small, "\n", "\r\n"), wide, strings.ReplaceAll(small, "nodes", "Nodes"), strings.ReplaceAll(small, "4", "4.0")} {
		if diff := cmp.Diff(mustRead(t, small), mustRead(t, text)); diff != "" {
			t.Error(diff)
		}
	}
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if math.Abs(got-want) > tolerance*want {
		t.Errorf("%s = %.4f, want %.4f", what, got, want)
	}
}

func share(is bool) float64 {
	if is {
		return 1
	}
	return 0
}

func TestDrawsHaveTheSharesAndMeansOfTheFile(t *testing.T) {
	suite := mustRead(t, string(defaultFile))
	suite.JobsPerScenario, suite.Jobs.Maps, suite.Jobs.Recurring = 20_000, Range{2, 50}, 0
	if err := suite.Keep([]string{"Mixed"}); err != nil {
		t.Fatal(err)
	}
	sums, tasks := map[string]float64{}, 0.0
	for _, job := range suite.Workloads(1)[0].Jobs {
		maps := job.Tasks[speculator.Map]
		sums["small"] += share(len(maps) <= 10)
		sums["reduces"] += share(len(job.Tasks[speculator.Reduce]) >= 2)
		sums["blind"] += share(job.Blind)
		for _, speed := range job.NodeSpeeds {
			sums["slow nodes"] += share(speed < 1) / 50
		}
		for i, task := range maps {
			fate := job.Luck.Fate(sim.Attempt{AttemptID: speculator.AttemptID{Task: int32(i), Number: 1}, Extra: true})
			tasks++
			sums["work"] += task.Work.Seconds()
			sums["size"] += float64(task.Bytes) / SplitBytes
			sums["noise"] += fate.Factor
			sums["wait"] += fate.Wait.Seconds()
			sums["pause"] += share(fate.PauseFor > 0)
			sums["slowdown"] += share(fate.SlowSpeed > 0)
			sums["hang"] += share(fate.Hangs)
			sums["hosts"] += float64(len(slices.Compact(slices.Sorted(slices.Values(task.Hosts)))))
		}
	}
	for what, want := range map[string]float64{"small": 0.515, "reduces": 0.6, "blind": 0.1, "slow nodes": 0.04} {
		near(t, what, sums[what]/20_000, want, 0.06)
	}
	for what, want := range map[string]float64{"work": 70, "size": 1, "noise": 1, "wait": 1, "hosts": 3} {
		near(t, what, sums[what]/tasks, want, 0.03)
	}
	for what, want := range map[string]float64{"pause": 0.03, "slowdown": 0.02, "hang": 0.004} {
		near(t, what, sums[what]/tasks, want, 0.15)
	}
}

func TestARecurringJobKeepsItsTasksAndHiddenCosts(t *testing.T) {
	suite := mustRead(t, strings.Replace(small, `"a"`, `"a", "size_sigma": 0.5, "hidden_cost_sigma": 0.5`, 1))
	suite.Jobs.Recurring = 1
	jobs := suite.Workloads(1)[0].Jobs
	first, second := jobs[0].Tasks[speculator.Map], jobs[1].Tasks[speculator.Map]
	if jobs[0].Name != jobs[1].Name || len(first) != len(second) || first[0].Bytes == second[0].Bytes {
		t.Fatalf("the second run is %+v after %+v", second, first)
	}
	for i := range first {
		near(t, "work per byte", float64(second[i].Work)/float64(second[i].Bytes), float64(first[i].Work)/float64(first[i].Bytes), 1e-6)
	}
}

func TestContainersRoundUp(t *testing.T) {
	suite := mustRead(t, small)
	suite.Jobs.SpareContainers, suite.Jobs.Waves = 0.1, Range{3, 3}
	for maps, want := range map[float64]int{2: 3, 90: 33, 91: 35} {
		suite.Jobs.Maps = Range{maps, maps}
		if got := suite.Workloads(1)[0].Jobs[0].Containers; got != want {
			t.Errorf("%v maps may hold %d containers, want %d", maps, got, want)
		}
	}
}

func TestAnyAcceptedSuiteRunsAndKeepsItsAccounts(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		number := func(high float64) float64 { return high * float64(rapid.IntRange(0, 4).Draw(r, "quarters")) / 4 }
		slowness := func() Slowness { return Slowness{number(1), Range{0.1, 0.1 + number(0.9)}} }
		text, _ := json.Marshal(Suite{
			JobsPerScenario: 3,
			Cluster:         Cluster{1 + Count(number(8)), number(12), number(40), number(8), 1 + number(100), Count(number(1))},
			Jobs: Jobs{
				Maps: Range{1, 1 + number(20)}, Waves: Range{1, 1 + number(4)}, TaskSeconds: Range{0.001, 1 + number(60)},
				WithReduces: number(1), ReducesPerMap: Range{0, number(2)}, Recurring: number(1),
				TaskNoiseSigma: number(1), ReportNoiseSigma: number(1), MapSortShare: number(0.4),
			},
			Scenarios: []Scenario{{
				Name: "any", SizeSigma: number(1), HiddenCostSigma: number(1), BlindJobs: number(1),
				Pause: Pause{number(1), Range{0, number(30)}}, SlowNodes: slowness(), Slowdown: slowness(), Hang: Hang{number(0.5)},
			}},
		})
		suite, err := Read(bytes.NewReader(text))
		if err != nil {
			r.Fatal(err)
		}
		policies, err := peers.Named(rapid.SampledFrom(peers.AllNames()).Draw(r, "policy"))
		if err != nil {
			r.Fatal(err)
		}
		jobs, err := suite.Workloads(rapid.Uint64().Draw(r, "seed"))[0].Run(t.Context(), policies[0])
		if err != nil {
			r.Fatal(err)
		}
		for _, job := range jobs {
			if job.Time <= 0 || job.Wasted < 0 || job.Wasted >= job.Container || job.BackupsWon > job.Backups || job.Backups == 0 && job.Wasted > 0 {
				r.Fatalf("outcome = %+v", job)
			}
		}
	})
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(small))
	f.Add(defaultFile)
	f.Fuzz(func(t *testing.T, text []byte) {
		suite, err := Read(bytes.NewReader(text))
		if err != nil || suite.expectedTasks() > 10_000 {
			return
		}
		for _, workload := range suite.Workloads(1) {
			if len(workload.Jobs) != int(suite.JobsPerScenario) {
				t.Errorf("drew %d jobs, want %d", len(workload.Jobs), suite.JobsPerScenario)
			}
		}
	})
}
