package main

import (
	"bytes"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"understudy/bench/simcluster"
	"understudy/bridge/history/historytest"
)

// BenchmarkCommands times whole processes, on inputs of the usual size and ten times it.
func BenchmarkCommands(b *testing.B) {
	for _, scale := range []int{1, 10} {
		dir := b.TempDir()
		writeCluster(b, dir, scale)
		writeRecording(b, dir, scale)
		writeSuite(b, dir, scale)
		for _, command := range []struct{ name, line string }{
			{"conf-get", "conf get site.key.7"},
			{"conf-show", "conf show"},
			{"doctor", "doctor"},
			{"replay", "replay job.jsonl"},
			{"history-report", "history --html history.html"},
			{"sim-report", "bench sim --suite suite.json --html sim.html"},
		} {
			b.Run(fmt.Sprintf("%s/%dx", command.name, scale), func(b *testing.B) {
				b.Setenv("HADOOP_CONF_DIR", dir)
				for b.Loop() {
					var problems bytes.Buffer
					cmd := exec.CommandContext(b.Context(), "understudy", strings.Fields(command.line)...)
					cmd.Dir, cmd.Stdout, cmd.Stderr = dir, io.Discard, &problems
					if err := cmd.Run(); err != nil {
						b.Fatalf("%v: %s", err, &problems)
					}
				}
			})
		}
	}
}

// writeCluster gives, for each unit of scale, 500 site keys, 100 running jobs and 200 finished ones.
func writeCluster(b *testing.B, dir string, scale int) {
	c, err := simcluster.Start(simcluster.Options{Nodes: 100 * scale, NodeSlots: 20})
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(c.Stop)
	for range 100 * scale {
		c.Submit(simcluster.Spec{User: "ann", Tasks: [2]int{10, 0}, Slots: 10, TaskTime: time.Minute, ReportInterval: time.Second})
	}
	for number := range 200 * scale {
		job := historytest.Job{Number: number, Name: fmt.Sprint("load ", number), User: "ann", Finish: 200, Conf: map[string]string{"mapreduce.job.reduces": "0"}}
		for task := range 100 {
			job.Attempts = append(job.Attempts, historytest.Attempt{Task: task, Node: fmt.Sprint("node", task), Start: 1, End: 60 + 120*(task/99), Bytes: 1 << 27})
		}
		job.Save(b, dir+"/done/2023/11/14/000000")
	}
	site := map[string]string{
		"mapreduce.jobhistory.done-dir":              "file://" + dir + "/done",
		"mapreduce.jobhistory.intermediate-done-dir": "file://" + dir + "/none",
		"understudy.history.enabled":                 "true",
		"understudy.history.window":                  "3650d",
	}
	for key := range 500 * scale {
		site[fmt.Sprint("site.key.", key)] = "${user.name}"
	}
	if err := c.WriteSite(dir, site); err != nil {
		b.Fatal(err)
	}
}

// writeRecording gives, for each unit of scale, 1,000 maps that report 20 times.
func writeRecording(b *testing.B, dir string, scale int) {
	text := fmt.Appendf(nil, "{\"understudy\": 1, \"maps\": {\"tasks\": %d}}\n", 1000*scale)
	for step := range 20 {
		for task := range 1000 * scale {
			progress := float64(step) / 20
			if task%100 == 0 {
				progress /= 10
			}
			text = fmt.Appendf(text, "{\"t\": %d, \"attempt\": \"m%d\", \"progress\": %g, \"node\": \"node%d\"}\n", 6*step, task, progress, task/10)
		}
	}
	historytest.WriteFile(b, filepath.Join(dir, "job.jsonl"), text)
}

// writeSuite gives, for each unit of scale, 300 small jobs.
func writeSuite(b *testing.B, dir string, scale int) {
	historytest.WriteFile(b, filepath.Join(dir, "suite.json"), fmt.Appendf(nil, `{"jobs_per_scenario": %d,
		"cluster": {"nodes": 50, "report_interval_s": 6, "task_timeout_s": 600}, "jobs": {"maps": [2, 20], "task_s": [20, 120]},
		"scenarios": [{"name": "hang", "hang": {"share": 0.01}}]}`, 300*scale))
}
