package daemon

import (
	"context"

	"understudy/bridge/audit"
	"understudy/bridge/feed"
	"understudy/bridge/history"
	"understudy/bridge/storage"
	"understudy/conf"
)

// historyService returns what feeds finished jobs to the engine and the audit.
// Priors only sharpen the policy, so no fault here stops the daemon.
func (d *Daemon) historyService(site *conf.Config, settings conf.HistorySettings, hdfs storage.Options) func(context.Context) {
	return func(ctx context.Context) {
		if !settings.Enabled {
			return
		}
		finished, err := feed.New(site, settings, hdfs, d.learn, d.options.Log)
		if err != nil {
			d.options.Log.Warn("cannot read job history; working without its priors", "err", err)
			return
		}
		finished.Run(ctx)
	}
}

func (d *Daemon) learn(job *history.Job, config *conf.Config) {
	d.Jobs.Learn(job.ForEngine(config, d.Jobs.Node))
	if d.web == nil || d.web.MayAudit(config) {
		d.Audit.Add(audit.Examine(job, config))
	}
}
