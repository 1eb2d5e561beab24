package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"understudy/bridge/history/historytest"
)

func runHistory(args ...string) (string, error) {
	var out strings.Builder
	root := rootCommand()
	root.SetOut(&out)
	root.SetErr(io.Discard)
	root.SetArgs(append([]string{"history"}, args...))
	err := root.Execute()
	return out.String(), err
}

func TestHistoryOfPublicFilesGivesHadoopsAnswers(t *testing.T) {
	const folder = "../../../shared/data/history"
	table, err := os.ReadFile(filepath.Join(folder, "expected.tsv"))
	if err != nil {
		t.Skip("the public history files are not here")
	}
	rows := strings.Split(strings.TrimSpace(string(table)), "\n")
	columns := strings.Split(rows[0], "\t")[1:]
	for _, row := range rows[1:] {
		name, want, _ := strings.Cut(row, "\t")
		out, err := runHistory(filepath.Join(folder, name), "--json")
		if strings.HasSuffix(name, "testhistory.jhist") {
			if err == nil {
				t.Errorf("%s starts with an XML comment, and Hadoop refuses it", name)
			}
			continue
		}
		var report struct{ Jobs []map[string]json.RawMessage }
		if err != nil || json.Unmarshal([]byte(out), &report) != nil || len(report.Jobs) != 1 {
			t.Fatalf("%s: %v\n%s", name, err, out)
		}
		var cells []string
		for _, column := range columns {
			cells = append(cells, string(report.Jobs[0][column]))
		}
		if got := strings.NewReplacer(`"UNKNOWN"`, "-", "null", "-", `"`, "").Replace(strings.Join(cells, "\t")); got != want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, want)
		}
		if string(report.Jobs[0]["incomplete"]) != "false" && !strings.HasPrefix(name, "edited/") {
			t.Errorf("%s: faults %s in a whole file", name, report.Jobs[0]["faults"])
		}
	}
}

func TestHistoryPicksJobsAndFindsTheClustersFolders(t *testing.T) {
	root := t.TempDir()
	(&historytest.Job{Number: 1, User: "ann", Queue: "root.etl", Finish: 10}).Save(t, root+"/done/2023/11/14/000000")
	(&historytest.Job{Number: 2, User: "bob", Queue: "root.etl", Finish: 90_000}).Save(t, root+"/done/2023/11/15/000000")
	(&historytest.Job{Number: 3, User: "ann", Queue: "root.ads", Finish: 90_000}).Save(t, root+"/done/2023/11/15/000000")
	historytest.WriteFile(t, root+"/conf/mapred-site.xml", fmt.Appendf(nil, `<configuration>
		<property><name>mapreduce.jobhistory.done-dir</name><value>file://%[1]s/done</value></property>
		<property><name>mapreduce.jobhistory.intermediate-done-dir</name><value>file://%[1]s/not-yet-made</value></property>
	</configuration>`, root))
	t.Setenv("HADOOP_CONF_DIR", root+"/conf")

	for flags, want := range map[string]string{
		"": "123", "--user ann": "13", "--user ann,bob --queue etl": "12", "--since 2023-11-15": "23", "--since 1h": "", "--user nobody": "",
	} {
		out, err := runHistory(strings.Fields("--csv " + flags)...)
		got := ""
		for _, row := range strings.Split(out, "job_1700000000000_000")[1:] {
			if row[1] == ',' {
				got += row[:1]
			}
		}
		if got != want || err != nil {
			t.Errorf("%q picks %q, want %q; error %v", flags, got, want, err)
		}
	}
}
