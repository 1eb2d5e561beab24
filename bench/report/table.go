package report

import (
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"

	"understudy/bridge/audit"
)

// A table is figures as text, for the terminal and the page alike.
type table struct {
	Title string
	Head  []string
	Rows  [][]string
}

func (r *Ratio) String() string { return r.format(2) }

func (r *Ratio) format(digits int) string {
	switch {
	case r == nil:
		return "-"
	case r.Interval == nil:
		return fmt.Sprintf("%.*f", digits, r.Value)
	}
	return fmt.Sprintf("%.*f [%.*f, %.*f]", digits, r.Value, digits, r.Interval[0], digits, r.Interval[1])
}

func figures(values ...float64) []string {
	cells := make([]string, len(values))
	for i, value := range values {
		cells[i] = strconv.FormatFloat(value, 'f', 1, 64)
	}
	return cells
}

func (m *Measures) cells(policy string) []string {
	cells := append([]string{policy}, figures(m.Job, m.Delay, m.Wasted, m.Container)...)
	return append(cells, strconv.Itoa(m.Backups), strconv.Itoa(m.BackupsWon))
}

func (r *Ratios) cells() []string {
	if r == nil {
		return nil
	}
	return []string{r.Delay.String(), r.Wasted.String()}
}

func measureHeads(more ...string) []string {
	return append([]string{"policy", "job s", "delay s", "wasted s", "container s", "backups", "won"}, more...)
}

func ratioHeads(base string) []string {
	if base == "" {
		return nil
	}
	return []string{"delay / " + base, "wasted / " + base}
}

func (r *Report) scenarioTables() []table {
	var tables []table
	for i, result := range r.Results {
		if i%len(r.policies) == 0 {
			title := fmt.Sprintf("%s (%d jobs)", result.Scenario, result.Jobs)
			title = strings.Replace(title, "(1 jobs)", "(1 job)", 1)
			head := measureHeads("p50", "p95", "p99")
			if r.Reference != "" {
				head = append(head, "job / "+r.Reference, "wasted / "+r.Reference)
			}
			tables = append(tables, table{Title: title, Head: head})
		}
		t, p := &tables[len(tables)-1], result.JobPercentiles
		row := append(result.cells(result.Policy), figures(p.P50, p.P95, p.P99)...)
		if ratios := result.ToReference; ratios != nil {
			row = append(row, ratios.Job.format(3), ratios.Wasted.String())
		}
		t.Rows = append(t.Rows, row)
	}
	return tables
}

// totalTables has one table, or none if the scenarios are not summed.
func (r *Report) totalTables() []table {
	if r.Totals == nil {
		return nil
	}
	t := table{Title: "Sums of the scenarios' means (delay: faulty scenarios only)", Head: measureHeads(ratioHeads(r.Reference)...)}
	showPeer := r.BestPeer != r.Reference
	if showPeer {
		t.Head = append(t.Head, ratioHeads(r.BestPeer)...)
	}
	for _, total := range r.Totals {
		row := append(total.cells(total.Policy), total.ToReference.cells()...)
		if showPeer {
			row = append(row, total.ToBestPeer.cells()...)
		}
		t.Rows = append(t.Rows, row)
	}
	return []table{t}
}

func (r *Report) legend() []string {
	lines := []string{"Seconds are means per job; p50, p95 and p99 are of job time. Brackets hold 95% confidence intervals."}
	if r.BestPeer != "" {
		lines = append(lines, "The peer with the least delay is "+r.BestPeer+".")
	}
	lines = append(lines, r.Notes...)
	for _, replay := range r.ReplayErrors {
		lines = append(lines, replay.String())
	}
	return append(lines, describeSkips(r.Skipped)...)
}

// WriteTable writes the report for a terminal.
func (r *Report) WriteTable(w io.Writer) error {
	var text bytes.Buffer
	fmt.Fprintln(&text, audit.OneLine(r.Title))
	for _, t := range append(r.scenarioTables(), r.totalTables()...) {
		fmt.Fprintf(&text, "\n%s\n", audit.OneLine(t.Title))
		columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight)
		for _, row := range append([][]string{t.Head}, t.Rows...) {
			fmt.Fprintln(columns, strings.Join(row, "\t")+"\t")
		}
		columns.Flush()
	}
	fmt.Fprintln(&text)
	for _, line := range r.legend() {
		fmt.Fprintln(&text, audit.OneLine(line))
	}
	_, err := text.WriteTo(w)
	return err
}
