// Package conf reads Hadoop's XML configuration by Hadoop's own rules, and
// turns it into the typed settings that Understudy needs.
package conf

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"os/user"
	"path/filepath"
	"strings"
)

// SiteFiles are read from a configuration directory in this order.
var SiteFiles = []string{"core-site.xml", "hdfs-site.xml", "yarn-site.xml", "mapred-site.xml", "understudy-site.xml"}

// A Config is a set of Hadoop properties. It does not change once built, so
// goroutines may share it.
type Config struct {
	values map[string]value
	files  []string

	// Only site files may refer to the process: a job's owner wrote the rest.
	environment      func(name string) (string, bool)
	systemProperties map[string]string
}

// An Origin is where a value was set. The zero Origin is a built-in default.
type Origin struct {
	File string
	Line int
}

func (o Origin) String() string {
	switch {
	case o.File == "":
		return "default"
	case o.Line == 0:
		return o.File
	}
	return fmt.Sprintf("%s:%d", o.File, o.Line)
}

// A value is a key's text before expansion. A key can be final yet unset.
type value struct {
	text   string
	set    bool
	final  bool
	origin Origin
}

// Defaults is the configuration of a directory with no site files.
func Defaults() *Config {
	c := &Config{values: map[string]value{}, environment: os.LookupEnv, systemProperties: map[string]string{}}
	if account, err := user.Current(); err == nil {
		c.systemProperties["user.name"] = account.Username
		c.systemProperties["user.home"] = account.HomeDir
	}
	for key, text := range hadoopDefaults {
		c.add(key, value{text: text, set: true})
	}
	for _, s := range settingTable {
		c.add(s.key, value{text: s.fallback, set: true})
	}
	return c
}

// Load reads those of the SiteFiles that dir holds, over the defaults.
func Load(dir string) (*Config, error) {
	if _, err := os.ReadDir(dir); err != nil {
		return nil, fmt.Errorf("configuration directory: %w", err)
	}
	c := Defaults()
	includes := &includer{config: c, dir: dir}
	for _, name := range SiteFiles {
		path := filepath.Join(dir, name)
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := includes.load(path); err != nil {
			return nil, err
		}
		c.files = append(c.files, path)
	}
	return c, nil
}

// ReadJob reads one job's configuration (job.xml or _conf.xml); name is used in
// errors. The file is taken as complete and untrusted: no default is added, an
// include is an error, and ${} never reads this process's environment.
func ReadJob(r io.Reader, name string) (*Config, error) {
	text, err := readText(r)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if c, ok := scanGenerated(text, name); ok {
		return c, nil
	}
	c := &Config{values: map[string]value{}}
	if err := parse(c, text, name, nil); err != nil {
		return nil, err
	}
	return c, nil
}

// JobFromMap is ReadJob for properties that are already parsed. Where a key has
// both its old and its new name, the new one wins.
func JobFromMap(properties map[string]string, name string) *Config {
	c := &Config{values: make(map[string]value, len(properties))}
	for key, text := range properties {
		if _, both := properties[renamedKeys[key]]; !both || renamedKeys[key] == "" {
			c.add(key, value{text: text, set: true, origin: Origin{File: name}})
		}
	}
	return c
}

func (c *Config) add(key string, next value) {
	key = currentName(key)
	earlier := c.values[key]
	switch {
	case earlier.final:
	case next.set:
		c.values[key] = next
	case next.final:
		earlier.final = true
		c.values[key] = earlier
	}
}

// Files lists the site files that were read, without those they include.
func (c *Config) Files() []string { return c.files }

// Origin tells where key got its value.
func (c *Config) Origin(key string) Origin { return c.values[currentName(trim(key))].origin }

// Get is Hadoop's getTrimmed: the value with ${} expanded. It fails where
// Hadoop throws, on variables that never finish expanding.
func (c *Config) Get(key string) (text string, ok bool, err error) {
	text, ok, err = c.expanded(key)
	return trim(text), ok, err
}

// Untrimmed is Lookup for an ACL, in which a leading space has meaning.
func (c *Config) Untrimmed(key string) (string, bool) {
	text, ok, _ := c.expanded(key)
	return text, ok
}

func (c *Config) expanded(key string) (text string, ok bool, err error) {
	v := c.values[currentName(trim(key))]
	if !v.set {
		return "", false, nil
	}
	text, err = c.expand(v.text)
	if err != nil {
		text, err = v.text, fmt.Errorf("%s: %s: %w", v.origin, key, err)
	}
	// A copy, or one kept value would hold its whole file in memory.
	return strings.Clone(text), true, err
}

// Lookup is Get for callers that cannot fail: a value that cannot be expanded
// is returned as written.
func (c *Config) Lookup(key string) (string, bool) {
	text, ok, _ := c.Get(key)
	return text, ok
}

// Written returns a key's value as a file has it, with its ${} unexpanded, or "" if no file sets it.
func (c *Config) Written(key string) string {
	if v := c.values[currentName(trim(key))]; v.origin.File != "" {
		return trim(v.text)
	}
	return ""
}

// Keys yields the current name of every key that is set, in no order.
func (c *Config) Keys() iter.Seq[string] {
	return func(yield func(string) bool) {
		for key, v := range c.values {
			if v.set && !yield(key) {
				return
			}
		}
	}
}

// Map returns every key with the value that Lookup gives it. It converts to
// the HDFS client's hadoopconf.HadoopConf.
func (c *Config) Map() map[string]string {
	resolved := make(map[string]string, len(c.values))
	for key := range c.Keys() {
		resolved[key], _ = c.Lookup(key)
	}
	return resolved
}

// invalid reports a bad value with the place that set it.
func (c *Config) invalid(key string, expected error) error {
	text, _ := c.Lookup(key)
	return fmt.Errorf("%s: %w", c.Origin(key), valueError{key, text, expected})
}

type valueError struct {
	key, text string
	expected  error
}

func (e valueError) Error() string { return fmt.Sprintf("%s is %.200q: %v", e.key, e.text, e.expected) }
