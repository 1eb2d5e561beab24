package web

import (
	"math"
	"strings"
)

const (
	// futureShare is the most of a chart's width that lies after now: a stalled attempt's end is far away.
	futureShare = 0.45
	// narrowestBar keeps an attempt that has only just begun in sight.
	narrowestBar = 0.4
	// distantEnd is how far ahead an estimate stops meaning more than "not soon".
	distantEnd Seconds = 24 * 3600
)

// A chart lays a job's attempts on one axis of time. Its positions are percentages.
type chart struct {
	Now   float64 // 0 if nothing is running
	Ticks []tick
	Rows  []row

	from, to, now Seconds
}

type tick struct {
	X     float64
	Label string
}

// A row is one attempt.
type row struct {
	Attempt
	Task          *Task // on its first row
	Class         string
	Ran, ToRun    bar
	Overflows     bool // its estimated end is beyond the chart
	Ending        string
	Headline, Why string
}

type bar struct{ X, Width float64 }

func chartOf(job JobDetail) *chart {
	c := &chart{now: job.Now}
	c.fit(job.Tasks)
	for i := range job.Tasks {
		task := &job.Tasks[i]
		for j, attempt := range task.Attempts {
			r := row{Attempt: attempt}
			if j == 0 {
				r.Task = task
			}
			r.explain(task)
			c.place(&r)
			c.Rows = append(c.Rows, r)
		}
	}
	return c
}

func (c *chart) fit(tasks []Task) {
	first, last, running := c.now, c.now, false
	for _, task := range tasks {
		for _, a := range task.Attempts {
			if a.Start != nil {
				first = min(first, *a.Start)
			}
			if running = running || a.Verdict != nil; a.Verdict != nil && a.Verdict.End != nil {
				last = max(last, *a.Verdict.End)
			}
		}
	}
	past := max(c.now-first, 10)
	c.from, c.to = c.now-past, c.now+min(last-c.now+past/30, past*futureShare/(1-futureShare))
	origin := c.from
	if running {
		c.Now, origin = c.x(c.now), c.now
	}
	step := tickStep(c.to - c.from)
	for n := math.Ceil(float64((c.from - origin) / step)); origin+Seconds(n)*step < c.to; n++ {
		if x := c.x(origin + Seconds(n)*step); x > 5 && x < 95 || running && n == 0 {
			c.Ticks = append(c.Ticks, tick{x, tickLabel(Seconds(n)*step, running)})
		}
	}
}

// tickStep gives at most six ticks.
func tickStep(span Seconds) Seconds {
	for _, step := range []Seconds{5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600} {
		if span <= 6*step {
			return step
		}
	}
	return 3600 * Seconds(math.Ceil(float64(span)/(6*3600)))
}

func tickLabel(offset Seconds, fromNow bool) string {
	text := strings.Replace(max(offset, -offset).String(), ".0", "", 1)
	switch {
	case !fromNow:
		return text
	case offset < 0:
		return "−" + text
	case offset > 0:
		return "+" + text
	}
	return "now"
}

func (c *chart) x(at Seconds) float64 {
	return math.Round(1000*min(max(float64((at-c.from)/(c.to-c.from)), 0), 1)) / 10
}

func (c *chart) bar(from, to Seconds) bar {
	return bar{c.x(from), max(math.Round(10*(c.x(to)-c.x(from)))/10, narrowestBar)}
}

func (c *chart) place(r *row) {
	switch {
	case r.Start == nil:
	case r.End != nil:
		r.Ran, r.Ending = c.bar(*r.Start, *r.End), "ran "+max(*r.End-*r.Start, 0).String()
	default:
		r.Ran = c.bar(*r.Start, c.now)
		if end := r.Verdict.End; end != nil && *end > c.now {
			r.ToRun, r.Overflows, r.Ending = c.bar(c.now, *end), *end > c.to, "in "+(*end-c.now).String()
			if *end-c.now > distantEnd {
				r.Ending = "not soon"
			}
		}
	}
}
