package speculator

import "time"

// MaxNodes is the most nodes that a Cluster tells apart.
const MaxNodes = 50_000

// A NodeID stands for a host's name. IDs are small and dense.
type NodeID int32

// NoNode is the node of an attempt whose host is not known.
const NoNode NodeID = 0

// A Cluster is what its jobs share.
type Cluster struct {
	Nodes int  // running NodeManagers, or 0 if unknown
	Full  bool // a backup would take a container that other work is waiting for
	// Now is the wall clock, by which evidence on nodes fades. Callers keep it
	// current; Learn moves it up to the end of the job.
	Now time.Time

	Habits Habits

	ids       map[string]NodeID
	names     []string
	nodes     []node
	recurring map[string]recurring
}

// NewCluster returns a cluster of which nothing is known yet.
func NewCluster() *Cluster {
	return &Cluster{
		Habits:    defaultHabits(),
		ids:       map[string]NodeID{"": NoNode},
		names:     []string{""},
		nodes:     []node{{}},
		recurring: map[string]recurring{},
	}
}

// Node returns the ID of a host, or NoNode for a new one beyond MaxNodes.
func (c *Cluster) Node(host string) NodeID {
	id, known := c.ids[host]
	if !known && len(c.names) <= MaxNodes {
		id = NodeID(len(c.names))
		c.ids[host] = id
		c.names, c.nodes = append(c.names, host), append(c.nodes, node{})
	}
	return id
}

// Host returns the name of a node, or "" if it has none.
func (c *Cluster) Host(id NodeID) string {
	if !c.knows(id) {
		return ""
	}
	return c.names[id]
}

func (c *Cluster) knows(id NodeID) bool { return id > NoNode && int(id) < len(c.names) }
