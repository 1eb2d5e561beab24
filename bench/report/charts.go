package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
)

// The area in which a chart draws, within page.html's view box of 520 by 300.
const (
	chartLeft, chartRight = 56.0, 410.0
	chartTop, chartBottom = 12.0, 258.0
	// A spread names its rows on the left, where a plot names its points on the right.
	spreadLeft, spreadRight = 130.0, 500.0

	labelHeight, letterWidth = 13.0, 6.6
)

// An axis maps values to places. It includes zero and ends on ticks.
type axis struct {
	low, high, from, to float64
	Roots               bool // places go by square roots, which parts the points near zero
	Ticks               []tick
}

type tick struct {
	At    float64
	Label string
}

func newAxis(values []float64, from, to float64) axis {
	low, high := min(slices.Min(values), 0), max(slices.Max(values), 0)
	if high-low < 0.1 {
		high = 1
	}
	// Steps are 1, 2 or 5 times a power of ten, and number about five.
	step := math.Pow(10, math.Floor(math.Log10((high-low)/5)))
	for _, factor := range []float64{2, 2.5, 2} {
		if (high-low)/step > 5 {
			step *= factor
		}
	}
	// A value just below zero would otherwise cost a whole step.
	first, last := int(math.Floor(low/step+0.05)), int(math.Ceil(high/step))
	a := axis{low: float64(first) * step, high: float64(last) * step, from: from, to: to}
	for i := first; i <= last; i++ {
		value := float64(i) * step
		a.Ticks = append(a.Ticks, tick{a.place(value), strconv.FormatFloat(value, 'f', max(0, -int(math.Floor(math.Log10(step)))), 64)})
	}
	return a
}

// newRootAxis is a plain axis if values go below zero.
func newRootAxis(values []float64, from, to float64) axis {
	a := newAxis(values, from, to)
	if a.low < 0 {
		return a
	}
	a.Roots, a.Ticks = true, nil
	for _, share := range []float64{0, 0.02, 0.1, 0.25, 0.5, 1} {
		a.Ticks = append(a.Ticks, tick{a.place(share * a.high), strconv.FormatFloat(share*a.high, 'f', -1, 32)})
	}
	return a
}

func (a *axis) place(value float64) float64 {
	share := (value - a.low) / (a.high - a.low)
	if a.Roots {
		share = math.Sqrt(max(share, 0))
	}
	return math.Round(10*(a.from+(a.to-a.from)*share)) / 10
}

// A plot sets each policy's delay against its waste.
type plot struct {
	X, Y   axis
	Points []point
}

type point struct {
	Name, Class   string
	Wasted, Delay float64
	X, Y          float64
	LabelX        float64
	LabelY        float64
}

func newPlot(points []point) *plot {
	var wasted, delays []float64
	for _, p := range points {
		wasted, delays = append(wasted, p.Wasted), append(delays, p.Delay)
	}
	chart := &plot{X: newRootAxis(wasted, chartLeft, chartRight), Y: newRootAxis(delays, chartBottom, chartTop), Points: points}
	for i := range points {
		points[i].X, points[i].Y = chart.X.place(points[i].Wasted), chart.Y.place(points[i].Delay)
	}
	slices.SortStableFunc(points, func(a, b point) int { return cmp.Compare(b.X, a.X) })
	for i := range points {
		points[i].placeLabel(points, i)
	}
	return chart
}

// placeLabel takes the nearest line at which the name covers no point, and none
// of the names placed so far.
func (p *point) placeLabel(all []point, placed int) {
	p.LabelX = p.X + 9
	covers := func(x, y, width float64) bool {
		return x < p.LabelX+letterWidth*float64(len(p.Name)) && x+width > p.LabelX && math.Abs(y-p.LabelY) < labelHeight-1
	}
	for try := range 4 * len(all) {
		p.LabelY = p.Y + labelHeight*float64((try+1)/2*(1-try%2*2))
		if p.LabelY >= chartTop && p.LabelY <= chartBottom &&
			!slices.ContainsFunc(all, func(q point) bool { return covers(q.X-4, q.Y, 8) }) &&
			!slices.ContainsFunc(all[:placed], func(q point) bool { return covers(q.LabelX, q.LabelY, letterWidth*float64(len(q.Name))) }) {
			return
		}
	}
	p.LabelY = p.Y
}

// A spread has a box plot of the jobs' delays for each policy.
type spread struct {
	X     axis
	Boxes []box
}

type box struct {
	Name, Class string
	values      []float64

	Summary                        string
	Y, P5, P25, P50, P75, P95, P99 float64 // places
}

func newSpread(boxes []box) *spread {
	var ends []float64
	for _, b := range boxes {
		ends = append(ends, percentile(b.values, 5), percentile(b.values, 99))
	}
	chart := &spread{X: newAxis(ends, spreadLeft, spreadRight), Boxes: boxes}
	for i := range boxes {
		b := &boxes[i]
		at := func(percent float64) float64 { return chart.X.place(percentile(b.values, percent)) }
		b.Y = math.Round(chartTop + (chartBottom-chartTop)*(float64(i)+0.5)/float64(len(boxes)))
		b.P5, b.P25, b.P50, b.P75, b.P95, b.P99 = at(5), at(25), at(50), at(75), at(95), at(99)
		p := percentiles(b.values)
		b.Summary = fmt.Sprintf("%s: p50 %.1f s, p95 %.1f s, p99 %.1f s", b.Name, p.P50, p.P95, p.P99)
	}
	return chart
}
