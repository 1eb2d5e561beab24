package web

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"understudy/bridge/jobs"
	"understudy/bridge/watch"
	"understudy/bridge/yarn"
)

func matches(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func TestMetricsCountWhatHappensInAFixedSetOfSeries(t *testing.T) {
	f := start(t, nil)
	const series = `(?m)^(understudy\S+)`
	before := matches(series, f.get("/metrics").body)

	job := f.open(1, 4)
	job.straggle()
	job.race()
	job.win()
	f.setSpeeds(300)
	f.list(yarn.App{ID: "application_1700000000000_0002"})
	f.statuses[jobID(2)] = watch.Status{Cause: watch.Uber}
	f.state.Store(&DaemonState{Policy: "hadoop", Paused: true, LinksRefused: 7})
	text := f.get("/metrics").body
	for _, want := range []string{
		`jobs{state="linked"} 1`, `jobs{state="unwatched"} 1`, `jobs_without_understudy{cause="uber"} 1`, `tasks 4`, `slow_nodes 3`,
		`requests_total{action="launch"} 1`, `backups_won_total{by="understudy"} 1`, `backups_won_total{by="hadoop"} 0`,
		`backup_container_seconds_total{by="understudy"} 58`, `estimated_saving_seconds_total 210`,
		`mode{mode="paused"} 1`, `mode{mode="acting"} 0`, `policy{policy="hadoop"} 1`, `links_refused_total 7`, `resourcemanager_up 1`,
	} {
		if !strings.Contains(text, "\nunderstudy_"+want+"\n") {
			t.Errorf("no %s", want)
		}
	}
	expect(t, "series", matches(series, text), before)
	expect(t, "lint", must(promlint.New(strings.NewReader(text)).Lint()), nil)
}

func TestTheManualAndTheAlertsNameTheMetricsThatExist(t *testing.T) {
	text := start(t, nil).get("/metrics").body
	expect(t, "docs/api.md", matches("(?m)^\\| `(understudy_\\w+)", string(must(os.ReadFile("../../docs/api.md")))), matches(`(?m)^(understudy_\w+)`, text))
	selectors := matches(`(understudy_\w+(?:\{\w+="[\w-]+"\})?)`, string(must(os.ReadFile("../../conf/examples/alerts.yml"))))
	for _, selector := range selectors {
		if !regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(selector) + `[ {]`).MatchString(text) {
			t.Errorf("an alert uses %s, which is not served", selector)
		}
	}
	if len(selectors) == 0 {
		t.Error("the alerts use no metric")
	}
}

func TestTheManualNamesEveryFieldOfTheAPI(t *testing.T) {
	f := start(t, nil)
	helped, shown := f.open(1, 4), f.open(2, 4, func(info *jobs.Info) { info.Source = jobs.Watched })
	helped.straggle()
	helped.race()
	shown.straggle()
	f.setSpeeds(1)
	manual := string(must(os.ReadFile("../../docs/api.md")))
	for _, path := range []string{"cluster", "jobs", "jobs/" + helped.id, "jobs/" + shown.id, "nodes"} {
		for _, field := range matches(`"(\w+)":`, string(call[json.RawMessage](f, path))) {
			if !regexp.MustCompile("[`.]" + field + "[`.[]").MatchString(manual) {
				t.Errorf("docs/api.md lacks %s, of %s", field, path)
			}
		}
	}
}
