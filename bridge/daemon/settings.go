package daemon

import (
	"crypto/tls"
	"reflect"

	"understudy/bridge/link"
	"understudy/conf"
	"understudy/speculator"
)

// Certificate returns the link's certificate. Unless the settings name one, the first call makes it.
func Certificate(settings conf.Settings) (tls.Certificate, error) {
	path, err := settings.CertificatePath()
	switch {
	case err != nil:
		return tls.Certificate{}, err
	case settings.Link.Certificate != "":
		return link.LoadCertificate(path)
	}
	return link.EnsureCertificate(path)
}

// Reload puts a new policy and new link settings in force, without dropping a
// link. After an error the old ones stand.
func (d *Daemon) Reload(wanted conf.Settings) error {
	next := d.Settings()
	listen := next.Link.Listen
	next.Policy, next.Link, next.Job = wanted.Policy, wanted.Link, wanted.Job
	next.Link.Listen = listen
	if err := d.apply(next); err != nil {
		return err
	}
	d.options.Log.Info("settings reloaded", "policy", next.Policy, "fingerprint", d.Fingerprint())
	if !reflect.DeepEqual(next, wanted) {
		d.options.Log.Warn("some changed settings need a restart: a reload covers understudy.policy and understudy.link.*, but for the address")
	}
	return nil
}

func (d *Daemon) apply(settings conf.Settings) error {
	policy, err := speculator.PolicyNamed(settings.Policy)
	if err != nil {
		return err
	}
	certificate, err := Certificate(settings)
	if err != nil {
		return err
	}
	d.Jobs.SetPolicy(policy)
	d.links.SetOptions(link.Options{Certificate: certificate, Lease: settings.Link.Lease, MaxPerHost: settings.Link.MaxPerHost})
	d.fingerprint.Store(new(link.Fingerprint(certificate)))
	d.settings.Store(&settings)
	return nil
}
