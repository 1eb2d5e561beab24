package yarn

import (
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestPollerRidesOutAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, network := newPair(active, nil)
		var log strings.Builder
		poller := NewPoller(client, 5*time.Second, slog.New(slog.NewTextHandler(&log, nil)))
		if poller.Snapshot().Fresh() {
			t.Error("fresh before the first poll")
		}
		go poller.Run(t.Context())
		pass := func(d time.Duration) *Snapshot {
			time.Sleep(d)
			synctest.Wait()
			return poller.Snapshot()
		}

		good := pass(59 * time.Second)
		if !good.Fresh() || good.Jobs["job_17_0001"].User != "ann" || len(good.Nodes) != 1 || good.Headroom.AvailableMB != 1024 {
			t.Fatalf("snapshot = %+v", good)
		}
		if apps, nodes := network.count("/apps"), network.count("/nodes"); apps != 12 || nodes != 2 {
			t.Errorf("in a minute: %d job lists and %d node lists, want 12 and 2", apps, nodes)
		}

		network.serve("rm1:8088", nil)
		before := network.count("rm1")
		stale := pass(time.Hour)
		if stale.Fresh() || !stale.Taken.Equal(good.Taken) || len(stale.Jobs) != 1 || good.Err != nil {
			t.Errorf("in the outage: %+v; earlier snapshot's error: %v", stale, good.Err)
		}
		if tries := network.count("rm1") - before; tries > 75 {
			t.Errorf("%d tries in an hour, want about one a minute", tries)
		}

		network.serve("rm1:8088", active)
		if !pass(70 * time.Second).Fresh() {
			t.Error("no recovery")
		}
		if text := log.String(); strings.Count(text, "cannot read") != 1 || strings.Count(text, "answers again") != 1 || strings.Count(text, "\n") != 3 {
			t.Errorf("log:\n%s", text)
		}
	})
}
