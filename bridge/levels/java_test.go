package levels

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"understudy/bridge/plugin/plugintest"
)

func TestThePluginAgreesWithTheTableAndWithGo(t *testing.T) {
	cases := readCases(t)
	var jobs []job
	for _, c := range cases {
		jobs = append(jobs, c.job)
	}
	mixed := mixedJobs(cases)
	for seed := range 1000 {
		jobs = append(jobs, mixed.Example(seed))
	}

	for i, got := range askPlugin(t, jobs) {
		if i < len(cases) && jobs[i].summary(got) != cases[i].want {
			t.Errorf("%s: %s, want %s", cases[i].name, jobs[i].summary(got), cases[i].want)
		}
		if want := jobs[i].decisions(); got != want {
			t.Errorf("%q:\nJava: %+v\nGo:   %+v", jobs[i].settings, got, want)
		}
	}
}

func askPlugin(t *testing.T, jobs []job) [][2]Decision {
	t.Helper()
	var input strings.Builder
	for _, j := range jobs {
		form := url.Values{}
		for key, value := range j.settings {
			form.Set(key, value)
		}
		fmt.Fprintln(&input, j.hasReduces, form.Encode())
	}
	output := strings.NewReader(plugintest.Run(t, "testdata/PrintLevels.java", input.String()))

	decisions := make([][2]Decision, len(jobs))
	for i := range 2 * len(jobs) {
		d := &decisions[i/2][i%2]
		if _, err := fmt.Fscanln(output, &d.Level, &d.Cause, &d.Text); err != nil {
			t.Fatalf("line %d of Java's answer: %v", i+1, err)
		}
		var err error
		if d.Text, err = url.QueryUnescape(d.Text); err != nil {
			t.Fatal(err)
		}
	}
	return decisions
}
