package yarn

import (
	"bytes"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// These have the fields that Hadoop 3.4 writes, and take the item's number.
const (
	appText = `{"id":"application_1700000000000_%05[1]d","user":"etl","name":"insert overwrite table sales_%[1]d partition (day) sel...(Stage-1)",` +
		`"queue":"root.batch","state":"RUNNING","finalStatus":"UNDEFINED","progress":41.5,"trackingUI":"ApplicationMaster",` +
		`"trackingUrl":"https://rm1.cluster.test:8090/proxy/application_1700000000000_%05[1]d/","diagnostics":"","clusterId":1700000000000,` +
		`"applicationType":"MAPREDUCE","applicationTags":"","priority":0,"startedTime":1700000100000,"launchTime":1700000101000,"finishedTime":0,"elapsedTime":90000,` +
		`"amContainerLogs":"https://worker%[1]d.cluster.test:8044/node/containerlogs/container_e12_1700000000000_%05[1]d_01_000001/etl",` +
		`"amHostHttpAddress":"worker%[1]d.cluster.test:8044","amRPCAddress":"worker%[1]d.cluster.test:40001","masterNodeId":"worker%[1]d.cluster.test:45454",` +
		`"allocatedMB":81920,"allocatedVCores":20,"reservedMB":0,"reservedVCores":0,"runningContainers":20,"memorySeconds":7372800,"vcoreSeconds":1800,` +
		`"queueUsagePercentage":0.01,"clusterUsagePercentage":0.01,"resourceSecondsMap":{"entry":{"key":"memory-mb","value":"7372800"},"entry":{"key":"vcores","value":"1800"}},` +
		`"preemptedResourceMB":0,"preemptedResourceVCores":0,"numNonAMContainerPreempted":0,"numAMContainerPreempted":0,"preemptedMemorySeconds":0,` +
		`"preemptedVcoreSeconds":0,"preemptedResourceSecondsMap":{},"logAggregationStatus":"NOT_START","unmanagedApplication":false}`
	resourceText = `{"memory":131072,"vCores":32,"resourceInformations":{"resourceInformation":[` +
		`{"attributes":{},"maximumAllocation":9223372036854775807,"minimumAllocation":0,"name":"memory-mb","resourceType":"COUNTABLE","units":"Mi","value":131072},` +
		`{"attributes":{},"maximumAllocation":9223372036854775807,"minimumAllocation":0,"name":"vcores","resourceType":"COUNTABLE","units":"","value":32}]}}`
	nodeText = `{"rack":"/rack7","state":"RUNNING","id":"worker%[1]d.cluster.test:45454","nodeHostName":"worker%[1]d.cluster.test",` +
		`"nodeHTTPAddress":"worker%[1]d.cluster.test:8044","lastHealthUpdate":1700000100000,"version":"3.4.3","healthReport":"","numContainers":20,` +
		`"usedMemoryMB":81920,"availMemoryMB":49152,"usedVirtualCores":20,"availableVirtualCores":12,"memUtilization":62.5,"cpuUtilization":62.5,` +
		`"numRunningOpportContainers":0,"usedMemoryOpportGB":0,"usedVirtualCoresOpport":0,"numQueuedContainers":0,"allocationTags":{},` +
		`"resourceUtilization":{"nodePhysicalMemoryMB":70000,"nodeVirtualMemoryMB":70000,"nodeCPUUsage":18.2,"aggregatedContainersPhysicalMemoryMB":60000,` +
		`"aggregatedContainersVirtualMemoryMB":120000,"containersCPUUsage":17.1},"usedResource":` + resourceText + `,"availableResource":` + resourceText +
		`,"nodeAttributesInfo":{},"totalResource":` + resourceText + `}`
)

// largeManager has as many running jobs as nodes, and its count of nodes never holds still.
func largeManager(size int, sent *atomic.Int64) http.HandlerFunc {
	list := func(element, text string) []byte {
		items := make([][]byte, size)
		for i := range items {
			items[i] = fmt.Appendf(nil, text, i)
		}
		return fmt.Appendf(nil, `{"%ss":{"%[1]s":[%s]}}`, element, bytes.Join(items, []byte(",")))
	}
	lists := map[string][]byte{"apps": list("app", appText), "nodes": list("node", nodeText)}
	var polls atomic.Int64
	return manager("ACTIVE", func(w http.ResponseWriter, r *http.Request) {
		body, ok := lists[path.Base(r.URL.Path)]
		if !ok {
			body = fmt.Appendf(nil, `{"clusterMetrics":{"activeNodes":%d}}`, int64(size)+polls.Add(1))
		}
		n, _ := w.Write(body)
		sent.Add(int64(n))
	})
}

func TestLongListsAreReadLessOftenThanHeadroom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, network := newPair(largeManager(3000, new(atomic.Int64)), nil)
		poller := NewPoller(client, time.Second, slog.New(slog.DiscardHandler))
		go poller.Run(t.Context())
		<-time.After(39500 * time.Millisecond)

		apps, nodes, metrics := network.count("/apps"), network.count("/nodes"), network.count("/metrics")
		if apps != 5 || nodes != 1 || metrics != 40 {
			t.Errorf("in 40 s: %d job lists, %d node lists and %d headrooms, want 5, 1 and 40", apps, nodes, metrics)
		}
		if last := poller.Snapshot(); !last.Fresh() || len(last.Jobs) != 3000 || len(last.Nodes) != 3000 {
			t.Errorf("%d jobs and %d nodes, %v", len(last.Jobs), len(last.Nodes), last.Err)
		}
	})
}

// BenchmarkPolling times ten minutes' polls at the default interval, back to back.
func BenchmarkPolling(b *testing.B) {
	const interval, span = 5 * time.Second, 10 * time.Minute
	for _, size := range []int{100, 1000, 10_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			var sent atomic.Int64
			server := httptest.NewServer(largeManager(size, &sent))
			defer server.Close()
			b.ReportAllocs()
			for b.Loop() {
				poller := NewPoller(NewClient(Options{ResourceManagers: []string{server.URL}}), interval, slog.New(slog.DiscardHandler))
				for at := time.Duration(0); at < span; at += interval {
					next, err := poller.poll(b.Context(), time.Unix(1, 0).Add(at))
					if err != nil || len(next.Jobs) != size {
						b.Fatal(err)
					}
					poller.publish(next, nil)
				}
			}
			b.ReportMetric(float64(sent.Load())/1e3/span.Seconds()/float64(b.N), "kB/s")
		})
	}
}
