package workload

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"embed"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"time"

	"understudy/bench/cluster"
	"understudy/bench/maven"
)

//go:embed java/pom.xml java/src
var sources embed.FS

var submitted = regexp.MustCompile(`(?m)^submitted job_(\d+_\d+)$`)

// historyTimeout bounds the wait for the history of a job that has ended.
const historyTimeout = time.Minute

// A Run is a submitted job.
type Run struct {
	JobID, AppID string
	OutputDir    string // on HDFS

	cluster  *cluster.Cluster
	expected []byte
}

// A Result is how a job ended, as Hadoop reports it.
type Result struct {
	State       string // SUCCEEDED, FAILED or KILLED
	Diagnostics string

	// The rest is set only if the job left a history, as one that succeeded has.
	Submitted, Started, Finished time.Time // Started is when its AM began to run it
	Attempts                     []Attempt

	// These two are set only if the job succeeded.
	OutputDigest  string // SHA-256 of the part files, in hex
	OutputCorrect bool   // the output is, byte for byte, what Go worked out from the input
}

// Wall is the time from the job's submission to its end.
func (r Result) Wall() time.Duration { return r.Finished.Sub(r.Submitted) }

// Jar returns the job's jar. Submit builds it on first need; call this first to show progress.
func Jar(ctx context.Context, progress io.Writer) (string, error) {
	project, err := fs.Sub(sources, "java")
	if err != nil {
		return "", err
	}
	return maven.Jar(ctx, project, progress, maven.Property{Name: "hadoop.version", Value: cluster.DefaultVersion})
}

// Submit writes the job's input and submits it. No client stays behind.
func Submit(ctx context.Context, c *cluster.Cluster, spec Spec) (*Run, error) {
	spec.Name = cmp.Or(spec.Name, "workload")
	if err := spec.validate(c.Nodes); err != nil {
		return nil, fmt.Errorf("bad workload: %w", err)
	}
	jar, err := Jar(ctx, nil)
	if err != nil {
		return nil, err
	}
	data := generate(spec)
	dir := "/workload/" + rand.Text()
	if err := c.WriteFiles(ctx, dir+"/input", data.files); err != nil {
		return nil, fmt.Errorf("cannot write the workload's input: %w", err)
	}
	output, err := c.Run(ctx, cluster.Client{
		Main:       "understudy.workload.PacedSum",
		Jars:       []string{jar},
		Properties: data.properties(spec),
		LibJars:    spec.LibJars,
		Args:       []string{dir + "/input", dir + "/output"},
	})
	if err != nil {
		return nil, err
	}
	id := submitted.FindStringSubmatch(output)
	if id == nil {
		return nil, fmt.Errorf("the workload's client named no job:\n%s", output)
	}
	return &Run{
		JobID: "job_" + id[1], AppID: "application_" + id[1], OutputDir: dir + "/output",
		cluster: c, expected: data.expected,
	}, nil
}

// An application is the ResourceManager's view of a job.
type application struct {
	State, FinalStatus, Diagnostics string
	Progress                        float64 // in percent
}

func (a application) ended() bool {
	return a.State == "FINISHED" || a.State == "FAILED" || a.State == "KILLED"
}

func (r *Run) application(ctx context.Context) (application, error) {
	var reply struct{ App application }
	err := cluster.GetJSON(ctx, r.cluster.ResourceManagerURL+"/ws/v1/cluster/apps/"+r.AppID, &reply)
	return reply.App, err
}

// AwaitProgress waits until the job ends, or has made that share of its progress.
// It asks only the ResourceManager, and so costs the job nothing.
func (r *Run) AwaitProgress(ctx context.Context, share float64) error {
	return r.cluster.Await(ctx, func() (bool, error) {
		app, err := r.application(ctx)
		return app.ended() || app.Progress >= 100*share, err
	})
}

// Wait waits for the job's end. A job that failed is a Result, not an error.
func (r *Run) Wait(ctx context.Context) (Result, error) {
	var app application
	err := r.cluster.Await(ctx, func() (ended bool, err error) {
		app, err = r.application(ctx)
		return app.ended(), err
	})
	if err != nil {
		return Result{}, fmt.Errorf("waiting for %s: %w", r.JobID, err)
	}
	result := Result{State: app.FinalStatus, Diagnostics: app.Diagnostics}
	if app.State != "FINISHED" { // the AM did not see the job through
		return result, nil
	}
	if err := r.readHistory(ctx, &result); err != nil {
		return result, fmt.Errorf("cannot read the history of %s: %w", r.JobID, err)
	}
	if result.State != "SUCCEEDED" {
		return result, nil
	}
	output, err := r.cluster.ReadOutput(r.OutputDir)
	if err != nil {
		return result, fmt.Errorf("cannot read the output of %s: %w", r.JobID, err)
	}
	result.OutputDigest = fmt.Sprintf("%x", sha256.Sum256(output))
	result.OutputCorrect = bytes.Equal(output, r.expected)
	return result, nil
}

func (r *Run) readHistory(ctx context.Context, result *Result) error {
	ctx, cancel := context.WithTimeout(ctx, historyTimeout)
	defer cancel()
	url := r.cluster.HistoryURL + "/ws/v1/history/mapreduce/jobs/" + r.JobID
	var reply struct {
		Job struct{ SubmitTime, StartTime, FinishTime int64 }
	}
	err := r.cluster.Await(ctx, func() (bool, error) { return cluster.GetJSON(ctx, url, &reply) == nil, nil })
	if err != nil {
		return err
	}
	result.Submitted, result.Started, result.Finished = at(reply.Job.SubmitTime), at(reply.Job.StartTime), at(reply.Job.FinishTime)
	result.Attempts, err = readAttempts(ctx, url)
	return err
}
