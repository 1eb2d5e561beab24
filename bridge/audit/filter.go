package audit

import (
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"

	"understudy/bridge/history"
	"understudy/conf"
)

// A Filter picks jobs. An empty field picks all.
type Filter struct {
	Since  time.Time // jobs that ended at or after it
	Users  []string
	Queues []string // each with the queues under it; "root." may be left out
}

// IsZero reports whether the filter picks every job.
func (f Filter) IsZero() bool { return f.Since.IsZero() && len(f.Users)+len(f.Queues) == 0 }

func (f Filter) picks(job *history.Job) bool {
	// A file that is cut off has no end, so its latest time stands in.
	last := max(job.Finish, job.Launch, job.Submit)
	return !last.Time().Before(f.Since) &&
		anyOrNone(f.Users, func(user string) bool { return user == job.User }) &&
		anyOrNone(f.Queues, func(queue string) bool { return inQueue(job.Queue, queue) })
}

func anyOrNone(names []string, matches func(string) bool) bool {
	return len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return matches(strings.TrimSpace(name)) })
}

// inQueue allows for the Capacity Scheduler, whose jobs may record only the leaf of their queue.
func inQueue(recorded, wanted string) bool {
	inner, outer := strings.TrimPrefix(recorded+".", "root."), strings.TrimPrefix(wanted+".", "root.")
	return strings.HasPrefix(inner, outer) || strings.HasSuffix("."+recorded, "."+wanted) ||
		!strings.Contains(recorded, ".") && strings.HasSuffix(wanted, "."+recorded)
}

// ParseSince reads an age such as 7d or 36h, a date, or a date and time. Without a zone they are UTC.
func ParseSince(text string, now time.Time) (time.Time, error) {
	text = strings.ToUpper(strings.TrimSpace(text))
	for _, layout := range []string{time.DateOnly, time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if since, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			return since, nil
		}
	}
	// A bare number would be milliseconds, which nobody means.
	if age, err := conf.ParseDuration(text); err == nil && age > 0 && strings.ContainsFunc(text, unicode.IsLetter) {
		return now.Add(-age), nil
	}
	return time.Time{}, errors.New("expected an age such as 7d or 36h, a date such as 2026-03-31, or a time such as 2026-03-31T08:00")
}
