package oracle

import (
	"testing"
	"time"

	"understudy/bench/cluster"
)

// PluginCosts fails unless the daemon's view of the job matches the stream.
func TestLinkedPluginTellsTheDaemonOfALargeJobAndIsMetered(t *testing.T) {
	if testing.Short() {
		t.Skip("needs a JDK and Maven")
	}
	costs, err := PluginCosts(t.Context(), cluster.DefaultVersion, 6*time.Second, t.Output())
	if err != nil {
		t.Fatal(err)
	}
	if len(costs) != 3 || costs[0].Speculator != "plugin" || costs[0].Dispatcher <= 0 || costs[0].Threads <= 0 {
		t.Errorf("costs = %+v, want the plugin's, in both parts, and two of Hadoop's", costs)
	}
}
