package realtest

import (
	"crypto/rand"
	"flag"
	"fmt"
	"io"
	mathrand "math/rand/v2"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"understudy/bench/cluster"
	"understudy/bench/rig"
	"understudy/bench/workload"
	"understudy/bridge/link"
	"understudy/speculator"
)

var harmSeed = flag.Uint64("harm-seed", 1, "the seed of the fault runs")

// harmCap is the jobs' cap on a phase's live backups, low enough to bind.
const harmCap = 2

// A mishap sets a daemon up, and returns how to reach it and how to harm it in mid-job.
type mishap struct {
	name  string
	setUp func(t *testing.T, c *cluster.Cluster) (plugin rig.Plugin, strike func())
}

var mishaps = []mishap{
	{"greedy daemon", func(t *testing.T, _ *cluster.Cluster) (rig.Plugin, func()) { return greedyDaemon(t), func() {} }},
	onTheWire("link fed garbage", garbled),
	onTheWire("link stalled", stalled),
	onTheWire("link cut", cut),
	toTheProcess("daemon killed", (*served).kill),
	toTheProcess("daemon frozen", func(s *served) { s.signal(syscall.SIGSTOP) }),
	toTheProcess("daemon restarted", func(s *served) { s.kill(); s.start() }),
	{"daemon talks garbage", func(t *testing.T, _ *cluster.Cluster) (rig.Plugin, func()) {
		certificate, welcome := newCertificate(t), []byte{0, 0, 0, 3, 65, 0, link.Version}
		address := listenAndSay(t, certificate, append(welcome, "\x00\x00\x00\x20C"+rand.Text()+rand.Text()...))
		return rig.Plugin{Jar: must(rig.PluginJar(t.Context(), nil))(t), Daemons: address, Fingerprint: link.Fingerprint(certificate)}, func() {}
	}},
}

// greedyDaemon asks, at every batch, for every action on every attempt that there has been.
func greedyDaemon(t *testing.T) rig.Plugin {
	p := newPuppet(t)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.always = func(attempts map[speculator.AttemptID]speculator.Report) (requests []link.Request) {
		for id := range attempts {
			for _, action := range []speculator.Action{speculator.Launch, speculator.Replace, speculator.Launch, speculator.Avoid} {
				requests = append(requests, link.Request{Attempt: id, Action: action})
			}
		}
		return requests
	}
	return p.plugin
}

func toTheProcess(name string, strike func(*served)) mishap {
	return mishap{name, func(t *testing.T, c *cluster.Cluster) (rig.Plugin, func()) {
		daemon := serve(t, c)
		return daemon.plugin, func() { strike(daemon) }
	}}
}

// A wireFault passes on, or does not, the daemon's bytes for the plugin.
type wireFault func(plugin io.Writer, reply []byte) (int, error)

func cut(io.Writer, []byte) (int, error)             { return 0, io.ErrClosedPipe }
func stalled(_ io.Writer, reply []byte) (int, error) { return len(reply), nil }
func garbled(plugin io.Writer, reply []byte) (int, error) {
	slices.Reverse(reply)
	return plugin.Write(reply)
}

type writerFunc func([]byte) (int, error)

func (w writerFunc) Write(p []byte) (int, error) { return w(p) }

// onTheWire puts a relay before the daemon. Once struck, it spoils one reply in five.
func onTheWire(name string, fault wireFault) mishap {
	return mishap{name, func(t *testing.T, c *cluster.Cluster) (rig.Plugin, func()) {
		plugin := serve(t, c).plugin
		daemonAddress := plugin.Daemons
		var struck atomic.Bool
		var replies atomic.Int64
		plugin.Daemons = listen(t, func(am net.Conn) {
			daemon, err := net.Dial("tcp", daemonAddress)
			if err != nil {
				return
			}
			go func() {
				defer daemon.Close()
				_, _ = io.Copy(daemon, am)
			}()
			_, _ = io.Copy(writerFunc(func(reply []byte) (int, error) {
				if struck.Load() && replies.Add(1)%5 == 1 {
					return fault(am, reply)
				}
				return am.Write(reply)
			}), daemon)
		})
		return plugin, func() { struck.Store(true) }
	}}
}

func harmProperties() map[string]string {
	return map[string]string{
		"mapreduce.job.speculative.minimum-allowed-tasks": strconv.Itoa(harmCap),
		"mapreduce.task.progress-report.interval":         "500",
		"understudy.plugin.batch-interval":                "100ms",
	}
}

// drawJob has one slow map, so that sound daemons and Hadoop have cause to act.
func drawJob(random *mathrand.Rand) workload.Spec {
	maps := 3 + random.IntN(2)
	return workload.Spec{
		Maps: maps, MapTime: 2 * time.Second, Reduces: 2 * random.IntN(2),
		Faults:     []workload.Fault{workload.Slow(workload.Map, random.IntN(maps), 0.15, random.Float64()/2)},
		Properties: harmProperties(),
	}
}

func runHarmedJob(t *testing.T, c *cluster.Cluster, m mishap, random *mathrand.Rand) {
	plugin, strike := m.setUp(t, c)
	spec := drawJob(random)
	run := must(workload.Submit(t.Context(), c, plugin.Attach(spec)))(t)
	awaitAMLog(t, c, run.JobID, []string{"Understudy: MAP level", "from ASSIGNED to RUNNING", "Progress of TaskAttempt"}[random.IntN(3)])

	strike()

	result := awaitSuccess(t, run)
	forbidLine(t, pluginLog(t, c, run.JobID), "ERROR")
	requireWithinLimits(t, result.Attempts)
}

