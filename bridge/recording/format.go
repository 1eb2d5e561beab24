// Package recording writes what the engine is told of a job as JSON Lines, and
// plays such a file through a policy. docs/recordings.md describes the format.
package recording

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"understudy/speculator"
)

// Version is the format's, which the first line names.
const Version = 1

// A line is any line after the first. Which fields it has says what it is.
type line struct {
	T *seconds `json:"t,omitempty"`

	Attempt   *attempts `json:"attempt,omitempty"`
	State     string    `json:"state,omitempty"`
	Stage     string    `json:"stage,omitempty"`
	Backup    *bool     `json:"backup,omitempty"`
	Node      *string   `json:"node,omitempty"`
	Progress  *progress `json:"progress,omitempty"`
	Requested *seconds  `json:"requested,omitempty"`
	Start     *seconds  `json:"start,omitempty"`
	At        *seconds  `json:"at,omitempty"`
	Bytes     *whole    `json:"bytes,omitempty"`
	Records   *whole    `json:"records,omitempty"`
	Written   *whole    `json:"written,omitempty"`
	Refused   string    `json:"refused,omitempty"`

	Cluster *Headroom             `json:"cluster,omitempty"`
	Known   *speculator.NodeSpeed `json:"known,omitempty"`
}

// Headroom is what the ResourceManager says of the cluster.
type Headroom struct {
	Nodes int  `json:"nodes"`
	Full  bool `json:"full"`
}

// maxSeconds keeps sums of times within a Duration.
const maxSeconds = 4e9

type seconds time.Duration

func (s seconds) MarshalJSON() ([]byte, error) {
	return strconv.AppendFloat(nil, min(max(time.Duration(s).Seconds(), -maxSeconds), maxSeconds), 'f', -1, 64), nil
}

func (s *seconds) UnmarshalJSON(text []byte) error {
	value, err := strconv.ParseFloat(string(text), 64)
	if err != nil || math.Abs(value) > maxSeconds {
		return fmt.Errorf("%.40q is not a time: expected a number of seconds, without quotes, up to %g", text, maxSeconds)
	}
	*s = seconds(math.Round(value * float64(time.Second)))
	return nil
}

// A whole number may also be written as 20.0 or 128e6.
type whole int64

func (w *whole) UnmarshalJSON(text []byte) error {
	if value, err := strconv.ParseInt(string(text), 10, 64); err == nil {
		*w = whole(value)
		return nil
	}
	value, err := strconv.ParseFloat(string(text), 64)
	if err != nil || value != math.Trunc(value) || math.Abs(value) > 1<<53 {
		return fmt.Errorf("%.40q is not a whole number", text)
	}
	*w = whole(value)
	return nil
}

func convert[To, From whole | int64](from []From) (to []To) {
	for _, value := range from {
		to = append(to, To(value))
	}
	return to
}

// A progress is a number, or one of the strings for what JSON has no number for.
type progress float32

func (p progress) MarshalJSON() ([]byte, error) {
	text := strconv.FormatFloat(float64(p), 'g', -1, 32)
	if math.IsNaN(float64(p)) || math.IsInf(float64(p), 0) {
		return json.Marshal(text)
	}
	return []byte(text), nil
}

func (p *progress) UnmarshalJSON(text []byte) error {
	value, err := strconv.ParseFloat(strings.Trim(string(text), `" `), 32)
	if err != nil {
		return fmt.Errorf(`%.40q is not a progress: expected a number such as 0.25, or "NaN"`, text)
	}
	*p = progress(value)
	return nil
}

// maxRange is how many tasks one line may speak for.
const maxRange = 10_000

// attempts are one attempt each of the tasks from first's to lastTask.
type attempts struct {
	first    speculator.AttemptID
	lastTask int32
}

var attemptName = regexp.MustCompile(`^(?:attempt_\d+_\d+_)?([mr])_?(\d{1,9})(?:-(\d{1,9}))?(?:_(\d{1,9}))?$`)

// Name returns an attempt's name in a recording, such as m7_0.
func Name(id speculator.AttemptID) string {
	return fmt.Sprintf("%.1s%d_%d", id.Kind, id.Task, id.Number)
}

func (a attempts) MarshalText() ([]byte, error) { return []byte(Name(a.first)), nil }

func (a *attempts) UnmarshalText(text []byte) error {
	parts := attemptName.FindStringSubmatch(tidy(string(text)))
	if parts == nil {
		return fmt.Errorf("%.60q is not an attempt: expected a name such as m7, r0_1 or m0-15", text)
	}
	number := func(digits string) int32 {
		value, _ := strconv.ParseInt(digits, 10, 32) // 0 for no digits
		return int32(value)
	}
	a.first = speculator.AttemptID{Task: number(parts[2]), Number: number(parts[4])}
	if parts[1] == "r" {
		a.first.Kind = speculator.Reduce
	}
	if a.lastTask = a.first.Task; parts[3] != "" {
		a.lastTask = number(parts[3])
	}
	if a.lastTask < a.first.Task || a.lastTask-a.first.Task >= maxRange {
		return fmt.Errorf("%q: a range must rise, and hold at most %d tasks", text, maxRange)
	}
	return nil
}

func tidy(word string) string { return strings.ToLower(strings.TrimSpace(word)) }

// named finds a word among the values from first to last.
func named[T interface {
	~uint8
	fmt.Stringer
}](field, word string, first, last T) (T, error) {
	for value := first; value <= last; value++ {
		if value.String() == tidy(word) {
			return value, nil
		}
	}
	var names []string
	for value := first; value <= last; value++ {
		names = append(names, value.String())
	}
	return first, fmt.Errorf("%s is %.40q: expected one of %s", field, word, strings.Join(names, ", "))
}
