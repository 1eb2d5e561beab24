package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/user"
	"strings"
	"time"

	"github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"
)

const defaultNameNodePort = "8020"

// ErrUnreachable is in the error of a call that no active NameNode answered.
var ErrUnreachable = errors.New("cannot reach HDFS")

var errErasureCoded = errors.New("the file is erasure-coded, which Understudy cannot read: give the history folders the replication policy")

// onHDFS runs call on each NameNode in turn until one answers. The library
// would move on from a standby, but not from one that takes a request and dies.
func onHDFS[T any](c *Client, path Path, call func(*hdfs.Client, string) (T, error)) (result T, err error) {
	if client, ok := c.hdfs[path.Authority]; ok {
		if result, err = call(client, path.Name); answered(err) {
			return result, err
		}
		c.disconnect(path.Authority)
	}
	addresses, err := nameNodes(c.options.Hadoop, path.Authority)
	if err != nil {
		return result, err
	}
	var failures []string
	for _, address := range addresses {
		client, err := c.connect(address)
		if err == nil {
			c.hdfs[path.Authority] = client
			if result, err = call(client, path.Name); answered(err) {
				return result, err
			}
			c.disconnect(path.Authority)
		}
		cause, _, _ := strings.Cut(withoutPath(err).Error(), "\n") // without Java's stack trace
		failures = append(failures, "at "+address+": "+strings.TrimPrefix(cause, "no available namenodes: "))
	}
	return result, fmt.Errorf("%w %s", ErrUnreachable, strings.Join(failures, "; or "))
}

// answered reports whether an active NameNode gave this result.
func answered(err error) bool {
	var remote hdfs.Error
	return err == nil || errors.As(err, &remote) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, errErasureCoded)
}

func (c *Client) disconnect(authority string) {
	_ = c.hdfs[authority].Close() // nothing was written, so nothing can be lost
	delete(c.hdfs, authority)
}

func openOnHDFS(client *hdfs.Client, name string) (io.ReadCloser, error) {
	file, err := client.Open(name)
	if err != nil {
		return nil, err
	}
	// The library would return the stripes of such a file as if they were its bytes.
	if status, ok := file.Stat().Sys().(*hdfs.FileStatus); ok && status.GetEcPolicy() != nil {
		return nil, errors.Join(errErasureCoded, file.Close())
	}
	return file, nil
}

func (c *Client) connect(address string) (*hdfs.Client, error) {
	options := hdfs.ClientOptionsFromConf(c.options.Hadoop)
	options.Addresses = []string{address}
	options.NamenodeDialFunc, options.DatanodeDialFunc = c.dial, c.dial
	if options.KerberosClient != nil {
		return c.connectWithKerberos(options)
	}
	if options.User = cmp.Or(c.options.User, os.Getenv("HADOOP_USER_NAME")); options.User == "" {
		current, err := user.Current()
		if err != nil {
			return nil, fmt.Errorf("no user name to give HDFS; set HADOOP_USER_NAME: %w", err)
		}
		options.User = current.Username
	}
	return hdfs.NewClient(options)
}

func nameNodes(settings hadoopconf.HadoopConf, authority string) ([]string, error) {
	if authority == "" {
		defaultFS, err := ParsePath(settings["fs.defaultFS"])
		if err != nil || defaultFS.Authority == "" {
			return nil, fmt.Errorf("the path names no NameNode, and fs.defaultFS (%q) is not on HDFS", settings["fs.defaultFS"])
		}
		authority = defaultFS.Authority
	}
	if addresses := settings.NamenodesForNameservice(authority); len(addresses) > 0 {
		return addresses, nil
	}
	if _, _, err := net.SplitHostPort(authority); err != nil {
		authority = net.JoinHostPort(strings.Trim(authority, "[]"), defaultNameNodePort)
	}
	return []string{authority}, nil
}

func (c *Client) dial(_ context.Context, network, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: c.options.Timeout}
	conn, err := dialer.DialContext(c.ctx, network, address)
	if err != nil {
		return nil, err
	}
	return &boundedConn{conn, c.options.Timeout, context.AfterFunc(c.ctx, func() { _ = conn.Close() })}, nil
}

// A boundedConn gives every read and write a deadline, since the library's own
// deadlines miss the DataNode handshake.
type boundedConn struct {
	net.Conn
	timeout time.Duration
	unwatch func() bool
}

func (c *boundedConn) Read(p []byte) (int, error) {
	if err := c.SetReadDeadline(time.Now().Add(c.timeout)); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}

func (c *boundedConn) Write(p []byte) (int, error) {
	if err := c.SetWriteDeadline(time.Now().Add(c.timeout)); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}

func (c *boundedConn) Close() error {
	c.unwatch()
	return c.Conn.Close()
}
