package recording

import (
	"bytes"
	"encoding/json"
	"io"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"understudy/speculator"
)

const twoMaps = `{"understudy": 1, "maps": {"tasks": 2}}` + "\n"

// manualExample returns the recording that docs/recordings.md has people type.
func manualExample(tb testing.TB) string {
	tb.Helper()
	manual, err := os.ReadFile("../../docs/recordings.md")
	if err != nil {
		tb.Fatal(err)
	}
	_, example, _ := strings.Cut(string(manual), "```jsonl\n")
	example, _, _ = strings.Cut(example, "```")
	return example
}

func play(text string, policy speculator.NewPolicy) (decisions []Decision, err error) {
	err = Play(strings.NewReader(text), policy, func(d Decision) error {
		decisions = append(decisions, d)
		return nil
	})
	return decisions, err
}

func requests(t *testing.T, text string) (found []string) {
	t.Helper()
	decisions, err := play(text, speculator.Adaptive)
	if err != nil {
		t.Fatal(err)
	}
	for _, d := range decisions {
		for _, v := range d.Verdicts {
			if v.Action != "none" {
				found = append(found, strings.Join([]string{v.Action, v.Attempt, v.Node}, " "))
			}
		}
	}
	return found
}

func TestTheManualsExamplePlaysTheSameHoweverItIsSaved(t *testing.T) {
	clean := manualExample(t)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"as it is":       clean,
		"BOM and CRLF":   "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":         utf16,
		"capitals":       strings.ToUpper(clean),
		"spaces":         strings.NewReplacer("\n", " \n\n\t", `"m5"`, `" m5 "`).Replace(clean),
		"other numbers":  strings.NewReplacer(": 1,", ": 1.0,", ": 6}", ": 0.6e1}", "#", "//").Replace(clean),
		"no last break":  strings.TrimSpace(clean),
		"Hadoop's names": strings.ReplaceAll(clean, `"m5"`, `"attempt_1700000000000_0042_m_000005_0"`),
	} {
		if got := requests(t, text); !cmp.Equal(got, []string{"launch m5_0 worker7"}) {
			t.Errorf("%s: requests = %q", name, got)
		}
	}
}

func TestHistoryNodesAndRefusalsCanBeTyped(t *testing.T) {
	got := requests(t, `{"understudy": 1, "single_task": true, "maps": {"tasks": 1, "history": {"work_s": 90}}}
		{"known": {"host": "sick", "speed": 0.2, "chance_slow": 0.99, "attempts": 3}}
		{"t": 0, "attempt": "m0", "node": "sick"}
		{"t": 1, "attempt": "m0", "refused": "launch"}
		{"t": 5}`)
	if want := []string{"launch m0_0 sick", "launch m0_0 sick"}; !cmp.Equal(got, want) {
		t.Errorf("requests = %q, want %q", got, want)
	}
}

func TestABadLineIsNamedWithItsCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                   "the recording is empty",
		"Avro-Json":                          "line 1: not a recording",
		`{"t": 1}`:                           "line 1: not a recording: the first line must name its format",
		`{"understudy": 2, "new": 1}`:        "line 1: the format's version is 2",
		`{"understudy": 1}`:                  "line 1: the job has no tasks",
		"{\n" + twoMaps[1:]:                  "line 1: not a recording: expected one whole JSON object",
		`{"understudy": 1, "maps": 20}`:      `line 1: "maps" cannot be a JSON number`,
		twoMaps + `{"t": 1`:                  "line 2: expected one whole JSON object",
		twoMaps + `{"t": 1},`:                "line 2: there is more after the object",
		twoMaps + `[1]`:                      "line 2: expected a JSON object, not array",
		twoMaps + `{}`:                       "line 2: it says nothing",
		twoMaps + "#\n" + `{"t": "soon"}`:    "line 3: \"\\\"soon\\\"\" is not a time",
		twoMaps + `{"t": 1e300}`:             "is not a time",
		twoMaps + `{"progress": 1}`:          `line 2: it names no "attempt"`,
		twoMaps + `{"attempt": "m2"}`:        "line 2: there is no map 2: the job has 2",
		twoMaps + `{"attempt": "r0"}`:        "line 2: there is no reduce 0",
		twoMaps + `{"attempt": "7"}`:         `line 2: "7" is not an attempt`,
		twoMaps + `{"attempt": "m1-0"}`:      "a range must rise",
		twoMaps + `{"attempt": "m0-10000"}`:  "at most 10000 tasks",
		twoMaps + `{"known": {"host": "a"}}`: `"known" needs`,

		twoMaps + `{"attempt": "m0", "state": "done"}`:            `state is "done": expected one of waiting, starting`,
		twoMaps + `{"attempt": "m0", "progress": "half"}`:         "is not a progress",
		twoMaps + `{"attempt": "m0", "cluster": {}}`:              "a line of their own",
		`{"understudy": 1, "maps": {"tasks": 2000001}}`:           "the limit is 2000000",
		`{"understudy": 1, "maps": {"tasks": 2, "sizes": [1]}}`:   "1 sizes given for 2 map tasks",
		`{"understudy": 1, "maps": {"tasks": 2, "level": "max"}}`: "expected one of none, cautious, full",
		twoMaps + strings.Repeat(" ", MaxLine):                    "line 2: longer than the limit of 32 MiB",
	} {
		if _, err := play(text, speculator.Adaptive); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: error = %v, want %s", text, err, want)
		}
	}
}

