package audit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"understudy/bridge/history"
	"understudy/bridge/storage"
	"understudy/conf"
)

const badConfiguration = "cannot read its configuration"

// A Scan reads history files into an audit.
type Scan struct {
	Storage storage.Options
	Filter  Filter

	// These are called one at a time, in the order of the files. Each may be nil.
	OnFound   func(files int)
	OnFile    func()
	OnJob     func(*Job) error // an error stops the scan
	OnProblem func(Problem)
}

// An examined file has a finding, or problems, or both; or neither, if its job is not wanted.
type examined struct {
	file     history.File // without its job
	finding  *Finding
	problems []string
}

// ErrPartial is in the error of a scan that read all it could, but found a path missing or closed to it.
var ErrPartial = errors.New("the audit leaves out what could not be read")

// Paths adds to the audit each job at or under paths, once. A bad file is a
// problem in the report, and an error only if there is no other.
func (s *Scan) Paths(ctx context.Context, audit *Audit, paths []string) error {
	files := history.Find(ctx, s.Storage, paths, s.Filter.Since)
	return s.read(ctx, audit, paths, files)
}

// Cluster is Paths for the folders where the site keeps its history.
func (s *Scan) Cluster(ctx context.Context, audit *Audit, site *conf.Config) error {
	intermediate, done, err := site.HistoryDirs()
	if err != nil {
		return err
	}
	paths := []string{intermediate, done}
	files := history.Find(ctx, s.Storage, paths, s.Filter.Since)
	// Hadoop makes each folder on first need.
	files = slices.DeleteFunc(files, func(f history.File) bool { return errors.Is(f.Err, fs.ErrNotExist) })
	return s.read(ctx, audit, paths, files)
}

func (s *Scan) read(ctx context.Context, audit *Audit, paths []string, files []history.File) error {
	if len(files) == 0 && s.Filter.Since.IsZero() && ctx.Err() == nil {
		return fmt.Errorf("no .jhist or .jhist.gz file in %s", strings.Join(paths, " or "))
	}
	if s.OnFound != nil {
		s.OnFound(len(files))
	}
	if err := s.addJobs(ctx, audit, files); err != nil {
		return err
	}
	if at := slices.IndexFunc(files, func(f history.File) bool { return f.Err != nil }); at >= 0 {
		return fmt.Errorf("%w, such as %s", ErrPartial, audit.names.problem(files[at].Path.String(), files[at].Err.Error()))
	}
	return nil
}

func (s *Scan) addJobs(ctx context.Context, audit *Audit, files []history.File) error {
	seen := map[string]bool{}
	add := func(f *Finding) error {
		if seen[f.job.ID] {
			audit.addCopy()
			return nil
		}
		seen[f.job.ID] = true
		if row := audit.Add(f); s.OnJob != nil {
			return s.OnJob(&row)
		}
		return nil
	}
	var incomplete []*Finding // added last, in case another file holds the whole job
	unreadable := 0
	for e := range history.ReadAll(ctx, s.Storage, files, s.examine) {
		if errors.Is(e.file.Err, storage.ErrUnreachable) {
			return e.file.Err // every other file would wait out the same time-outs
		}
		if e.file.Err != nil {
			unreadable++
		}
		s.tell(audit, e)
		switch {
		case e.finding == nil:
		case e.finding.job.Incomplete:
			incomplete = append(incomplete, e.finding)
		default:
			if err := add(e.finding); err != nil {
				return err
			}
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	for _, f := range incomplete {
		if err := add(f); err != nil {
			return err
		}
	}
	if unreadable > 0 && unreadable == len(files) {
		return errors.New("no history file could be read")
	}
	return nil
}

func (s *Scan) tell(audit *Audit, e examined) {
	for _, cause := range e.problems {
		if problem := audit.addProblem(e.file.Path.String(), cause); s.OnProblem != nil {
			s.OnProblem(problem)
		}
	}
	if s.OnFile != nil {
		s.OnFile()
	}
}

func (s *Scan) examine(client *storage.Client, file history.File) examined {
	job := file.Job
	e := examined{file: history.File{Path: file.Path, Err: file.Err}}
	switch {
	case file.Err != nil:
		e.problems = []string{file.Err.Error()}
		return e
	case !s.Filter.picks(job):
		return e
	case job.Incomplete():
		e.problems = []string{"incomplete: " + strings.Join(job.Faults, "; ")}
	}
	config, err := history.ReadConf(client, file.Path, job.ID)
	if errors.Is(err, storage.ErrUnreachable) {
		e.file.Err = err
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		e.problems = append(e.problems, badConfiguration+": "+err.Error())
	}
	e.finding = Examine(job, config)
	e.finding.job.File = file.Path.String()
	return e
}
