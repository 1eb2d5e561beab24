package audit

import (
	"fmt"

	"understudy/bridge/history"
)

// Millis is a span of time: a number of milliseconds for scripts, and words for people.
type Millis int64

const (
	second Millis = 1000
	minute        = 60 * second
	hour          = 60 * minute
)

func (m Millis) String() string {
	switch {
	case m < 100*second:
		return fmt.Sprintf("%.0f s", float64(m)/float64(second))
	case m < 100*minute:
		return fmt.Sprintf("%.1f min", float64(m)/float64(minute))
	}
	return fmt.Sprintf("%.1f h", m.Hours())
}

// Hours returns the span in hours.
func (m Millis) Hours() float64 { return float64(m) / float64(hour) }

// between is 0 if either time is unknown, or they are out of order.
func between(from, to history.Timestamp) Millis { return Millis(to.Since(from).Milliseconds()) }

func after(t history.Timestamp, span Millis) history.Timestamp { return t + history.Timestamp(span) }