func TestEachDecisionIsAnsweredBeforeTheNextLineIsRead(t *testing.T) {
	in, out := io.Pipe()
	answers, done := make(chan Decision), make(chan error)
	go func() { done <- Play(in, speculator.Adaptive, func(d Decision) error { answers <- d; return nil }) }()
	for i, text := range []string{twoMaps + `{"attempt": "m0"}` + "\n" + `{"t": 1}`, `{"t": 2}`} {
		if _, err := io.WriteString(out, text+"\n"); err != nil {
			t.Fatal(err)
		}
		if got := <-answers; got.T != float64(i+1) || len(got.Verdicts) != 1-i {
			t.Errorf("answer %d = %+v", i+1, got)
		}
	}
	out.Close()
	if err := <-done; err != nil {
		t.Error(err)
	}
}

// A listener keeps the reports that reach a policy.
type listener struct{ reports []speculator.Report }

func (l *listener) Observe(a *speculator.Attempt, _ *speculator.Report) {
	l.reports = append(l.reports, a.Report)
}
func (*listener) Judge(time.Duration) {}
func (*listener) KeepsOwnCaps() bool  { return false }

func TestWhatIsWrittenIsWhatIsPlayed(t *testing.T) {
	header := defaultHeader()
	header.Spec.Phases = [2]speculator.PhaseSpec{
		{Tasks: 2, Sizes: []int64{5, 0}, Level: speculator.LevelCautious, MaxAttempts: 2}, {Tasks: 1, Speculative: true},
	}
	header.Spec.Rules, header.Spec.SingleTask = speculator.Rules{MinBackups: 3, ReportInterval: 1500 * time.Millisecond}, true
	header.Priors[speculator.Map] = speculator.PhasePrior{Runs: 2, Work: 9, Heavy: []speculator.HeavyTask{{Task: 1, Factor: 2, Runs: 2}}}
	header.Habits.Wait.Mean = 7
	reports := []speculator.Report{
		{State: speculator.Waiting, Start: speculator.NotStarted, Requested: time.Millisecond},
		{State: speculator.Running, Node: 1, Progress: float32(math.NaN()), Start: -time.Hour, At: 1234567 * time.Millisecond, Bytes: math.MaxInt64},
		{State: speculator.Running, Node: 1, Progress: 0.1, At: 24 * time.Hour, Stage: speculator.StageSort, Records: 2, Written: 3},
		{ID: speculator.AttemptID{Kind: speculator.Reduce, Number: 1000}, State: speculator.Succeeded, Backup: true, Start: speculator.NotStarted},
	}
	var text bytes.Buffer
	w := NewWriter(&text, header)
	w.Node(1, speculator.NodeSpeed{Host: "a\n\"b"})
	w.Observe(append(reports, speculator.Report{ID: speculator.AttemptID{Task: 2}, State: speculator.Running}))
	if err := w.Decide(time.Second, Headroom{Nodes: 9, Full: true}); err != nil {
		t.Fatal(err)
	}

	var heard listener
	var job *speculator.Job
	if _, err := play(text.String(), func(j *speculator.Job) speculator.Policy { job = j; return &heard }); err != nil {
		t.Fatal(err)
	}
	got := &Header{Spec: job.Spec, Priors: job.Cluster.Prior(recurrence), Habits: job.Cluster.Habits}
	if diff := cmp.Diff(header, got, cmpopts.IgnoreFields(speculator.Spec{}, "Room", "Recurrence")) +
		cmp.Diff(reports, heard.reports, cmpopts.EquateNaNs()); diff != "" {
		t.Error(diff)
	}
	if c := job.Cluster; c.Nodes != 9 || !c.Full || c.Host(1) != "a\n\"b" {
		t.Errorf("the cluster has %d nodes, full %t, and the host %q", c.Nodes, c.Full, c.Host(1))
	}
}

func FuzzPlay(f *testing.F) {
	f.Add(manualExample(f))
	f.Add(`{"understudy":1,"reduces":{"tasks":3,"history":{"work_s":9,"thirds":[1,0,0]}},"habits":{"jitter":{"mean":-1}}}
		{"known":{"host":"a","speed":0.1,"chance_slow":1}}
		{"cluster":{"nodes":50,"full":true}}
		{"t":1,"attempt":"r0-2","node":"a","progress":"NaN","bytes":5}
		{"t":9,"attempt":"r1_1","state":"failed"}
		{"attempt":"r0","refused":"launch"}`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, policy := range []speculator.NewPolicy{speculator.Adaptive, speculator.Hadoop} {
			decisions, _ := play(text, policy)
			if _, err := json.Marshal(decisions); err != nil {
				t.Error(err)
			}
		}
	})
}
