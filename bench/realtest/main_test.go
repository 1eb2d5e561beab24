// Package realtest holds every test that needs a real Hadoop. They share one cluster.
package realtest

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"understudy/bench/cluster"
	"understudy/bench/workload"
)

var (
	hadoopVersion = flag.String("hadoop", cluster.DefaultVersion, "the version of Hadoop to test on")
	keepDir       = flag.Bool("keep", false, "keep the cluster's folder, with every log")
	long          = flag.Bool("long", false, "also run the tests that take longest")
)

// started is the shared cluster, once a test has asked for it.
var started *cluster.Cluster

// builtBinary is the command, in a folder of its own, once a test has asked for it.
var builtBinary string

var startCluster = sync.OnceValue(func() (err error) {
	ctx := context.Background()
	if _, err := workload.Jar(ctx, os.Stderr); err != nil {
		return err
	}
	started, err = cluster.Start(ctx, cluster.Options{Version: *hadoopVersion, KeepDir: *keepDir, Progress: os.Stderr})
	return err
})

func TestMain(m *testing.M) {
	m.Run()
	if builtBinary != "" {
		os.RemoveAll(filepath.Dir(builtBinary))
	}
	if started != nil {
		started.Stop()
		if *keepDir {
			fmt.Fprintln(os.Stderr, "The cluster's files are in", started.Dir)
		}
	}
}

// sharedCluster returns the package's cluster, which starts on first need.
func sharedCluster(t *testing.T) *cluster.Cluster {
	t.Helper()
	if testing.Short() {
		t.Skip("needs a real Hadoop")
	}
	if err := startCluster(); err != nil {
		t.Fatal(err)
	}
	return started
}

// submitWorkload submits a job to the shared cluster, and kills it if it outlives the test.
func submitWorkload(t *testing.T, spec workload.Spec) *workload.Run {
	t.Helper()
	c := sharedCluster(t)
	run, err := workload.Submit(t.Context(), c, spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := c.Kill(context.Background(), run.AppID); err != nil {
			t.Error(err)
		}
	})
	return run
}

// awaitSuccess waits for a job, and requires that it succeeded with the right output.
func awaitSuccess(t *testing.T, run *workload.Run) workload.Result {
	t.Helper()
	result, err := run.Wait(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if result.State != "SUCCEEDED" || !result.OutputCorrect {
		t.Fatalf("%s: state %s, output correct: %t\n%s", run.JobID, result.State, result.OutputCorrect, result.Diagnostics)
	}
	return result
}

// needLong skips a test that is too long for `make test`.
func needLong(t *testing.T) {
	t.Helper()
	if !*long {
		t.Skip("runs with -long")
	}
}
