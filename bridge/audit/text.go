package audit

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
)

const (
	shownInTerminal = 10 // of each list
	nameWidth       = 48
	minuteLayout    = "2006-01-02 15:04"
)

// OneLine makes a user's text safe to show. Each run of white space becomes a
// space, and what could move a cursor or reorder a line is spelt as an escape.
func OneLine(text string) string {
	var line strings.Builder
	for _, r := range strings.Join(strings.Fields(text), " ") {
		if unicode.IsPrint(r) {
			line.WriteRune(r)
		} else {
			line.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return line.String()
}

// Short is OneLine, cut to fit a table's cell.
func Short(text string) string {
	if runes := []rune(OneLine(text)); len(runes) > nameWidth {
		return string(runes[:nameWidth-1]) + "…"
	}
	return OneLine(text)
}

// Scope says how many jobs the summary covers, and when they ended.
func (s Summary) Scope() string {
	if s.First.IsZero() {
		return Count(s.Jobs, "job")
	}
	return fmt.Sprintf("%s that ended from %s to %s UTC", Count(s.Jobs, "job"), s.First.Format(minuteLayout), s.Last.Format(minuteLayout))
}

// Caveats lists what the summary leaves out.
func (s Summary) Caveats() (caveats []string) {
	for _, c := range []struct {
		n          int
		noun, text string
	}{
		{s.Problems, "problem", "in reading files."},
		{s.Incomplete, "job", "counted only as far as the file goes."},
		{s.NoSettings, "job", "had no readable _conf.xml, so levels and unsafe output are unknown there."},
		{s.Copies, "file", "left out because another holds the same job."},
	} {
		if c.n > 0 {
			caveats = append(caveats, Count(c.n, c.noun)+" "+c.text)
		}
	}
	return caveats
}

// A Figure is one of a report's headline numbers.
type Figure struct{ Label, Value, Detail string }

// Figures returns the headline numbers, worded for people.
func (s Summary) Figures() []Figure {
	share := func(part, whole Millis) float64 { return 100 * float64(part) / float64(max(whole, 1)) }
	return []Figure{
		{"Backups launched", strconv.Itoa(s.Backups), fmt.Sprintf("%d won, %d lost", s.BackupsWon, s.BackupsLost)},
		{"Container-hours wasted", fmt.Sprintf("%.2f", s.Wasted.Hours()), fmt.Sprintf("%.1f%% of %.2f, by backups that lost", share(s.Wasted, s.Container), s.Container.Hours())},
		{"Time saved (estimate)", s.Saved.String(), "by backups that won"},
		{"Time lost to stragglers", s.StragglerLoss.String(), fmt.Sprintf("%.1f%% of the jobs' time", share(s.StragglerLoss, s.Wall))},
		{"Time lost to skew", s.SkewLoss.String(), Count(s.SkewedJobs, "skewed job")},
		{"Unsafe backups", strconv.Itoa(s.UnsafeBackups), "in " + Count(s.UnsafeJobs, "job")},
		{"Opt-ins would save (estimate)", s.OptInSaving.String(), "where no backup is allowed"},
	}
}

// Why gives the reasons for which the worst run's backups were unsafe.
func (e Entry) Why() string {
	return e.ofPhases(func(p *Phase) []string {
		if p.forbidden() && p.Backups > 0 {
			return []string{p.Reason}
		}
		return nil
	})
}

// Heaviest names the heavy tasks of the worst run.
func (e Entry) Heaviest() string {
	return e.ofPhases(func(p *Phase) []string {
		if p.SkewLoss > 0 && p.Heavy != nil {
			return []string{fmt.Sprintf("%s %d, %.1f times the usual input", p.Type, p.Heavy.Task, p.Heavy.Factor)}
		}
		return nil
	})
}

// OptIn lists the settings that would have saved time in the worst run.
func (e Entry) OptIn() string {
	return e.ofPhases(func(p *Phase) []string {
		if p.Recoverable > 0 {
			return p.OptIn
		}
		return nil
	})
}

func (e Entry) ofPhases(of func(*Phase) []string) string {
	return OneLine(strings.Join(slices.Compact(slices.Concat(of(&e.Worst.Map), of(&e.Worst.Reduce))), "; "))
}

// WriteText writes the report for a terminal.
func (r *Report) WriteText(w io.Writer) error {
	out := bufio.NewWriter(w) // keeps its first error for Flush
	fmt.Fprintln(out, r.Verdict)
	if r.Summary.Jobs == 0 {
		return out.Flush()
	}
	writeTable(out, r.Summary.Scope(), "", r.Summary.Figures(), func(f Figure) string { return f.Label + "\t" + f.Value + "\t" + f.Detail })
	r.writeActions(out)

	entries := func(title, header string, list []Entry, cells func(Entry) string) {
		writeTable(out, title, "JOB\tNAME\tRUNS\t"+header, list, func(e Entry) string {
			return fmt.Sprintf("%s\t%s\t%d\t%s", e.Worst.ID, Short(e.Worst.Name), e.Runs, cells(e))
		})
	}
	entries("Backups into output that is unsafe, or not known to be safe, to write twice", "BACKUPS\tWHY", r.Unsafe,
		func(e Entry) string { return fmt.Sprintf("%d\t%s", e.Total.UnsafeBackups, e.Why()) })
	entries("Skewed jobs", "LOST\tHEAVY TASK", r.Skewed,
		func(e Entry) string { return fmt.Sprintf("%s\t%s", e.Total.SkewLoss, e.Heaviest()) })
	entries("What an opt-in would save", "ESTIMATE\tIF IT IS SAFE, SET", r.OptIns,
		func(e Entry) string { return fmt.Sprintf("%s\t%s", e.Total.OptInSaving, e.OptIn()) })
	writeTable(out, "Slowest nodes, against their peers in the same jobs", "NODE\tTIME\tATTEMPTS\tJOBS\tSTRAGGLERS\tVERDICT", r.SlowNodes, func(n Node) string {
		return fmt.Sprintf("%s\t%.2fx\t%d\t%d\t%d\t%s", Short(n.Host), n.Slowness, n.Attempts, n.Jobs, n.Stragglers, n.Verdict())
	})
	writeTable(out, "Levels under Understudy", "LEVEL\tCAUSE\tPHASES", r.Levels, func(l LevelCount) string {
		return fmt.Sprintf("%s\t%s\t%d", l.Level, l.Cause, l.Phases)
	})
	writeTable(out, "Latest jobs", "JOB\tSTATUS\tTIME\tMAPS\tREDUCES\tBACKUPS\tWON\tLEVEL\tNAME", r.Latest, func(j Job) string {
		return fmt.Sprintf("%s\t%s\t%s\t%d\t%d\t%d\t%d\t%s\t%s", j.ID, j.Ending(), j.Took(), j.Maps, j.Reduces, j.Backups, j.BackupsWon, j.Levels(), Short(j.Name))
	})
	writeTable(out, "Notes", "", r.Summary.Caveats(), func(caveat string) string { return caveat })
	return out.Flush()
}

func (r *Report) writeActions(out io.Writer) {
	if len(r.Actions) > 0 {
		fmt.Fprint(out, "\nJobs most worth acting on\n")
	}
	for i, e := range r.Actions[:min(len(r.Actions), shownInTerminal)] {
		fmt.Fprintf(out, "%3d. %s  %s  (%s)\n", i+1, e.Worst.ID, Short(e.Worst.Name), e.Owner())
		for _, advice := range e.Advice {
			fmt.Fprintf(out, "     %s\n       %s\n", OneLine(advice.Finding), OneLine(advice.Remedy))
		}
	}
	noteMore(out, len(r.Actions))
}

// Owner says whose job it is, and how many runs the entry stands for.
func (e Entry) Owner() string {
	text := fmt.Sprintf("user %s, queue %s", Short(e.Worst.User), Short(e.Worst.Queue))
	if e.Runs > 1 {
		text += fmt.Sprintf("; the worst of %d runs that lost %s in all", e.Runs, e.Total.StragglerLoss+e.Total.SkewLoss)
	}
	return text
}

// Ending is the job's status, marked if its file is incomplete.
func (j Job) Ending() string {
	if j.Incomplete {
		return Short(j.Status) + " (incomplete)"
	}
	return Short(j.Status)
}

// Took is the job's time, or a dash if that is unknown.
func (j Job) Took() string {
	if j.Wall == nil {
		return "-"
	}
	return j.Wall.String()
}

// Verdict says in a word or two how sure the node's slowness is.
func (n Node) Verdict() string {
	if n.Slow {
		return "slow"
	}
	return "not proven slow"
}

func writeTable[T any](out io.Writer, title, header string, rows []T, cells func(T) string) {
	if len(rows) == 0 {
		return
	}
	fmt.Fprintf(out, "\n%s\n", title)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if header != "" {
		fmt.Fprintf(table, "  %s\n", header)
	}
	for _, row := range rows[:min(len(rows), shownInTerminal)] {
		fmt.Fprintf(table, "  %s\n", cells(row))
	}
	_ = table.Flush() // out keeps the error
	noteMore(out, len(rows))
}

func noteMore(out io.Writer, rows int) {
	if rows > shownInTerminal {
		fmt.Fprintln(out, "  ... --html and --json show more")
	}
}
