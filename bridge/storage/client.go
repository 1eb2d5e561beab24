package storage

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/colinmarc/hdfs/v2"
)

const defaultTimeout = 20 * time.Second

// Options say how to reach HDFS. The zero value reads local files, and HDFS
// by a NameNode's address.
type Options struct {
	// Hadoop holds the resolved settings of the site files. They also say whether
	// to use Kerberos, and with what credentials.
	Hadoop map[string]string
	// User is the name given under simple authentication; by default
	// HADOOP_USER_NAME, or else the user running the program.
	User string
	// Timeout bounds each wait for a NameNode or DataNode; 20 s by default.
	Timeout time.Duration
}

// A Client reads files for one goroutine. It connects to HDFS on first need.
// Keep it for one scan, not for good: HDFS keys and tickets expire. Its errors
// do not repeat the path.
type Client struct {
	ctx     context.Context // the hdfs library takes none, so connections are tied to this one
	options Options
	hdfs    map[string]*hdfs.Client
}

// NewClient returns a client whose reads fail once ctx ends.
func NewClient(ctx context.Context, options Options) *Client {
	options.Timeout = cmp.Or(options.Timeout, defaultTimeout)
	return &Client{ctx: ctx, options: options, hdfs: map[string]*hdfs.Client{}}
}

// Close drops the client's connections.
func (c *Client) Close() {
	for authority := range c.hdfs {
		c.disconnect(authority)
	}
}

// An Entry describes a file or folder.
type Entry struct {
	Name     string
	IsDir    bool
	Mode     fs.FileMode
	Modified time.Time
	Owner    string // on HDFS only
}

func entryOf(info fs.FileInfo) Entry {
	entry := Entry{Name: info.Name(), IsDir: info.IsDir(), Mode: info.Mode(), Modified: info.ModTime()}
	if status, ok := info.Sys().(*hdfs.FileStatus); ok {
		entry.Owner = status.GetOwner()
	}
	return entry
}

// Stat describes path.
func (c *Client) Stat(path Path) (Entry, error) {
	var info fs.FileInfo
	var err error
	if path.OnHDFS {
		info, err = onHDFS(c, path, (*hdfs.Client).Stat)
	} else {
		info, err = os.Stat(path.Name)
	}
	if err != nil {
		return Entry{}, withoutPath(err)
	}
	return entryOf(info), nil
}

// List returns a folder's entries, by name. It leaves out pipes and devices,
// which could block a reader, and links to folders, which could loop.
func (c *Client) List(folder Path) ([]Entry, error) {
	var infos []fs.FileInfo
	var err error
	if folder.OnHDFS {
		infos, err = onHDFS(c, folder, (*hdfs.Client).ReadDir)
	} else {
		infos, err = listLocal(folder)
	}
	if err != nil {
		return nil, withoutPath(err)
	}
	entries := make([]Entry, len(infos))
	for i, info := range infos {
		entries[i] = entryOf(info)
	}
	return entries, nil
}

func listLocal(folder Path) ([]fs.FileInfo, error) {
	entries, err := os.ReadDir(folder.Name)
	infos := make([]fs.FileInfo, 0, len(entries))
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil {
			continue // moved since the listing
		}
		if info.Mode()&fs.ModeSymlink != 0 {
			// A broken link stays, so that opening it names the cause.
			if target, err := os.Stat(folder.Join(entry.Name()).Name); err != nil || target.Mode().IsRegular() {
				infos = append(infos, info)
			}
		} else if info.IsDir() || info.Mode().IsRegular() {
			infos = append(infos, info)
		}
	}
	return infos, err
}

// Open opens a file for reading.
func (c *Client) Open(path Path) (io.ReadCloser, error) {
	var file io.ReadCloser
	var err error
	if path.OnHDFS {
		file, err = onHDFS(c, path, openOnHDFS)
	} else {
		file, err = os.Open(path.Name)
	}
	if err != nil {
		return nil, withoutPath(err)
	}
	return reader{c.ctx, file}, nil
}

type reader struct {
	ctx context.Context
	io.ReadCloser
}

func (r reader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := r.ReadCloser.Read(p)
	return n, withoutPath(err)
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
