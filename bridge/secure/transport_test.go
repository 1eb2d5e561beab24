package secure

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jcmturner/gokrb5/v8/service"
	"github.com/jcmturner/gokrb5/v8/spnego"
	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"

	"understudy/bench/cluster"
	"understudy/conf"
)

// A guardedServer admits callers as Hadoop's AuthenticationFilter does.
type guardedServer struct {
	*httptest.Server
	handshakes atomic.Int32
	era        atomic.Int32 // a cookie is good only in the era that it is from
}

func (r *realm) serve(page http.HandlerFunc) *guardedServer {
	s := &guardedServer{}
	cookie := func() string { return fmt.Sprintf(`hadoop.auth="u=understudy&e=%d&s=a+b/c="`, s.era.Load()) }
	admit := http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		s.handshakes.Add(1)
		w.Header().Set("Set-Cookie", cookie()+"; Path=/; HttpOnly")
		page(w, request)
	})
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if strings.Contains(request.Header.Get("Cookie"), cookie()) {
			page(w, request)
			return
		}
		keys, err := Keytab(conf.KerberosSettings{Keytab: r.webKeytab})
		if err != nil {
			r.t.Error(err)
			return
		}
		spnego.SPNEGOKRB5Authenticate(admit, keys, service.DecodePAC(false)).ServeHTTP(w, request)
	}))
	r.t.Cleanup(s.Close)
	return s
}

func hello(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "hello") }

func siteFile(pairs ...string) string {
	text := "<configuration>"
	for i := 0; i < len(pairs); i += 2 {
		text += fmt.Sprintf("<property><name>%s</name><value>%s</value></property>", pairs[i], pairs[i+1])
	}
	return text + "</configuration>"
}

func site(t *testing.T, pairs ...string) *conf.Config {
	t.Helper()
	config, err := conf.Load(filepath.Dir(write(t, "core-site.xml", siteFile(pairs...))))
	must(t, err)
	return config
}

func (r *realm) transport(servers ...string) *Transport {
	transport, err := NewTransport(site(r.t, "understudy.kerberos.keytab", r.settings.Keytab, "understudy.kerberos.config", r.Conf), servers)
	must(r.t, err)
	return transport
}

func get(transport *Transport, url string) error {
	response, err := (&http.Client{Transport: transport}).Get(url)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); string(body) != "hello" {
		return fmt.Errorf("%s: %s", response.Status, body)
	}
	return nil
}

func TestOneHandshakeServesUntilTheCookieExpires(t *testing.T) {
	r := newRealm(t)
	server := r.serve(hello)
	transport := r.transport(server.URL)
	for era := range int32(3) {
		server.era.Store(era)
		for range 20 {
			must(t, get(transport, server.URL+"/ws/v1/cluster"))
		}
	}
	if got := server.handshakes.Load(); got != 3 {
		t.Errorf("%d handshakes, want 3", got)
	}
	if got := r.logged("TGS_REQ"); got != 2 {
		t.Errorf("%d requests for tickets, want one for the address and one for its name", got)
	}
}

func TestARedirectReachesOnlyTheClustersServers(t *testing.T) {
	r := newRealm(t)
	outsider := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the outsider was called") }))
	defer outsider.Close()
	active := r.serve(hello)
	standby := r.serve(func(w http.ResponseWriter, request *http.Request) {
		http.Redirect(w, request, request.FormValue("to"), http.StatusTemporaryRedirect)
	})
	transport := r.transport(standby.URL, active.URL)

	for range 12 {
		must(t, get(transport, standby.URL+"/?to="+active.URL))
	}
	wantError(t, get(transport, standby.URL+"/?to="+outsider.URL), "is not one of the cluster's servers")
}

func TestACookieFromBehindTheProxyStaysThere(t *testing.T) {
	r := newRealm(t)
	server := r.serve(func(w http.ResponseWriter, request *http.Request) {
		if strings.HasPrefix(request.URL.Path, "/proxy/") {
			w.Header().Set("Set-Cookie", "hadoop.auth=from-a-job")
		}
		hello(w, request)
	})
	transport := r.transport(server.URL)
	for _, path := range []string{"/ws/a", "/proxy/a", "/ws/b"} {
		must(t, get(transport, server.URL+path))
	}
	if got := server.handshakes.Load(); got != 2 {
		t.Errorf("%d handshakes, want 2", got)
	}
}

