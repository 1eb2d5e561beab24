package conf

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const sharedData = "../../shared/data"

func TestRealClustersResolveAsInHadoop(t *testing.T) {
	table, err := os.ReadFile(filepath.Join(sharedData, "conf", "expected.tsv"))
	if err != nil {
		t.Skip("no shared data")
	}
	configs := map[string]*Config{}
	for _, row := range strings.Split(strings.TrimSuffix(string(table), "\n"), "\n")[1:] {
		fields := strings.SplitN(row, "\t", 3)
		dir, key, want := fields[0], fields[1], fields[2]
		if configs[dir] == nil {
			if configs[dir], err = Load(filepath.Join(sharedData, "conf", dir)); err != nil {
				t.Fatal(err)
			}
		}
		if got, _, err := configs[dir].Get(key); got != want || err != nil {
			t.Errorf("%s: %s = %q, %v; want %q", dir, key, got, err, want)
		}
	}
	for dir, c := range configs {
		_, settingsErr := c.Settings()
		_, speculationErr := c.Speculation()
		_, managersErr := c.ResourceManagers()
		_, _, historyErr := c.HistoryDirs()
		if settingsErr != nil || speculationErr != nil || managersErr != nil || historyErr != nil {
			t.Errorf("%s is refused: %v, %v, %v, %v", dir, settingsErr, speculationErr, managersErr, historyErr)
		}
	}
}

func recordedJobConfs(tb testing.TB) [][]byte {
	tb.Helper()
	paths, _ := filepath.Glob(filepath.Join(sharedData, "history", "*_conf.xml"))
	if len(paths) == 0 {
		tb.Skip("no shared data")
	}
	files := make([][]byte, len(paths))
	for i, path := range paths {
		var err error
		if files[i], err = os.ReadFile(path); err != nil {
			tb.Fatal(err)
		}
	}
	return files
}

func TestRealJobsReadAlikeByScannerAndParser(t *testing.T) {
	declined := 0
	for i, data := range recordedJobConfs(t) {
		text, err := readText(bytes.NewReader(data))
		if err != nil {
			t.Fatal(err)
		}
		if scanned, err := compareReaders(text); err != nil {
			t.Errorf("file %d: %.300v", i, err)
		} else if !scanned {
			declined++
		}
	}
	if declined > 1 { // Hadoop 0.23 wrote comments between the elements
		t.Errorf("the scanner declined %d files", declined)
	}
}

func BenchmarkReadJob(b *testing.B) {
	files := recordedJobConfs(b)
	// A comment at the end takes a file off the fast path.
	for _, way := range []struct{ name, suffix string }{{"generated", ""}, {"edited", "<!---->"}} {
		b.Run(way.name, func(b *testing.B) {
			data := append(bytes.Clone(files[len(files)/2]), way.suffix...)
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				if _, err := ReadJob(bytes.NewReader(data), "job.xml"); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
