package audit

import (
	"bytes"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"understudy/bridge/history"
	"understudy/bridge/history/historytest"
	"understudy/conf"
)

const megabyte = 1 << 20

type (
	script  = historytest.Job
	attempt = historytest.Attempt
)

var database = map[string]string{"mapred.output.format.class": "org.apache.hadoop.mapred.lib.db.DBOutputFormat"}

// evenJob has maps of 100 MB that run from second 1 to 61, each on its own node.
func evenJob(number, tasks int, settings map[string]string) script {
	s := script{Number: number, Name: "nightly", User: "ann", Queue: "etl", Finish: 1000 + number, Conf: map[string]string{}}
	maps.Copy(s.Conf, settings)
	for task := range tasks {
		s.Attempts = append(s.Attempts, attempt{Task: task, Node: fmt.Sprint("n", task), Start: 1, End: 61, Bytes: 100 * megabyte})
	}
	return s
}

// raceMapZero ends map 0 with a backup from second 70 to 130. Whichever loses has read a quarter.
func raceMapZero(s *script, backupWins bool) {
	first, backup := &s.Attempts[0], attempt{Number: 1, Node: "spare", Start: 70, End: 130, Bytes: 100 * megabyte, Avataar: "SPECULATIVE"}
	first.End = 130
	if backupWins {
		first.Status, first.Error, first.Bytes = "KILLED", historytest.LostTo(1), 25*megabyte
	} else {
		backup.Status, backup.Error, backup.Bytes = "KILLED", historytest.LostTo(0), 25*megabyte
	}
	s.Attempts = append(s.Attempts, backup)
}

func add(t testing.TB, audit *Audit, s script) Job {
	t.Helper()
	job, err := history.Read(bytes.NewReader(s.Bytes(true)))
	if err != nil {
		t.Fatal(err)
	}
	var config *conf.Config
	if s.Conf != nil {
		config = conf.JobFromMap(s.Conf, "job.xml")
	}
	return audit.Add(Examine(job, config))
}

func TestTimeIsChargedToItsCause(t *testing.T) {
	type seconds struct{ Straggler, Skew, Wasted, Overtaken, Saved, OptIn Millis }
	reduces := func(s *script, ends ...int) {
		for task, end := range ends {
			s.Attempts = append(s.Attempts, attempt{Reduce: true, Task: task, Node: "r", Start: 10 + 15*task, Shuffled: 65, End: end, Bytes: megabyte})
		}
	}
	hang := func(diagnostics string) func(*script) {
		return func(s *script) {
			s.Attempts[0].Status, s.Attempts[0].End, s.Attempts[0].Error = "FAILED", 620, diagnostics
			s.Attempts = append(s.Attempts, attempt{Number: 1, Node: "n1", Start: 621, End: 681, Bytes: 100 * megabyte})
		}
	}
	for name, c := range map[string]struct {
		settings map[string]string
		change   func(*script)
		want     seconds
	}{
		"even tasks":                      {nil, func(*script) {}, seconds{}},
		"a little slower is no straggler": {nil, func(s *script) { s.Attempts[0].End = 85 }, seconds{}},
		"a slow task":                     {nil, func(s *script) { s.Attempts[0].End = 301 }, seconds{Straggler: 240}},
		"two slow tasks at once count once": {
			nil, func(s *script) { s.Attempts[0].End, s.Attempts[1].End = 301, 201 }, seconds{Straggler: 240},
		},
		"a slow task that others outlast costs nothing": {
			nil, func(s *script) { s.Attempts[0].End, s.Attempts[1].Start, s.Attempts[1].End = 201, 200, 260 }, seconds{},
		},
		"a large task is skew": {nil, func(s *script) { s.Attempts[0].End, s.Attempts[0].Bytes = 301, 500*megabyte }, seconds{Skew: 240}},
		"a large task that is slow too": {
			nil, func(s *script) { s.Attempts[0].End, s.Attempts[0].Bytes = 601, 300*megabyte }, seconds{Straggler: 420, Skew: 120},
		},
		"a retry after pre-emption is not slow": {nil, func(s *script) {
			s.Attempts[0].Status, s.Attempts[0].End = "KILLED", 50
			s.Attempts = append(s.Attempts, attempt{Number: 1, Node: "n1", Start: 110, End: 170, Bytes: 100 * megabyte})
		}, seconds{}},
		"a hang on Hadoop 2":   {nil, hang("AttemptID:x Timed out after 600 secs"), seconds{Straggler: 620}},
		"a hang on Hadoop 3.4": {nil, hang("AttemptID:x task timeout set: 600s, taskTimedOut: true;"), seconds{Straggler: 620}},
		// A quarter in 129 s leaves 387 s.
		"a backup that wins":           {nil, func(s *script) { raceMapZero(s, true) }, seconds{Straggler: 69, Overtaken: 129, Saved: 387}},
		"a backup that loses":          {nil, func(s *script) { raceMapZero(s, false) }, seconds{Straggler: 69, Wasted: 60}},
		"waiting for maps is not slow": {nil, func(s *script) { reduces(s, 81, 81, 81, 81) }, seconds{}},
		"a slow reduce":                {nil, func(s *script) { reduces(s, 81, 81, 81, 181) }, seconds{Straggler: 100}},
		// A backup from second 61 would end at 121.
		"output that forbids a backup": {database, func(s *script) { s.Attempts[0].End = 301 }, seconds{Straggler: 240, OptIn: 180}},
		"speculation switched off": {
			map[string]string{"mapred.map.tasks.speculative.execution": "FALSE "}, func(s *script) { s.Attempts[0].End = 301 }, seconds{Straggler: 240, OptIn: 180},
		},
		"a phase that never ended": {nil, func(s *script) { s.Attempts[0].End, s.Attempts[1].Status = 301, "KILLED" }, seconds{}},
	} {
		s := evenJob(1, 8, c.settings)
		c.change(&s)
		j := add(t, New(false), s)
		got := seconds{j.StragglerLoss / second, j.SkewLoss / second, j.Wasted / second, j.Overtaken / second, j.Saved / second, j.OptInSaving / second}
		if got != c.want {
			t.Errorf("%s:\n got %+v\nwant %+v", name, got, c.want)
		}
	}
}

