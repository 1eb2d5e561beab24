// Package trace turns real workloads into the simulator's: job history files
// and Rumen traces, which record every attempt, and SWIM files, which record sizes.
package trace

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"understudy/bench/report"
	"understudy/bridge/history"
	"understudy/bridge/storage"
	"understudy/conf"
)

// maxAttempts bounds the recorded attempts that one run holds in memory.
const maxAttempts = 2_000_000

var errTooManyAttempts = fmt.Errorf("more than %d attempts are recorded: name fewer files", maxAttempts)

// Traces is what a set of files holds.
type Traces struct {
	recordings []*recording
	samples    []sample
	skipped    []report.Skip
	attempts   int
}

// A recording is the jobs of one Rumen file, or of all history files.
type recording struct {
	name string
	jobs []recordedJob
}

type recordedJob struct {
	*history.Job
	recurrence string
	off        [2]bool // speculation was switched off, by speculator.Kind
}

func newRecordedJob(job *history.Job, config *conf.Config) recordedJob {
	settings, _ := conf.ReadSpeculation(config.Lookup) // usable whatever the error
	return recordedJob{Job: job, off: [2]bool{!settings.Map, !settings.Reduce}, recurrence: job.Recurrence(config)}
}

// Load reads files and folders, local or hdfs://. A file that is named outright
// must be readable; one found in a folder is skipped, with the reason, if it is
// not. If progress is set, it is told the number of history files, and returns
// what to call after each.
func Load(ctx context.Context, options storage.Options, paths []string, progress func(files int) (tick func())) (*Traces, error) {
	client := storage.NewClient(ctx, options)
	defer client.Close()
	l := loader{named: map[storage.Path]bool{}, history: &recording{name: "history"}}
	others, err := l.list(client, paths)
	if err != nil {
		return nil, err
	}
	var histories []history.File
	for _, file := range history.Find(ctx, options, paths, time.Time{}) {
		if file.Err != nil || history.IsHistoryFile(file.Path.Base()) {
			histories = append(histories, file)
		} else {
			others = append(others, file.Path)
		}
	}
	slices.SortFunc(others, func(a, b storage.Path) int { return cmp.Compare(a.String(), b.String()) })
	for _, file := range slices.Compact(others) {
		l.settle(file, l.readOther(client, file))
	}

	tick := func() {}
	if progress != nil {
		tick = progress(len(histories))
	}
	add := func(client *storage.Client, file history.File) (goOn bool) {
		if file.Err == nil {
			file.Err = l.addHistory(client, file.Path, file.Job)
		}
		return l.settle(file.Path, file.Err)
	}
	for goOn := range history.ReadAll(ctx, options, histories, add) {
		if tick(); !goOn {
			break
		}
	}
	if err = cmp.Or(l.err, ctx.Err()); err != nil {
		return nil, err
	}
	return l.finish()
}

type loader struct {
	Traces
	named   map[storage.Path]bool // files that the caller named outright
	history *recording

	mutex sync.Mutex
	err   error
}

// list checks that every path exists, and returns the traces that lie directly in the folders.
func (l *loader) list(client *storage.Client, paths []string) (traces []storage.Path, _ error) {
	for _, text := range paths {
		given, err := storage.ParsePath(text)
		var entry storage.Entry
		var entries []storage.Entry
		if err == nil {
			entry, err = client.Stat(given)
		}
		if entry.IsDir {
			entries, err = client.List(given)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", text, err)
		}
		l.named[given] = true
		for _, entry := range entries {
			kind := path.Ext(strings.TrimSuffix(strings.ToLower(entry.Name), ".gz"))
			if !entry.IsDir && (kind == ".json" || kind == ".tsv") {
				traces = append(traces, given.Join(entry.Name))
			}
		}
	}
	return traces, nil
}

// settle notes how reading a file ended, and says whether to read on.
func (l *loader) settle(file storage.Path, err error) bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	switch {
	case err == nil || l.err != nil:
	case l.named[file] && !errors.Is(err, errTopology), errors.Is(err, errTooManyAttempts), errors.Is(err, storage.ErrUnreachable):
		l.err = fmt.Errorf("%s: %w", file, err)
	default:
		l.skipped = append(l.skipped, report.Skip{What: file.String(), Reason: err.Error()})
	}
	return l.err == nil
}

