package web

import (
	"fmt"
	"net/http"
	"runtime"
	"syscall"
	"testing"
	"time"

	"understudy/bridge/yarn"
)

func processorTime() time.Duration {
	var usage syscall.Rusage
	must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkRequests times each page and call over HTTP, client included, at the usual size and at ten times it.
func BenchmarkRequests(b *testing.B) {
	for _, size := range []struct{ jobs, nodes, tasks, running int }{{1000, 1000, 100_000, 10_000}, {10_000, 10_000, 1_000_000, 99_000}} {
		b.Run(fmt.Sprint(size.jobs, "-jobs"), func(b *testing.B) {
			f := start(b, nil)
			apps := make([]yarn.App, size.jobs)
			for i := range apps {
				if i > 0 {
					f.openBusy(i, 100, 20)
				}
				f.finish(i, "nightly sum")
				apps[i] = yarn.App{ID: fmt.Sprintf("application_1700000000000_%04d", i), Queue: "default"}
			}
			large := f.openBusy(0, size.tasks, size.running).id
			f.list(apps...)
			f.setSpeeds(size.nodes)
			for _, c := range []struct{ name, path string }{
				{"cluster-page", "/"}, {"job-page", "/jobs/" + large}, {"history-page", "/history"}, {"metrics", "/metrics"},
				{"cluster", "/api/v1/cluster"}, {"jobs", "/api/v1/jobs"}, {"search", "/api/v1/jobs?q=Sum+7"}, {"job", "/api/v1/jobs/" + large},
				{"nodes", "/api/v1/nodes"}, {"history", "/api/v1/history"},
			} {
				b.Run(c.name, func(b *testing.B) {
					b.ReportAllocs()
					runtime.GC()
					before := processorTime()
					for b.Loop() {
						if reply := f.get(c.path); reply.status != http.StatusOK {
							b.Fatal(reply.body)
						}
					}
					b.ReportMetric(1000*(processorTime()-before).Seconds()/float64(b.N), "cpu-ms/op")
				})
			}
		})
	}
}
