package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"
)

const (
	listedProblems = 1000
	listedJobs     = 200
	// keptHours is about how much of the trend is kept: the latest year that has jobs.
	keptHours = 366 * 24
	// A trend this short is shown by the hour, and a longer one by the day.
	hourlyUpTo = 3 * day
	day        = 24 * time.Hour
)

// A Report is an audit at one moment. Its lists are worst first, and bounded.
type Report struct {
	Verdict   string       `json:"verdict"`
	Summary   Summary      `json:"summary"`
	Actions   []Entry      `json:"actions"`
	Unsafe    []Entry      `json:"unsafe_jobs"`
	Skewed    []Entry      `json:"skewed_jobs"`
	OptIns    []Entry      `json:"opt_ins"`
	SlowNodes []Node       `json:"slowest_nodes"`
	Levels    []LevelCount `json:"levels"`
	Trend     []Period     `json:"trend"`
	TrendUnit string       `json:"trend_unit"` // hour or day, in UTC
	Problems  []Problem    `json:"problems"`

	Latest []Job `json:"-"` // newest first
}

// A Summary adds up every job.
type Summary struct {
	Jobs       int       `json:"jobs"`
	Incomplete int       `json:"incomplete_jobs"`
	NoSettings int       `json:"jobs_without_configuration"`
	UnsafeJobs int       `json:"unsafe_jobs"`
	SkewedJobs int       `json:"skewed_jobs"`
	Problems   int       `json:"problems"`
	Copies     int       `json:"copies"` // files left out because another holds the same job
	First      time.Time `json:"first_finish,omitzero"`
	Last       time.Time `json:"last_finish,omitzero"`
	Wall       Millis    `json:"wall_ms"`
	Tally
}

func (s *Summary) add(job *Job) {
	s.Jobs++
	s.Tally.add(&job.Tally)
	if job.Incomplete {
		s.Incomplete++
	}
	if job.Map.Level == unknown || job.Reduce.Level == unknown {
		s.NoSettings++
	}
	if job.UnsafeBackups > 0 {
		s.UnsafeJobs++
	}
	if job.SkewLoss >= worthAWord {
		s.SkewedJobs++
	}
	if job.Wall != nil {
		s.Wall += *job.Wall
	}
	if job.Finished.After(s.Last) {
		s.Last = job.Finished
	}
	if !job.Finished.IsZero() && (s.First.IsZero() || job.Finished.Before(s.First)) {
		s.First = job.Finished
	}
}

// verdict answers "is speculation helping?". The jobs' time and the
// containers' are different things, so it gives both and weighs neither.
func (s *Summary) verdict() string {
	var text string
	switch {
	case s.Jobs == 0:
		return "There are no jobs to audit."
	case s.Backups == 0:
		text = "No backup ran."
	case s.Saved == 0:
		text = fmt.Sprintf("Speculation did not help: %s ran, shortened no job, and wasted %s of containers' time.", Count(s.Backups, "backup"), s.Wasted)
	default:
		text = fmt.Sprintf("Speculation shortened jobs by an estimated %s, and wasted %s of containers' time.", s.Saved, s.Wasted)
	}
	if s.StragglerLoss > 0 {
		text += fmt.Sprintf(" Stragglers cost jobs %s.", s.StragglerLoss)
	}
	if s.UnsafeJobs > 0 {
		text = fmt.Sprintf("%s ran backups whose output may not be safe to write twice. %s", Count(s.UnsafeJobs, "job"), text)
	}
	return text
}

// A LevelCount is how many phases have a level for one cause.
type LevelCount struct {
	Level  string `json:"level"`
	Cause  string `json:"cause,omitempty"`
	Phases int    `json:"phases"`
}

// A Problem is a file that could not be read, or only in part.
type Problem struct {
	File  string `json:"file"`
	Cause string `json:"cause"`
}

func (p Problem) String() string { return OneLine(p.File + ": " + p.Cause) }

// A Period adds up the jobs that ended in one hour or day.
type Period struct {
	Start time.Time `json:"start"`
	Jobs  int       `json:"jobs"`
	Tally
}

type periods map[time.Time]*Period

func (all periods) at(start time.Time) *Period {
	if all[start] == nil {
		all[start] = &Period{Start: start}
	}
	return all[start]
}

func (all periods) starts() []time.Time { return slices.SortedFunc(maps.Keys(all), time.Time.Compare) }

func (all periods) add(job *Job) {
	if job.Finished.IsZero() {
		return
	}
	period := all.at(job.Finished.Truncate(time.Hour))
	period.Jobs++
	period.add(&job.Tally)
	if len(all) > keptHours+keptHours/10 {
		for _, start := range all.starts()[:len(all)-keptHours] {
			delete(all, start)
		}
	}
}

func (all periods) trend(step time.Duration) []Period {
	merged := periods{}
	for start, hour := range all {
		period := merged.at(start.Truncate(step))
		period.Jobs += hour.Jobs
		period.add(&hour.Tally)
	}
	trend := []Period{}
	for _, start := range merged.starts() {
		trend = append(trend, *merged[start])
	}
	return trend
}

// latestJobs holds at least the listedJobs that ended last.
type latestJobs []*Job

func (l *latestJobs) add(job *Job) {
	if *l = append(*l, job); len(*l) == 2*listedJobs {
		l.trim()
	}
}

func (l *latestJobs) trim() {
	slices.SortFunc(*l, func(a, b *Job) int { return cmp.Or(b.Finished.Compare(a.Finished), cmp.Compare(b.ID, a.ID)) })
	*l = (*l)[:min(len(*l), listedJobs)]
}

// addProblem notes a file that could not be read, and returns the note.
func (a *Audit) addProblem(file, cause string) Problem {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	problem := a.names.problem(file, cause)
	if a.summary.Problems++; len(a.problems) < listedProblems {
		a.problems = append(a.problems, problem)
	}
	return problem
}

func (a *Audit) addCopy() {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.summary.Copies++
}

// Report returns what the audit holds so far.
func (a *Audit) Report() *Report {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	r := &Report{
		Verdict: a.summary.verdict(), Summary: a.summary,
		Actions: a.actions.top(), Unsafe: a.unsafe.top(), Skewed: a.skewed.top(), OptIns: a.optIns.top(),
		SlowNodes: a.nodes.slowest(), Levels: []LevelCount{}, Problems: append([]Problem{}, a.problems...),
	}
	for level, phases := range a.levels {
		r.Levels = append(r.Levels, LevelCount{level.Level, level.Cause, phases})
	}
	slices.SortFunc(r.Levels, func(a, b LevelCount) int {
		return cmp.Or(cmp.Compare(b.Phases, a.Phases), cmp.Compare(a.Level, b.Level), cmp.Compare(a.Cause, b.Cause))
	})
	if a.summary.Last.Sub(a.summary.First) <= hourlyUpTo {
		r.Trend, r.TrendUnit = a.periods.trend(time.Hour), "hour"
	} else {
		r.Trend, r.TrendUnit = a.periods.trend(day), "day"
	}
	a.latest.trim()
	for _, job := range a.latest {
		r.Latest = append(r.Latest, *job)
	}
	return r
}
