package history

import (
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/twmb/avro"
)

// A jsonDecoder decodes one line of a JSON history file.
//
// Counters are most of each line, and the Avro library is no quicker at them
// than Hadoop is. So the decoder lifts them out where they have exactly the
// layout that Hadoop writes, and leaves the rest, and any other layout, to the library.
type jsonDecoder struct {
	schema    *avro.Schema
	remainder []byte
	groups    []counterGroup
}

func (d *jsonDecoder) decode(line []byte, e *event) error {
	e.reset()
	e.Record.Counters.Groups = nil // they may be d.groups
	// Like the binary decoder's, the counters' names point into the read buffer.
	if !d.liftCounters(unsafe.String(unsafe.SliceData(line), len(line))) {
		return d.schema.DecodeJSON(line, e, avro.SkipUnknown())
	}
	err := d.schema.DecodeJSON(d.remainder, e, avro.SkipUnknown())
	e.Record.Counters.Groups = d.groups
	return err
}

// liftCounters fills remainder with the line less its counter groups, and
// groups with the last set of them. Only a job's end has more than one.
func (d *jsonDecoder) liftCounters(line string) (ok bool) {
	const opening = `COUNTERS","groups":[` // its bare quotes cannot be inside a string
	d.remainder = d.remainder[:0]
	for {
		before, after, found := strings.Cut(line, opening)
		d.remainder = append(d.remainder, before...)
		if !found {
			return ok
		}
		s := scanner{rest: after}
		d.groups = s.groups(d.groups[:0])
		if escapes := strings.Contains(after[:len(after)-len(s.rest)], `\`); s.failed || escapes {
			return false
		}
		d.remainder = append(d.remainder, opening+"]"...)
		line, ok = s.rest, true
	}
}

// A scanner matches fixed text; its first mismatch sets failed.
type scanner struct {
	rest   string
	failed bool
}

func (s *scanner) groups(groups []counterGroup) []counterGroup {
	for s.nextItem(len(groups)) {
		groups = slices.Grow(groups, 1)[:len(groups)+1]
		group := &groups[len(groups)-1]
		group.Name, group.Counts = s.names(`,"counts":[`), group.Counts[:0]
		for s.nextItem(len(group.Counts)) {
			name := s.names(`,"value":`)
			value, err := strconv.ParseInt(s.through('}'), 10, 64)
			s.failed = s.failed || err != nil
			group.Counts = append(group.Counts, counter{name, value})
		}
		s.expect("}")
	}
	return groups
}

// nextItem steps to an array's next item, or past its end.
func (s *scanner) nextItem(index int) bool {
	if rest, ended := strings.CutPrefix(s.rest, "]"); ended {
		s.rest = rest
		return false
	}
	if index > 0 {
		s.expect(",")
	}
	return !s.failed
}

// names reads how groups and counters both begin, then the text that follows.
func (s *scanner) names(then string) (name string) {
	s.expect(`{"name":"`)
	name = s.through('"')
	s.expect(`,"displayName":"`)
	s.through('"')
	s.expect(then)
	return name
}

func (s *scanner) expect(text string) {
	rest, ok := strings.CutPrefix(s.rest, text)
	s.rest, s.failed = rest, s.failed || !ok
}

func (s *scanner) through(end byte) (text string) {
	at := strings.IndexByte(s.rest, end)
	if at < 0 {
		s.failed = true
		return ""
	}
	text, s.rest = s.rest[:at], s.rest[at+1:]
	return text
}
