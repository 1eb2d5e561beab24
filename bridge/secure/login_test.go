package secure

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"understudy/bench/cluster"
	"understudy/conf"
)

// A realm is a real KDC that knows the daemon and one web server.
type realm struct {
	*cluster.KDC
	t         *testing.T
	settings  conf.KerberosSettings
	webKeytab string
}

func newRealm(t *testing.T) *realm {
	t.Helper()
	kdc, err := cluster.StartKDC(t.Context())
	if errors.Is(err, cluster.ErrNoKDC) {
		t.Skip(err)
	}
	must(t, err)
	t.Cleanup(kdc.Stop)
	r := &realm{KDC: kdc, t: t}
	r.settings = conf.KerberosSettings{Keytab: r.keytab("understudy"), Config: kdc.Conf}
	r.webKeytab = r.keytab("HTTP/localhost")
	return r
}

func (r *realm) keytab(principals ...string) string {
	r.t.Helper()
	file, err := r.AddKeytab(r.t.Context(), principals...)
	must(r.t, err)
	return file
}

func (r *realm) admin(command ...string) {
	r.t.Helper()
	must(r.t, r.Admin(r.t.Context(), command...))
}

// logged counts the lines of the KDC's log that hold all the words.
func (r *realm) logged(words ...string) (count int) {
	for line := range strings.Lines(string(read(r.t, filepath.Join(r.Dir, "kdc.log")))) {
		if holdsAll(line, words) {
			count++
		}
	}
	return count
}

func holdsAll(text string, words []string) bool {
	for _, word := range words {
		if !strings.Contains(text, word) {
			return false
		}
	}
	return true
}

// newLogin has a clock that runs ahead of the KDC's by what the pointer holds.
func newLogin(settings conf.KerberosSettings) (*Login, *time.Duration) {
	ahead := new(time.Duration)
	return &Login{settings: settings, now: func() time.Time { return time.Now().Add(*ahead) }}, ahead
}

func webTicket(t *testing.T, login *Login) error {
	_, err := login.Ticket(t.Context(), "HTTP/_HOST", "localhost")
	return err
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, words ...string) {
	t.Helper()
	if err == nil || !holdsAll(err.Error(), words) {
		t.Errorf("error = %v, want one with %q", err, words)
	}
}

func read(t *testing.T, file string) []byte {
	t.Helper()
	data, err := os.ReadFile(file)
	must(t, err)
	return data
}

func write(t *testing.T, file, text string) string {
	t.Helper()
	if !filepath.IsAbs(file) {
		file = filepath.Join(t.TempDir(), file)
	}
	must(t, os.WriteFile(file, []byte(text), 0o600))
	return file
}

func TestManyCallersShareOneLoginAndOneTicket(t *testing.T) {
	r := newRealm(t)
	var callers sync.WaitGroup
	for range 20 {
		callers.Go(func() {
			ticket, err := LoginFor(r.settings).Ticket(t.Context(), "HTTP/_HOST@"+cluster.Realm, "LocalHost.")
			if err != nil || ticket.Service != "HTTP/localhost" || ticket.Holder != "understudy@"+cluster.Realm {
				t.Errorf("ticket of %q for %q, %v", ticket.Holder, ticket.Service, err)
			}
		})
	}
	callers.Wait()
	if logins, tickets := r.logged("AS_REQ", "ISSUE"), r.logged("TGS_REQ"); logins != 1 || tickets != 1 {
		t.Errorf("%d logins and %d tickets, want 1 of each", logins, tickets)
	}
}

func TestALoginOutlivesItsTicketsAndItsKey(t *testing.T) {
	r := newRealm(t)
	r.admin("modprinc", "-maxlife", "2s", "-maxrenewlife", "0s", "understudy")
	login, _ := newLogin(r.settings)
	must(t, webTicket(t, login))
	r.admin("ktadd", "-k", r.settings.Keytab, "understudy") // rotates the key

	tick := time.NewTicker(50 * time.Millisecond)
	defer tick.Stop()
	for end := login.session.expires.Add(time.Second); (<-tick.C).Before(end); {
		must(t, webTicket(t, login))
	}
	if !login.session.expires.After(time.Now()) {
		t.Error("the ticket in use has expired")
	}
}

