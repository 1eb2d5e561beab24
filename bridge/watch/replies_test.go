package watch

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"understudy/bridge/jobs"
	"understudy/speculator"
)

func recorded(t *testing.T, name string) []byte {
	t.Helper()
	body, err := os.ReadFile("../../../shared/data/rest/" + name)
	if err != nil {
		t.Skip("no shared data")
	}
	return []byte(strings.TrimPrefix(string(body), "\ufeff")) // as the client does
}

func TestRecordedJobAndConfiguration(t *testing.T) {
	job, err := decodeJob(recorded(t, "knox/proxy-mapreduce-job.json"))
	if got, want := job.counts(speculator.Reduce), (counts{tasks: 1, running: 1, attempts: 1}); got != want || job.ElapsedMillis != 10573843 || err != nil {
		t.Errorf("%+v, %v", job, err)
	}
	settings, err := decodeSettings(recorded(t, "knox/proxy-mapreduce-job-conf.json"), true)
	if settings.shared["mapreduce.job.name"] != "Sleep job" || settings.levels[1].Cause != "side-effects" || settings.hasPlugin || err != nil {
		t.Errorf("%+v, %v", settings, err)
	}
}

func TestRecordedTasksAndAttempts(t *testing.T) {
	for _, c := range []struct {
		file   string
		kind   speculator.Kind
		origin int64
		want   []string
	}{
		{"eagle/mrtasks_30784.json", speculator.Map, 1479876500000, []string{"0 running map 0.515 17.555s", "2 running sort 0.667 17.593s", "3 running map 0.436 17.458s"}},
		{"knox/proxy-mapreduce-tasks.json", speculator.Reduce, 1401273270000, []string{"0 running reduce 0.673 19.105s"}},
	} {
		tasks, err := decodeTasks(recorded(t, c.file))
		p := newTestPhase(c.kind, 4, c.origin)
		var got []string
		for _, r := range p.advance(nil, p.list(tasks, counts{tasks: 4, attempts: 4}, 64*time.Second, true)) {
			got = append(got, fmt.Sprintf("%d %s %s %.3f %s", r.ID.Task, r.State, r.Stage, r.Progress, r.Start))
		}
		if !slices.Equal(got, c.want) || err != nil {
			t.Errorf("%s: %q, %v; want %q", c.file, got, err, c.want)
		}
	}

	for file, want := range map[string]speculator.AttemptID{
		"knox/proxy-mapreduce-task-attempts.json": {Kind: speculator.Reduce},
		"jobhistory-docs/job-task-attempts.json":  {Kind: speculator.Map},
	} {
		rows, err := decodeAttempts(recorded(t, file))
		if err != nil || len(rows) != 1 || rows[0].ID != (name{want, true}) || !strings.HasPrefix(rows[0].Address, "host.") {
			t.Errorf("%s: %+v, %v", file, rows, err)
		}
	}
}

func TestOddListsAreEmptyOrOneLong(t *testing.T) {
	for body, want := range map[string]int{
		`{"tasks":null}`: 0, `{"tasks":{}}`: 0, `{"tasks":""}`: 0, `{"tasks":{"task":null}}`: 0,
		`{"tasks":{"task":{"id":"task_1_1_m_0","progress":"NaN","successfulAttempt":null}}}`: 1,
	} {
		if rows, err := decodeTasks([]byte(body)); len(rows) != want || err != nil {
			t.Errorf("%s: %+v, %v", body, rows, err)
		}
	}
}

func confReply(properties map[string]string) []byte {
	var list []object
	for key, value := range properties {
		list = append(list, object{"name": key, "value": value})
	}
	body, _ := json.Marshal(object{"conf": object{"property": list}})
	return body
}

func TestOnlyListedSettingsAreKept(t *testing.T) {
	t.Setenv("WATCH_SECRET", "hunter2")
	settings, err := decodeSettings(confReply(map[string]string{
		"mapreduce.jdbc.password": "hunter2",
		"mapreduce.jdbc.url":      "jdbc:x?password=hunter2",
		"mapred.job.name":         "${env.WATCH_SECRET}",
		"minutes":                 "60000",
		"mapreduce.task.timeout":  " ${minutes} ",
		"pig.alias":               strings.Repeat("x", 1<<20),
	}), false)
	want := map[string]string{"mapreduce.job.name": "${env.WATCH_SECRET}", "mapreduce.task.timeout": "60000", "pig.alias": strings.Repeat("x", 4096)}
	if !maps.Equal(settings.shared, want) || strings.Contains(fmt.Sprint(settings), "hunter2") || settings.levels[0].Cause != "jdbc-input" || err != nil {
		t.Errorf("%.200v, %v", settings, err)
	}
}

func TestRepliesPastTheLimitsAreRefused(t *testing.T) {
	manyKeys, manyBytes := map[string]string{}, map[string]string{"big": strings.Repeat("x", 1<<20)}
	for i := range 2001 {
		manyKeys[fmt.Sprint("mapreduce.jdbc.input.", i)] = "x"
	}
	for i := range 65 {
		manyBytes[fmt.Sprint("mapreduce.jdbc.input.", i)] = "${big}"
	}
	for _, properties := range []map[string]string{manyKeys, manyBytes} {
		if _, err := decodeSettings(confReply(properties), false); err == nil || !strings.Contains(err.Error(), "limit") {
			t.Errorf("%d properties: %v", len(properties), err)
		}
	}
	if _, err := decodeSettings([]byte(`{"conf":{}}`), false); err == nil {
		t.Error("an empty configuration passed for a safe one")
	}
	if _, err := decodeAttempts([]byte(`{"taskAttempts":{"taskAttempt":[{}` + strings.Repeat(",{}", 1000) + `]}}`)); err == nil {
		t.Error("1,001 attempts passed")
	}
}

func TestNamesReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		number := rapid.Int32Range(0, 999_999_999)
		id := speculator.AttemptID{Kind: rapid.SampledFrom(speculator.Kinds[:]).Draw(t, "kind"), Task: number.Draw(t, "task"), Number: number.Draw(t, "attempt")}
		var got name
		if err := got.UnmarshalText([]byte(jobs.AttemptName("job_1479206441898_164690", id))); got != (name{id, true}) || err != nil {
			t.Fatalf("%+v, %v", got, err)
		}
	})
}

func FuzzSettings(f *testing.F) {
	f.Add(confReply(map[string]string{"a": "${b}", "b": "${a}", "mapred.job.name": "${a}", "mapred.output.format.class": "x.DBOutputFormat"}))
	f.Fuzz(func(t *testing.T, body []byte) {
		settings, _ := decodeSettings(body, true)
		for key, value := range settings.shared {
			if !slices.Contains(sharedKeys, key) || len(value) > 4096 {
				t.Errorf("kept %d bytes of %q", len(value), key)
			}
		}
	})
}
