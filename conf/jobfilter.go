package conf

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"sync"
)

// maxRememberedKeys is many times the 1,300 keys of a usual job.
const maxRememberedKeys = 20_000

// A JobFilter reads a few keys from each of many jobs' configurations. Nearly
// all of such a file is Hadoop's defaults, a line each, which it drops unparsed.
// Goroutines may share one.
type JobFilter struct {
	wants   func(key string) bool
	scratch sync.Pool
}

type filterScratch struct {
	whole, kept bytes.Buffer
	wanted      map[string]bool
}

// NewJobFilter returns a filter for the keys that wants picks by their current names.
func NewJobFilter(wants func(key string) bool) *JobFilter {
	return &JobFilter{wants: wants, scratch: sync.Pool{New: func() any { return &filterScratch{wanted: map[string]bool{}} }}}
}

// Read is ReadJob, but the result may lack any key that is not wanted.
func (f *JobFilter) Read(r io.Reader, name string) (*Config, error) {
	s := f.scratch.Get().(*filterScratch)
	defer f.scratch.Put(s)
	s.whole.Reset()
	s.kept.Reset()
	if _, err := s.whole.ReadFrom(io.LimitReader(r, maxFileBytes+1)); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	for line := range bytes.Lines(s.whole.Bytes()) {
		if key, ok := soleProperty(line); ok && !f.wanted(s, key) {
			line = []byte("\n") // so that origins keep their line numbers
		}
		s.kept.Write(line)
	}
	// A variable may stand for any key that was dropped.
	if config, err := ReadJob(&s.kept, name); err == nil && s.whole.Len() <= maxFileBytes && !config.hasVariables(f.wants) {
		return config, nil
	}
	return ReadJob(&s.whole, name)
}

// soleProperty returns the key of a line that is one whole property, as Hadoop writes it.
func soleProperty(line []byte) (key []byte, ok bool) {
	rest, opened := bytes.CutPrefix(line, []byte("<property><name>"))
	rest, closed := bytes.CutSuffix(bytes.TrimRight(rest, "\r\n"), []byte("</property>"))
	key, rest, _ = bytes.Cut(rest, []byte("<"))
	return key, opened && closed && bytes.HasPrefix(rest, []byte("/name>")) && !bytes.Contains(rest, []byte("property>"))
}

func (f *JobFilter) wanted(s *filterScratch, key []byte) bool {
	wanted, known := s.wanted[string(key)]
	if !known {
		if len(s.wanted) == maxRememberedKeys {
			clear(s.wanted)
		}
		// A key with an entity in it is left for the parser to spell.
		wanted = bytes.ContainsRune(key, '&') || f.wants(currentName(trim(string(key))))
		s.wanted[string(key)] = wanted
	}
	return wanted
}

func (c *Config) hasVariables(among func(key string) bool) bool {
	for key, v := range c.values {
		if strings.Contains(v.text, "${") && among(key) {
			return true
		}
	}
	return false
}
