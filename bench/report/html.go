package report

import (
	_ "embed"
	"html/template"
	"io"

	"understudy/bridge/audit"
)

//go:embed page.html
var pageText string

var page = template.Must(template.New("page").Funcs(template.FuncMap{
	"style": func() template.CSS { return template.CSS(audit.Style) },
	"line":  audit.OneLine,
}).Parse(pageText))

// A section of the page is a table and its charts.
type section struct {
	table
	Plot   *plot
	Spread *spread
}

// WriteHTML writes the report as one page with no script, that fetches nothing.
func (r *Report) WriteHTML(w io.Writer) error {
	var sections []section
	for _, t := range r.totalTables() {
		var points []point
		for _, total := range r.Totals {
			points = append(points, r.point(total.Policy, total.Wasted, total.Delay))
		}
		sections = append(sections, section{table: t, Plot: newPlot(points)})
	}
	for i, t := range r.scenarioTables() {
		from, to := i*len(r.policies), (i+1)*len(r.policies)
		var points []point
		var boxes []box
		for p, result := range r.Results[from:to] {
			points = append(points, r.point(result.Policy, result.Wasted, result.Delay))
			boxes = append(boxes, box{Name: result.Policy, Class: points[p].Class, values: r.series[from+p].column(delay)})
		}
		sections = append(sections, section{t, newPlot(points), newSpread(boxes)})
	}
	return page.Execute(w, struct {
		Title    string
		Legend   []string
		Sections []section
	}{r.Title, r.legend(), sections})
}

// point colours a policy by its part, with classes of the shared style sheet.
func (r *Report) point(policy string, wasted, delay float64) point {
	class := "succeeded"
	switch policy {
	case r.Reference:
		class = "overtaken"
	case "adaptive", "understudy":
		class = "won"
	case "off", "informed":
		class = "killed"
	}
	return point{Name: policy, Class: class, Wasted: wasted, Delay: delay}
}