func TestSingleTaskIsJudgedByItsEarlierRuns(t *testing.T) {
	audit := New(false)
	run := func(number, end int, bytes int64) Job {
		s := evenJob(number, 1, nil)
		s.Attempts[0].End, s.Attempts[0].Bytes = end, bytes
		return add(t, audit, s)
	}
	for number := range 5 {
		run(number, 91, 100*megabyte)
	}
	slow := run(6, 901, 100*megabyte)
	if slow.StragglerLoss.String() != "13.5 min" || slow.OptInSaving.String() != "12.0 min" {
		t.Errorf("lost %s and could save %s, want 810 s and 720 s", slow.StragglerLoss, slow.OptInSaving)
	}
	if got := audit.Report().OptIns[0].OptIn(); got != "understudy.single-task=true" {
		t.Errorf("opt-in = %q", got)
	}
	if large := run(7, 901, 1000*megabyte); large.StragglerLoss+large.SkewLoss != 0 {
		t.Errorf("a run with ten times the input lost time: %+v", large.Tally)
	}
}

func TestRiskToOutputOutranksTimeAndRunsAreGrouped(t *testing.T) {
	audit := New(false)
	jobs := []script{evenJob(1, 4, nil), evenJob(2, 4, nil), evenJob(3, 4, database), evenJob(4, 4, database), evenJob(5, 4, nil), evenJob(6, 4, nil), evenJob(7, 4, nil)}
	jobs[0].Attempts[0].End, jobs[1].Attempts[0].End = 301, 401
	raceMapZero(&jobs[2], false)
	jobs[3].Name = "not yet doubled"
	jobs[4].Name, jobs[4].Attempts[0].End, jobs[4].Attempts[0].Bytes = "skewed", 501, 900*megabyte
	jobs[5].Name, jobs[6].Conf = "raced in vain", nil
	raceMapZero(&jobs[5], false)
	for _, s := range jobs {
		add(t, audit, s)
	}
	report := audit.Report()

	var got []string
	for _, e := range report.Actions {
		line := fmt.Sprint(e.Worst.ID[len(e.Worst.ID)-1:], " x", e.Runs)
		for _, advice := range e.Advice {
			line += " " + advice.Kind
		}
		got = append(got, line)
	}
	if diff := cmp.Diff([]string{"3 x1 unsafe straggler", "4 x1 exposed", "2 x2 straggler", "5 x1 skew", "6 x1 straggler waste"}, got); diff != "" {
		t.Error(diff)
	}
	if len(report.Unsafe) != 1 || !strings.Contains(report.Unsafe[0].Why(), "DBOutputFormat") || len(report.Skewed) != 1 {
		t.Errorf("unsafe: %+v\nskewed: %+v", report.Unsafe, report.Skewed)
	}
	if diff := cmp.Diff([]LevelCount{{"full", "files", 4}, {"none", "direct-output", 2}, {"unknown", "", 1}}, report.Levels); diff != "" {
		t.Error(diff)
	}
}

func TestBackupOfAMapThatOnlyFeedsTheShuffleIsSafe(t *testing.T) {
	s := evenJob(1, 4, database)
	raceMapZero(&s, true)
	s.Attempts = append(s.Attempts, attempt{Reduce: true, Node: "r", Start: 131, End: 140})
	if job := add(t, New(false), s); job.UnsafeBackups != 0 || job.Levels() != "full/none" {
		t.Errorf("levels %s, %d unsafe backups", job.Levels(), job.UnsafeBackups)
	}
}

func TestNodeThatIsAlwaysSlowOutranksOneUnluckyTaskAndLargeTasks(t *testing.T) {
	audit := New(false)
	for number := range 6 {
		s := evenJob(number, 9, nil)
		s.Attempts[0].End = 121
		s.Attempts[2].End, s.Attempts[2].Bytes = 241, 400*megabyte
		if number == 0 {
			s.Attempts[1].End = 6001
		}
		add(t, audit, s)
	}
	var got []string
	for _, n := range audit.Report().SlowNodes {
		got = append(got, fmt.Sprintf("%s %.2f %t %d/%d/%d", n.Host, n.Slowness, n.Slow, n.Attempts, n.Jobs, n.Stragglers))
	}
	if diff := cmp.Diff([]string{"n0 2.00 true 6/6/6", "n1 2.15 false 6/6/1"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestListsStayBoundedAndKeepTheWorst(t *testing.T) {
	audit := New(false)
	for number := range 3 * contenders {
		s := evenJob(number, 3, nil)
		s.User, s.Finish = fmt.Sprint("user", number), 4*3600*number
		if s.Attempts[0].End = 200; number == 7 {
			s.Attempts[0].End = 900
		}
		add(t, audit, s)
	}
	report := audit.Report()
	if len(audit.actions.places) > contenders || len(report.Latest) != listedJobs || len(report.Actions) != listed {
		t.Errorf("kept %d contenders, %d jobs and %d actions", len(audit.actions.places), len(report.Latest), len(report.Actions))
	}
	if report.Actions[0].Worst.User != "user7" || report.Latest[0].User != "user2999" || report.Summary.Jobs != 3000 {
		t.Errorf("worst %s, latest %s, of %d", report.Actions[0].Worst.User, report.Latest[0].User, report.Summary.Jobs)
	}
}
