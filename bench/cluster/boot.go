package cluster

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

func (c *Cluster) boot(ctx context.Context) error {
	for _, dir := range []string{"conf", "logs", "tmp"} {
		if err := os.Mkdir(filepath.Join(c.Dir, dir), 0o755); err != nil {
			return err
		}
	}
	if c.options.Secure {
		if err := c.secure(ctx); err != nil {
			return err
		}
	}
	if err := c.configure(); err != nil {
		return err
	}
	// YARN needs no HDFS to start, so the two come up side by side.
	if err := c.startYARN(); err != nil {
		return err
	}
	if err := c.startHDFS(ctx); err != nil {
		return err
	}
	if err := c.startDaemon("JobHistoryServer", "mapreduce.v2.hs.JobHistoryServer", nil); err != nil {
		return err
	}
	if c.options.HighAvailability {
		if err := c.electResourceManager(ctx); err != nil {
			return err
		}
	}
	err := c.awaitDaemon(ctx, ResourceManager, func() bool {
		var reply struct{ ClusterMetrics struct{ ActiveNodes int } }
		err := GetJSON(ctx, c.ResourceManagerURL+"/ws/v1/cluster/metrics", &reply)
		return err == nil && reply.ClusterMetrics.ActiveNodes == len(c.Nodes)
	})
	if err != nil {
		return err
	}
	return c.awaitDaemon(ctx, "JobHistoryServer", func() bool {
		return GetJSON(ctx, c.HistoryURL+"/ws/v1/history/info", &struct{}{}) == nil
	})
}

func (c *Cluster) startYARN() error {
	for _, m := range c.masters(ResourceManager) {
		if err := c.startDaemon(m.name, "yarn.server.resourcemanager.ResourceManager", nil, m.args()...); err != nil {
			return err
		}
	}
	for _, host := range c.Nodes {
		dir := filepath.Join(c.Dir, "node-"+host)
		err := c.startDaemon("NodeManager-"+host, "yarn.server.nodemanager.NodeManager", nil,
			"-Dyarn.nodemanager.hostname="+host,
			"-Dyarn.nodemanager.local-dirs="+filepath.Join(dir, "local"),
			"-Dyarn.nodemanager.log-dirs="+filepath.Join(dir, "logs"))
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) startHDFS(ctx context.Context) error {
	const nameNode = "hdfs.server.namenode.NameNode"
	masters := c.masters(NameNode)
	format := Client{Main: "org.apache.hadoop." + nameNode, Args: append(masters[0].args(), "-format", "-nonInteractive")}
	if _, err := c.Run(ctx, format); err != nil {
		return err
	}
	webPages := []string{filepath.Join(c.install.extras, "hadoop-hdfs-tests.jar")}
	for _, standby := range masters[1:] {
		if err := os.CopyFS(c.nameDir(standby), os.DirFS(c.nameDir(masters[0]))); err != nil {
			return err
		}
	}
	for _, m := range masters {
		if err := c.startDaemon(m.name, nameNode, webPages, m.args()...); err != nil {
			return err
		}
	}
	if err := c.startDaemon("DataNode", "hdfs.server.datanode.DataNode", webPages); err != nil {
		return err
	}
	err := c.awaitDaemon(ctx, NameNode, func() bool {
		var reply struct {
			Beans []struct{ CapacityRemaining int64 }
		}
		err := GetJSON(ctx, c.NameNodeURL+"/jmx?qry=Hadoop:service=NameNode,name=FSNamesystemState", &reply)
		return err == nil && len(reply.Beans) == 1 && reply.Beans[0].CapacityRemaining > 0
	})
	if err == nil && c.options.HighAvailability {
		err = c.activate(ctx, NameNode, masters[0])
	}
	if err == nil && c.options.Secure {
		err = c.giveHistoryItsGroup()
	}
	return err
}

// electResourceManager is needed because, like the NameNodes, both start as standbys.
func (c *Cluster) electResourceManager(ctx context.Context) error {
	err := c.awaitDaemon(ctx, ResourceManager, func() bool {
		return GetJSON(ctx, c.ResourceManagerURL+"/ws/v1/cluster/info", &struct{}{}) == nil
	})
	if err != nil {
		return err
	}
	return c.activate(ctx, ResourceManager, c.masters(ResourceManager)[0])
}

func (c *Cluster) awaitDaemon(ctx context.Context, name string, ready func() bool) error {
	err := c.Await(ctx, func() (bool, error) { return ready(), nil })
	if ctx.Err() == context.DeadlineExceeded {
		return fmt.Errorf("the %s is not ready in time; %s", name, c.logTail(name))
	}
	return err
}