func TestAServersNewKeyIsFollowed(t *testing.T) {
	r := newRealm(t)
	server := r.serve(hello)
	transport := r.transport(server.URL)
	var ahead *time.Duration
	transport.login, ahead = newLogin(r.settings)
	must(t, get(transport, server.URL))

	r.admin("ktadd", "-k", r.webKeytab, "HTTP/localhost")
	r.admin("ktremove", "-k", r.webKeytab, "HTTP/localhost", "old")
	server.era.Add(1)
	wantError(t, get(transport, server.URL), "refused the Kerberos ticket of understudy@", "HTTP/localhost")
	*ahead = refusalPause
	must(t, get(transport, server.URL))
}

func TestARefusalNamesItsCauseAndNotTheTicket(t *testing.T) {
	r := newRealm(t)
	for want, offset := range map[string]time.Duration{"Checksum failed": 0, "differ by 1h0m0s": time.Hour} {
		var requests atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			requests.Add(1)
			w.Header().Set("WWW-Authenticate", "Negotiate")
			w.Header().Set("Date", time.Now().Add(offset).UTC().Format(http.TimeFormat))
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprintf(w, "<title>GSSException: Checksum failed</title>%s", request.Header.Get("Authorization"))
		}))
		err := get(r.transport(server.URL), server.URL)
		server.Close()
		if wantError(t, err, want); strings.Contains(fmt.Sprint(err), "Negotiate") || requests.Load() != 2 {
			t.Errorf("after %d requests: %v", requests.Load(), err)
		}
	}
}

func TestAPlainClusterNeedsNoCredentials(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(hello))
	defer server.Close()
	absent := filepath.Join(t.TempDir(), "absent")
	transport, err := NewTransport(site(t, "understudy.kerberos.keytab", absent, conf.CAFileKey, absent), []string{server.URL})
	must(t, err)
	must(t, get(transport, server.URL))
}

// serveTLS starts a server whose certificate names host, and returns its URL and authority.
func serveTLS(t *testing.T, host string) (string, *x509.Certificate) {
	t.Helper()
	authority, err := cluster.NewAuthority()
	must(t, err)
	certificate, err := cluster.ServerCertificate(authority, host)
	must(t, err)
	server := httptest.NewUnstartedServer(http.HandlerFunc(hello))
	server.TLS = &tls.Config{Certificates: []tls.Certificate{*certificate}}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.URL, authority.Leaf
}

func pemOf(certificate *x509.Certificate) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw}))
}

func siteTrusting(t *testing.T, store []byte, password string) *conf.Config {
	client := siteFile("ssl.client.truststore.location", write(t, "all.jks", string(store)), "ssl.client.truststore.password", password)
	return site(t, "hadoop.ssl.client.conf", "../"+filepath.Base(filepath.Dir(write(t, "ssl.xml", client)))+"/ssl.xml")
}

func TestAPrivateAuthorityIsTrustedInEachForm(t *testing.T) {
	url, authority := serveTLS(t, "127.0.0.1")
	otherURL, otherAuthority := serveTLS(t, "rm.understudy.test")
	p12, err := pkcs12.Modern.EncodeTrustStore([]*x509.Certificate{authority}, "changeit")
	must(t, err)
	var jks bytes.Buffer
	store := keystore.New()
	must(t, store.SetTrustedCertificateEntry("ca", keystore.TrustedCertificateEntry{Certificate: keystore.Certificate{Type: "X509", Content: authority.Raw}}))
	must(t, store.Store(&jks, []byte("changeit")))
	caFile := func(text string) *conf.Config { return site(t, conf.CAFileKey, write(t, "ca.pem", text)) }
	try := func(config *conf.Config, url string) error {
		transport, err := NewTransport(config, []string{url})
		if err != nil {
			return err
		}
		return get(transport, url)
	}

	must(t, try(caFile(pemOf(authority)), url))
	must(t, try(caFile("\ufeff"+strings.ReplaceAll(pemOf(authority)+pemOf(otherAuthority), "\n", "\r\n")), url))
	must(t, try(siteTrusting(t, p12, "changeit"), url))
	must(t, try(siteTrusting(t, jks.Bytes(), "changeit"), url))

	wantError(t, try(site(t), url), "unknown authority", conf.CAFileKey)
	wantError(t, try(caFile(pemOf(otherAuthority)), url), "unknown authority")
	wantError(t, try(caFile(pemOf(otherAuthority)), otherURL), "cannot validate certificate for 127.0.0.1")
	wantError(t, try(caFile(jks.String()), url), "holds no PEM certificate")
	wantError(t, try(siteTrusting(t, p12, "wrong"), url), "all.jks", "password")
	wantError(t, try(siteTrusting(t, jks.Bytes(), "wrong"), url), "all.jks", "password")
}
