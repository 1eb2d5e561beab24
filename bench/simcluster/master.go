package simcluster

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strconv"
	"sync/atomic"
	"time"

	"understudy/bridge/jobs"
	"understudy/bridge/levels"
	"understudy/bridge/link"
	"understudy/bridge/yarn"
	"understudy/speculator"
)

// clusterID is in each job's ID, where a ResourceManager has the time of its start.
const clusterID = 1_700_000_000_000

// These are the plugin's.
const (
	retryInterval        = 2 * time.Second
	defaultBatchInterval = time.Second
)

// A Plugin says how jobs link to a daemon. Its functions are called by many jobs at once.
type Plugin struct {
	Daemon, Fingerprint string
	BatchInterval       time.Duration // of the wall clock; 0 for a second
	Speed               float64       // of the jobs' clocks against the wall's; 0 for 1

	OnBatch   func(batch Batch)
	OnFailure func(err error) // of a link, which is then tried again
}

// A Batch is one exchange on a link.
type Batch struct {
	First             bool // it held the job's whole state
	Reports, Requests int
	Took              time.Duration // from sending it to having read the reply
}

// A Master is one job's AM, with the plugin loaded.
type Master struct {
	cluster *Cluster
	app     yarn.App
	job     *job

	running, finished atomic.Int32 // for the ResourceManager
}

func newMaster(c *Cluster, spec Spec, number int) *Master {
	m := &Master{cluster: c, job: newJob(spec, &c.options, uint64(number)), app: yarn.App{
		ID:   fmt.Sprintf("application_%d_%04d", int64(clusterID), number),
		User: spec.User, Name: spec.Name, Queue: "default", State: "RUNNING", Type: "MAPREDUCE",
		StartedMillis: time.Now().Add(-spec.Age).UnixMilli(), AMHostHTTPAddress: "127.0.0.1:8042",
	}}
	m.publish()
	return m
}

func (m *Master) publish() {
	m.running.Store(int32(len(m.job.live)))
	m.finished.Store(int32(m.job.finished))
}

func (m *Master) describe() yarn.App {
	app := m.app
	app.RunningContainers = m.Running()
	app.Progress = 100 * yarn.Number(m.finished.Load()) / yarn.Number(len(m.job.sizes))
	return app
}

// Running counts the job's attempts that have containers.
func (m *Master) Running() int { return int(m.running.Load()) }

// End takes the job off the ResourceManager. Run does so when it returns.
func (m *Master) End() {
	m.cluster.mu.Lock()
	defer m.cluster.mu.Unlock()
	delete(m.cluster.masters, m.app.ID)
}

// Info is what the job's plugin says of it.
func (m *Master) Info() jobs.Info {
	spec := &m.job.spec
	settings := map[string]string{
		"mapreduce.job.name":                      spec.Name,
		"mapreduce.task.progress-report.interval": strconv.FormatInt(spec.ReportInterval.Milliseconds(), 10),
	}
	maps.Copy(settings, spec.Settings)
	return jobs.Info{
		ID: m.app.JobID(), User: spec.User, Name: spec.Name, Tasks: spec.Tasks, Settings: settings,
		Levels: levels.Of(settings, spec.Tasks[speculator.Reduce] > 0), Sizes: m.job.sizes[:spec.Tasks[speculator.Map]],
	}
}

// Play is for a caller that stands in for Run. It moves the job to a time, and
// gives send each attempt that has changed.
func (m *Master) Play(now time.Duration, send func(report speculator.Report)) {
	m.job.advance(now)
	m.job.collect(false, send)
}

// Run runs the job until it finishes or ctx ends, and keeps it linked. There is
// no Hadoop here, so without a link nothing gives it backups.
func (m *Master) Run(ctx context.Context, plugin Plugin) {
	defer m.End()
	plugin.BatchInterval = cmp.Or(plugin.BatchInterval, defaultBatchInterval)
	began := time.Now()
	advance := func() {
		m.job.advance(m.job.spec.Age + time.Duration(cmp.Or(plugin.Speed, 1)*float64(time.Since(began))))
		m.publish()
	}
	for !m.job.done() {
		err := m.link(ctx, plugin, advance)
		if err == nil || ctx.Err() != nil {
			return
		}
		if plugin.OnFailure != nil {
			plugin.OnFailure(err)
		}
		if !Pause(ctx, retryInterval) {
			return
		}
		advance()
	}
}

// link returns nil once the job has finished.
func (m *Master) link(ctx context.Context, plugin Plugin, advance func()) error {
	client, err := link.Dial(ctx, plugin.Daemon, plugin.Fingerprint)
	if err != nil {
		return err
	}
	defer client.Close()
	defer context.AfterFunc(ctx, func() { client.Close() })()
	if err := client.Greet(m.Info(), plugin.BatchInterval); err != nil {
		return err
	}
	hosts := make([]speculator.NodeID, len(m.cluster.hosts)) // the link's numbers for them
	for batch := (Batch{First: true}); ; batch = (Batch{}) {
		advance()
		m.job.collect(batch.First, func(report speculator.Report) {
			report.Node = m.name(client, hosts, &report)
			client.Report(&report)
			batch.Reports++
		})
		sent := time.Now()
		reply, err := client.Tick(m.job.now)
		if err != nil {
			return err
		}
		batch.Took, batch.Requests = time.Since(sent), len(reply.Requests)
		if plugin.OnBatch != nil {
			plugin.OnBatch(batch)
		}
		for _, request := range reply.Requests {
			client.Answer(request, m.job.apply(request))
		}
		if m.job.done() || !Pause(ctx, plugin.BatchInterval) {
			return ctx.Err()
		}
	}
}

func (m *Master) name(client *link.Client, hosts []speculator.NodeID, report *speculator.Report) speculator.NodeID {
	if report.Start == speculator.NotStarted {
		return speculator.NoNode
	}
	if hosts[report.Node] == speculator.NoNode {
		hosts[report.Node] = client.Host(m.cluster.hosts[report.Node])
	}
	return hosts[report.Node]
}

// Pause waits, and reports false if ctx ended first.
func Pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
