// Package simcluster is a cluster without Hadoop, for the demo and for load: a
// ResourceManager that serves the REST API, and AMs that speak the link's
// protocol. It runs on the wall clock. Policies are compared in package sim.
package simcluster

import (
	"fmt"
	"net"
	"net/http"
	"sync"
)

// containerMB is the size of every container.
const containerMB = 2048

// Options shape a cluster.
type Options struct {
	Nodes     int
	NodeSlots int             // containers that fit on a node
	SlowNodes map[int]float64 // the speeds, below 1, of some nodes
}

// A Cluster is safe for concurrent use.
type Cluster struct {
	options Options
	hosts   []string
	address string
	server  *http.Server

	mu        sync.Mutex
	masters   map[string]*Master // by application ID
	submitted int
}

// Start serves the ResourceManager's API on a free port of loopback.
func Start(options Options) (*Cluster, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("cannot start the simulated ResourceManager: %w", err)
	}
	c := &Cluster{options: options, address: listener.Addr().String(), masters: map[string]*Master{}}
	for node := range options.Nodes {
		c.hosts = append(c.hosts, fmt.Sprintf("node%02d.example", node))
	}
	c.server = &http.Server{Handler: c.restAPI()}
	go func() { _ = c.server.Serve(listener) }() // it ends with Stop
	return c, nil
}

// Stop ends the ResourceManager. Jobs end with their contexts.
func (c *Cluster) Stop() { c.server.Close() }

// Submit makes the ResourceManager show a running job, until its End.
func (c *Cluster) Submit(spec Spec) *Master {
	c.mu.Lock()
	c.submitted++
	number := c.submitted
	c.mu.Unlock()
	m := newMaster(c, spec, number)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.masters[m.app.ID] = m
	return m
}

// Running counts the jobs, and their attempts that have containers.
func (c *Cluster) Running() (jobs, attempts int) {
	apps := c.apps()
	for i := range apps {
		attempts += apps[i].RunningContainers
	}
	return len(apps), attempts
}
