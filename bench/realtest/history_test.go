package realtest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"understudy/bench/cluster"
	"understudy/bench/historypeer"
	"understudy/bench/workload"
	"understudy/bridge/audit"
	"understudy/bridge/daemon"
	"understudy/bridge/feed"
	"understudy/bridge/history"
	"understudy/bridge/storage"
	"understudy/conf"
	"understudy/speculator"
)

func TestHistoryOfRealJobsIsReadAsHadoopReadsIt(t *testing.T) {
	c := sharedCluster(t)
	peer, err := historypeer.New(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	learner, strangersLog := startLearning(t, c), startStrangersFeed(t, c)
	encodings := []string{"json", "binary"}
	raced := []*workload.Run{
		submitWorkload(t, racedJob("json")),
		submitWorkload(t, racedJob("binary", workload.Hang(workload.Reduce, 0, 0))),
	}
	killed := []*workload.Run{submitWorkload(t, stuckJob("json")), submitWorkload(t, stuckJob("binary"))}
	for _, run := range killed {
		killThroughMaster(t, c, run)
	}
	restartMasterAfterMaps(t, c, raced[1])

	var jobs []*history.Job
	var copies []string
	read := func(run *workload.Run, encoding string) *history.Job {
		job, local := readFiledHistory(t, c, run.JobID)
		if content, _ := os.ReadFile(local); !strings.HasPrefix(strings.ToLower(string(content)), "avro-"+encoding) {
			t.Errorf("%s is not in %s", job.ID, encoding)
		}
		jobs, copies = append(jobs, job), append(copies, local)
		return job
	}
	for i, encoding := range encodings {
		awaitSuccess(t, raced[i])
		job := read(raced[i], encoding)
		race := job.Maps[1].Attempts
		if len(race) < 2 || race[0].Backup || !race[0].LostRace || !job.Maps[1].Winner().Backup {
			t.Errorf("%s: the slow map should lose to its backup: %+v", encoding, race)
		}
		if len(job.MasterStarts) != i+1 || job.Maps[0].Winner().Counters.InputBytes == 0 || job.Reduces[0].Winner().Counters.InputBytes == 0 {
			t.Errorf("%s: want %d masters, and input sizes: %+v", encoding, i+1, job)
		}

		job = read(killed[i], encoding)
		if want := (history.Totals{Attempts: 3, Killed: 3, NeverStarted: 2}); job.Status != history.Killed || job.Totals() != want {
			t.Errorf("%s: killed job is %s with %+v, want %+v", encoding, job.Status, job.Totals(), want)
		}
	}

	hadoop, err := peer.Describe(t.Context(), copies...)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(hadoop, historypeer.Describe(jobs...)); diff != "" {
		t.Errorf("-JobHistoryParser +Understudy:\n%s", diff)
	}
	t.Run("the daemon reads each once", func(t *testing.T) { requireLearnedOnce(t, c, learner, jobs) })
	t.Run("the command audits the cluster", func(t *testing.T) { requireAudited(t, c, jobs) })
	if log := strangersLog(); strings.Count(log, "\n") != 1 || !strings.Contains(log, "permission denied") {
		t.Errorf("a feed that is forbidden should say so once:\n%s", log)
	}
}

// startLearning runs a daemon that polls far more often than the history server moves files.
func startLearning(t *testing.T, c *cluster.Cluster) *daemon.Daemon {
	t.Helper()
	settings := conf.DefaultSettings()
	settings.StateDir, settings.Link.Listen, settings.Watch.Enabled = t.TempDir(), "127.0.0.1:0", false
	settings.History.PollInterval = 300 * time.Millisecond
	options := daemon.Options{Log: slog.New(slog.NewTextHandler(t.Output(), nil))}
	d := must(daemon.New(must(conf.Load(c.ConfDir))(t), settings, options))(t)
	var running sync.WaitGroup
	running.Go(func() { d.Run(t.Context()) })
	t.Cleanup(running.Wait)
	return d
}

// startStrangersFeed polls as a user outside the history's group, until its log is asked for.
func startStrangersFeed(t *testing.T, c *cluster.Cluster) (stop func() (log string)) {
	t.Helper()
	var log strings.Builder
	site, settings := must(conf.Load(c.ConfDir))(t), conf.DefaultSettings().History
	settings.PollInterval = time.Second
	learn := func(job *history.Job, _ *conf.Config) { fmt.Fprintln(&log, "read", job.ID) }
	f := must(feed.New(site, settings, storage.Options{Hadoop: site.Map(), User: "stranger"}, learn, slog.New(slog.NewTextHandler(&log, nil))))(t)
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { f.Run(ctx) })
	return func() string {
		cancel()
		running.Wait()
		return log.String()
	}
}

