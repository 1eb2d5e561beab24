package history

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"understudy/bridge/history/historytest"
	"understudy/bridge/storage"
)

func zipped(t *testing.T, content []byte) []byte {
	t.Helper()
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	if _, err := w.Write(content); err != nil {
		t.Fatal(err)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestBadFilesDoNotStopTheRest(t *testing.T) {
	root := t.TempDir()
	whole := smallJob().Bytes(true)
	small := zipped(t, whole)
	old := historytest.Job{Number: 2, Finish: 5}
	for name, content := range map[string][]byte{
		"2026/01/a.jhist": whole, "b.JHIST.gz": small, "cut.jhist.gz": small[:len(small)-4], "empty.jhist": nil,
		"named outright": whole, "notes.txt": whole, "c.jhist_tmp": whole, old.FileName(): old.Bytes(true),
	} {
		historytest.WriteFile(t, filepath.Join(root, name), content)
	}
	for link, target := range map[string]string{"loop": root, "dangling.jhist": "nowhere"} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Fatal(err)
		}
	}

	paths := []string{root, root + "/2026/", "file://" + root + "/named outright", root + "/missing", "s3a://bucket/jobs"}
	files := Find(t.Context(), storage.Options{}, paths, time.UnixMilli(historytest.Epoch+6000))
	got := map[string]string{}
	for file := range ReadAll(t.Context(), storage.Options{}, files, keepFile) {
		if file.Err != nil {
			got[file.Path.Base()] += file.Err.Error()
		} else {
			got[file.Path.Base()] += fmt.Sprint(file.Job.Totals().Attempts, file.Job.Faults)
		}
	}

	want := map[string]string{
		"a.jhist": "4 []", "b.JHIST.gz": "4 []", "named outright": "4 []",
		"cut.jhist.gz": "4 [the gzip stream is cut off]", "empty.jhist": "the file is empty",
		"dangling.jhist": "no such file or directory", "missing": "no such file or directory",
		"jobs": "cannot read s3a:// paths: give a local path or hdfs://",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func keepFile(_ *storage.Client, file File) File { return file }

func TestResultsComeInOrderAndStopWhenAsked(t *testing.T) {
	files := make([]File, 5*readAhead)
	for i := range files {
		files[i] = File{Path: storage.Path{Name: fmt.Sprint(i)}, Err: os.ErrNotExist}
	}
	var got []File
	for file := range ReadAll(t.Context(), storage.Options{}, files, keepFile) {
		if got = append(got, file); len(got) == 3*readAhead {
			break
		}
	}
	if !slices.Equal(got, files[:3*readAhead]) {
		t.Error("the results are not in the order of the files")
	}
}
