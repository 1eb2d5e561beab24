package daemon

import (
	"understudy/bridge/web"
	"understudy/conf"
)

// WebAddress is the dashboard's URL, with no slash at its end, or "" if it is turned off.
func (d *Daemon) WebAddress() string {
	if d.web == nil {
		return ""
	}
	return d.web.URL()
}

func (d *Daemon) addWeb(site *conf.Config, settings conf.Settings) (err error) {
	if !settings.Web.Enabled {
		return nil
	}
	sources := web.Sources{Jobs: d.Jobs, Cluster: d.YARN.Snapshot, Watch: d.Watch, Audit: d.Audit, Daemon: func() web.DaemonState {
		return web.DaemonState{Policy: d.Settings().Policy, DryRun: d.options.DryRun, Paused: d.Paused(), LinksRefused: d.LinksRefused()}
	}}
	if d.web, err = web.New(site, settings, sources, d.options.Log); err != nil {
		return err
	}
	d.services = append(d.services, d.web.Run)
	return nil
}