func requireLearnedOnce(t *testing.T, c *cluster.Cluster, d *daemon.Daemon, jobs []*history.Job) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for _, job := range jobs {
		var rows []audit.Job
		check(t, c.Await(ctx, func() (bool, error) {
			rows = slices.DeleteFunc(d.Audit.Report().Latest, func(row audit.Job) bool { return row.ID != job.ID })
			return len(rows) > 0, nil
		}))
		if len(rows) != 1 || rows[0].Levels() != "full/full" {
			t.Errorf("%s should be read once, with its configuration: %+v", job.ID, rows)
		}
	}
	d.Jobs.WithCluster(func(learned *speculator.Cluster) {
		if learned.RecurringJobs() < 2 {
			t.Errorf("two jobs succeeded, but %d have a prior", learned.RecurringJobs())
		}
	})
}

func requireAudited(t *testing.T, c *cluster.Cluster, jobs []*history.Job) {
	command := func(user string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), must(buildBinary())(t), "history", "--conf-dir", c.ConfDir, "--since", "1h", "--json")
		cmd.Env = append(os.Environ(), "HADOOP_USER_NAME="+user)
		return cmd
	}
	var report struct{ Jobs []audit.Job }
	check(t, json.Unmarshal(must(command(c.User).Output())(t), &report))
	for _, job := range jobs {
		at := slices.IndexFunc(report.Jobs, func(row audit.Job) bool { return row.ID == job.ID })
		if at < 0 {
			t.Fatalf("%s is not in the audit", job.ID)
		}
		if row, raced := report.Jobs[at], job.Status == history.Succeeded; (row.BackupsWon > 0 && row.Saved > 0) != raced {
			t.Errorf("only the jobs that succeeded had a backup that saved time: %+v", row)
		}
	}
	if out, err := command("stranger").CombinedOutput(); err == nil || !strings.Contains(string(out), "permission denied") {
		t.Errorf("a user outside the history's group: %v\n%s", err, out)
	}
}

// racedJob has a map that Hadoop's own speculator overtakes.
func racedJob(encoding string, more ...workload.Fault) workload.Spec {
	return workload.Spec{
		Maps: 2, MapTime: 2 * time.Second, Reduces: 1, ReduceTime: time.Second,
		Faults: append(more, workload.Slow(workload.Map, 1, 0.01, 0.5)),
		Properties: map[string]string{
			"mapreduce.jobhistory.jhist.format":            encoding,
			"mapreduce.task.progress-report.interval":      "500",
			"mapreduce.job.reduce.slowstart.completedmaps": "1",
			// A new master recovers only what the old one had flushed.
			"yarn.app.mapreduce.am.history.max-unflushed-events": "0",
		},
	}
}

// stuckJob has one map that hangs, and two tasks that wait for a container.
func stuckJob(encoding string) workload.Spec {
	return workload.Spec{
		Maps: 2, MapTime: time.Second, Reduces: 1, ReduceTime: time.Second,
		Faults:     []workload.Fault{{Phase: workload.Map, Task: workload.Any, Attempt: workload.Any}},
		Properties: map[string]string{"mapreduce.jobhistory.jhist.format": encoding, "mapreduce.job.running.map.limit": "1"},
	}
}

// killThroughMaster kills a job as `mapred job -kill` does, so that its master writes a history.
func killThroughMaster(t *testing.T, c *cluster.Cluster, run *workload.Run) {
	t.Helper()
	if _, err := run.AwaitAttempt(t.Context(), func(a workload.Attempt) bool { return a.State == "RUNNING" }); err != nil {
		t.Fatal(err)
	}
	client := cluster.Client{
		Main: "org.apache.hadoop.mapred.JobClient", Args: []string{"-kill", run.JobID},
		Properties: map[string]string{"yarn.app.mapreduce.am.hard-kill-timeout-ms": "60000"},
	}
	if out, err := c.Run(t.Context(), client); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func restartMasterAfterMaps(t *testing.T, c *cluster.Cluster, run *workload.Run) {
	t.Helper()
	if _, err := run.AwaitAttempt(t.Context(), func(a workload.Attempt) bool { return a.Phase == workload.Reduce && a.State == "RUNNING" }); err != nil {
		t.Fatal(err)
	}
	master := strings.Replace(run.AppID, "application", "container", 1) + "_01_000001"
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost,
		c.ResourceManagerURL+"/ws/v1/cluster/containers/"+master+"/signal/FORCEFUL_SHUTDOWN?user.name="+c.User, nil)
	if err != nil {
		t.Fatal(err)
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		body, _ := io.ReadAll(reply.Body)
		t.Fatalf("cannot signal %s: %s %s", master, reply.Status, body)
	}
}

