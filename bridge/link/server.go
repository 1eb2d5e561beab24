package link

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/netip"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/time/rate"

	"understudy/bridge/jobs"
	"understudy/speculator"
)

// maxLinks leaves room for every job to reconnect before its old link has gone.
const maxLinks = 2 * jobs.MaxJobs

// A Job is what a link feeds. It is a *jobs.Job, outside of tests.
type Job interface {
	Node(host string) speculator.NodeID
	Observe(reports []speculator.Report) error
	Answer(id speculator.AttemptID, action speculator.Action, outcome jobs.Outcome)
	Decide(now time.Duration) (jobs.Decision, error)
	Close()
}

// A Claim is a link's word that it speaks for a job.
type Claim struct {
	JobID, User string
	Peer        netip.Addr
	// Challenge has the plugin make, as its user and inside dir, the folders of ProofPath.
	Challenge func(dir, nonce string) error
}

// ProofPath is the folder that answers a challenge, relative to the challenge's dir.
func ProofPath(jobID, nonce string) string { return ".understudy-" + jobID + "-" + nonce + "/" + nonce }

// Options can change while a Server runs.
type Options struct {
	Certificate tls.Certificate
	Lease       time.Duration
	MaxPerHost  int
}

// A Server takes links from plugins. Set its fields and call SetOptions before Serve.
type Server struct {
	// Admit says why a claim is refused. The plugin is told, and logs it.
	Admit func(ctx context.Context, claim Claim) error
	Open  func(info jobs.Info) (Job, error)
	Log   *slog.Logger

	options atomic.Pointer[Options]
	refused atomic.Uint64
	seats   seats

	mu      sync.Mutex
	links   int
	perHost map[netip.Addr]int
}

// SetOptions takes effect at each link's next batch, and for the certificate at the next connection.
func (s *Server) SetOptions(options Options) { s.options.Store(&options) }

// Refused counts the links that were turned away or cut for a fault.
func (s *Server) Refused() uint64 { return s.refused.Load() }

// Serve returns once ctx has ended and every link is closed, which hands each
// job back to Hadoop's speculator. It closes the listener.
func (s *Server) Serve(ctx context.Context, listener net.Listener) {
	s.perHost = map[netip.Addr]int{}
	config := &tls.Config{
		MinVersion:             tls.VersionTLS12, // Java 8 gained 1.3 late
		SessionTicketsDisabled: true,
		GetCertificate:         func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return &s.options.Load().Certificate, nil },
	}
	// A refused plugin tries again every two seconds, and must not flood the log.
	warnings := rate.NewLimiter(rate.Every(10*time.Second), 20)
	var links sync.WaitGroup
	defer links.Wait()
	context.AfterFunc(ctx, func() { listener.Close() })
	for ctx.Err() == nil {
		conn, err := listener.Accept()
		if err != nil {
			s.pauseAfter(ctx, err)
			continue
		}
		links.Go(func() {
			defer conn.Close()
			defer context.AfterFunc(ctx, func() { conn.Close() })()
			err := s.handle(ctx, conn, config)
			if ctx.Err() != nil || isGoodbye(err) {
				return
			}
			s.refused.Add(1)
			if warnings.Allow() {
				s.Log.Warn("link refused", "from", conn.RemoteAddr().String(), "err", err)
			}
		})
	}
}

func (s *Server) pauseAfter(ctx context.Context, acceptErr error) {
	select {
	case <-ctx.Done():
	case <-time.After(time.Second):
		s.Log.Warn("cannot accept a link", "err", acceptErr)
	}
}

func (s *Server) handle(ctx context.Context, conn net.Conn, config *tls.Config) (err error) {
	defer func() {
		if fault := recover(); fault != nil { // one job must not take the others down
			s.Log.Error("internal error on a link", "err", fmt.Sprint(fault), "stack", string(debug.Stack()))
			err = errors.New("internal error")
		}
	}()
	address, _ := netip.ParseAddrPort(conn.RemoteAddr().String()) // a pipe has none
	peer := address.Addr().Unmap()
	defer func() { _ = s.count(peer, -1) }() // only an arrival can be refused
	if err := s.count(peer, 1); err != nil {
		return err // before the handshake, which is the costly part
	}
	secure := tls.Server(conn, config)
	session := &session{server: s, conn: conn, frames: newFrames(secure), peer: peer}
	err = session.run(ctx)
	if secure.ConnectionState().HandshakeComplete && !isGoodbye(err) {
		session.refuse(err)
	}
	return err
}

func (s *Server) count(peer netip.Addr, change int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.links += change
	s.perHost[peer] += change
	switch limit := s.options.Load().MaxPerHost; {
	case s.perHost[peer] == 0:
		delete(s.perHost, peer)
	case s.perHost[peer] > limit:
		return fmt.Errorf("more than %d links from one host (understudy.link.max-per-host)", limit)
	case s.links > maxLinks:
		return fmt.Errorf("more than %d links", maxLinks)
	}
	return nil
}

// isGoodbye is true of the ways in which a sound link ends.
func isGoodbye(err error) bool {
	for _, goodbye := range []error{
		io.EOF, io.ErrUnexpectedEOF, io.ErrClosedPipe, net.ErrClosed, syscall.ECONNRESET, syscall.EPIPE,
		jobs.ErrReplaced, jobs.ErrResumed,
	} {
		if errors.Is(err, goodbye) {
			return true
		}
	}
	return false
}
