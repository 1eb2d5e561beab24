package historypeer

import (
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"understudy/bridge/history"
	"understudy/bridge/storage"
)

const publicFiles = "../../../shared/data/history/"

var encodings = []string{"json", "binary"}

func newPeer(b *testing.B) *Peer {
	b.Helper()
	peer, err := New(b.Context())
	if err != nil {
		b.Fatal(err)
	}
	return peer
}

func writeJob(b *testing.B, encoding string, tasks int) string {
	b.Helper()
	file := filepath.Join(b.TempDir(), "job.jhist")
	if err := newPeer(b).Write(b.Context(), encoding, tasks, file); err != nil {
		b.Fatal(err)
	}
	return file
}

func BenchmarkBesideJobHistoryParser(b *testing.B) {
	for _, encoding := range encodings {
		b.Run(encoding+"/2000-maps", func(b *testing.B) { compareSpeed(b, writeJob(b, encoding, 2000)) })
	}
	for i, pattern := range []string{"*.jhist", "rewritten-*/binary/*.jhist"} {
		b.Run(encodings[i]+"/public-files", func(b *testing.B) {
			files, _ := filepath.Glob(publicFiles + pattern)
			if len(files) == 0 {
				b.Skip("the public history files are not here")
			}
			compareSpeed(b, files...)
		})
	}
}

// compareSpeed charges Understudy with the whole process, its collector included.
func compareSpeed(b *testing.B, files ...string) {
	b.Helper()
	hadoop, err := newPeer(b).Time(b.Context(), files...)
	if err != nil {
		b.Fatal(err)
	}
	client := storage.NewClient(b.Context(), storage.Options{})
	defer client.Close()
	before := processTime(b)
	for b.Loop() {
		for _, file := range files {
			if job, err := history.ReadFile(client, storage.Path{Name: file}); err != nil || job.Incomplete() {
				b.Fatalf("%s was not read whole: %v", file, err)
			}
		}
	}
	ours := (processTime(b) - before) / time.Duration(b.N)
	b.ReportMetric(ours.Seconds()*1000, "cpu-ms")
	b.ReportMetric(hadoop.Seconds()*1000, "hadoop-cpu-ms")
	b.ReportMetric(float64(hadoop)/float64(ours), "times-faster")
}

func processTime(b *testing.B) time.Duration {
	b.Helper()
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
