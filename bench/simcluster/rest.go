package simcluster

import (
	"encoding/json"
	"fmt"
	"net/http"

	"understudy/bridge/yarn"
)

const nodesPerRack = 40

// restAPI serves the pages and fields of the ResourceManager that the daemon reads.
func (c *Cluster) restAPI() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /ws/v1/cluster/info", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, "clusterInfo", yarn.ResourceManager{HAState: "ACTIVE", HadoopVersion: "simulated"})
	})
	mux.HandleFunc("GET /ws/v1/cluster/metrics", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, "clusterMetrics", c.headroom())
	})
	mux.HandleFunc("GET /ws/v1/cluster/nodes", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, "nodes", map[string][]yarn.Node{"node": c.nodes()})
	})
	mux.HandleFunc("GET /ws/v1/cluster/apps", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, "apps", map[string][]yarn.App{"app": c.apps()})
	})
	mux.HandleFunc("GET /ws/v1/cluster/apps/{id}", func(w http.ResponseWriter, r *http.Request) {
		c.mu.Lock()
		m := c.masters[r.PathValue("id")]
		c.mu.Unlock()
		if m == nil {
			http.NotFound(w, r)
			return
		}
		reply(w, "app", m.describe())
	})
	return mux
}

func reply[T any](w http.ResponseWriter, wrapper string, value T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]T{wrapper: value}) // the caller has gone
}

func (c *Cluster) apps() []yarn.App {
	c.mu.Lock()
	defer c.mu.Unlock()
	apps := make([]yarn.App, 0, len(c.masters))
	for _, m := range c.masters {
		apps = append(apps, m.describe())
	}
	return apps
}

func (c *Cluster) headroom() yarn.Headroom {
	_, used := c.Running()
	slots := c.options.Nodes * c.options.NodeSlots
	free := int64(max(slots-used, 0))
	return yarn.Headroom{TotalMB: int64(slots) * containerMB, AvailableMB: free * containerMB, AvailableVCores: free, ActiveNodes: c.options.Nodes}
}

// nodes shows the load as even.
func (c *Cluster) nodes() []yarn.Node {
	free := c.headroom().AvailableVCores / int64(c.options.Nodes)
	used := int64(c.options.NodeSlots) - free
	nodes := make([]yarn.Node, len(c.hosts))
	for i, host := range c.hosts {
		nodes[i] = yarn.Node{
			ID: host + ":8041", Host: host, Rack: fmt.Sprint("/rack", i/nodesPerRack),
			Containers: int(used), UsedMB: used * containerMB, AvailableMB: free * containerMB, AvailableVCores: free,
		}
	}
	return nodes
}