// requireWithinLimits looks at the moment that each attempt starts, as the job's history has it.
func requireWithinLimits(t *testing.T, attempts []workload.Attempt) {
	t.Helper()
	attempts = slices.DeleteFunc(slices.Clone(attempts), func(a workload.Attempt) bool { return a.Start.IsZero() })
	for _, started := range attempts {
		copies, backups := map[int]int{}, 0
		for _, other := range attempts {
			if other.Phase == started.Phase && !other.Start.After(started.Start) && other.Finish.After(started.Start) {
				if copies[other.Task]++; copies[other.Task] > 1 {
					backups++
				}
			}
		}
		if copies[started.Task] > 2 || backups > harmCap {
			t.Errorf("as %s started its task ran %d attempts, and its phase %d backups: %+v", started.ID, copies[started.Task], backups, attempts)
		}
	}
}

// runHarmedJobs runs a few jobs at a time, and goes round the mishaps.
func runHarmedJobs(t *testing.T, c *cluster.Cluster, first, count int) {
	var running sync.WaitGroup
	turns := make(chan struct{}, 3)
	for i := first; i < first+count; i++ {
		m := mishaps[i%len(mishaps)]
		turns <- struct{}{}
		running.Go(func() {
			defer func() { <-turns }()
			t.Run(fmt.Sprint(i, " ", m.name), func(t *testing.T) { runHarmedJob(t, c, m, mathrand.New(mathrand.NewPCG(*harmSeed, uint64(i)))) })
		})
	}
	running.Wait()
}

func TestFaultsDoNoHarm(t *testing.T) {
	runHarmedJobs(t, sharedCluster(t), 0, 4) // the daemon's death has tests of its own
}

func TestLongFaultRunDoesNoHarm(t *testing.T) {
	needLong(t)
	c := must(cluster.Start(t.Context(), cluster.Options{Version: *hadoopVersion, KeepDir: *keepDir, Properties: map[string]string{
		"yarn.nm.liveness-monitor.expiry-interval-ms":       "15000",
		"yarn.client.nodemanager-connect.max-wait-ms":       "3000",
		"yarn.client.nodemanager-connect.retry-interval-ms": "500",
	}}))(t)
	t.Cleanup(c.Stop)
	runHarmedJobs(t, c, 4, 48)
	t.Run("terasort", func(t *testing.T) { sortUnderAGreedyDaemon(t, c) })
	t.Run("NodeManager lost", func(t *testing.T) { loseANode(t, c) })
}

func sortUnderAGreedyDaemon(t *testing.T, c *cluster.Cluster) {
	dir := "/terasort/" + rand.Text()
	for _, step := range [][]string{
		{"TeraGen", "200000", dir + "/in"},
		{"TeraSort", dir + "/in", dir + "/sorted"},
		{"TeraValidate", dir + "/sorted", dir + "/report"},
	} {
		plugin, properties := greedyDaemon(t), harmProperties()
		properties["mapreduce.job.maps"], properties["mapreduce.job.reduces"] = "3", "2"
		if step[0] == "TeraGen" {
			properties["mapreduce.job.reduces"] = "0"
		}
		jobID := runExample(t, c, cluster.Client{Main: "terasort." + step[0], Args: step[1:], Properties: plugin.Properties(properties), LibJars: []string{plugin.Jar}})
		if step[0] == "TeraSort" {
			requireLine(t, pluginLog(t, c, jobID), "the daemon asked to LAUNCH", "APPLIED")
		}
	}
	runExample(t, c, cluster.Client{Main: "terasort.TeraChecksum", Args: []string{dir + "/in", dir + "/sum"}})
	report, sum := string(must(c.ReadOutput(dir+"/report"))(t)), string(must(c.ReadOutput(dir+"/sum"))(t))
	if want := "checksum\t" + strings.TrimPrefix(sum, "(null)\t"); report != want {
		t.Errorf("teravalidate says %q, want %q", report, want)
	}
}

// loseANode crashes a NodeManager that holds a map and not the AM.
func loseANode(t *testing.T, c *cluster.Cluster) {
	spec := lateStragglerJob()
	spec.Maps, spec.Reduces, spec.Properties = 4, 2, harmProperties()
	run := must(workload.Submit(t.Context(), c, serve(t, c).plugin.Attach(spec)))(t)
	awaitAMLog(t, c, run.JobID, "Progress of TaskAttempt")
	var reply struct {
		App struct{ AMHostHTTPAddress string }
	}
	check(t, cluster.GetJSON(t.Context(), c.ResourceManagerURL+"/ws/v1/cluster/apps/"+run.AppID, &reply))
	victim := must(run.AwaitAttempt(t.Context(), func(a workload.Attempt) bool {
		return a.State == "RUNNING" && !strings.HasPrefix(reply.App.AMHostHTTPAddress, a.Node+":")
	}))(t)

	check(t, c.Crash("NodeManager-"+victim.Node))

	requireWithinLimits(t, awaitSuccess(t, run).Attempts)
}
