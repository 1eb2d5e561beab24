package conf

import (
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func TestTheManualListsEveryKeyWithItsDefault(t *testing.T) {
	if _, err := Defaults().Settings(); err != nil {
		t.Errorf("the defaults are invalid: %v", err)
	}
	manual, err := os.ReadFile("../docs/settings.md")
	if err != nil {
		t.Fatal(err)
	}
	documented, defined := map[string]string{}, map[string]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| `(understudy[^`]*)` \\| (?:`([^`]*)`)?").FindAllStringSubmatch(string(manual), -1) {
		documented[row[1]] = row[2]
	}
	for _, s := range settingTable {
		defined[s.key] = s.fallback
	}
	if diff := cmp.Diff(defined, documented); diff != "" {
		t.Errorf("docs/settings.md (-defined +documented):\n%s", diff)
	}
}

func TestEachKeySetsAFieldOfItsOwn(t *testing.T) {
	seen := []Settings{{}}
	for _, s := range settingTable {
		var alone Settings
		_ = s.apply(&alone, strings.Replace(s.fallback, "false", "true", 1))
		same := func(other Settings) bool { return cmp.Equal(alone, other) }
		if s.fallback != "" && slices.ContainsFunc(seen, same) {
			t.Errorf("%s sets nothing, or the field of another key", s.key)
		}
		seen = append(seen, alone)
	}
}

func TestSettingsAsPeopleTypeThem(t *testing.T) {
	got, err := mustLoad(t, core(
		property("understudy.policy", " Hadoop\n"), property("understudy.link.lease", "2500"),
		property("understudy.link.listen", "[::1]:0"), property("understudy.history.window", "2D"),
		property("understudy.history.max-jobs", "0x10"), property("understudy.single-task", "TRUE"),
		property("understudy.plugin.daemons", "a:1 ,\n b:2,"), property("understood.by", "someone else"),
	)).Settings()
	want := DefaultSettings()
	want.Policy, want.Link.Listen, want.Link.Lease = "hadoop", "[::1]:0", 2500*time.Millisecond
	want.History.Window, want.History.MaxJobs = 48*time.Hour, 16
	want.Job.SingleTask, want.Job.Daemons = true, []string{"a:1", "b:2"}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestBadSettingsNameTheLineAndWhatWasExpected(t *testing.T) {
	for _, test := range [][3]string{
		{"understudy.policy", "fast", `understudy.policy is "fast": expected one of adaptive, hadoop`},
		{"understudy.state-dir", "state", "expected a path that starts with /"},
		{"understudy.plugin.fingerprints", "ab:cd", "expected a SHA-256 fingerprint"},
		{"understudy.link.listen", "127.0.0.1:70000", "expected host:port"},
		{"understudy.link.lease", "5", "expected 500ms to 60s (a bare number is milliseconds)"},
		{"understudy.link.lease", "1.5s", "expected a whole number followed directly by"},
		{"understudy.history.window", "9999999999999d", "expected 1m to 3650d"},
		{"understudy.history.enabled", "yes", "expected true or false"},
		{"understudy.history.max-jobs", "-1", "expected a whole number from 0 to"},
		{"understudy.plugin.daemons", "a:1,b", "expected host:port"},
		{"understudy.polcy", "hadoop", "did you mean understudy.policy?"},
		{"Understudy.Policy", "hadoop", "did you mean understudy.policy?"},
		{"undrestudy.policy", "hadoop", "did you mean understudy.policy?"},
		{"understudy.yarn.pollInterval", "1s", "did you mean understudy.yarn.poll-interval?"},
		{"understudy.something.else", "1", "expected one of understudy.policy, "},
	} {
		_, err := mustLoad(t, core(property(test[0], test[1]))).Settings()
		wantError(t, err, "core-site.xml:2: ")
		wantError(t, err, test[2])
	}
}

func TestAnyOneSlipInAKeyIsCaught(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key := rapid.SampledFrom(Keys()).Draw(t, "key")
		at := rapid.IntRange(0, len(key)-1).Draw(t, "at")
		slip := key[:at] + rapid.SampledFrom([]string{"", "_", key[at:at+1] + "q"}).Draw(t, "with") + key[at+1:]
		if err := CheckKey(slip); err == nil || !strings.Contains(err.Error(), "did you mean "+key+"?") {
			t.Fatalf("%s: %v", slip, err)
		}
	})
}

func TestSpeculationIsReadAsHadoopReadsIt(t *testing.T) {
	stock := Speculation{true, true, 10, 0.01, 0.1, 15 * time.Second, time.Second, 10 * time.Minute, 6 * time.Second}
	if got, err := ReadSpeculation(func(string) (string, bool) { return "", false }); got != stock || err != nil {
		t.Errorf("defaults = %+v, %v", got, err)
	}
	got, err := mustLoad(t, core(
		property(keyRetryAfterNothing, "1s"), property(keyMapSpeculative, "no"),
		property("mapred.reduce.tasks.speculative.execution", "FALSE"), property(keyMinimumAllowed, "-0X1f"),
		property("mapred.speculative.execution.speculativeCap", ".5f"), property(keyTotalCap, "2e-1"),
		property("mapred.task.timeout", "3600000"), property(keyRetryAfterLaunch, "9223372036854775807"),
	)).Speculation()
	if want := (Speculation{false, false, -31, 0.2, 0.5, math.MaxInt64, time.Second, time.Hour, 36 * time.Second}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	wantError(t, err, "core-site.xml:2: "+keyRetryAfterNothing+` is "1s": expected a whole number of milliseconds`)
}

func TestASwitchThatIsNeitherTrueNorFalseIsOffAndNamed(t *testing.T) {
	c := JobFromMap(map[string]string{keyMapSpeculative: "yes"}, "job.xml")
	if got, err := c.Speculation(); got.Map || !got.Reduce || err != nil {
		t.Errorf("%+v, %v", got, err)
	}
	if err := c.CheckSwitches(); err == nil || !strings.Contains(err.Error(), `job.xml: mapreduce.map.speculative is "yes"`) {
		t.Errorf("warning: %v", err)
	}
}
