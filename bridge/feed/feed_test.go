package feed

import (
	"bytes"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"understudy/bridge/history"
	"understudy/bridge/history/historytest"
	"understudy/bridge/storage"
	"understudy/conf"
)

const secondsPerDay = 86400

type harness struct {
	*testing.T
	feed    *Feed
	root    string
	learned []string
	log     bytes.Buffer
}

func newHarness(t *testing.T, fileSystem string, maxJobs int) *harness {
	t.Helper()
	h := &harness{T: t, root: t.TempDir()}
	site := conf.JobFromMap(map[string]string{
		"fs.defaultFS": fileSystem,
		"mapreduce.jobhistory.intermediate-done-dir": h.root + "/new",
		"mapreduce.jobhistory.done-dir":              h.root + "/done",
	}, "site")
	learn := func(job *history.Job, config *conf.Config) {
		if config == nil {
			job.Name += " alone"
		}
		h.learned = append(h.learned, job.Name)
	}
	var err error
	settings := conf.HistorySettings{Window: 7 * day, MaxJobs: maxJobs}
	if h.feed, err = New(site, settings, storage.Options{User: "ann"}, learn, slog.New(slog.NewTextHandler(&h.log, nil))); err != nil {
		t.Fatal(err)
	}
	return h
}

func at(seconds int) time.Time {
	return time.UnixMilli(historytest.Epoch).Add(time.Duration(seconds) * time.Second)
}

func job(number, finish int) *historytest.Job {
	return &historytest.Job{Number: number, Name: fmt.Sprint(number), Finish: finish, Conf: map[string]string{"a": "b"}}
}

func (h *harness) userFolder() string { return filepath.Join(h.root, "new/ann") }

func (h *harness) dateFolder(seconds int) string {
	return filepath.Join(h.root, "done", at(seconds).UTC().Format("2006/01/02"), "000000")
}

func (h *harness) move(name, from, to string) {
	h.Helper()
	if err := os.MkdirAll(to, 0o700); err != nil {
		h.Fatal(err)
	}
	if err := os.Rename(filepath.Join(from, name), filepath.Join(to, name)); err != nil {
		h.Fatal(err)
	}
}

func (h *harness) expect(seconds int, want ...string) {
	h.Helper()
	h.learned = nil
	h.feed.pollAndReport(h.Context(), at(seconds))
	if !slices.Equal(h.learned, want) {
		h.Errorf("poll at %d s learned %q, want %q", seconds, h.learned, want)
	}
}

func TestAJobIsReadOnceAsItMoves(t *testing.T) {
	h := newHarness(t, "file:///", 10)
	h.expect(0)
	first := job(1, 10)
	first.Save(t, h.userFolder())
	h.expect(20, "1")

	h.move(first.FileName(), h.userFolder(), h.dateFolder(10))
	job(2, 25).Save(t, h.dateFolder(25+14*3600)) // filed between polls, by a server far to the east
	h.expect(30, "2")
	h.expect(40)
	if h.log.Len() > 0 {
		t.Errorf("log: %s", &h.log)
	}
}

func TestAJobCaughtHalfMovedIsReadWhole(t *testing.T) {
	h := newHarness(t, "file:///", 10)
	const now = 5 * secondsPerDay
	late := job(1, 10)
	late.Save(t, h.userFolder())
	h.move(late.FileName(), h.userFolder(), h.dateFolder(10))
	h.expect(now)

	h.move(late.ID()+"_conf.xml", h.userFolder(), h.dateFolder(10))
	h.expect(now+10, "1")
}

func TestItStartsFromTheNewestJobsOfTheWindow(t *testing.T) {
	for maxJobs, want := range map[int][]string{2: {"8", "9"}, 99: {"3", "4", "5", "6", "7", "8", "9"}} {
		h := newHarness(t, "file:///", maxJobs)
		for n := range 10 {
			job(n, n*secondsPerDay).Save(t, h.dateFolder(n*secondsPerDay))
		}
		job(99, 400*secondsPerDay).Save(t, h.userFolder())
		h.expect(9*secondsPerDay+60, want...)
		h.expect(9*secondsPerDay + 70)
	}
}

func TestOldDateFoldersAreNotListedAgain(t *testing.T) {
	h := newHarness(t, "file:///", 10)
	job(1, 10).Save(t, h.dateFolder(10))
	h.expect(3*secondsPerDay, "1")

	job(2, 20).Save(t, h.dateFolder(20))
	h.expect(3*secondsPerDay + 10)
}

func TestIdsAreForgottenWithTheWindow(t *testing.T) {
	h := newHarness(t, "file:///", 10)
	job(1, 10).Save(t, h.userFolder())
	h.expect(20, "1")
	h.expect(8 * secondsPerDay)
	if len(h.feed.read) != 0 {
		t.Errorf("remembered %v", h.feed.read)
	}
}

func TestBadFilesAreNamedOnceAndHoldNothingUp(t *testing.T) {
	h := newHarness(t, "file:///", 10)
	cut, alone := job(1, 10), job(2, 11)
	historytest.WriteFile(t, cut.Save(t, h.userFolder()), cut.Bytes(true)[:len(cut.Bytes(true))-5])
	alone.Conf = nil
	alone.Save(t, h.userFolder())
	job(3, 12).Save(t, h.userFolder())

	h.expect(20, "3")
	h.expect(30)
	h.expect(40, "2 alone")
	h.expect(50)
	if log := h.log.String(); strings.Count(log, "\n") != 1 || !strings.Contains(log, cut.FileName()) || !strings.Contains(log, "cut off") {
		t.Errorf("log: %s", log)
	}
}

func TestAnOutageIsSaidOnceAndLosesNoJob(t *testing.T) {
	h := newHarness(t, "file:///", 10)
	h.expect(0)
	done := filepath.Join(h.root, "done")
	historytest.WriteFile(t, done, nil) // a file where the folder should be
	for days := range 4 {
		h.expect(days * secondsPerDay)
	}
	if err := os.Remove(done); err != nil {
		t.Fatal(err)
	}
	job(1, 10).Save(t, h.dateFolder(10))
	h.expect(4*secondsPerDay, "1")

	if log := h.log.String(); strings.Count(log, "WARN") != 1 || strings.Count(log, "can be read again") != 1 {
		t.Errorf("log: %s", log)
	}
}

func TestADeadNameNodeIsSaidOnce(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	_ = listener.Close()
	h := newHarness(t, "hdfs://"+listener.Addr().String(), 10)
	h.expect(0)
	h.expect(10)
	if log := h.log.String(); strings.Count(log, "\n") != 1 || !strings.Contains(log, "cannot reach HDFS") {
		t.Errorf("log: %s", log)
	}
}
