package simcluster

import (
	"io"
	"log/slog"
	"maps"

	"understudy/bench/cluster"
	"understudy/bridge/daemon"
	"understudy/conf"
)

// WriteSite writes the site files of a daemon that serves this cluster from free
// ports of loopback and keeps its state beside them. More properties override.
func (c *Cluster) WriteSite(dir string, more map[string]string) error {
	properties := map[string]string{
		"yarn.resourcemanager.webapp.address": c.address,
		"understudy.state-dir":                dir,
		"understudy.link.listen":              "127.0.0.1:0",
		"understudy.web.listen":               "127.0.0.1:0",
		"understudy.link.max-per-host":        "20000", // every AM is on this host
		"understudy.history.enabled":          "false", // there is no HDFS
		"understudy.watch.enabled":            "false", // nor a web proxy
	}
	maps.Copy(properties, more)
	return cluster.WriteSiteFiles(dir, properties)
}

// NewDaemon returns a daemon for this process to run, with its files in dir.
func (c *Cluster) NewDaemon(dir string, warnings io.Writer) (*daemon.Daemon, error) {
	if err := c.WriteSite(dir, map[string]string{"understudy.yarn.poll-interval": "1s"}); err != nil {
		return nil, err
	}
	site, err := conf.Load(dir)
	if err != nil {
		return nil, err
	}
	settings, err := site.Settings()
	if err != nil {
		return nil, err
	}
	log := slog.New(slog.NewTextHandler(warnings, &slog.HandlerOptions{Level: slog.LevelWarn}))
	return daemon.New(site, settings, daemon.Options{Log: log})
}
