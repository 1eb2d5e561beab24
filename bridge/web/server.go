// Package web serves the dashboard, its JSON API, metrics and health checks.
// It only reads. See docs/dashboard.md and docs/api.md.
package web

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/net/netutil"

	"understudy/bridge/audit"
	"understudy/bridge/jobs"
	"understudy/bridge/watch"
	"understudy/bridge/yarn"
	"understudy/conf"
)

// These keep viewers from taking the files, memory and processors that links need.
const (
	maxConnections = 256
	viewsAtOnce    = 2
	maxHeaderBytes = 96 << 10 // an Active Directory ticket can be 64 KiB
	requestTime    = 30 * time.Second
)

// Sources are what the dashboard shows.
type Sources struct {
	Jobs    *jobs.Registry
	Cluster func() *yarn.Snapshot
	Watch   Watcher
	Audit   *audit.Audit // of the finished jobs that MayAudit allows
	Daemon  func() DaemonState
}

// A Watcher is what the dashboard needs of a watch.Watcher.
type Watcher interface {
	Status(jobID string) (watch.Status, bool)
	Totals() watch.Totals
}

// DaemonState is what only the daemon knows.
type DaemonState struct {
	Policy         string
	DryRun, Paused bool
	LinksRefused   uint64
}

// A Server is safe for concurrent use.
type Server struct {
	sources       Sources
	log           *slog.Logger
	started       time.Time
	historyServer string

	gate     *gate
	turns    chan struct{} // held while a view is built, and not while it is sent
	listener net.Listener
	scheme   string
}

// New checks the settings and takes the port, which Run gives back.
func New(site *conf.Config, settings conf.Settings, sources Sources, log *slog.Logger) (*Server, error) {
	s := &Server{sources: sources, log: log, started: time.Now(), turns: make(chan struct{}, viewsAtOnce), scheme: "http"}
	s.historyServer, _ = site.HistoryServer() // without it, pages have no link there
	address, err := net.ResolveTCPAddr("tcp", settings.Web.Listen)
	if err != nil {
		return nil, fmt.Errorf("understudy.web.listen: %w", err)
	}
	certificate := settings.Web.Certificate
	if certificate != "" {
		if _, err := loadCertificate(certificate); err != nil {
			return nil, err
		}
	} else if !address.IP.IsLoopback() {
		return nil, fmt.Errorf("understudy.web.listen is %s, which other hosts can reach, so the dashboard needs TLS: set understudy.web.certificate", settings.Web.Listen)
	}
	if s.gate, err = newGate(site, settings, address.IP.IsLoopback(), log); err != nil {
		return nil, err
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("understudy.web.listen: %w", err)
	}
	s.listener = netutil.LimitListener(listener, maxConnections)
	if certificate != "" {
		// It is read at each handshake, so that a renewed one needs no restart.
		s.scheme, s.listener = "https", tls.NewListener(s.listener, &tls.Config{
			GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return loadCertificate(certificate) },
		})
	}
	return s, nil
}

func loadCertificate(path string) (*tls.Certificate, error) {
	certificate, err := tls.LoadX509KeyPair(path, path)
	if err != nil {
		return nil, fmt.Errorf("understudy.web.certificate: cannot read a certificate and its key from %s: %w", path, err)
	}
	return &certificate, nil
}

// URL is the dashboard's address, with no slash at its end.
func (s *Server) URL() string { return s.scheme + "://" + s.listener.Addr().String() }

// Run serves until ctx ends.
func (s *Server) Run(ctx context.Context) {
	server := &http.Server{
		Handler: s.handler(), MaxHeaderBytes: maxHeaderBytes,
		ReadTimeout: requestTime / 3, WriteTimeout: requestTime, IdleTimeout: requestTime,
		ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelDebug), // mostly strangers' failed handshakes
	}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	s.log.LogAttrs(ctx, slog.LevelInfo, "dashboard", slog.String("url", s.URL()), s.gate.describe())
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		s.log.Error("the dashboard has stopped; jobs are not affected", "err", err)
	}
}

// MayAudit reports whether all who can see the audit may see a finished job.
// They may not if it turns ACLs on for itself, on a site that leaves them off.
func (s *Server) MayAudit(job *conf.Config) bool {
	return job == nil || s.gate.rules.mapReduce || !isOn(job, conf.ACLsEnabledKey)
}

func (s *Server) handler() http.Handler {
	guarded := http.NewServeMux()
	guarded.Handle("GET /api/v1/cluster", asJSON(s, s.cluster))
	guarded.Handle("GET /api/v1/jobs", asJSON(s, s.jobList))
	guarded.Handle("GET /api/v1/jobs/{id}", asJSON(s, s.job))
	guarded.Handle("GET /api/v1/nodes", asJSON(s, s.nodes))
	guarded.Handle("GET /api/v1/history", asJSON(s, s.history))
	guarded.Handle("GET /metrics", s.metrics())
	s.routePages(guarded)

	all := http.NewServeMux()
	all.HandleFunc("GET /healthz", s.healthy)
	all.HandleFunc("GET /readyz", s.ready)
	all.Handle("/", s.gate.guard(guarded))
	return withSafeHeaders(all)
}

func withSafeHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy",
			"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "+
				"form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

// healthy takes the lock that every link needs, so it hangs if they do.
func (s *Server) healthy(w http.ResponseWriter, _ *http.Request) {
	s.sources.Jobs.Totals()
	fmt.Fprintln(w, "ok")
}

// ready needs the ResourceManager, without which no new job is admitted. Anyone may ask, so it gives no cause.
func (s *Server) ready(w http.ResponseWriter, r *http.Request) {
	if !s.sources.Cluster().Fresh() {
		http.Error(w, "cannot read the ResourceManager", http.StatusServiceUnavailable)
		return
	}
	s.healthy(w, r)
}
