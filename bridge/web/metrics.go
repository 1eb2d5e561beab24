package web

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"understudy/bridge/jobs"
	"understudy/bridge/watch"
	"understudy/speculator"
)

// scrapesAtOnce allows for a pair of Prometheus servers and a person.
const scrapesAtOnce = 4

var causes = []watch.Cause{watch.NotRead, watch.Uber, watch.SpeculationOff, watch.UnsafeOutput, watch.NoPlugin, watch.NotLinked}

func (s *Server) metrics() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(prometheus.CollectorFunc(s.collect), collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: scrapesAtOnce})
}

// samples sends every series at every scrape. No label's value comes from a job or a node.
type samples chan<- prometheus.Metric

func (out samples) add(kind prometheus.ValueType, name, help string, value float64, labelsAndValues []string) {
	labels := prometheus.Labels{}
	for i := 0; i < len(labelsAndValues); i += 2 {
		labels[labelsAndValues[i]] = labelsAndValues[i+1]
	}
	out <- prometheus.MustNewConstMetric(prometheus.NewDesc("understudy_"+name, help, nil, labels), kind, value)
}

func (out samples) gauge(name, help string, value float64, labelsAndValues ...string) {
	out.add(prometheus.GaugeValue, name, help, value, labelsAndValues)
}

func (out samples) counter(name, help string, value float64, labelsAndValues ...string) {
	out.add(prometheus.CounterValue, name+"_total", help, value, labelsAndValues)
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

func (s *Server) collect(metrics chan<- prometheus.Metric) {
	out, totals := samples(metrics), s.sources.Jobs.Totals()
	s.collectDaemon(out)
	s.collectJobs(out, &totals)
	out.counter("reports", "Reports of attempts taken in.", float64(totals.Reports))
	out.counter("decisions", "Times that a job has been judged.", float64(totals.Batches))
	for action := speculator.Launch; action <= speculator.Avoid; action++ {
		out.counter("requests", "Requests sent to plugins.", float64(totals.Requests[action]), "action", action.String())
		out.counter("requests_shown", "Requests only shown: for a watched job, in a dry run or while paused.", float64(totals.Shown[action]), "action", action.String())
	}
	for outcome, count := range totals.Answers {
		out.counter("answers", "Plugins' answers to requests.", float64(count), "outcome", jobs.Outcome(outcome).String())
	}
	for launcher, tally := range totals.Backups {
		by := jobs.Launcher(launcher).String()
		out.counter("backups_launched", "Backups launched.", float64(tally.Launched), "by", by)
		out.counter("backups_won", "Backups that finished their task.", float64(tally.Won), "by", by)
		out.counter("backups_lost", "Backups that were killed or failed.", float64(tally.Lost), "by", by)
		out.counter("backup_container_seconds", "Container time of backups that have ended.", tally.Spent.Seconds(), "by", by)
		out.counter("backup_wasted_seconds", "Container time of backups that lost.", tally.Wasted.Seconds(), "by", by)
	}
	out.counter("estimated_saving_seconds", "An estimate of how much sooner Understudy's backups ended their tasks.", totals.Backups[jobs.ByUnderstudy].Saved.Seconds())
}

func (s *Server) collectDaemon(out samples) {
	status, watching := s.status(), s.sources.Watch.Totals()
	for _, mode := range modes {
		out.gauge("mode", "1 for the daemon's present mode.", oneIf(mode == status.Mode), "mode", mode)
	}
	for _, policy := range speculator.PolicyNames() {
		out.gauge("policy", "1 for the policy that new jobs get.", oneIf(policy == status.Policy), "policy", policy)
	}
	out.gauge("resourcemanager_up", "1 if the latest poll of the ResourceManager succeeded.", oneIf(!status.ResourceManager.Stale))
	out.gauge("nodes", "Running NodeManagers.", float64(status.ResourceManager.Nodes))
	out.gauge("slow_nodes", "Nodes that are more likely slow than not.", float64(len(s.slowNodes())))
	out.counter("links_refused", "Links turned away, or cut for a fault.", float64(s.sources.Daemon().LinksRefused))
	out.counter("watch_requests", "Requests to the ApplicationMasters of watched jobs.", float64(watching.Requests))
	out.counter("watch_failures", "Those of them that failed.", float64(watching.Failures))
}

func (s *Server) collectJobs(out samples, totals *jobs.Totals) {
	counts := s.countJobs(totals)
	for state, count := range map[string]int{linked: counts.Linked, watched: counts.Watched, unwatched: counts.Unwatched} {
		out.gauge("jobs", "Running jobs.", float64(count), "state", state)
	}
	out.gauge("tasks", "Tasks of the linked and watched jobs.", float64(totals.Tasks))
	without := map[watch.Cause]int{}
	for id := range s.sources.Cluster().Jobs {
		if status, ok := s.sources.Watch.Status(id); ok {
			without[status.Cause]++
		}
	}
	for _, cause := range causes {
		out.gauge("jobs_without_understudy", "Running jobs that have no link, by why.", float64(without[cause]), "cause", string(cause))
	}
}
