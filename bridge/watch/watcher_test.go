package watch

import (
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"understudy/bridge/jobs"
	"understudy/bridge/yarn"
	"understudy/conf"
	"understudy/speculator"
)

// busiestMinute is the most requests in any 60 s.
func busiestMinute(requests []request) (most int) {
	first := 0
	for last := range requests {
		for requests[last].at-requests[first].at > 60 {
			first++
		}
		most = max(most, last-first+1)
	}
	return most
}

func TestRequestsStayWithinBothBudgetsAndNoJobStarves(t *testing.T) {
	for _, c := range []struct{ jobs, perAM, inAll int }{{1, 10, 600}, {1, 60, 600}, {50, 60, 100}, {3, 60, 10}} {
		synctest.Test(t, func(t *testing.T) {
			am := healthyJob(100, 1000)
			for i := range 40 { // each needs its attempts read at every poll
				am.tasks[i][0].takes = 5000
				am.tasks[i] = append(am.tasks[i], fakeAttempt{start: 5, takes: 5000})
			}
			settings := defaultSettings()
			settings.RequestsPerAM, settings.RequestsInAll = c.perAM, c.inAll
			r := newRig(t, speculator.Hadoop, settings, slices.Repeat([]*fakeAM{am}, c.jobs)...)
			r.until(600)

			all := r.asked("")
			if got, limit := busiestMinute(all), min(c.inAll, c.jobs*c.perAM); got > limit || got < limit/2 {
				t.Errorf("%+v: %d requests in a minute", c, got)
			}
			for id := range r.ams {
				own := slices.DeleteFunc(slices.Clone(all), func(req request) bool { return req.job != id })
				if status, _ := r.Status(id); busiestMinute(own) > c.perAM || status.Polled.IsZero() {
					t.Errorf("%+v: %s got %d requests in a minute; status %+v", c, id, busiestMinute(own), status)
				}
			}
			if got := r.Totals().Requests; got != uint64(len(all)) {
				t.Errorf("counted %d requests of %d", got, len(all))
			}
		})
	}
}

func TestAFailingAMIsAskedEverLessAndNamedOnce(t *testing.T) {
	for name, c := range map[string]struct {
		status   int
		body     string
		warnings int
		cause    string
	}{
		"no right to view": {401, `{"RemoteException":{"message":"denied"}}`, 1, "denied"},
		"warning page":     {200, "<html>WARNING: The following page may not be safe!</html>", 1, "not JSON"},
		"empty reply":      {200, `{"job":null}`, 1, "empty"},
		"just ended":       {302, "", 0, "302"},
	} {
		synctest.Test(t, func(t *testing.T) {
			am := healthyJob(4, 5000)
			am.refuse = func(now float64, w http.ResponseWriter) bool {
				if now < 1000 {
					w.WriteHeader(c.status)
					_, _ = io.WriteString(w, c.body)
				}
				return now < 1000
			}
			r := newRig(t, speculator.Hadoop, defaultSettings(), am)
			r.until(1000)
			status, _ := r.Status(firstJob)
			if asked := len(r.asked("")); asked > 8 || r.Totals().Failures != uint64(asked) || status.Cause != NotRead || !strings.Contains(status.Err.Error(), c.cause) {
				t.Errorf("%s: %d requests, status %+v", name, asked, status)
			}
			if lines := r.logged("cannot watch the job"); len(lines) != c.warnings {
				t.Errorf("%s: %v", name, lines)
			}
			r.until(1400)
			if status, _ := r.Status(firstJob); status.Err != nil || time.Since(status.Polled) > 12*time.Second {
				t.Errorf("%s, once mended: %+v", name, status)
			}
		})
	}
}

func TestWatchingStopsWhileAJobIsLinked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, speculator.Hadoop, defaultSettings(), healthyJob(4, 5000))
		r.until(30)
		link, err := r.registry.Open(jobs.Info{ID: firstJob, Source: jobs.Linked})
		if err != nil {
			t.Fatal(err)
		}
		before := len(r.asked(""))
		r.until(100)
		if _, known := r.Status(firstJob); known || before == 0 || len(r.asked("")) != before || !r.registry.Linked(firstJob) {
			t.Errorf("while linked: %v", r.asked("")[before:])
		}
		link.Close()
		r.until(130)
		if got := r.registry.Totals().Jobs[jobs.Watched]; got != 1 {
			t.Errorf("%d jobs watched after the link closed", got)
		}
	})
}

