package doctor

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"slices"
	"strings"

	"understudy/bridge/daemon"
	"understudy/bridge/link"
	"understudy/bridge/setup"
	"understudy/conf"
)

func (d doctor) fingerprint() (path, fingerprint string, err error) {
	if path, err = d.settings.CertificatePath(); err != nil {
		return "", "", err
	}
	certificate, err := link.LoadCertificate(path)
	if err != nil {
		return path, "", err
	}
	return path, link.Fingerprint(certificate), nil
}

func (d doctor) certificate(context.Context) []Finding {
	const check = "certificate"
	path, fingerprint, err := d.fingerprint()
	switch {
	case errors.Is(err, fs.ErrNotExist) && d.settings.Link.Certificate == "":
		return found(check, Warning, "there is none yet at "+path, "Run `understudy setup` as the daemon's user.")
	case err != nil:
		return found(check, Failed, err.Error(), "Run this as the daemon's user, and check understudy.link.certificate and understudy.state-dir.")
	}
	if info, err := os.Stat(path); err == nil && info.Mode()&0o007 != 0 {
		return found(check, Failed, "every user can reach the key in "+path, "Run: chmod 600 "+path)
	}
	if trusted := d.settings.Job.Fingerprints; len(trusted) > 0 && !slices.Contains(trusted, fingerprint) {
		return found(check, Failed, "jobs do not trust "+path, "Add "+fingerprint+" to "+conf.FingerprintsKey+" on the clients.")
	}
	return found(check, OK, path+" has the fingerprint "+fingerprint, "")
}

// links dials the daemons as a plugin would, or else the one that these settings start.
func (d doctor) links(ctx context.Context) (findings []Finding) {
	const check = "link"
	addresses, trusted, status := d.settings.Job.Daemons, d.settings.Job.Fingerprints, Failed
	if d.site.Written(conf.DaemonsKey) == "" {
		addresses, status = []string{d.settings.Link.Listen}, Warning // no job depends on it yet
	}
	if _, own, err := d.fingerprint(); err == nil && len(trusted) == 0 {
		trusted = []string{own}
	}
	for _, address := range addresses {
		client, err := link.Dial(ctx, address, trusted...)
		if _, unreachable := errors.AsType[*net.OpError](err); unreachable {
			findings = append(findings, Finding{check, status, "no daemon answers: " + err.Error(), "Start `understudy serve`, and check understudy.link.listen and any firewall."})
		} else if err != nil {
			findings = append(findings, Finding{check, Failed, address + ": " + err.Error(), "Run `understudy setup` beside that daemon, and use the fingerprint that it writes."})
		} else {
			client.Close()
			findings = append(findings, Finding{check, OK, "a trusted daemon answers at " + address, ""})
		}
	}
	if stopSwitch, err := daemon.NewStopSwitch(d.settings); err == nil && stopSwitch.IsOn() {
		findings = append(findings, Finding{"stop switch", Warning, "the daemon is paused while " + string(stopSwitch) + " exists or is hidden", "Run `understudy resume` as the daemon's user."})
	}
	return findings
}

// rollOut looks for the mistakes in a client's settings that fail jobs, or leave them unhelped.
func (d doctor) rollOut(context.Context) []Finding {
	const check, fix = "roll-out", "Use all of the clients.xml that `understudy setup` writes."
	class, _ := d.site.Lookup(conf.SpeculatorClassKey)
	switch {
	case class != conf.PluginClass && strings.Contains(strings.ToLower(class), "understudy"):
		return found(check, Failed, d.site.Origin(conf.SpeculatorClassKey).String()+": "+class+" is no class of the plugin, so every job would fail", "Write "+conf.PluginClass+".")
	case class != conf.PluginClass:
		return found(check, OK, "these files do not load the plugin, so jobs opt in one by one", "")
	case len(d.settings.Job.Fingerprints) == 0:
		return found(check, Failed, conf.FingerprintsKey+" is not set, so the plugin trusts no daemon", fix)
	case !strings.Contains(d.site.Written(setup.ClasspathKey), "understudy"):
		return found(check, Warning, setup.ClasspathKey+" does not name the plugin's jar; a job that cannot find it fails", fix)
	}
	return found(check, OK, "jobs submitted with these files load the plugin", "")
}
