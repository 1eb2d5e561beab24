package audit

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"io"
	"regexp"
	"strconv"
	"time"
)

// A RowWriter writes each job as it comes, so that none need be kept.
type RowWriter interface {
	WriteJob(*Job) error
	// Finish writes what follows the jobs, and flushes.
	Finish(*Report) error
}

type jsonWriter struct {
	out       *bufio.Writer // keeps its first error for the next write
	separator string
}

// NewJSONWriter writes one object: "jobs", a line each, and then the fields of the Report.
func NewJSONWriter(w io.Writer) RowWriter {
	out := bufio.NewWriter(w)
	_, _ = out.WriteString("{\n  \"jobs\": [")
	return &jsonWriter{out: out}
}

func (w *jsonWriter) WriteJob(job *Job) error {
	row, err := json.Marshal(job)
	if err != nil {
		return err
	}
	_, _ = w.out.WriteString(w.separator + "\n    ")
	w.separator = ","
	_, err = w.out.Write(row)
	return err
}

func (w *jsonWriter) Finish(report *Report) error {
	object, err := json.MarshalIndent(report, "", "  ")
	if err != nil {
		return err
	}
	_, _ = w.out.WriteString("\n  ]," + string(object[len("{"):]) + "\n")
	return w.out.Flush()
}

var columns = []struct {
	name string
	cell func(*Job) string
}{
	{"job", func(j *Job) string { return j.ID }},
	{"status", func(j *Job) string { return textCell(j.Status) }},
	{"maps", func(j *Job) string { return number(j.Maps) }},
	{"reduces", func(j *Job) string { return number(j.Reduces) }},
	{"attempts", func(j *Job) string { return number(j.Attempts) }},
	{"succeeded", func(j *Job) string { return number(j.Succeeded) }},
	{"failed", func(j *Job) string { return number(j.Failed) }},
	{"killed", func(j *Job) string { return number(j.Killed) }},
	{"backups", func(j *Job) string { return number(j.Backups) }},
	{"backups_won", func(j *Job) string { return number(j.BackupsWon) }},
	{"wall_ms", func(j *Job) string {
		if j.Wall == nil {
			return ""
		}
		return number(*j.Wall)
	}},
	{"backups_lost", func(j *Job) string { return number(j.BackupsLost) }},
	{"unsafe_backups", func(j *Job) string { return number(j.UnsafeBackups) }},
	{"container_ms", func(j *Job) string { return number(j.Container) }},
	{"wasted_ms", func(j *Job) string { return number(j.Wasted) }},
	{"overtaken_ms", func(j *Job) string { return number(j.Overtaken) }},
	{"straggler_ms", func(j *Job) string { return number(j.StragglerLoss) }},
	{"skew_ms", func(j *Job) string { return number(j.SkewLoss) }},
	{"estimated_saved_ms", func(j *Job) string { return number(j.Saved) }},
	{"estimated_opt_in_saving_ms", func(j *Job) string { return number(j.OptInSaving) }},
	{"map_level", func(j *Job) string { return j.Map.Level }},
	{"map_cause", func(j *Job) string { return j.Map.Cause }},
	{"reduce_level", func(j *Job) string { return j.Reduce.Level }},
	{"reduce_cause", func(j *Job) string { return j.Reduce.Cause }},
	{"plugin", func(j *Job) string { return strconv.FormatBool(j.Plugin) }},
	{"am_restarts", func(j *Job) string { return number(j.Restarts) }},
	{"incomplete", func(j *Job) string { return strconv.FormatBool(j.Incomplete) }},
	{"finished", func(j *Job) string { return formatTime(j.Finished, time.RFC3339) }},
	{"user", func(j *Job) string { return textCell(j.User) }},
	{"queue", func(j *Job) string { return textCell(j.Queue) }},
	{"name", func(j *Job) string { return textCell(j.Name) }},
	{"file", func(j *Job) string { return textCell(j.File) }},
}

func number[T ~int | ~int64](n T) string { return strconv.FormatInt(int64(n), 10) }

func formatTime(t time.Time, layout string) string {
	if t.IsZero() {
		return ""
	}
	return t.Format(layout)
}

// formulaStart also looks after a semicolon, where a spreadsheet in many locales starts a new cell.
var formulaStart = regexp.MustCompile(`(^|;)([ "]*[-=+@])`)

// textCell keeps a spreadsheet from running a user's text as a formula.
func textCell(text string) string { return formulaStart.ReplaceAllString(OneLine(text), "$1'$2") }

type csvWriter struct{ out *csv.Writer }

// NewCSVWriter writes a header, and a line for each job.
func NewCSVWriter(w io.Writer) RowWriter {
	header := make([]string, len(columns))
	for i, column := range columns {
		header[i] = column.name
	}
	out := csv.NewWriter(w)
	_ = out.Write(header) // it is buffered, and Finish reports any error
	return csvWriter{out}
}

func (w csvWriter) WriteJob(job *Job) error {
	cells := make([]string, len(columns))
	for i, column := range columns {
		cells[i] = column.cell(job)
	}
	return w.out.Write(cells)
}

func (w csvWriter) Finish(*Report) error {
	w.out.Flush()
	return w.out.Error()
}