func TestNothingIsAskedOnceAJobEndsOrWhileTheResourceManagerFails(t *testing.T) {
	for name, c := range map[string]struct {
		change  func(*yarn.Snapshot)
		watched int
	}{
		"ended":  {func(s *yarn.Snapshot) { s.Jobs = nil }, 0},
		"outage": {func(s *yarn.Snapshot) { s.Err = errors.New("down") }, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, speculator.Hadoop, defaultSettings(), healthyJob(4, 5000))
			r.until(30)
			r.change(c.change)
			before := len(r.asked(""))
			r.until(100)
			if got := r.registry.Totals().Jobs[jobs.Watched]; len(r.asked("")) != before || got != c.watched {
				t.Errorf("%s: %d jobs watched, and asked %v", name, got, r.asked("")[before:])
			}
		})
	}
}

func TestARestartedAMIsWatchedAfresh(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, speculator.Hadoop, defaultSettings(), healthyJob(4, 5000))
		r.until(30)
		r.change(func(s *yarn.Snapshot) {
			app := s.Jobs[firstJob]
			app.AMContainerLogs = "http://node0/logs/container_1_0001_02_000001/ann"
			s.Jobs = map[string]yarn.App{firstJob: app}
		})
		r.until(60)
		if opened, open := len(r.logged("job watched")), r.registry.Totals().Jobs[jobs.Watched]; opened != 2 || open != 1 {
			t.Errorf("opened %d times, and %d open", opened, open)
		}
	})
}

func TestDisabledItAsksNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		settings := defaultSettings()
		settings.Enabled = false
		r := newRig(t, speculator.Hadoop, settings, healthyJob(4, 5000))
		r.until(100)
		if asked := r.asked(""); len(asked) != 0 {
			t.Errorf("%v", asked)
		}
	})
}

func TestStatusSaysWhyAJobRunsWithoutUnderstudy(t *testing.T) {
	const database = "org.apache.hadoop.mapred.lib.db.DBOutputFormat"
	for _, c := range []struct {
		settings map[string]string
		want     Cause
		text     string
	}{
		{nil, NoPlugin, "plugin"},
		{map[string]string{conf.SpeculatorClassKey: " " + conf.PluginClass}, NotLinked, "log"},
		{map[string]string{"mapreduce.map.speculative": "FALSE"}, SpeculationOff, "off"}, // and it has no reduces
		{map[string]string{"mapred.map.tasks.speculative.execution": "false"}, SpeculationOff, "off"},
		{map[string]string{"mapred.output.format.class": database}, UnsafeOutput, database},
	} {
		synctest.Test(t, func(t *testing.T) {
			am := healthyJob(20, 60)
			am.tasks[7][0].takes = 600
			maps.Copy(am.settings, c.settings)
			r := newRig(t, speculator.Hadoop, defaultSettings(), am)
			r.until(100)
			if got, _ := r.Status(firstJob); got.Cause != c.want || !strings.Contains(got.Text, c.text) {
				t.Errorf("%v: %+v, want %s", c.settings, got, c.want)
			}
			if forbidden := c.want == SpeculationOff || c.want == UnsafeOutput; forbidden != (len(r.logged("would launch")) == 0) {
				t.Errorf("%v: %v", c.settings, r.lines)
			}
		})
	}
}

func TestUberAndOversizedJobsAreReadOnceAndLeftAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		uber, settings := healthyJob(2, 5000), defaultSettings()
		uber.uber, settings.MaxTasks = true, 5
		r := newRig(t, speculator.Hadoop, settings, uber, healthyJob(6, 5000))
		r.until(1000)
		first, _ := r.Status(firstJob)
		second, _ := r.Status("job_1_0002")
		if first.Cause != Uber || second.Cause != NoPlugin || !strings.Contains(second.Err.Error(), "max-tasks") || len(r.asked("")) != 3 {
			t.Errorf("%+v and %+v after %v", first, second, r.asked(""))
		}
	})
}

func TestPollsKeepInStepWithReportsAndSlowForLargeJobs(t *testing.T) {
	for _, c := range []struct {
		tasks         int
		cadence, want time.Duration
	}{
		{100, 6 * time.Second, 12 * time.Second},
		{100, time.Second, 10 * time.Second},
		{100, 36 * time.Second, 72 * time.Second},
		{100, 0, 10 * time.Second},
		{100, time.Hour, 10 * time.Second},
		{20_000, 6 * time.Second, 42 * time.Second},
	} {
		if got := periodFor(10*time.Second, c.tasks, c.cadence); got != c.want {
			t.Errorf("%+v: %v", c, got)
		}
	}
}
