package history

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"understudy/bridge/history/historytest"
)

type script = historytest.Attempt

var sameJob = cmp.AllowUnexported(Attempt{})

func mustRead(t rapid.TB, file []byte) *Job {
	t.Helper()
	job, err := Read(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	return job
}

func smallJob() *historytest.Job {
	return &historytest.Job{Number: 1, Name: "two\nlines", User: "ann", Queue: "etl", Launch: 1, Finish: 60, Attempts: []script{
		{Task: 1, Node: "a", Start: 2, End: 12, Bytes: 100},
		{Task: 0, Node: "b", Start: 2, End: 9, Status: "FAILED", Error: "disk"},
		{Task: 0, Number: 1, End: 10, Status: "KILLED"},
		{Reduce: true, Node: "a", Start: 13, Shuffled: 20, End: 50, Bytes: 70},
	}}
}

func TestAFileBecomesAJob(t *testing.T) {
	at := func(seconds Timestamp) Timestamp { return historytest.Epoch + 1000*seconds }
	want := &Job{
		ID: "job_1700000000000_0001", Name: "two\nlines", User: "ann", Queue: "etl", Status: Succeeded,
		Submit: at(1), Launch: at(1), Finish: at(60), MasterStarts: []Timestamp{at(1)},
		Maps: []Task{
			{Index: 0, Attempts: []Attempt{
				{Status: Failed, Node: "b", Start: at(2), Finish: at(9), Diagnostic: "disk", mark: markedOriginal},
				{Number: 1, Status: Killed, Finish: at(10)},
			}},
			{Index: 1, Attempts: []Attempt{
				{Status: Succeeded, Node: "a", Start: at(2), Finish: at(12), Counters: Counters{InputBytes: 100}, mark: markedOriginal},
			}},
		},
		Reduces: []Task{{Attempts: []Attempt{{
			Status: Succeeded, Node: "a", Start: at(13), ShuffleFinish: at(20), SortFinish: at(20), Finish: at(50),
			Counters: Counters{InputBytes: 70}, mark: markedOriginal,
		}}}},
	}
	for _, binary := range []bool{false, true} {
		if diff := cmp.Diff(want, mustRead(t, smallJob().Bytes(binary)), sameJob); diff != "" {
			t.Errorf("binary=%t (-want +got):\n%s", binary, diff)
		}
	}
}

func TestWhichAttemptsAreBackups(t *testing.T) {
	for name, c := range map[string]struct {
		restarts []int
		attempts []script
		want     []int
	}{
		"marked, though its clock says it started first": {want: []int{1}, attempts: []script{
			{Start: 5, End: 20, Status: "KILLED", Error: historytest.LostTo(1)},
			{Number: 1, Start: 4, End: 20, Avataar: "SPECULATIVE"},
		}},
		"marked, though it started after the other ended": {want: []int{1}, attempts: []script{
			{Start: 1, End: 9, Status: "FAILED"},
			{Number: 1, Start: 10, End: 20, Avataar: "SPECULATIVE"},
		}},
		"a retry that overlaps the failure is none": {attempts: []script{
			{Start: 1, End: 11, Status: "FAILED"},
			{Number: 1, Start: 10, End: 20},
		}},
		"the replacement of a killed backup": {want: []int{1, 2}, attempts: []script{
			{Start: 1, End: 30, Status: "KILLED", Error: historytest.LostTo(2)},
			{Number: 1, Start: 10, End: 15, Avataar: "SPECULATIVE", Status: "KILLED"},
			{Number: 2, Start: 16, End: 30},
		}},
		"one that never had a container was not launched": {attempts: []script{
			{Start: 1, End: 30},
			{Number: 1, End: 30, Status: "KILLED", Error: historytest.LostTo(0)},
		}},
		"replayed after a restart, without its mark": {want: []int{1}, restarts: []int{50}, attempts: []script{
			{Start: 1, End: 30},
			{Number: 1, Start: 10, End: 15, Status: "FAILED"},
		}},
		"too old for marks": {want: []int{2}, attempts: []script{
			{Start: 1, End: 5, Avataar: "-", Status: "FAILED"},
			{Number: 1, Start: 6, End: 30, Avataar: "-"},
			{Number: 2, Start: 10, End: 30, Avataar: "-", Status: "KILLED"},
		}},
	} {
		file := historytest.Job{Number: 1, Finish: 99, Restarts: c.restarts, Attempts: c.attempts}
		var got []int
		for _, a := range mustRead(t, file.Bytes(true)).Maps[0].Attempts {
			if a.Backup {
				got = append(got, a.Number)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: backups = %v, want %v", name, got, c.want)
		}
	}
}

func TestAFileCutAnywhereSaysSo(t *testing.T) {
	for _, binary := range []bool{false, true} {
		file := bytes.TrimSuffix(smallJob().Bytes(binary), []byte("\n"))
		attempts := 0
		for size := len("Avro-Binary\n"); size < len(file); size++ {
			job, err := Read(bytes.NewReader(file[:size]))
			said := fmt.Sprint(err)
			if err == nil {
				said = strings.Join(job.Faults, "; ")
				if job.Totals().Attempts < attempts {
					t.Fatalf("binary=%t: %d bytes hold fewer attempts than %d", binary, size, size-1)
				}
				attempts = job.Totals().Attempts
			}
			if !strings.Contains(said, "cut off") {
				t.Fatalf("binary=%t, %d of %d bytes: %q", binary, size, len(file), said)
			}
		}
		if attempts != 4 {
			t.Errorf("binary=%t: all but the last byte gave %d attempts, want 4", binary, attempts)
		}
	}
}

func TestABadLineCostsOnlyItself(t *testing.T) {
	lines := strings.Split(string(smallJob().Bytes(false)), "\n")
	lines = slices.Insert(lines, 6, "{broken", strings.ReplaceAll(lines[6], "_0001", "_0002"))

	job := mustRead(t, []byte(strings.Join(lines, "\n")))

	if job.Totals().Attempts != 4 || len(job.Faults) != 2 || !strings.HasPrefix(job.Faults[0], "skipped line 7: ") ||
		job.Faults[1] != "skipped line 8: it belongs to job_1700000000000_0002" {
		t.Errorf("%d attempts, faults %q", job.Totals().Attempts, job.Faults)
	}
}

func TestAnEditorsMarksChangeNothing(t *testing.T) {
	clean := smallJob().Bytes(false)
	saved := "\ufeff" + strings.ReplaceAll(string(clean), "\n", " \r\n") + "\r\n\r\n"
	if diff := cmp.Diff(mustRead(t, clean), mustRead(t, []byte(saved)), sameJob); diff != "" {
		t.Error(diff)
	}
}

func TestAFailedReadKeepsWhatCameBefore(t *testing.T) {
	for _, binary := range []bool{false, true} {
		file := smallJob().Bytes(binary)
		job, err := Read(io.MultiReader(bytes.NewReader(file[:len(file)-9]), iotest.ErrReader(errors.New("block lost"))))
		if err != nil || job.Totals().Attempts != 4 || !strings.HasSuffix(job.Faults[0], "block lost") {
			t.Errorf("binary=%t: job %+v, error %v", binary, job, err)
		}
	}
}

type endless byte

func (b endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(b)
	}
	return len(p), nil
}

func TestWhatIsNoHistoryIsRefusedWithItsCause(t *testing.T) {
	header := func(binary bool) string {
		lines := strings.SplitAfterN(string(smallJob().Bytes(binary)), "\n", 3)
		return lines[0] + lines[1]
	}
	text := strings.NewReader
	for want, file := range map[string]io.Reader{
		"the file is empty":                  text(""),
		`starts with "Meta VERSION`:          text("Meta VERSION=\"1\" .\n"),
		`starts with "xxxx`:                  endless('x'),
		"cannot read the schema":             text("Avro-Json\n{\"type\":\"nothing\"}\n{}"),
		"limit of 1 MiB":                     io.MultiReader(text("Avro-Json\n"), endless('[')),
		"line 3: longer than the limit":      io.MultiReader(text(header(false)), endless('x')),
		"event 1: corrupt":                   io.MultiReader(text(header(true)), endless(0xff)),
		"gave up at line 1002":               text(header(false) + strings.Repeat("x\n", 5000)),
		"does not describe job history":      text("Avro-Binary\n" + `{"type":"record","name":"E","fields":[]}` + "\nx"),
		`"job_../../x_0001" is not a job id`: text(strings.ReplaceAll(string(smallJob().Bytes(false)), "1700000000000_", "../../x_")),
	} {
		if _, err := Read(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q in it", err, want)
		}
	}
}

func TestMemoryFollowsAttemptsNotFileSize(t *testing.T) {
	file := historytest.Job{Number: 1, Finish: 9}
	for task := range 40 {
		file.Attempts = append(file.Attempts, script{Task: task, Start: 1, End: 2, Status: "FAILED", Error: strings.Repeat("x", 600<<10)})
	}
	content := file.Bytes(true)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	job := mustRead(t, content)
	runtime.ReadMemStats(&after)

	if used := after.TotalAlloc - before.TotalAlloc; job.Totals().Failed != 40 || used > 4<<20 {
		t.Errorf("%d failed attempts from %d bytes took %d bytes", job.Totals().Failed, len(content), used)
	}
}

func TestBothEncodingsGiveTheScript(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		file := historytest.Job{Number: 7, Name: rapid.String().Draw(t, "name"), Launch: 1, Finish: 999}
		var want Totals
		for number := range rapid.IntRange(0, 30).Draw(t, "attempts") {
			a := script{
				Reduce: rapid.Bool().Draw(t, "reduce"), Task: rapid.IntRange(0, 5).Draw(t, "task"), Number: number,
				Node: rapid.StringN(1, 9, -1).Draw(t, "node"), Start: rapid.IntRange(1, 99).Draw(t, "start"), End: 100,
				Status:  rapid.SampledFrom([]string{"SUCCEEDED", "FAILED", "KILLED"}).Draw(t, "status"),
				Avataar: rapid.SampledFrom([]string{"VIRGIN", "SPECULATIVE"}).Draw(t, "avataar"),
				// Long events cross the window's edge.
				Error: strings.Repeat("e", rapid.SampledFrom([]int{0, 0, 0, 9, 100_000}).Draw(t, "error")),
			}
			want.add(&Attempt{Status: Status(a.Status), Start: 1, Backup: a.Avataar == "SPECULATIVE"})
			file.Attempts = append(file.Attempts, a)
		}
		file.Attempts = rapid.Permutation(file.Attempts).Draw(t, "order")

		job := mustRead(t, file.Bytes(true))
		if job.Totals() != want || job.Incomplete() {
			t.Fatalf("totals %+v, want %+v; faults %q", job.Totals(), want, job.Faults)
		}
		if diff := cmp.Diff(job, mustRead(t, file.Bytes(false)), sameJob); diff != "" {
			t.Fatal(diff)
		}
	})
}

func FuzzRead(f *testing.F) {
	f.Add(smallJob().Bytes(false))
	f.Add(smallJob().Bytes(true))
	f.Fuzz(func(t *testing.T, file []byte) {
		job, err := Read(bytes.NewReader(file))
		if err != nil {
			return
		}
		sum := job.Totals()
		if !jobIDPattern.MatchString(job.ID) || sum.Succeeded+sum.Failed+sum.Killed > sum.Attempts || job.Status == Unfinished && !job.Incomplete() {
			t.Errorf("job %+v", job)
		}
	})
}