// readOther tells a file's format from how it starts.
func (l *loader) readOther(client *storage.Client, file storage.Path) error {
	_, err := history.DecodeFile(client, file, func(raw io.Reader) (*struct{}, error) {
		in := bufio.NewReader(transform.NewReader(raw, unicode.BOMOverride(transform.Nop)))
		start, _ := in.Peek(512) // an error comes again with the next read
		switch start = bytes.TrimSpace(start); {
		case bytes.HasPrefix(start, []byte("Avro-")):
			job, err := history.Read(in)
			if err != nil {
				return nil, err
			}
			return nil, l.addHistory(client, file, job)
		case bytes.HasPrefix(start, []byte("{")), bytes.HasPrefix(start, []byte("[")):
			return nil, l.addRumen(file, in)
		}
		jobs, err := readSWIM(in)
		if err == nil {
			l.samples = append(l.samples, sample{l.nameOf(file), jobs})
		}
		return nil, err
	})
	return err
}

func (l *loader) addHistory(client *storage.Client, file storage.Path, job *history.Job) error {
	config, err := history.ReadConf(client, file, job.ID)
	if errors.Is(err, storage.ErrUnreachable) {
		return err
	}
	if err != nil {
		config = conf.JobFromMap(nil, job.ID)
	}
	return l.add(l.history, newRecordedJob(job, config))
}

func (l *loader) addRumen(file storage.Path, in io.Reader) error {
	rumen := &recording{name: l.nameOf(file)}
	err := readRumen(in, func(job recordedJob) error { return l.add(rumen, job) })
	if err == nil {
		l.recordings = append(l.recordings, rumen)
	}
	return err
}

func (l *loader) add(to *recording, job recordedJob) error {
	reason := whyNoReplay(job.Job)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if reason != "" {
		l.skipped = append(l.skipped, report.Skip{What: job.ID, Reason: reason})
		return nil
	}
	if l.attempts += job.Totals().Attempts; l.attempts > maxAttempts {
		return errTooManyAttempts
	}
	to.jobs = append(to.jobs, job)
	return nil
}

// nameOf is a file's name without its endings, or its path if that name is taken.
func (l *loader) nameOf(file storage.Path) string {
	name := strings.TrimSuffix(file.Base(), ".gz")
	name = strings.TrimSuffix(name, path.Ext(name))
	if name == l.history.name ||
		slices.ContainsFunc(l.recordings, func(r *recording) bool { return r.name == name }) ||
		slices.ContainsFunc(l.samples, func(s sample) bool { return s.name == name }) {
		return "file " + file.String()
	}
	return name
}

// finish puts all in an order that does not depend on which file was read first.
func (l *loader) finish() (*Traces, error) {
	l.recordings = slices.DeleteFunc(append(l.recordings, l.history), func(r *recording) bool { return len(r.jobs) == 0 })
	for _, r := range l.recordings {
		slices.SortFunc(r.jobs, func(a, b recordedJob) int {
			return cmp.Or(cmp.Compare(a.Launch, b.Launch), cmp.Compare(a.ID, b.ID),
				cmp.Compare(b.recurrence, a.recurrence),
				cmp.Compare(b.Totals().Attempts, a.Totals().Attempts))
		})
		// A job can be in both of the history server's folders.
		r.jobs = slices.CompactFunc(r.jobs, func(a, b recordedJob) bool { return a.ID == b.ID })
	}
	slices.SortFunc(l.skipped, func(a, b report.Skip) int {
		return cmp.Or(cmp.Compare(a.What, b.What), cmp.Compare(a.Reason, b.Reason))
	})
	switch {
	case len(l.recordings)+len(l.samples) > 0:
		return &l.Traces, nil
	case len(l.skipped) > 0:
		return nil, fmt.Errorf("no job can be replayed: %d skipped, such as %q: %s", len(l.skipped), l.skipped[0].What, l.skipped[0].Reason)
	}
	return nil, errors.New("found no .jhist, Rumen (.json) or SWIM (.tsv) files")
}