func TestOldTicketsBridgeAnOutageAndALoginFollowsIt(t *testing.T) {
	r := newRealm(t)
	login, ahead := newLogin(r.settings)
	must(t, webTicket(t, login))
	working := string(read(t, r.Conf))
	write(t, r.Conf, strings.ReplaceAll(working, r.Address, hangsUp(t)))

	*ahead = 20 * time.Hour
	must(t, webTicket(t, login))
	*ahead = 25 * time.Hour
	wantError(t, webTicket(t, login), "no KDC answers")

	write(t, r.Conf, working)
	*ahead += failurePause
	must(t, webTicket(t, login))
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// hangsUp returns the address of a KDC that drops each connection.
func hangsUp(t *testing.T) string {
	listener := listen(t)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	return listener.Addr().String()
}

func TestASilentKDCDoesNotHoldUpACaller(t *testing.T) {
	r := newRealm(t)
	write(t, r.Conf, strings.ReplaceAll(string(read(t, r.Conf)), r.Address, listen(t).Addr().String()))
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := LoginFor(r.settings).Principal(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("error = %v", err)
	}
}

func TestAStaleKeyIsNotTriedOverAndOver(t *testing.T) {
	r := newRealm(t)
	r.admin("cpw", "-randkey", "understudy")
	login, _ := newLogin(r.settings)
	for range 10 {
		wantError(t, webTicket(t, login), "understudy@"+cluster.Realm, r.settings.Keytab, "export the keytab again")
	}
	if tries := r.logged("PREAUTH_FAILED"); tries != 1 {
		t.Errorf("%d tries, want 1", tries)
	}
}

func TestAFailedLoginNamesItsCause(t *testing.T) {
	r := newRealm(t)
	after := func(name string, command ...string) string {
		keytab := r.keytab(name)
		r.admin(append(command, name)...)
		return keytab
	}
	unchecked := after("unchecked", "modprinc", "-requires_preauth")
	r.admin("cpw", "-randkey", "unchecked")
	weak := filepath.Join(r.Dir, "weak")
	r.admin("addprinc", "-randkey", "weak")
	r.admin("ktadd", "-k", weak, "-e", "arcfour-hmac", "weak")

	for want, settings := range map[string]conf.KerberosSettings{
		"understudy.kerberos.keytab: open":        {Keytab: filepath.Join(r.Dir, "absent")},
		"is not a keytab":                         {Keytab: r.Conf},
		"no key for ann, only for understudy@":    {Keytab: r.settings.Keytab, Principal: "ann"},
		"no key for understudy@OTHER":             {Keytab: r.settings.Keytab, Principal: "understudy@OTHER"},
		"name one in understudy.kerberos.princip": {Keytab: r.keytab("a", "b")},
		"does not know this principal":            {Keytab: after("gone", "delprinc", "-force")},
		"locked or disabled":                      {Keytab: after("locked", "modprinc", "-allow_tix")},
		"this principal has expired":              {Keytab: after("old", "modprinc", "-expire", "yesterday")},
		"key has expired":                         {Keytab: after("oldkey", "modprinc", "-pwexpire", "yesterday")},
		"not the one that the KDC holds":          {Keytab: unchecked},
		"no AES key":                              {Keytab: weak},
	} {
		settings.Config = r.Conf
		_, err := LoginFor(settings).Principal(t.Context())
		wantError(t, err, want)
	}
	_, err := LoginFor(r.settings).Ticket(t.Context(), "nn/_HOST", "localhost")
	wantError(t, err, "nn/localhost", "does not know this service")
}

func TestAWrongClockIsNamed(t *testing.T) {
	r := newRealm(t)
	synctest.Test(t, func(t *testing.T) { // where it is the year 2000
		login, _ := newLogin(r.settings)
		wantError(t, webTicket(t, login), "set the clocks")
	})
}

func TestThePrincipalIsFoundAsPeopleNameIt(t *testing.T) {
	r := newRealm(t)
	machine, err := os.Hostname()
	must(t, err)
	here := "daemon/" + strings.ToLower(machine) + ".understudy.test"
	shared := r.keytab(here, "daemon/elsewhere.understudy.test")
	sha2 := filepath.Join(r.Dir, "sha2")
	r.admin("addprinc", "-randkey", "+requires_preauth", "modern")
	r.admin("ktadd", "-k", sha2, "-e", "aes256-sha2", "modern")

	for settings, want := range map[conf.KerberosSettings]string{
		{Keytab: shared, Principal: "daemon/_HOST"}:             here,
		{Keytab: shared, Principal: here + "@" + cluster.Realm}: here,
		{Keytab: r.keytab("HTTP/dashboard", "web")}:             "web",
		{Keytab: "FILE:" + sha2}:                                "modern",
	} {
		settings.Config = r.Conf
		if got, err := LoginFor(settings).Principal(t.Context()); got != want+"@"+cluster.Realm {
			t.Errorf("%+v logs in as %q, %v; want %s", settings, got, err, want)
		}
	}
}

func TestATicketCacheIsReadAgainAfterKinit(t *testing.T) {
	r := newRealm(t)
	t.Setenv("KRB5CCNAME", "KEYRING:persistent:1000")
	login, ahead := newLogin(conf.KerberosSettings{Config: r.Conf})
	wantError(t, webTicket(t, login), "is not a file", "KRB5CCNAME=FILE:")

	t.Setenv("KRB5CCNAME", "FILE:"+filepath.Join(r.Dir, "understudy.ccache"))
	*ahead += failurePause
	wantError(t, webTicket(t, login), "no Kerberos credentials", "run kinit")

	_, err := r.Kinit(t.Context(), "understudy", r.settings.Keytab)
	must(t, err)
	*ahead += failurePause
	must(t, webTicket(t, login))

	other, _ := newLogin(conf.KerberosSettings{Config: r.Conf, Principal: "ann"})
	wantError(t, webTicket(t, other), "belongs to understudy@")
	synctest.Test(t, func(t *testing.T) {
		<-time.After(200 * 365 * 24 * time.Hour)
		late, _ := newLogin(conf.KerberosSettings{Config: r.Conf})
		wantError(t, webTicket(t, late), "has expired")
	})
}

func TestAFileCutShortGivesAnErrorWithoutItsKeys(t *testing.T) {
	r := newRealm(t)
	cache, err := r.Kinit(t.Context(), "understudy", r.settings.Keytab)
	must(t, err)
	keys, err := Keytab(r.settings)
	must(t, err)
	key := keys.Entries[0].Key.KeyValue[:8]
	cut := filepath.Join(r.Dir, "cut")
	t.Setenv("KRB5CCNAME", cut)

	for keytab, whole := range map[string][]byte{cut: read(t, r.settings.Keytab), "": read(t, cache)} {
		for length := range len(whole) {
			write(t, cut, string(whole[:length]))
			// A cut between two entries leaves a file that works.
			if _, err := logIn(conf.KerberosSettings{Keytab: keytab, Config: r.Conf}); err != nil {
				if text := fmt.Sprint(err); !strings.Contains(text, cut) || bytes.Contains([]byte(text), key) {
					t.Fatalf("cut at %d: %q", length, text)
				}
			}
		}
	}
}
