package conf

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
)

// maxIncludes bounds files that include each other many times over.
const maxIncludes = 1000

// An includer loads site files and the local files that they include.
type includer struct {
	config *Config
	dir    string
	open   []fs.FileInfo // the chain of files being read
	count  int
}

func (in *includer) load(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", path)
	}
	if slices.ContainsFunc(in.open, func(open fs.FileInfo) bool { return os.SameFile(open, info) }) {
		return fmt.Errorf("%s includes itself", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	text, err := readText(file)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	in.open = append(in.open, info)
	defer func() { in.open = in.open[:len(in.open)-1] }()
	return parse(in.config, text, path, in)
}

// include loads the file that href names. Hadoop looks on its classpath, which
// starts with the configuration directory, and then beside the including file.
func (in *includer) include(href, from string) (found bool, err error) {
	if in.count++; in.count > maxIncludes {
		return false, fmt.Errorf("more than the limit of %d includes", maxIncludes)
	}
	candidates := []string{filepath.Join(in.dir, href), filepath.Join(filepath.Dir(from), href)}
	if filepath.IsAbs(href) {
		candidates = []string{href}
	} else if link, err := url.Parse(href); err == nil && link.Scheme != "" {
		// Taking the fallback here would silently give other values than Hadoop's.
		if link.Scheme != "file" || link.Host != "" && link.Host != "localhost" {
			return false, fmt.Errorf("cannot include %q: only local files are read", link.Redacted())
		}
		candidates = []string{link.Path + link.Opaque}
	}
	for _, path := range candidates {
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			return true, in.load(path)
		}
	}
	return false, nil
}
