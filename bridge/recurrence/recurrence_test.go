package recurrence

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

type settings map[string]string

func keyOf(changes settings) string {
	job := settings{userKey: "etl", nameKey: "sessions", inputKey: "/logs", "mapreduce.job.map.class": "a.Map1"}
	maps.Copy(job, changes)
	return Key(func(key string) string { return job[key] })
}

func TestRunsOfOneJobShareAKey(t *testing.T) {
	for _, c := range [][3]string{
		{nameKey, "sessions 2026-01-05", "sessions 2026-11-30T04:00"},
		{nameKey, "report 5 Jan 2026", "report 12 February 2026"},
		{nameKey, "report Mon Jan 5", "report Tuesday Feb 10"},
		{nameKey, "streamjob8812.jar", "streamjob17.jar"},
		{nameKey, "load f5696f4a-d3c5-491b-907c-ccb7ffdf0f71", "load 0a1b2c3d-abcd-4fff-8aaa-000000000001"},
		{nameKey, "[9F3A11BC04/77D0AE12FF] flow/(1/3)", "[0B3A11BCDD/A7D0AE1200] flow/(1/3)"},
		{inputKey, "/logs/dt=20260105", "/logs/dt=20260106/,/logs/dt=20260107"},
		{inputKey, "/a/2026/01/05,/b", "/b,/a/2026/12/31"},
		{inputKey, strings.Repeat("/logs/day=1,", 900), strings.Repeat("/logs/day=100,", 900)},
		{commandKeys[0], "map.py 2026-01-05", "map.py 2026-01-06"},
	} {
		a, b := keyOf(settings{c[0]: c[1]}), keyOf(settings{c[0]: c[2]})
		if a == "" || a != b {
			t.Errorf("%s: %.60q has key %q, and %.60q has %q", c[0], c[1], a, c[2], b)
		}
	}
}

func TestDifferentJobsDoNot(t *testing.T) {
	for _, c := range [][3]string{
		{userKey, "user1", "user2"},
		{"mapreduce.job.map.class", "a.Step1", "a.Step2"},
		{nameKey, "sessions 1", "clicks 1"},
		{nameKey, "market 1", "marsh 1"},
		{nameKey, "flow/(1/3)", "flow/(2/3)"},
		{nameKey, "select...(Stage-1)", "select...(Stage-2)"},
		{hiveStageKey, "Stage-1", "Stage-2"},
		{inputKey, "/logs/web/1", "/logs/app/1"},
		{commandKeys[0], "step1.py", "step2.py"},
		{"mapreduce.jdbc.input.table.name", "orders", "users"},
	} {
		if a, b := keyOf(settings{c[0]: c[1]}), keyOf(settings{c[0]: c[2]}); a == b {
			t.Errorf("%s: %q and %q share the key %q", c[0], c[1], c[2], a)
		}
	}
}

func TestHiveJobsAreToldApartByTheirWholeQuery(t *testing.T) {
	hive := func(query string) string {
		return keyOf(settings{nameKey: "select a...100(Stage-1)", hiveStageKey: "Stage-1", hiveQueryKey: query})
	}
	if hive("select a from t where d=1") != hive("select a\n from t where d=22") {
		t.Error("another date made another job")
	}
	if hive("select a from t where d=1") == hive("select a from t join u where d=1") {
		t.Error("another query made the same job")
	}
}

func TestAmbiguousJobsHaveNoKey(t *testing.T) {
	for _, job := range []settings{
		{nameKey: "PigLatin:DefaultJobName", pigAliasKey: "A,B"},
		{nameKey: "PigLatin:daily.pig"},
		{nameKey: "", inputKey: ""},
		{nameKey: "20260105", inputKey: ""},
		{nameKey: "distcp"},
		{userKey: ""},
	} {
		if key := keyOf(job); key != "" {
			t.Errorf("%v has the key %q", job, key)
		}
	}
	if keyOf(settings{nameKey: "PigLatin:daily.pig", pigAliasKey: "A,B"}) == "" {
		t.Error("a named Pig script with aliases has no key")
	}
}

func TestKeyReadsOnlyItsListedSettings(t *testing.T) {
	for _, name := range []string{"job", "PigLatin:a.pig", ""} {
		Key(func(key string) string {
			if !slices.Contains(ConfKeys(), key) {
				t.Errorf("looked up %s", key)
			}
			if key == nameKey {
				return name
			}
			return "x"
		})
	}
}

func TestNumbersNeverChangeTheKey(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		stem := rapid.StringMatching(`[g-z]{1,8}[-_ ]?`).Draw(t, "stem")
		run := func() string {
			n := rapid.Uint64().Draw(t, "number")
			return keyOf(settings{nameKey: fmt.Sprint("x", stem, n), inputKey: fmt.Sprint("/x", stem, n, "/part")})
		}
		if a, b := run(), run(); a != b {
			t.Fatalf("keys %q and %q", a, b)
		}
	})
}
