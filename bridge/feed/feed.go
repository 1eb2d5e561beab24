// Package feed hands the daemon each job that finishes on the cluster, once,
// from the folders where MapReduce leaves its history.
package feed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"slices"
	"time"

	"understudy/bridge/history"
	"understudy/bridge/storage"
	"understudy/conf"
)

const (
	// maxTries is how many polls may fail to read a job. One is usual: the
	// history server moves a job's two files one after the other.
	maxTries = 3
	// maxRemembered bounds the ids that are kept so as to read no job twice.
	maxRemembered = 200_000
	// clockSlack allows for clocks that differ, and for a master that is slow to file its history.
	clockSlack = 15 * time.Minute
)

// A Learner takes one finished job. config is nil if the job's could not be read.
type Learner func(job *history.Job, config *conf.Config)

// A Feed polls the intermediate and done folders.
type Feed struct {
	intermediate, done storage.Path
	storage            storage.Options
	settings           conf.HistorySettings
	learn              Learner
	log                *slog.Logger

	oldest   time.Time            // jobs that ended before it are not wanted
	listFrom time.Time            // date folders before it have nothing new
	read     map[string]time.Time // when each job that has been read ended
	tries    map[string]int
	folders  map[storage.Path]folderState
	warned   bool
}

// New returns a feed from the site's history folders. It touches no file yet.
func New(site *conf.Config, settings conf.HistorySettings, options storage.Options, learn Learner, log *slog.Logger) (*Feed, error) {
	intermediate, done, err := site.HistoryDirs()
	if err != nil {
		return nil, err
	}
	f := &Feed{storage: options, settings: settings, learn: learn, log: log, read: map[string]time.Time{}}
	if f.intermediate, err = storage.ParsePath(intermediate); err != nil {
		return nil, fmt.Errorf("%s: %w", intermediate, err)
	}
	if f.done, err = storage.ParsePath(done); err != nil {
		return nil, fmt.Errorf("%s: %w", done, err)
	}
	return f, nil
}

// Run polls until ctx ends. It calls the learner on its own goroutine, and
// with the jobs of each poll in the order in which they ended.
func (f *Feed) Run(ctx context.Context) {
	tick := time.NewTicker(f.settings.PollInterval)
	defer tick.Stop()
	for {
		f.pollAndReport(ctx, time.Now())
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
	}
}

// Once is a single poll, for a caller that does not Run.
func (f *Feed) Once(ctx context.Context) error { return f.poll(ctx, time.Now()) }

func (f *Feed) pollAndReport(ctx context.Context, now time.Time) {
	err := f.poll(ctx, now)
	if ctx.Err() != nil || f.warned == (err != nil) {
		return
	}
	if f.warned = err != nil; f.warned {
		f.log.Warn("cannot read job history; working without its priors until it can be read", "err", err)
	} else {
		f.log.Info("job history can be read again")
	}
}

func (f *Feed) poll(ctx context.Context, now time.Time) error {
	client := storage.NewClient(ctx, f.storage)
	defer client.Close()

	f.forget(now)
	found := f.list(client, now)
	files := slices.SortedFunc(maps.Values(found.files), func(a, b file) int {
		return cmp.Or(a.finish.Compare(b.finish), cmp.Compare(a.jobID, b.jobID))
	})
	if extra := len(files) - f.settings.MaxJobs; extra > 0 {
		f.oldest = files[extra-1].finish.Add(time.Millisecond)
		files = files[extra:]
	}
	if found.sawAllDone {
		f.listFrom = now.Add(-clockSlack)
	}

	tries := map[string]int{}
	trouble := found.err
	for _, file := range files {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		try := f.tries[file.jobID] + 1
		err := f.readJob(client, file, try == maxTries)
		switch {
		case errors.Is(err, storage.ErrUnreachable):
			clear(f.folders)
			f.listFrom = earlier(f.listFrom, file.finish)
			return err
		case errors.Is(err, fs.ErrPermission):
			trouble = cmp.Or(trouble, fmt.Errorf("%s: %w", file.path, err))
		case err != nil && try == maxTries:
			f.log.Warn("skipping a history file", "file", file.path.String(), "err", err)
		}
		if err == nil || try == maxTries {
			f.read[file.jobID] = file.finish
			continue
		}
		tries[file.jobID] = try
		delete(f.folders, file.folder)
		f.listFrom = earlier(f.listFrom, file.finish)
	}
	f.tries = tries
	return trouble
}

func (f *Feed) readJob(client *storage.Client, file file, lastTry bool) error {
	// Without its configuration a job still says how fast its nodes were.
	config, err := history.ReadConf(client, file.path, file.jobID)
	if err != nil && (!lastTry || errors.Is(err, storage.ErrUnreachable)) {
		return err
	}
	job, err := history.ReadFile(client, file.path)
	switch {
	case err != nil:
		return err
	case job.Incomplete():
		return errors.New(job.Faults[0])
	case job.ID != file.jobID:
		return fmt.Errorf("it holds %s", job.ID)
	case file.owner != "" && file.owner != job.User:
		// Any user can write to the intermediate folder.
		return fmt.Errorf("it belongs to %q, but holds a job of %q", file.owner, job.User)
	}
	f.learn(job, config)
	return nil
}

// forget moves oldest up, and drops the ids of the jobs that it rules out.
func (f *Feed) forget(now time.Time) {
	f.oldest = later(f.oldest, now.Add(-f.settings.Window))
	if len(f.read) > maxRemembered {
		finishes := slices.SortedFunc(maps.Values(f.read), time.Time.Compare)
		f.oldest = later(f.oldest, finishes[len(finishes)-maxRemembered/2])
	}
	maps.DeleteFunc(f.read, func(_ string, finish time.Time) bool { return finish.Before(f.oldest) })
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
