package audit

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"golang.org/x/net/html"
	"pgregory.net/rapid"

	"understudy/bridge/history"
	"understudy/bridge/history/historytest"
	"understudy/conf"
	"understudy/speculator"
)

// outputs audits a folder, and returns each form of the report by name.
func outputs(t *testing.T, folder string, redact bool) map[string]string {
	t.Helper()
	var text, page, asJSON, asCSV strings.Builder
	rows := []RowWriter{NewJSONWriter(&asJSON), NewCSVWriter(&asCSV)}
	audit := New(redact)
	scan := Scan{OnJob: func(job *Job) error { return errors.Join(rows[0].WriteJob(job), rows[1].WriteJob(job)) }}
	err := scan.Paths(t.Context(), audit, []string{folder})
	report := audit.Report()
	if err := errors.Join(err, rows[0].Finish(report), rows[1].Finish(report), report.WriteText(&text), report.WriteHTML(&page)); err != nil {
		t.Fatal(err)
	}
	return map[string]string{"text": text.String(), "html": page.String(), "json": asJSON.String(), "csv": asCSV.String()}
}

// saveJobsNamed puts name in every place that a user or a file can, in jobs that reach every list.
func saveJobsNamed(t *testing.T, name string) (folder string) {
	t.Helper()
	folder = filepath.Join(t.TempDir(), strings.ReplaceAll(name, "/", ""))
	for number := range 3 {
		s := evenJob(number, 5, map[string]string{"mapred.output.format.class": strings.ReplaceAll(name, "\x1b", "") + ".DBOutputFormat"})
		s.Name, s.User, s.Queue, s.Finish = name, name, name, 4000*(number+1)
		s.Attempts[1].End, s.Attempts[1].Node = 901, name
		s.Attempts[2].End, s.Attempts[2].Bytes = 301, 500*megabyte
		raceMapZero(&s, true)
		s.Save(t, folder)
	}
	historytest.WriteFile(t, filepath.Join(folder, "bad.jhist"), []byte(name))
	return folder
}

func TestUsersTextStaysText(t *testing.T) {
	const name = "=1+1;@A1\t</title></style><script>alert(1)</script>\"><img src=x onerror=alert(1)>\x1b[2J\u202e\u009b\r\nnext"
	out := outputs(t, saveJobsNamed(t, name), false)

	for _, form := range []string{"text", "csv", "html"} {
		if at := strings.IndexFunc(out[form], func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }); at >= 0 {
			t.Errorf("%s holds a control character at %.40q", form, out[form][at:])
		}
	}
	records, err := csv.NewReader(strings.NewReader(out["csv"])).ReadAll()
	if err != nil || len(records) != 4 || !strings.HasPrefix(records[1][len(columns)-2], "'=1+1;'@A1 </title>") {
		t.Errorf("CSV: %q, %v", records, err)
	}
	var parsed struct{ Jobs []Job }
	if err := json.Unmarshal([]byte(out["json"]), &parsed); err != nil || parsed.Jobs[0].Name != name {
		t.Errorf("JSON does not give the name back: %v", err)
	}
	document, err := html.Parse(strings.NewReader(out["html"]))
	if err != nil || !strings.Contains(out["html"], "&lt;script&gt;") || strings.Contains(out["html"], "ZgotmplZ") {
		t.Fatalf("the page does not show the name: %v", err)
	}
	for node := range document.Descendants() {
		fetches := slices.ContainsFunc(node.Attr, func(a html.Attribute) bool {
			return a.Key == "src" || a.Key == "href" || strings.HasPrefix(a.Key, "on")
		})
		if node.Type == html.ElementNode && (fetches || node.Data == "script") {
			t.Errorf("the page holds <%s %v>", node.Data, node.Attr)
		}
	}
}

func TestRedactedReportsHoldNoName(t *testing.T) {
	folder := saveJobsNamed(t, "secret")
	plain := outputs(t, folder, false)
	for form, text := range outputs(t, folder, true) {
		if at := strings.Index(text, "secret"); at >= 0 {
			t.Errorf("%s names ...%.80s", form, text[max(at-40, 0):])
		}
		if !strings.Contains(plain[form], "secret") || !strings.Contains(text, "job_1700000000000_0001") {
			t.Errorf("%s should hold names unless redacted, and job ids always", form)
		}
	}
}

func TestReportFileIsPrivateEvenIfItReplacesAPublicOne(t *testing.T) {
	path := filepath.Join(t.TempDir(), "audit.html")
	if err := os.WriteFile(path, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	file, err := CreateHTMLFile(path)
	if err != nil {
		t.Fatal(err)
	}
	err = file.Write(New(false).Report())
	file.Close()
	info, _ := os.Stat(path)
	if left, _ := os.ReadDir(filepath.Dir(path)); err != nil || info.Mode() != 0o600 || info.Size() == 0 || len(left) != 1 {
		t.Errorf("error %v, mode %v, folder %v", err, info.Mode(), left)
	}
}

// TestAnyJobGivesSaneFigures also gives the job to the engine, as the daemon does.
func TestAnyJobGivesSaneFigures(t *testing.T) {
	instant := rapid.OneOf(rapid.IntRange(0, 400), rapid.IntRange(-2e9, 7e9))
	attempts := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) attempt {
		return attempt{
			Reduce: rapid.Bool().Draw(t, "reduce"), Task: rapid.IntRange(0, 5).Draw(t, "task"), Number: rapid.IntRange(0, 2).Draw(t, "number"),
			Node:  rapid.SampledFrom([]string{"", "a", "b"}).Draw(t, "node"),
			Start: instant.Draw(t, "start"), Shuffled: instant.Draw(t, "shuffled"), End: instant.Draw(t, "end"),
			Avataar: rapid.SampledFrom([]string{"", "-", "SPECULATIVE"}).Draw(t, "avataar"),
			Status:  rapid.SampledFrom([]string{"", "", "", "KILLED", "FAILED"}).Draw(t, "status"),
			Error:   rapid.SampledFrom([]string{"", historytest.LostTo(0), historytest.LostTo(1)}).Draw(t, "error"),
			Bytes:   rapid.Int64().Draw(t, "bytes"),
		}
	}), 0, 30)
	audit, cluster, config := New(false), speculator.NewCluster(), conf.JobFromMap(database, "job.xml")
	rapid.Check(t, func(t *rapid.T) {
		s := script{User: "ann", Name: "any", Finish: instant.Draw(t, "finish"), Attempts: attempts.Draw(t, "attempts")}
		read, err := history.Read(bytes.NewReader(s.Bytes(true)))
		if err != nil {
			t.Fatal(err)
		}
		cluster.Learn(speculator.Study(read.ForEngine(config, cluster.Node)))
		j := audit.Add(Examine(read, config))
		if min(j.Wasted, j.Overtaken, j.SkewLoss, j.Saved, j.OptInSaving) < 0 || j.Wasted+j.Overtaken > j.Container ||
			j.OptInSaving > j.StragglerLoss || j.BackupsWon+j.BackupsLost != j.Backups {
			t.Fatalf("%+v", j.Tally)
		}
		report := audit.Report()
		_, speedsErr := json.Marshal(cluster.Speeds())
		if err := errors.Join(NewJSONWriter(io.Discard).Finish(report), report.WriteText(io.Discard), speedsErr); err != nil {
			t.Fatal(err)
		}
	})
	if err := audit.Report().WriteHTML(io.Discard); err != nil {
		t.Error(err)
	}
}
