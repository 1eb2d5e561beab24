// Package historytest writes history files for tests that need faults, scale
// or exact numbers. Its schema is its own, with only the fields that
// Understudy reads, so Hadoop cannot read these files.
package historytest

import (
	"bytes"
	"fmt"
	"html"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/avro"
)

// Epoch is the time, in milliseconds, from which a Job's seconds count.
const Epoch = 1_700_000_000_000

// A Job is a script for a history file. Times are in seconds after Epoch.
type Job struct {
	Number            int
	Name, User, Queue string
	Status            string // SUCCEEDED by default
	Launch, Finish    int
	Restarts          []int
	Attempts          []Attempt
	Conf              map[string]string
}

// An Attempt is one attempt of a Job.
type Attempt struct {
	Reduce       bool
	Task, Number int
	Node         string
	Start, End   int    // a Start of 0 means that it never had a container
	Shuffled     int    // when a reduce's shuffle and sort ended
	Avataar      string // VIRGIN by default; "-" leaves the field null
	Status       string // SUCCEEDED by default
	Error        string
	Bytes        int64
}

// ID returns the job's id.
func (j *Job) ID() string { return fmt.Sprintf("job_1700000000000_%04d", j.Number) }

// LostTo returns what Hadoop writes of an attempt that lost to the given one.
func LostTo(winner int) string {
	return fmt.Sprintf("Speculation: attempt_1700000000000_0001_m_000000_%d succeeded first!", winner)
}

var schema = avro.MustSchemaFor[event]()

type event struct {
	Type  string `avro:"type"`
	Event record `avro:"event"`
}

type record struct {
	JobID     string   `avro:"jobid"`
	TaskID    string   `avro:"taskid"`
	AttemptID string   `avro:"attemptId"`
	Name      string   `avro:"jobName"`
	User      string   `avro:"userName"`
	Queue     string   `avro:"jobQueueName"`
	Submit    int64    `avro:"submitTime"`
	Launch    int64    `avro:"launchTime"`
	Start     int64    `avro:"startTime"`
	Shuffled  int64    `avro:"shuffleFinishTime"`
	Sorted    int64    `avro:"sortFinishTime"`
	Finish    int64    `avro:"finishTime"`
	Status    string   `avro:"status"`
	Error     string   `avro:"error"`
	Tracker   string   `avro:"trackerName"`
	Host      string   `avro:"hostname"`
	Avataar   *string  `avro:"avataar"`
	Counters  counters `avro:"counters"`
}

type counters struct {
	Name   string  `avro:"name"`
	Groups []group `avro:"groups"`
}

type group struct {
	Name    string  `avro:"name"`
	Display string  `avro:"displayName"`
	Counts  []count `avro:"counts"`
}

type count struct {
	Name    string `avro:"name"`
	Display string `avro:"displayName"`
	Value   int64  `avro:"value"`
}

func millis(seconds int) int64 { return Epoch + 1000*int64(seconds) }

func (j *Job) status() string {
	if j.Status == "" {
		return "SUCCEEDED"
	}
	return j.Status
}

// Bytes returns the job's history file.
func (j *Job) Bytes(binary bool) []byte {
	out := []byte("Avro-Json\n")
	if binary {
		out = []byte("Avro-Binary\n")
	}
	out = append(out, schema.String()+"\n"...)
	emit := func(eventType string, r record) {
		var err error
		if binary {
			out, err = schema.AppendEncode(out, &event{eventType, r})
		} else {
			out, err = schema.AppendEncodeJSON(out, &event{eventType, r}, avro.TaggedUnions())
			out = append(out, '\n')
		}
		if err != nil {
			panic(err) // the schema was made from the type
		}
	}
	for _, start := range append([]int{j.Launch}, j.Restarts...) {
		emit("AM_STARTED", record{Start: millis(start)})
	}
	emit("JOB_SUBMITTED", record{JobID: j.ID(), Name: j.Name, User: j.User, Queue: j.Queue, Submit: millis(j.Launch)})
	emit("JOB_INITED", record{JobID: j.ID(), Launch: millis(j.Launch)})
	for _, a := range j.Attempts {
		a.emit(strings.TrimPrefix(j.ID(), "job_"), emit)
	}
	emit("JOB_"+ending(j.status()), record{JobID: j.ID(), Finish: millis(j.Finish)})
	return out
}

func ending(status string) string {
	if status == "" || status == "SUCCEEDED" {
		return "FINISHED"
	}
	return status
}

func (a Attempt) emit(job string, emit func(string, record)) {
	prefix, task := "MAP_ATTEMPT_", fmt.Sprintf("%s_m_%06d", job, a.Task)
	input := group{"org.apache.hadoop.mapreduce.FileSystemCounter", "", []count{{"FILE_BYTES_READ", "", 1 << 40}, {"HDFS_BYTES_READ", "", a.Bytes}}}
	if a.Reduce {
		prefix, task = "REDUCE_ATTEMPT_", fmt.Sprintf("%s_r_%06d", job, a.Task)
		input = group{"org.apache.hadoop.mapreduce.TaskCounter", "", []count{{"REDUCE_SHUFFLE_BYTES", "", a.Bytes}}}
	}
	id := fmt.Sprintf("attempt_%s_%d", task, a.Number)
	end := record{AttemptID: id, Finish: millis(a.End), Host: "UNKNOWN", Status: a.Status, Error: a.Error}
	if a.Start != 0 {
		start := record{AttemptID: id, Start: millis(a.Start), Tracker: a.Node, Avataar: &a.Avataar}
		switch a.Avataar {
		case "":
			a.Avataar = "VIRGIN"
		case "-":
			start.Avataar = nil
		}
		emit(prefix+"STARTED", start)
		end.Host, end.Counters = a.Node, counters{"COUNTERS", []group{input}}
	}
	if a.Shuffled != 0 {
		end.Shuffled, end.Sorted = millis(a.Shuffled), millis(a.Shuffled)
	}
	emit(prefix+ending(a.Status), end)
}

// FileName returns the name that Hadoop would give the job's history file.
func (j *Job) FileName() string {
	return fmt.Sprintf("%s-%d-user-name-%d-1-1-%s-default-%d.jhist", j.ID(), millis(j.Launch), millis(j.Finish), j.status(), millis(j.Launch))
}

// Save writes the job's history file, and its configuration if it has one,
// into folder. It returns the history file's path.
func (j *Job) Save(t testing.TB, folder string) string {
	t.Helper()
	if j.Conf != nil {
		xml := bytes.NewBufferString("<configuration>\n")
		for _, key := range slices.Sorted(maps.Keys(j.Conf)) {
			fmt.Fprintf(xml, "<property><name>%s</name><value>%s</value></property>\n", key, html.EscapeString(j.Conf[key]))
		}
		WriteFile(t, filepath.Join(folder, j.ID()+"_conf.xml"), append(xml.Bytes(), "</configuration>\n"...))
	}
	path := filepath.Join(folder, j.FileName())
	WriteFile(t, path, j.Bytes(true))
	return path
}

// WriteFile writes a file, and the folders above it.
func WriteFile(t testing.TB, path string, content []byte) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
}
