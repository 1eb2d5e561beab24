package daemon

import (
	"context"
	"log/slog"
	"net"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"understudy/bridge/history/historytest"
	"understudy/bridge/recurrence"
	"understudy/conf"
	"understudy/speculator"
)

// historyLog takes the daemon's lines about history.
type historyLog chan string

func (l historyLog) Write(line []byte) (int, error) {
	if strings.Contains(string(line), "job history") {
		l <- string(line)
	}
	return len(line), nil
}

func closedAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// serveHistory runs a daemon that has history under root, and no ResourceManager.
func serveHistory(t *testing.T, root string) (d *Daemon, log historyLog, stop func()) {
	t.Helper()
	site := conf.JobFromMap(map[string]string{
		"fs.defaultFS": "file:///", "yarn.resourcemanager.webapp.address": closedAddress(t),
		"mapreduce.jobhistory.intermediate-done-dir": root + "/new", "mapreduce.jobhistory.done-dir": root + "/done",
	}, "site")
	settings := conf.DefaultSettings()
	settings.Web.Listen = "127.0.0.1:0"
	settings.Link.Listen, settings.StateDir = "127.0.0.1:0", filepath.Join(t.TempDir(), "state")
	settings.History.PollInterval, settings.History.Window = time.Millisecond, time.Since(time.UnixMilli(historytest.Epoch))+time.Hour
	log = make(historyLog, 1000)
	d, err := New(site, settings, Options{Log: slog.New(slog.NewTextHandler(log, nil))})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { d.Run(ctx) })
	t.Cleanup(running.Wait)
	return d, log, func() { cancel(); running.Wait() }
}

func TestFinishedJobGivesItsNextRunAPrior(t *testing.T) {
	root := t.TempDir()
	finished := historytest.Job{
		User: "ann", Finish: 70, Conf: map[string]string{"mapreduce.job.name": "report 2026-03-01"},
		Attempts: []historytest.Attempt{{Node: "a", Start: 1, End: 61}},
	}
	finished.Save(t, root+"/new/ann")
	d, _, _ := serveHistory(t, root)

	for poll := time.Tick(time.Millisecond); d.Audit.Report().Summary.Jobs == 0; {
		<-poll
	}

	next := map[string]string{"mapreduce.job.user.name": "ann", "mapreduce.job.name": "report 2026-03-02"}
	d.Jobs.WithCluster(func(cluster *speculator.Cluster) {
		if prior := cluster.Prior(recurrence.Key(func(key string) string { return next[key] }))[speculator.Map]; prior.Runs != 1 || prior.Work < 59.9 || prior.Work > 60.1 {
			t.Errorf("prior = %+v, want one run of 60 s", prior)
		}
	})
}

func TestDaemonServesWithoutHistoryAndSaysSoOnce(t *testing.T) {
	for _, root := range []string{"hdfs://" + closedAddress(t), "s3a://bucket"} {
		d, log, stop := serveHistory(t, root)
		warning := <-log
		link, err := net.Dial("tcp", d.LinkAddress())
		if err != nil {
			t.Fatal(err)
		}
		_ = link.Close()
		stop()
		if !strings.Contains(warning, "without its priors") || len(log) > 0 {
			t.Errorf("%s: logged %q, and %d lines more", root, warning, len(log))
		}
	}
}
