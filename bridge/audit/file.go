package audit

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"understudy/bridge/history"
)

// A Page is any report that can be written as one HTML file.
type Page interface {
	WriteHTML(w io.Writer) error
}

// An HTMLFile is where a report will go. It is opened before a long scan, so
// that a bad path fails at once, and takes its name only when it is whole.
type HTMLFile struct {
	path  string
	draft *os.File
}

// CreateHTMLFile starts a file that only its owner can read. The caller closes it.
func CreateHTMLFile(path string) (*HTMLFile, error) {
	// `--html *.jhist` would otherwise replace the first of them.
	if history.IsHistoryFile(path) || strings.HasSuffix(path, "_conf.xml") {
		return nil, fmt.Errorf("%s is named as job history is: give the report a name of its own", path)
	}
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a plain file: give the report a name of its own", path)
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".audit-*") // with mode 0600
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	return &HTMLFile{path, draft}, nil
}

// Write replaces any file of that name with the report.
func (f *HTMLFile) Write(report Page) error {
	out := bufio.NewWriter(f.draft)
	if err := cmp.Or(report.WriteHTML(out), out.Flush(), f.draft.Close()); err != nil {
		return fmt.Errorf("cannot write %s: %w", f.path, err)
	}
	return os.Rename(f.draft.Name(), f.path)
}

// Close removes the draft, unless it was written.
func (f *HTMLFile) Close() {
	_ = f.draft.Close()
	_ = os.Remove(f.draft.Name())
}
