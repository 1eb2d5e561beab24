// Package storage lists and reads files that are local or on HDFS.
package storage

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"
)

// A Path names a file or folder.
type Path struct {
	OnHDFS bool
	// Authority is a name service or a NameNode's host and port; empty for the
	// default file system.
	Authority string
	Name      string
}

// ParsePath reads a local path, file:///path or hdfs://authority/path. As in
// Hadoop, nothing is unescaped: history files have % and + in their names.
func ParsePath(text string) (Path, error) {
	scheme, rest, found := strings.Cut(text, ":/")
	if !found || strings.Contains(scheme, "/") {
		if text == "" {
			return Path{}, errors.New("the path is empty")
		}
		return Path{Name: filepath.Clean(text)}, nil
	}
	var authority string
	if after, ok := strings.CutPrefix(rest, "/"); ok {
		authority, rest, _ = strings.Cut(after, "/")
	}
	name := path.Clean("/" + rest)
	switch strings.ToLower(scheme) {
	case "hdfs":
		return Path{OnHDFS: true, Authority: authority, Name: name}, nil
	case "file":
		if authority == "" || authority == "localhost" {
			return Path{Name: name}, nil
		}
		return Path{Name: text}, fmt.Errorf("file:// names the host %q: write file:///path", authority)
	}
	return Path{Name: text}, fmt.Errorf("cannot read %s:// paths: give a local path or hdfs://", scheme)
}

func (p Path) String() string {
	if p.OnHDFS {
		return "hdfs://" + p.Authority + p.Name
	}
	return p.Name
}

// Join returns the path of something inside p.
func (p Path) Join(name string) Path {
	p.Name = path.Join(p.Name, name)
	return p
}

// Sibling returns the path of something in the same folder as p.
func (p Path) Sibling(name string) Path {
	p.Name = path.Join(path.Dir(p.Name), name)
	return p
}

// Base returns the last element of the path.
func (p Path) Base() string { return path.Base(p.Name) }
