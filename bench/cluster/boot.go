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
	err := c.awaitDaemon(ctx, "ResourceManager", func() bool {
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
	if err := c.startDaemon("ResourceManager", "yarn.server.resourcemanager.ResourceManager", nil); err != nil {
		return err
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
	format := Client{Main: "org.apache.hadoop." + nameNode, Args: []string{"-format", "-nonInteractive"}}
	if _, err := c.Run(ctx, format); err != nil {
		return err
	}
	webPages := []string{filepath.Join(c.install.extras, "hadoop-hdfs-tests.jar")}
	if err := c.startDaemon("NameNode", nameNode, webPages); err != nil {
		return err
	}
	if err := c.startDaemon("DataNode", "hdfs.server.datanode.DataNode", webPages); err != nil {
		return err
	}
	return c.awaitDaemon(ctx, "NameNode", func() bool {
		var reply struct {
			Beans []struct{ CapacityRemaining int64 }
		}
		err := GetJSON(ctx, c.NameNodeURL+"/jmx?qry=Hadoop:service=NameNode,name=FSNamesystemState", &reply)
		return err == nil && len(reply.Beans) == 1 && reply.Beans[0].CapacityRemaining > 0
	})
}

func (c *Cluster) awaitDaemon(ctx context.Context, name string, ready func() bool) error {
	err := c.Await(ctx, func() (bool, error) { return ready(), nil })
	if ctx.Err() == context.DeadlineExceeded {
		return fmt.Errorf("the %s is not ready in time; %s", name, c.logTail(name))
	}
	return err
}
