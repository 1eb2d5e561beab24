// Package rig runs the daemon in this process, beside a loopback cluster, and
// sets jobs up to link to it.
package rig

import (
	"context"
	"io"
	"log/slog"
	"maps"
	"os"

	"understudy/bench/cluster"
	"understudy/bench/maven"
	"understudy/bench/workload"
	"understudy/bridge/daemon"
	"understudy/bridge/plugin"
	"understudy/conf"
)

// Options shape the daemon. The zero value gives the defaults, on free ports, with no log.
type Options struct {
	daemon.Options
	Adjust   func(settings *conf.Settings)
	Progress io.Writer // told if the plugin has to be built
}

// A Rig is a running daemon.
type Rig struct {
	*daemon.Daemon
	Plugin Plugin
	// Stop waits for the daemon to end, as it also does with Start's context.
	Stop func()
}

// A Plugin is what a job needs in order to link to a daemon.
type Plugin struct {
	Jar         string
	Daemons     string // host:port, with commas between several
	Fingerprint string
}

// PluginJar returns the plugin's jar, which is built on first need.
func PluginJar(ctx context.Context, progress io.Writer) (string, error) {
	return maven.Jar(ctx, plugin.Sources, progress)
}

// Properties returns a copy of a job's properties, with those that load the plugin.
func (p Plugin) Properties(job map[string]string) map[string]string {
	properties := map[string]string{
		conf.SpeculatorClassKey: conf.PluginClass,
		conf.DaemonsKey:         p.Daemons,
		conf.FingerprintsKey:    p.Fingerprint,
	}
	maps.Copy(properties, job)
	return properties
}

// Attach returns the workload with the plugin shipped and loaded.
func (p Plugin) Attach(spec workload.Spec) workload.Spec {
	spec.Properties = p.Properties(spec.Properties)
	spec.LibJars = append([]string{p.Jar}, spec.LibJars...)
	return spec
}

// Start runs a daemon from the cluster's own site files.
func Start(ctx context.Context, c *cluster.Cluster, options Options) (*Rig, error) {
	jar, err := PluginJar(ctx, options.Progress)
	if err != nil {
		return nil, err
	}
	site, err := conf.Load(c.ConfDir)
	if err != nil {
		return nil, err
	}
	settings, err := site.Settings()
	if err != nil {
		return nil, err
	}
	if settings.StateDir, err = os.MkdirTemp(c.Dir, "understudy-"); err != nil {
		return nil, err
	}
	settings.Link.Listen, settings.Web.Listen = "127.0.0.1:0", "127.0.0.1:0"
	if options.Adjust != nil {
		options.Adjust(&settings)
	}
	if options.Log == nil {
		options.Log = slog.New(slog.DiscardHandler)
	}
	d, err := daemon.New(site, settings, options.Options)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		d.Run(ctx)
	}()
	return &Rig{d, Plugin{jar, d.LinkAddress(), d.Fingerprint()}, func() { cancel(); <-stopped }}, nil
}
