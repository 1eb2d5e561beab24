package recording

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"understudy/bridge/jobs"
	"understudy/speculator"
)

// Past these limits jobs are still served, but not recorded.
const (
	MaxFileBytes   = 1 << 30
	MaxFolderBytes = 20 << 30
	MaxOpen        = 1000 // recordings being written
	maxLinks       = 100  // recordings of one job, which gets another at each reconnect
)

// A Folder records each job of a registry in a file of its own.
type Folder struct {
	dir      string
	redact   bool
	registry *jobs.Registry
	log      *slog.Logger

	fileLimit, folderLimit int64
	bytes, open            atomic.Int64
}

// OpenFolder creates dir if need be. With redact, recordings hold no name of a
// job, user or host, and none of a job's settings.
func OpenFolder(dir string, redact bool, registry *jobs.Registry, log *slog.Logger) (*Folder, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	probe, err := os.CreateTemp(dir, ".probe")
	if err != nil {
		return nil, err
	}
	if err := errors.Join(probe.Close(), os.Remove(probe.Name())); err != nil {
		return nil, err
	}
	f := &Folder{dir: dir, redact: redact, registry: registry, log: log, fileLimit: MaxFileBytes, folderLimit: MaxFolderBytes}
	return f, f.measure()
}

func (f *Folder) measure() error {
	entries, err := os.ReadDir(f.dir)
	var total int64
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && filepath.Ext(entry.Name()) == ".jsonl" {
			total += info.Size()
		}
	}
	f.bytes.Store(total)
	return err
}

// Record is a [jobs.Registry]'s hook. It returns nil if the job cannot be recorded.
func (f *Folder) Record(info *jobs.Info, spec *speculator.Spec) jobs.Recorder {
	r := &recorder{folder: f, user: spec.User, log: f.log.With("job", info.ID)}
	var err error
	if r.file, err = f.create(info.ID); err != nil {
		r.log.Warn("not recording the job", "err", err)
		return nil
	}
	f.open.Add(1)
	header := Header{ID: info.ID, Spec: *spec}
	if header.Spec.User = ""; !f.redact {
		header.Name, header.Spec.User = info.Name, spec.User
		header.Why = [2]string{info.Levels[speculator.Map].Text, info.Levels[speculator.Reduce].Text}
	}
	f.registry.WithCluster(func(cluster *speculator.Cluster) {
		header.Priors, header.Habits = cluster.Prior(spec.Recurrence), cluster.Habits
	})
	r.writer = NewWriter(r, &header)
	return r
}

func (f *Folder) create(jobID string) (*os.File, error) {
	if f.open.Load() >= MaxOpen {
		return nil, fmt.Errorf("%d jobs are being recorded already", MaxOpen)
	}
	// Old recordings may have been deleted since the folder filled.
	if f.bytes.Load() >= f.folderLimit && (f.measure() != nil || f.bytes.Load() >= f.folderLimit) {
		return nil, f.full()
	}
	root, err := os.OpenRoot(f.dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	for name, link := jobID, 1; ; link++ {
		file, err := root.OpenFile(name+".jsonl", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if !errors.Is(err, fs.ErrExist) || link == maxLinks {
			return file, err
		}
		name = fmt.Sprintf("%s.%d", jobID, link+1)
	}
}

func (f *Folder) full() error {
	return fmt.Errorf("%s holds its limit of %d bytes of recordings", f.dir, f.folderLimit)
}

// A recorder is one job's. Its first failure ends the recording, and nothing else.
type recorder struct {
	folder *Folder
	user   string
	log    *slog.Logger

	file   *os.File // nil once closed
	writer *Writer
	bytes  int64
	whole  int64 // the bytes up to the last decision
	hosts  int
}

func (r *recorder) Write(text []byte) (int, error) {
	if r.bytes += int64(len(text)); r.bytes > r.folder.fileLimit {
		return 0, fmt.Errorf("a recording holds at most %d bytes", r.folder.fileLimit)
	}
	if r.folder.bytes.Add(int64(len(text))) > r.folder.folderLimit {
		return 0, r.folder.full()
	}
	return r.file.Write(text)
}

func (r *recorder) Host(node speculator.NodeID, _ string) {
	if r.file == nil || node == speculator.NoNode || r.writer.Knows(node) {
		return
	}
	var known speculator.NodeSpeed
	r.folder.registry.WithCluster(func(cluster *speculator.Cluster) { known = cluster.SpeedFor(node, r.user) })
	if r.hosts++; r.folder.redact {
		known.Host = fmt.Sprint("node", r.hosts)
	}
	r.writer.Node(node, known)
}

func (r *recorder) Observe(reports []speculator.Report) {
	if r.file != nil {
		r.writer.Observe(reports)
	}
}

func (r *recorder) Refused(id speculator.AttemptID, action speculator.Action) {
	if r.file != nil {
		r.writer.Refused(id, action)
	}
}

func (r *recorder) Decide(now time.Duration) {
	if r.file == nil {
		return
	}
	var headroom Headroom
	r.folder.registry.WithCluster(func(cluster *speculator.Cluster) { headroom = Headroom{cluster.Nodes, cluster.Full} })
	if r.writer.Decide(now, headroom) != nil {
		r.Close()
		return
	}
	r.whole = r.bytes
}

func (r *recorder) Close() {
	if r.file == nil {
		return
	}
	err := r.writer.Flush()
	if err != nil {
		// What is left can then still be played.
		err = errors.Join(err, r.file.Truncate(r.whole))
	}
	if err = errors.Join(err, r.file.Close()); err != nil {
		r.log.Warn("the job's recording was cut short", "err", err)
	}
	r.file = nil
	r.folder.open.Add(-1)
}
