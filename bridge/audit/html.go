package audit

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"time"
)

const (
	// withTimelines is how many of the worst jobs have their timeline open.
	withTimelines = 3
	chartColumns  = 72
)

var (
	//go:embed report.html
	pageText string
	// Style is the report's style sheet, on which the dashboard's builds.
	//go:embed report.css
	Style string
)

var page = template.Must(template.New("report").Funcs(template.FuncMap{
	"line": OneLine, "short": Short,
	"style":   func() template.CSS { return template.CSS(Style) },
	"date":    func(t time.Time) string { return formatTime(t, minuteLayout) },
	"percent": func(part, whole Millis) float64 { return percent(float64(part), float64(whole)) },
	"minus":   func(a, b Millis) Millis { return a - b },
	"quarter": func(whole Millis, n int) Millis { return whole * Millis(n) / 4 },
	"open":    func(rank int) bool { return rank < withTimelines },
	"chartOf": func(e Entry) *timeline { return e.timeline },
	"nodeBar": func(n Node, all []Node) float64 {
		return percent(n.Slowness, slices.MaxFunc(all, func(a, b Node) int { return cmp.Compare(a.Slowness, b.Slowness) }).Slowness)
	},
	"charts": trendCharts,
}).Parse(pageText))

// WriteHTML writes the report as one page with no script, that fetches nothing.
// Whoever serves it must allow its inline style sheet.
func (r *Report) WriteHTML(w io.Writer) error { return page.Execute(w, r) }

// WriteBody writes what is inside the page's main element, for a page that has Style.
func (r *Report) WriteBody(w io.Writer) error { return page.ExecuteTemplate(w, "body", r) }

func percent(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return math.Round(10_000*part/whole) / 100
}

// A chart has a column for each period, of two stacked series. Its sizes are percentages.
type chart struct {
	Title        string
	Lower, Upper series
	Peak         string
	From, To     string
	Columns      []column
}

type series struct {
	Name, Class string
	value       func(*Tally) int64
}

type column struct {
	X, Width, Lower, Upper, LowerY, UpperY float64
	Label                                  string
}

func trendCharts(r *Report) []chart {
	if len(r.Trend) == 0 {
		return nil
	}
	backups := chart{
		Title: "Backups",
		Lower: series{"won", "won", func(t *Tally) int64 { return int64(t.BackupsWon) }},
		Upper: series{"lost", "lost", func(t *Tally) int64 { return int64(t.BackupsLost) }},
	}
	backups.draw(r, number[int64])
	delay := chart{
		Title: "Time lost",
		Lower: series{"to stragglers", "overtaken", func(t *Tally) int64 { return int64(t.StragglerLoss) }},
		Upper: series{"to skew", "succeeded", func(t *Tally) int64 { return int64(t.SkewLoss) }},
	}
	delay.draw(r, func(value int64) string { return Millis(value).String() })
	return []chart{backups, delay}
}

func (c *chart) draw(r *Report, format func(int64) string) {
	periods, layout := r.Trend[max(len(r.Trend)-chartColumns, 0):], time.DateOnly
	if r.TrendUnit == "hour" {
		layout = minuteLayout
	}
	var peak int64
	for _, p := range periods {
		peak = max(peak, c.Lower.value(&p.Tally)+c.Upper.value(&p.Tally))
	}
	c.Peak, c.From, c.To = format(peak), periods[0].Start.Format(layout), periods[len(periods)-1].Start.Format(layout)
	slots := float64(len(periods))
	width := percent(0.8, max(slots, 10))
	for i, p := range periods {
		lower, upper := c.Lower.value(&p.Tally), c.Upper.value(&p.Tally)
		height := func(value int64) float64 { return percent(float64(value), float64(peak)) }
		c.Columns = append(c.Columns, column{
			X: percent(float64(i)+0.5, slots) - width/2, Width: width,
			Lower: height(lower), Upper: height(upper), LowerY: height(peak - lower), UpperY: height(peak - lower - upper),
			Label: fmt.Sprintf("%s, %s: %s %s, %s %s", p.Start.Format(layout), Count(p.Jobs, "job"), format(lower), c.Lower.Name, format(upper), c.Upper.Name),
		})
	}
}
