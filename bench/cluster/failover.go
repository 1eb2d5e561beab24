package cluster

import (
	"context"
	"fmt"
	"path/filepath"
)

// The daemons that have a standby under Options.HighAvailability. The standby's
// name, for Crash and in logs/, ends in "-2".
const (
	NameNode        = "NameNode"
	ResourceManager = "ResourceManager"
)

const nameService = "loopback"

// A master is a NameNode or a ResourceManager.
type master struct {
	name string
	id   string // its id under high availability, else empty
}

// masters lists the daemons of one role, the one that starts as active first.
func (c *Cluster) masters(role string) []master {
	if !c.options.HighAvailability {
		return []master{{name: role}}
	}
	return []master{{role, "one"}, {role + "-2", "two"}}
}

// key is the name under which this master looks for one of its own settings.
func (m master) key(key string) string {
	switch {
	case m.id == "":
		return key
	case siteFile(key) == "hdfs-site.xml":
		return key + "." + nameService + "." + m.id
	}
	return key + "." + m.id
}

// args tell a master which one it is.
func (m master) args() []string {
	if m.id == "" {
		return nil
	}
	return []string{"-Ddfs.ha.namenode.id=" + m.id, "-Dyarn.resourcemanager.ha.id=" + m.id}
}

func (c *Cluster) nameDir(m master) string { return filepath.Join(c.Dir, "tmp", m.name) }

// failoverProperties need neither ZooKeeper nor JournalNodes: the masters share
// folders, and Promote does the electing.
func (c *Cluster) failoverProperties() map[string]string {
	return map[string]string{
		"fs.defaultFS":                                      "hdfs://" + nameService,
		"dfs.nameservices":                                  nameService,
		"dfs.ha.namenodes." + nameService:                   "one,two",
		"dfs.namenode.shared.edits.dir":                     "file://" + filepath.Join(c.Dir, "tmp", "edits"),
		"dfs.ha.standby.checkpoints":                        "false",
		"dfs.heartbeat.interval":                            "1",
		"dfs.client.failover.sleep.max.millis":              "1000",
		"dfs.client.failover.max.attempts":                  "120",
		"dfs.client.failover.proxy.provider." + nameService: "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider",

		"yarn.resourcemanager.ha.enabled":                    "true",
		"yarn.resourcemanager.ha.rm-ids":                     "one,two",
		"yarn.resourcemanager.ha.automatic-failover.enabled": "false",
		"yarn.resourcemanager.ha.id":                         "one", // the web proxy reads it from the file, whatever -D says
		"yarn.resourcemanager.cluster-id":                    nameService,
		"yarn.resourcemanager.hostname.one":                  "127.0.0.1",
		"yarn.resourcemanager.hostname.two":                  "127.0.0.1",
		"yarn.resourcemanager.recovery.enabled":              "true",
		"yarn.resourcemanager.fs.state-store.uri":            "file://" + filepath.Join(c.Dir, "tmp", "applications"),

		"yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms": "1000",
	}
}

// Crash kills one daemon, named as in logs/ (such as "NodeManager-127.0.0.3"),
// and the cluster goes on without it.
func (c *Cluster) Crash(name string) error {
	process, ok := c.daemons.take(name)
	if !ok {
		return fmt.Errorf("no daemon named %q is running", name)
	}
	return process.Kill()
}

// Promote makes the standby NameNode or ResourceManager active, once the first has crashed.
func (c *Cluster) Promote(ctx context.Context, role string) error {
	masters := c.masters(role)
	if len(masters) < 2 || c.daemons.has(role) {
		return fmt.Errorf("there is no crashed %s with a standby", role)
	}
	if err := c.activate(ctx, role, masters[1]); err != nil {
		return err
	}
	c.gateways[role].promoted.Store(true)
	return nil
}

func (c *Cluster) activate(ctx context.Context, role string, m master) error {
	admin := map[string]string{NameNode: "hdfs.tools.DFSHAAdmin", ResourceManager: "yarn.client.cli.RMAdminCLI"}[role]
	_, err := c.Run(ctx, Client{
		Main: "org.apache.hadoop." + admin,
		Args: []string{"-transitionToActive", "--forceactive", m.id},
		// It asks the other master first, which may be dead; its own may be just starting.
		Properties: map[string]string{"ipc.client.connect.max.retries": "8"},
	})
	return err
}
