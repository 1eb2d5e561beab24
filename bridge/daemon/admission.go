package daemon

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"path"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"understudy/bridge/link"
	"understudy/bridge/storage"
	"understudy/bridge/yarn"
	"understudy/conf"
)

const (
	// lookupsPerSecond bounds the requests about jobs that the last poll did not show.
	lookupsPerSecond = 200
	proofsAtOnce     = 16
)

// An admission decides whether a link speaks for the job that it names.
type admission struct {
	client   *yarn.Client
	poller   *yarn.Poller
	settings *atomic.Pointer[conf.Settings]
	lookups  *rate.Limiter

	kerberos bool
	storage  storage.Options
	proofs   *semaphore.Weighted
}

func newAdmission(site *conf.Config, client *yarn.Client, poller *yarn.Poller, settings *atomic.Pointer[conf.Settings]) *admission {
	return &admission{
		client: client, poller: poller, settings: settings,
		lookups:  rate.NewLimiter(lookupsPerSecond, lookupsPerSecond),
		kerberos: site.Kerberised(),
		storage:  storage.Options{Hadoop: site.Map()},
		proofs:   semaphore.NewWeighted(proofsAtOnce),
	}
}

func (a *admission) admit(ctx context.Context, claim link.Claim) error {
	// An old poll will do, so that jobs can reconnect while the ResourceManager is away.
	app, polled := a.poller.Snapshot().Jobs[claim.JobID]
	if !polled || a.match(ctx, claim, app) != nil { // its AM may be new
		app, err := a.lookUp(ctx, claim.JobID)
		if err != nil {
			return err
		}
		if err := a.match(ctx, claim, app); err != nil {
			return err
		}
	}
	if a.kerberos {
		return a.proveUser(ctx, claim)
	}
	return nil
}

func (a *admission) lookUp(ctx context.Context, jobID string) (yarn.App, error) {
	if err := a.lookups.Wait(ctx); err != nil {
		return yarn.App{}, errors.New("too many new links at once")
	}
	app, err := a.client.Job(ctx, jobID)
	if status, ok := errors.AsType[*yarn.StatusError](err); ok && status.Status == http.StatusNotFound {
		return app, errors.New("the daemon's ResourceManager does not know the job")
	}
	if err != nil {
		// The poller logs the cause, which a stranger need not hear.
		return app, errors.New("the daemon cannot ask the ResourceManager about the job")
	}
	return app, nil
}

func (a *admission) match(ctx context.Context, claim link.Claim, app yarn.App) error {
	switch {
	case app.State != "RUNNING" || app.User != claim.User:
		return errors.New("the ResourceManager shows no such running job of this user")
	case a.kerberos || !a.settings.Load().Link.CheckHost:
		return nil
	}
	host, _, err := net.SplitHostPort(app.AMHostHTTPAddress)
	if err != nil {
		return errors.New("the ResourceManager hides the job's host from the daemon: give it view rights, or turn off understudy.link.check-host")
	}
	addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host) // a host with none matches none
	if !slices.ContainsFunc(addresses, func(address netip.Addr) bool { return sameHost(address.Unmap(), claim.Peer) }) {
		return fmt.Errorf("the link comes from %s, and the job's AM runs elsewhere (see understudy.link.check-host)", claim.Peer)
	}
	return nil
}

// sameHost allows for an AM on the daemon's own host, which may dial it by loopback.
func sameHost(am, peer netip.Addr) bool {
	if am == peer || !peer.IsLoopback() {
		return am == peer
	}
	own, _ := net.InterfaceAddrs() // without them only loopback matches
	return am.IsLoopback() || slices.ContainsFunc(own, func(address net.Addr) bool {
		network, ok := address.(*net.IPNet)
		return ok && network.IP.Equal(am.AsSlice())
	})
}

// proveUser has the plugin make folders on HDFS, which knows who made them.
func (a *admission) proveUser(ctx context.Context, claim link.Claim) error {
	dir, nonce := path.Join("/", a.settings.Load().Link.ProofDir), rand.Text()
	if err := claim.Challenge(dir, nonce); err != nil {
		return err
	}
	if err := a.proofs.Acquire(ctx, 1); err != nil {
		return errors.New("too many new links at once")
	}
	defer a.proofs.Release(1)
	files := storage.NewClient(ctx, a.storage)
	defer files.Close()
	inner := path.Join(dir, link.ProofPath(claim.JobID, nonce))
	return checkProof(files.Stat, inner, claim.User)
}

// checkProof needs a folder in which nobody else can have put the inner one.
func checkProof(stat func(storage.Path) (storage.Entry, error), inner, user string) error {
	const othersWrite = 0o022
	outer, err := stat(storage.Path{OnHDFS: true, Name: path.Dir(inner)})
	if err == nil {
		_, err = stat(storage.Path{OnHDFS: true, Name: inner})
	}
	if err != nil {
		return fmt.Errorf("cannot read the proof of the job's user under understudy.link.proof-dir: %w", err)
	}
	if outer.Owner != user || outer.Mode&othersWrite != 0 {
		return errors.New("the proof was not made by the job's user")
	}
	return nil
}
