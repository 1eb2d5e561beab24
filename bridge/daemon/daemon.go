// Package daemon joins the links, the ResourceManager and job history to the engine.
package daemon

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"understudy/bridge/audit"
	"understudy/bridge/jobs"
	"understudy/bridge/link"
	"understudy/bridge/recording"
	"understudy/bridge/watch"
	"understudy/bridge/web"
	"understudy/bridge/yarn"
	"understudy/conf"
	"understudy/speculator"
)

// upkeepInterval is how soon the stop switch and a new poll reach the jobs.
const upkeepInterval = 250 * time.Millisecond

// Options are what the command line adds to the settings.
type Options struct {
	DryRun    bool   // decide and show, and leave the acting to Hadoop
	RecordDir string // where to record each job, if anywhere
	Redact    bool   // keep names out of recordings
	Log       *slog.Logger
}

// A Daemon holds nothing that it cannot rebuild from the plugins, the ResourceManager and history.
type Daemon struct {
	Jobs  *jobs.Registry
	YARN  *yarn.Poller
	Watch *watch.Watcher
	// Audit covers the finished jobs that the daemon has read.
	Audit *audit.Audit

	options  Options
	settings atomic.Pointer[conf.Settings]
	links    *link.Server
	listener net.Listener
	web      *web.Server // nil if it is turned off
	// services each run until their context ends, and no failure ends one sooner.
	services []func(ctx context.Context)

	fingerprint atomic.Pointer[string]
	stopSwitch  StopSwitch
	paused      atomic.Bool
}

// New checks the settings and takes the daemon's ports, which Run gives back.
func New(site *conf.Config, settings conf.Settings, options Options) (*Daemon, error) {
	yarnOptions, err := yarn.OptionsFrom(site)
	if err != nil {
		return nil, err
	}
	client := yarn.NewClient(yarnOptions)
	d := &Daemon{
		Jobs:    jobs.NewRegistry(nil, options.Log),
		YARN:    yarn.NewPoller(client, settings.YARN.PollInterval, options.Log),
		Audit:   audit.New(false),
		options: options,
	}
	if options.RecordDir != "" {
		folder, err := recording.OpenFolder(options.RecordDir, options.Redact, d.Jobs, options.Log)
		if err != nil {
			return nil, fmt.Errorf("cannot record jobs: %w", err)
		}
		d.Jobs.Record = folder.Record
	}
	d.Watch = watch.New(settings.Watch, client, d.YARN.Snapshot, d.Jobs, options.Log)
	admission := newAdmission(site, client, d.YARN, &d.settings)
	d.links = &link.Server{Admit: admission.admit, Open: d.openLinked, Log: options.Log}
	if err := d.apply(settings); err != nil {
		return nil, err
	}
	if d.stopSwitch, err = NewStopSwitch(settings); err != nil {
		return nil, err
	}
	if err := d.stopSwitch.makeFolder(); err != nil {
		return nil, err
	}
	d.services = append(d.services, d.YARN.Run, d.Watch.Run, d.keepUp, d.historyService(site, settings.History, admission.storage))

	if d.listener, err = net.Listen("tcp", settings.Link.Listen); err != nil {
		return nil, fmt.Errorf("understudy.link.listen: %w", err)
	}
	if err := d.addWeb(site, settings); err != nil {
		d.listener.Close()
		return nil, err
	}
	return d, nil
}

// Run serves until ctx ends. Every job is then back with Hadoop's speculator.
func (d *Daemon) Run(ctx context.Context) {
	d.options.Log.Info("serving", "link", d.LinkAddress(), "fingerprint", d.Fingerprint(),
		"policy", d.Settings().Policy, "dry_run", d.options.DryRun)
	d.readStopSwitch()
	var running sync.WaitGroup
	for _, service := range d.services {
		running.Go(func() { service(ctx) })
	}
	d.links.Serve(ctx, d.listener)
	running.Wait()
	d.options.Log.Info("stopped")
}

// LinkAddress is where plugins connect.
func (d *Daemon) LinkAddress() string { return d.listener.Addr().String() }

// Fingerprint is that of the link's certificate.
func (d *Daemon) Fingerprint() string { return *d.fingerprint.Load() }

// Settings are those in force.
func (d *Daemon) Settings() conf.Settings { return *d.settings.Load() }

// Paused reports whether the stop switch is on.
func (d *Daemon) Paused() bool { return d.paused.Load() }

// LinksRefused counts the links that were turned away or cut for a fault.
func (d *Daemon) LinksRefused() uint64 { return d.links.Refused() }

func (d *Daemon) openLinked(info jobs.Info) (link.Job, error) {
	job, err := d.Jobs.Open(info)
	if err != nil {
		return nil, err // and not a nil pointer in an interface
	}
	return job, nil
}

func (d *Daemon) keepUp(ctx context.Context) {
	tick := time.NewTicker(upkeepInterval)
	defer tick.Stop()
	var shared *yarn.Snapshot
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
		d.readStopSwitch()
		if latest := d.YARN.Snapshot(); latest != shared {
			shared = latest
			d.Jobs.WithCluster(func(cluster *speculator.Cluster) { share(latest, cluster) })
		}
	}
}

func (d *Daemon) readStopSwitch() {
	paused := d.stopSwitch.IsOn()
	d.Jobs.SetActing(!paused && !d.options.DryRun)
	switch was := d.paused.Swap(paused); {
	case paused && !was:
		d.options.Log.Warn("paused: every job is left to Hadoop's speculator until `understudy resume`")
	case was && !paused:
		d.options.Log.Info("resumed")
	}
}

// share tells the engine what the ResourceManager last said.
func share(snapshot *yarn.Snapshot, cluster *speculator.Cluster) {
	room := snapshot.Headroom
	cluster.Nodes = room.ActiveNodes
	// Some requests are pending for a moment even on an idle cluster.
	cluster.Full = snapshot.Fresh() && room.PendingContainers > 0 && room.AvailableMB < room.TotalMB/10
	for i := range snapshot.Nodes {
		cluster.Node(snapshot.Nodes[i].Host) // before any link can use the IDs up
	}
}