// readFiledHistory waits for a job to reach the done folder and reads it
// through HDFS. It also returns a local copy of the file.
func readFiledHistory(t *testing.T, c *cluster.Cluster, jobID string) (job *history.Job, local string) {
	t.Helper()
	site := must(conf.Load(c.ConfDir))(t)
	_, done, err := site.HistoryDirs()
	if err != nil {
		t.Fatal(err)
	}
	options := storage.Options{Hadoop: site.Map()}
	var path storage.Path
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	if err := c.Await(ctx, func() (bool, error) {
		for _, file := range history.Find(ctx, options, []string{done}, time.Time{}) {
			if strings.HasPrefix(file.Path.Base(), jobID+"-") {
				path = file.Path
			}
		}
		return path.OnHDFS, nil
	}); err != nil {
		t.Fatalf("%s did not reach %s: %v", jobID, done, err)
	}

	client := storage.NewClient(t.Context(), options)
	defer client.Close()
	if job, err = history.ReadFile(client, path); err != nil || job.Incomplete() {
		t.Fatalf("%s: error %v, job %+v", path, err, job)
	}
	hdfs, err := c.HDFS()
	if err != nil {
		t.Fatal(err)
	}
	defer hdfs.Close()
	local = filepath.Join(t.TempDir(), path.Base())
	if err := hdfs.CopyToLocal(path.Name, local); err != nil {
		t.Fatal(err)
	}
	return job, local
}

func TestHDFSIsReadPastDeadSilentAndStandbyNameNodes(t *testing.T) {
	c := sharedCluster(t)
	if err := c.WriteFiles(t.Context(), "/name-service", map[string][]byte{"file": []byte("content")}); err != nil {
		t.Fatal(err)
	}
	dead, silent, standby := listenOnLoopback(t), listenOnLoopback(t), startStandbyNameNode(t, c)
	_ = dead.Close()
	client := storage.NewClient(t.Context(), storage.Options{Timeout: 3 * time.Second, Hadoop: map[string]string{
		"dfs.nameservices": "ns", "dfs.ha.namenodes.ns": "a,b,c,d",
		"dfs.namenode.rpc-address.ns.a": dead.Addr().String(),
		"dfs.namenode.rpc-address.ns.b": silent.Addr().String(),
		"dfs.namenode.rpc-address.ns.c": standby,
		// The client tries addresses in sorted order, and this one sorts last.
		"dfs.namenode.rpc-address.ns.d": strings.Replace(c.NameNode, "127.0.0.1", "localhost", 1),
	}})
	defer client.Close()

	file, err := client.Open(storage.Path{OnHDFS: true, Authority: "ns", Name: "/name-service/file"})
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if content, err := io.ReadAll(file); string(content) != "content" {
		t.Errorf("read %q, %v", content, err)
	}
}

func listenOnLoopback(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// startStandbyNameNode starts one NameNode of a new HA pair, which stays a
// standby, and returns its address once it refuses reads as one.
func startStandbyNameNode(t *testing.T, c *cluster.Cluster) string {
	t.Helper()
	reserved, other, dir := listenOnLoopback(t), listenOnLoopback(t), t.TempDir()
	address := reserved.Addr().String()
	_ = reserved.Close()
	// A NameNode wants its web pages on the class path, but takes empty ones.
	for _, pages := range []string{"hdfs", "static"} {
		if err := os.MkdirAll(filepath.Join(dir, "webapps", pages), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	nameNode := cluster.Client{Main: "org.apache.hadoop.hdfs.server.namenode.NameNode", Jars: []string{dir}, Properties: map[string]string{
		"dfs.nameservices": "pair", "dfs.ha.namenodes.pair": "a,b", "dfs.ha.namenode.id": "a",
		"dfs.namenode.rpc-address.pair.a": address, "dfs.namenode.rpc-address.pair.b": other.Addr().String(),
		"dfs.namenode.http-address.pair.a": "127.0.0.1:0",
		"dfs.namenode.name.dir":            "file://" + dir + "/name", "dfs.namenode.shared.edits.dir": "file://" + dir + "/edits",
		"dfs.ha.standby.checkpoints": "false", "dfs.ha.log-roll.period": "-1",
	}}
	format := nameNode
	format.Args = []string{"-format", "-force"}
	if out, err := c.Run(t.Context(), format); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}

	running, ended := context.WithCancelCause(context.Background())
	t.Cleanup(func() { <-running.Done() }) // before its folder goes
	go func() {
		out, err := c.Run(t.Context(), nameNode)
		ended(fmt.Errorf("the standby ended: %w\n%s", err, out))
	}()
	ctx, cancel := context.WithTimeout(running, 2*time.Minute)
	defer cancel()
	if err := c.Await(ctx, func() (bool, error) {
		client := storage.NewClient(ctx, storage.Options{})
		defer client.Close()
		_, err := client.Stat(storage.Path{OnHDFS: true, Authority: address, Name: "/"})
		return strings.Contains(fmt.Sprint(err), "StandbyException"), nil
	}); err != nil {
		t.Fatal(context.Cause(ctx), err)
	}
	return address
}
