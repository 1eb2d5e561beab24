package ab

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"understudy/bridge/history"
	"understudy/bridge/storage"
)

// An archive is a folder with each trial's history file, and the daemon's log and recording of it.
type archive struct {
	dir       string
	temporary bool
}

func openArchive(dir string) (archive, error) {
	if dir != "" {
		return archive{dir: dir}, os.MkdirAll(dir, 0o755)
	}
	dir, err := os.MkdirTemp("", "understudy-bench-")
	return archive{dir, true}, err
}

func (a archive) close() {
	if a.temporary {
		os.RemoveAll(a.dir)
	}
}

func (a archive) path(t *trial, extension string) string {
	return filepath.Join(a.dir, fmt.Sprintf("%s-%d-%s%s", t.scenario.name, t.round, t.arm, extension))
}

const historyExtension = ".jhist.gz"

// load gives their histories to the trials that an earlier run has finished.
func (a archive) load(ctx context.Context, trials []*trial) error {
	client := storage.NewClient(ctx, storage.Options{})
	defer client.Close()
	for _, t := range trials {
		path := a.path(t, historyExtension)
		job, err := history.ReadFile(client, storage.Path{Name: path})
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			err = t.accept(job)
		}
		if err != nil {
			return fmt.Errorf("cannot reuse %s: %w; remove it, or choose another folder", path, err)
		}
	}
	return nil
}

// save gives a trial its history file, and keeps the file.
func (a archive) save(t *trial, content []byte) error {
	job, err := history.Read(bytes.NewReader(content))
	if err != nil {
		return err
	}
	if err := t.accept(job); err != nil {
		return err
	}
	var zipped bytes.Buffer
	zip := gzip.NewWriter(&zipped)
	_, _ = zip.Write(content) // a Buffer cannot fail
	zip.Close()
	return os.WriteFile(a.path(t, historyExtension), zipped.Bytes(), 0o644)
}

func (t *trial) accept(job *history.Job) error {
	switch {
	case job.Incomplete():
		return fmt.Errorf("the history is incomplete: %s", job.Faults[0])
	case job.Name != t.spec.Name:
		return fmt.Errorf("the history is of the job %q, not %q", job.Name, t.spec.Name)
	case job.Status != history.Succeeded || len(job.Maps) != t.spec.Maps || len(job.Reduces) != t.spec.Reduces:
		return fmt.Errorf("the history shows a job of %d maps and %d reduces that ended as %s", len(job.Maps), len(job.Reduces), job.Status)
	}
	t.history = job
	return nil
}
