package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"understudy/bridge/feed"
	"understudy/bridge/history"
	"understudy/bridge/secure"
	"understudy/bridge/storage"
	"understudy/bridge/watch"
	"understudy/bridge/yarn"
	"understudy/conf"
)

const recentJobs = 20

func (d doctor) configuration(context.Context) []Finding {
	const check = "configuration"
	speculation, _ := d.site.Speculation() // the caller has checked it
	switch {
	case len(d.site.Files()) == 0:
		return found(check, Warning, "no site files, so every setting is a default", "Point --conf-dir or HADOOP_CONF_DIR at the folder that holds yarn-site.xml.")
	case !speculation.Map && !speculation.Reduce:
		return found(check, Warning, "speculation is off for maps and reduces, so Hadoop loads no plugin",
			"Set mapreduce.map.speculative and mapreduce.reduce.speculative to true for the jobs that should get backups.")
	}
	return found(check, OK, fmt.Sprintf("%d site files read", len(d.site.Files())), "")
}

func (d doctor) kerberos(ctx context.Context) []Finding {
	const check = "Kerberos"
	if !d.site.Kerberised() {
		return found(check, OK, "the cluster does not use it", "")
	}
	settings := conf.ReadKerberos(d.site.Lookup)
	principal, err := secure.LoginFor(settings).Principal(ctx)
	const useKeytab = "Set understudy.kerberos.keytab to a keytab that this user can read"
	switch {
	case err != nil:
		return found(check, Failed, err.Error(), useKeytab+"; docs/kerberos.md explains each message.")
	case settings.Keytab == "":
		return found(check, Warning, "logged in as "+principal+" from a ticket cache, which will expire", useKeytab+".")
	}
	return found(check, OK, "logged in as "+principal, "")
}

func (d doctor) resourceManager(ctx context.Context) []Finding {
	const check = "ResourceManager"
	options, err := yarn.OptionsFrom(d.site)
	if err != nil {
		return found(check, Failed, err.Error(), "Mend the setting that is named.")
	}
	client := yarn.NewClient(options)
	defer client.Close()
	manager, err := client.Active(ctx)
	var apps []yarn.App
	if err == nil {
		apps, err = client.RunningJobs(ctx)
	}
	if err != nil {
		return found(check, Failed, err.Error(), "Check that it is running, and that this host can reach yarn.resourcemanager.webapp.address.")
	}
	detail := fmt.Sprintf("Hadoop %s at %s, running %d MapReduce jobs", manager.HadoopVersion, manager.URL, len(apps))
	if slices.ContainsFunc(apps, func(app yarn.App) bool { return app.AMHostHTTPAddress == "" }) {
		return found(check, Warning, detail+", some of which it hides", "Give the daemon's user the right to view applications, as through yarn.admin.acl.")
	}
	return found(check, OK, detail, "")
}

// history also says, from the latest jobs' own settings, why any ran without Understudy.
func (d doctor) history(ctx context.Context) []Finding {
	const check = "history folders"
	causes := map[string]int{}
	jobs, ready := 0, 0
	note := func(job *history.Job, config *conf.Config) {
		jobs++
		cause, text := watch.NotRead, "its configuration could not be read"
		if config != nil {
			cause, text = watch.Explain(config, [2]int{len(job.Maps), len(job.Reduces)}, job.Uber)
		}
		if cause == watch.NotLinked {
			ready++
		} else {
			causes[text]++
		}
	}
	settings := d.settings.History
	settings.MaxJobs = recentJobs
	finished, err := feed.New(d.site, settings, storage.Options{Hadoop: d.site.Map()}, note, slog.New(slog.DiscardHandler))
	if err == nil {
		err = finished.Once(ctx)
	}
	_, done, _ := d.site.HistoryDirs() // an error is feed's too
	status := Failed
	if !settings.Enabled {
		status = Warning
	}
	switch {
	case errors.Is(err, fs.ErrPermission):
		return found(check, status, err.Error(), "Add the daemon's user to the group of the history folders.")
	case err != nil:
		return found(check, status, err.Error(), "Check fs.defaultFS and mapreduce.jobhistory.done-dir, and that this host can reach the NameNode and DataNodes.")
	case jobs == 0:
		return found(check, Warning, "no recent job in "+done, "If jobs have run, give mapreduce.jobhistory.done-dir the JobHistory server's value.")
	}
	return append(found(check, OK, done+" can be read", ""), recentJobsFinding(jobs, ready, causes))
}

func recentJobsFinding(jobs, ready int, causes map[string]int) Finding {
	parts := []string{fmt.Sprintf("%d of the last %d loaded the plugin and could get backups", ready, jobs)}
	for _, cause := range slices.Sorted(maps.Keys(causes)) {
		parts = append(parts, fmt.Sprintf("%d did not, because %s", causes[cause], cause))
	}
	finding := Finding{Check: "recent jobs", Status: OK, Detail: strings.Join(parts, "; ")}
	if ready == 0 {
		finding.Status, finding.Fix = Warning, "Opt a job in with the one-job.xml that `understudy setup` writes; docs/troubleshooting.md covers the other causes."
	}
	return finding
}
