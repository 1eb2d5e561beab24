package audit

import (
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"understudy/bridge/history"
	"understudy/bridge/history/historytest"
	"understudy/bridge/storage"
)

func TestEachJobCountsOnceAndAWholeCopyWins(t *testing.T) {
	root := t.TempDir()
	first, second, third := evenJob(1, 4, nil), evenJob(2, 4, nil), evenJob(3, 4, nil)
	cut := func(s script) []byte { whole := s.Bytes(false); return whole[:len(whole)-20] }
	for name, content := range map[string][]byte{
		"a.jhist": cut(first), "b.jhist": first.Bytes(false), "c.jhist": first.Bytes(true), "d.jhist": cut(second), "e.jhist": []byte("junk"),
		"f.jhist": third.Bytes(true), third.ID() + "_conf.xml": []byte("<configuration>"),
	} {
		historytest.WriteFile(t, filepath.Join(root, name), content)
	}
	var got []string
	scan := Scan{
		OnJob: func(job *Job) error {
			got = append(got, fmt.Sprint(filepath.Base(job.File), " ", job.Status, " ", job.Attempts))
			return nil
		},
		OnProblem: func(p Problem) { got = append(got, fmt.Sprintf("%s: %.10s", filepath.Base(p.File), p.Cause)) },
	}
	audit := New(false)

	err := scan.Paths(t.Context(), audit, []string{root, root + "/typo"})

	want := []string{
		"a.jhist: incomplete", "b.jhist SUCCEEDED 4", "d.jhist: incomplete", "e.jhist: not a job ",
		"f.jhist: cannot rea", "f.jhist SUCCEEDED 4", "typo: no such fi", "d.jhist UNKNOWN 4",
	}
	if diff := cmp.Diff(want, got); diff != "" || !errors.Is(err, ErrPartial) {
		t.Errorf("error %v\n%s", err, diff)
	}
	if s := audit.Report().Summary; s.Jobs != 3 || s.Copies != 2 || s.Incomplete != 1 || s.Problems != 5 {
		t.Errorf("summary = %+v", s)
	}
}

func TestScanStopsWhenHDFSIsDown(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close() // it accepts, and never answers
	scan := Scan{Storage: storage.Options{Timeout: 50 * time.Millisecond}}
	err = scan.Paths(t.Context(), New(false), []string{"hdfs://" + listener.Addr().String() + "/done"})
	if !errors.Is(err, storage.ErrUnreachable) || !strings.Contains(err.Error(), listener.Addr().String()) {
		t.Errorf("error = %v", err)
	}
}

func TestQueueIsKnownByItsPathItsParentOrItsLeaf(t *testing.T) {
	for _, c := range []struct {
		recorded, wanted string
		picked           bool
	}{
		{"root.etl", "etl", true}, {"etl", "root.etl", true}, {"root.etl.night", " etl ", true}, {"root.etl.night", "night", true},
		{"night", "root.etl.night", true}, {"etl", "root", true},
		{"root.etl2", "etl", false}, {"root.etl", "etl.night", false}, {"root.ads.night", "etl.night", false},
	} {
		if got := (Filter{Queues: []string{c.wanted}}).picks(&history.Job{Queue: c.recorded}); got != c.picked {
			t.Errorf("%+v: picked = %t", c, got)
		}
	}
}

func TestSinceIsAnAgeOrATimeAndNeverAGuess(t *testing.T) {
	now := time.Date(2026, 3, 31, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"7d": "03-24 12:00", " 36H ": "03-30 00:00", "2026-03-01": "03-01 00:00", "2026-03-01 08:30": "03-01 08:30",
		"2026-03-01t08:30:00+02:00": "03-01 06:30",
		"7":                         "", "-1d": "", "01/02/2026": "", "": "",
	} {
		since, err := ParseSince(text, now)
		if got := formatTime(since.UTC(), "01-02 15:04"); got != want || (err != nil) != (want == "") {
			t.Errorf("%q gives %q, %v; want %q", text, got, err, want)
		}
	}
}
