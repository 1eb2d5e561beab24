// Package cluster runs a real Hadoop on loopback, as plain processes from its
// Maven artifacts: a NameNode, a DataNode, a ResourceManager, NodeManagers on
// 127.0.0.2 and up, and a JobHistory server. See docs/test-cluster.md.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"path/filepath"
	"time"
)

// DefaultVersion is the release of Hadoop that runs unless Options names another.
const DefaultVersion = "3.4.3"

// DefaultNodes is the fewest of which Hadoop lets a job blacklist one.
const DefaultNodes = 4

// startTimeout is generous, for a machine that is busy with other work.
const startTimeout = 5 * time.Minute

// ErrStopped is the error of work on a cluster after Stop.
var ErrStopped = errors.New("the cluster has been stopped")

// Options shape a cluster. The zero value is a good one.
type Options struct {
	Version    string            // of Hadoop; DefaultVersion if empty
	Nodes      int               // NodeManagers; four if zero
	Properties map[string]string // site properties, over the cluster's own
	Classpath  []string          // absolute paths of jars to install on every node and client
	KeepDir    bool              // leave Dir, with every log, after Stop
	Progress   io.Writer         // told of downloads and of the start; may be nil

	JavaHome         string // the JDK that runs Hadoop; JAVA_HOME's or the PATH's if empty
	Secure           bool   // Kerberos, HTTPS and privacy; jobs can have no reduces
	HighAvailability bool   // a standby NameNode and ResourceManager; see Crash and Promote
}

// A Cluster is a running Hadoop. Its methods are safe for concurrent use.
type Cluster struct {
	Version            string
	Dir                string   // holds all its files; the daemons' logs are in logs/
	ConfDir            string   // holds core-, hdfs-, yarn- and mapred-site.xml
	User               string   // runs the jobs, and is a superuser of HDFS
	Nodes              []string // the NodeManagers' host names: 127.0.0.2, 127.0.0.3, ...
	NameNode           string   // host:port of the first one's RPC
	NameNodeURL        string   // http://host:port, as are the next two
	ResourceManagerURL string
	HistoryURL         string
	KDC                *KDC // nil unless the cluster is secure

	nameNodes []string
	security  security
	gateways  map[string]*gateway // by role
	daemons   roster
	options   Options
	install   install
	group     *group
	alive     context.Context // ends, with the cause, on Stop or when a daemon dies
	fail      context.CancelCauseFunc
}

// NodeNames returns the Nodes of a cluster of that size.
func NodeNames(count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprintf("127.0.0.%d", i+2))
	}
	return names
}

// Start starts a cluster and waits until it can run jobs. The cluster runs
// until Stop, until ctx ends, or until this process ends, however it does.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	options.Version = cmp.Or(options.Version, DefaultVersion)
	options.Nodes = cmp.Or(options.Nodes, DefaultNodes)
	if options.Nodes < 1 || options.Nodes > 250 {
		return nil, fmt.Errorf("a cluster has 1 to 250 nodes, not %d", options.Nodes)
	}
	if options.Progress == nil {
		options.Progress = io.Discard
	}
	in, err := fetch(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("cannot get Hadoop %s: %w", options.Version, err)
	}
	if in.sharing, err = in.shareClasses(ctx, options); err != nil {
		return nil, err
	}
	fmt.Fprintf(options.Progress, "Starting Hadoop %s on loopback with %d nodes\n", options.Version, options.Nodes)
	return start(ctx, in, options)
}

func start(ctx context.Context, in install, options Options) (*Cluster, error) {
	me, err := user.Current()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "understudy-hadoop-")
	if err != nil {
		return nil, err
	}
	c := &Cluster{
		Version: options.Version, Dir: dir, ConfDir: filepath.Join(dir, "conf"), User: me.Username,
		Nodes: NodeNames(options.Nodes), options: options, install: in, gateways: map[string]*gateway{},
	}
	if c.group, err = newGroup(dir, options.KeepDir); err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	c.alive, c.fail = context.WithCancelCause(ctx)
	context.AfterFunc(ctx, c.Stop)

	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if err := c.boot(ctx); err != nil {
		c.Stop()
		return nil, fmt.Errorf("cannot start Hadoop %s: %w", options.Version, err)
	}
	return c, nil
}

// Stop ends every process of the cluster and removes its files. It may be called twice.
func (c *Cluster) Stop() {
	c.fail(ErrStopped)
	c.group.end()
}

// Await polls until done is true or fails, ctx ends, or the cluster stops or loses a daemon.
func (c *Cluster) Await(ctx context.Context, done func() (bool, error)) error {
	tick := time.NewTicker(250 * time.Millisecond)
	defer tick.Stop()
	for {
		if ok, err := done(); ok || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-c.alive.Done():
			return context.Cause(c.alive)
		case <-tick.C:
		}
	}
}
