package levels

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"understudy/bridge/plugin"
	"understudy/bridge/recurrence"
	"understudy/conf"
	"understudy/speculator"
)

type job struct {
	settings   map[string]string
	hasReduces bool
}

func (j job) decisions() [2]Decision {
	return Of(conf.JobFromMap(j.settings, "job.xml").Map(), j.hasReduces)
}

// summary is the form that cases.txt gives its answers in.
func (j job) summary(decisions [2]Decision) string {
	reduces := "-"
	if j.hasReduces {
		reduces = decisions[1].Level.String() + " " + decisions[1].Cause
	}
	return decisions[0].Level.String() + " " + decisions[0].Cause + " | " + reduces
}

type tableCase struct {
	job
	name, want string
}

func readCases(t *testing.T) (cases []tableCase) {
	t.Helper()
	table, err := os.ReadFile("testdata/cases.txt")
	if err != nil {
		t.Fatal(err)
	}
	text := strings.ReplaceAll(string(table), "  NEW\n", "  mapred.mapper.new-api=true\n  mapred.reducer.new-api=true\n")
	for _, line := range strings.Split(text, "\n") {
		if setting, ok := strings.CutPrefix(line, "  "); ok {
			key, value, _ := strings.Cut(setting, "=")
			cases[len(cases)-1].settings[key] = value
		} else if line != "" && line[0] != '#' {
			name, want, _ := strings.Cut(line, " | ")
			cases = append(cases, tableCase{job{map[string]string{}, !strings.HasSuffix(want, "-")}, name, want})
		}
	}
	return cases
}

// mixedJobs draws jobs from the table's settings, in any mixture, as people might type them.
func mixedJobs(cases []tableCase) *rapid.Generator[job] {
	noise := rapid.StringOfN(rapid.RuneFrom([]rune("aZ.:@{}\\*~ \t\né")), 0, 400, -1)
	return rapid.Custom(func(t *rapid.T) job {
		j := job{map[string]string{}, rapid.Bool().Draw(t, "hasReduces")}
		for _, c := range rapid.SliceOfN(rapid.SampledFrom(cases), 1, 3).Draw(t, "cases") {
			if strings.Contains(c.name, "deprecated") || strings.Contains(c.name, "variable") {
				continue // these depend on order, or on other keys
			}
			for _, key := range slices.Sorted(maps.Keys(c.settings)) {
				value := c.settings[key]
				switch rapid.IntRange(0, 9).Draw(t, "change") {
				case 6:
					continue
				case 7:
					value = strings.ToUpper(value)
				case 8:
					value = "\n\t " + value + " \r\n"
				case 9:
					value = noise.Draw(t, "noise")
				}
				j.settings[key] = value
			}
		}
		return j
	})
}

func TestTableOfCases(t *testing.T) {
	for _, c := range readCases(t) {
		if got := c.summary(c.decisions()); got != c.want {
			t.Errorf("%s: %s, want %s", c.name, got, c.want)
		}
	}
}

func TestEveryCauseHasACaseAndIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/levels.md")
	if err != nil {
		t.Fatal(err)
	}
	cases := readCases(t)
	for _, rule := range rules().list {
		if rule.variable != "" {
			continue
		}
		answer := rule.level.String() + " " + rule.cause
		if !slices.ContainsFunc(cases, func(c tableCase) bool { return strings.Contains(c.want, answer) }) {
			t.Errorf("no case gives %s", answer)
		}
		if !strings.Contains(string(page), "| `"+rule.cause+"` |") {
			t.Errorf("docs/levels.md has no row for %s", rule.cause)
		}
	}
}

func TestTheReasonNamesTheClassAtFault(t *testing.T) {
	for key, class := range map[string]string{
		"mapred.output.format.class":    "org.apache.hadoop.mapred.lib.db.DBOutputFormat",
		"mapred.output.committer.class": "com.example.Direct{format}Committer",
	} {
		if got := Of(map[string]string{key: class}, false)[0]; got.Level != speculator.LevelNone || !strings.Contains(got.Text, class) {
			t.Errorf("%s: %+v", class, got)
		}
	}
	if got := Of(map[string]string{"mapred.output.format.class": strings.Repeat("é", 1<<20)}, false)[0]; len(got.Text) > 1000 {
		t.Errorf("a long value gives a text of %d bytes", len(got.Text))
	}
}

func TestOnlyTheKeysThatItReadsMatter(t *testing.T) {
	jobs := mixedJobs(readCases(t))
	rapid.Check(t, func(t *rapid.T) {
		j := jobs.Draw(t, "job")
		want := Of(j.settings, j.hasReduces)
		maps.DeleteFunc(j.settings, func(key, _ string) bool { return !Reads(key) })
		if got := Of(j.settings, j.hasReduces); got != want {
			t.Fatalf("%+v, want %+v", got, want)
		}
	})
}

func TestAnOverrideAlwaysWinsAndOnlyInItsPhase(t *testing.T) {
	jobs := mixedJobs(readCases(t))
	rapid.Check(t, func(t *rapid.T) {
		j := jobs.Draw(t, "job")
		before := j.decisions()
		level := speculator.Level(rapid.IntRange(0, 2).Draw(t, "level"))
		j.settings["understudy.map.level"] = level.String()
		if got := j.decisions(); got[0].Level != level || got[1] != before[1] {
			t.Fatalf("with maps set to %s: %+v, before: %+v", level, got, before)
		}
	})
}

func TestNoOtherSettingMakesADatabaseOutputSafe(t *testing.T) {
	jobs := mixedJobs(readCases(t))
	rapid.Check(t, func(t *rapid.T) {
		j := jobs.Draw(t, "job")
		j.settings["understudy.map.level"], j.settings["understudy.reduce.level"] = "auto", "auto"
		j.settings["mapred.output.format.class"] = "org.apache.hadoop.mapred.lib.db.DBOutputFormat"
		j.settings["mapreduce.job.outputformat.class"] = "org.apache.hadoop.mapreduce.lib.db.DBOutputFormat"
		last := speculator.Map
		if j.hasReduces {
			last = speculator.Reduce
		}
		if got := j.decisions()[last]; got.Level != speculator.LevelNone {
			t.Fatalf("%+v", got)
		}
	})
}

func TestSharedKeysCoverWhatTheDaemonReads(t *testing.T) {
	shared := strings.Fields(plugin.SharedKeys)
	for _, key := range slices.Concat(conf.SpeculationKeys, recurrence.ConfKeys()) {
		if !slices.Contains(shared, key) {
			t.Errorf("shared.keys lacks %s", key)
		}
	}
}

func TestRealJobs(t *testing.T) {
	for pattern, want := range map[string]string{
		"job_1506646956217_*_conf.xml": "cautious hive | cautious hive",
		"job_1526555215992_*_conf.xml": "full shuffle | full files", // QuasiMonteCarlo
		"job_1329348432655_*_conf.xml": "none side-effects | none side-effects",
	} {
		paths, _ := filepath.Glob("../../../shared/data/history/" + pattern)
		if len(paths) == 0 {
			t.Skip("no shared data")
		}
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			config, err := conf.ReadJob(strings.NewReader(string(text)), path)
			if err != nil {
				t.Fatal(err)
			}
			j := job{config.Map(), true}
			if got := j.summary(j.decisions()); got != want {
				t.Errorf("%s: %s, want %s", path, got, want)
			}
		}
	}
}
