// Package secure holds what a secure cluster asks of its clients: a Kerberos
// login that stays fresh, SPNEGO, and trust in a private certificate authority.
// No key, ticket or cookie ever enters one of its errors. See docs/kerberos.md.
package secure

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"strings"
	"sync"
	"time"

	"understudy/conf"
)

const (
	// failurePause keeps a bad key or a dead KDC from being tried by every request.
	failurePause = 10 * time.Second
	// refusalPause is the least time between logins that a server's refusals cause.
	refusalPause = time.Minute
)

// A Login is one principal's standing with the KDC. It logs in on first need,
// and again, from files read afresh, once half of its ticket's life is gone.
// It is safe for concurrent use, and runs nothing in the background.
type Login struct {
	settings conf.KerberosSettings
	now      func() time.Time

	// mu is held during each exchange with the KDC, which gokrb5 cannot run side by side.
	mu        sync.Mutex
	session   *session // nil before the first success
	lastTry   time.Time
	nextTry   time.Time
	lastError error
}

var logins = struct {
	sync.Mutex
	bySettings map[conf.KerberosSettings]*Login
}{bySettings: map[conf.KerberosSettings]*Login{}}

// LoginFor returns the process's one Login for these settings, so that all
// clients share its tickets. It reads no file yet.
func LoginFor(settings conf.KerberosSettings) *Login {
	logins.Lock()
	defer logins.Unlock()
	if logins.bySettings[settings] == nil {
		logins.bySettings[settings] = &Login{settings: settings, now: time.Now}
	}
	return logins.bySettings[settings]
}

// Principal logs in if need be, and returns the full name of who is logged in.
func (l *Login) Principal(ctx context.Context) (string, error) {
	return withSession(ctx, l, func(s *session) (string, error) { return holderOf(s.tickets), nil })
}

// Ticket gets a ticket for a service such as "nn/_HOST" on a host. As in
// Hadoop, an address or an alias stands for the host's canonical name.
func (l *Login) Ticket(ctx context.Context, service, host string) (Ticket, error) {
	service, _, _ = strings.Cut(service, "@") // krb5.conf and the KDC's referrals give the realm
	written := serviceOn(service, host)
	return withSession(ctx, l, func(s *session) (Ticket, error) {
		ticket, err := s.ticket(cmp.Or(s.aliases[written], written))
		if err == nil {
			return ticket, nil
		}
		if !isUnknownService(err) {
			l.hasten()
		} else if canonical := serviceOn(service, canonicalName(ctx, host)); canonical != written {
			if ticket, err := s.ticket(canonical); err == nil {
				s.aliases[written] = canonical
				return ticket, nil
			}
		}
		return Ticket{}, fmt.Errorf("no Kerberos ticket for %s: %w", written, explain(err))
	})
}

// Refused tells the Login that a server did not take its ticket. The server's
// key may have changed, so it soon drops its tickets and logs in again.
func (l *Login) Refused() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.hasten()
}

func (l *Login) hasten() {
	if soon := l.lastTry.Add(refusalPause); soon.Before(l.nextTry) {
		l.nextTry = soon
	}
}

// withSession runs use once logged in. gokrb5 takes no context,
// so when ctx ends the work is left to its own time-outs.
func withSession[T any](ctx context.Context, l *Login, use func(*session) (T, error)) (T, error) {
	var result, none T
	done := make(chan error, 1)
	go func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		err := ctx.Err()
		if err == nil {
			err = l.refresh()
		}
		if err == nil {
			result, err = use(l.session)
		}
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, fmt.Errorf("waiting for the Kerberos KDC: %w", ctx.Err())
	}
}

// refresh logs in if that is due. After a failure the old tickets serve until they expire.
func (l *Login) refresh() error {
	if !l.now().Before(l.nextTry) {
		next, err := logIn(l.settings)
		l.lastTry, l.lastError = l.now(), err
		l.nextTry = l.lastTry.Add(failurePause)
		if err == nil {
			l.session, l.nextTry = next, l.lastTry.Add(next.expires.Sub(l.lastTry)/2)
		}
	}
	if l.lastError != nil && l.session != nil && l.now().Before(l.session.expires) {
		return nil
	}
	return l.lastError
}

func serviceOn(service, host string) string {
	return strings.Replace(service, "/_HOST", "/"+strings.ToLower(strings.TrimSuffix(host, ".")), 1)
}

// canonicalName is the name that a host's address maps back to, or else host.
func canonicalName(ctx context.Context, host string) string {
	addresses, err := net.DefaultResolver.LookupHost(ctx, host)
	if err != nil {
		return host
	}
	names, _ := net.DefaultResolver.LookupAddr(ctx, addresses[0]) // no names on failure
	return append(names, host)[0]
}
