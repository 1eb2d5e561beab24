package secure

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jcmturner/gokrb5/v8/spnego"

	"understudy/conf"
)

const (
	authCookie = "hadoop.auth"
	// usualClockSkew is the most that Kerberos allows by default.
	usualClockSkew = 5 * time.Minute
	// errorPageBytes holds the title of Jetty's error page.
	errorPageBytes = 8 << 10
)

var gssFailure = regexp.MustCompile(`GSSException[^<\n]{0,200}`)

// A Transport sends requests without a body to a cluster's own web servers,
// and to no other. It answers a Kerberos challenge once, and then reuses
// Hadoop's cookie.
type Transport struct {
	base    *http.Transport
	servers []string
	login   *Login

	mu      sync.Mutex
	cookies map[string]*http.Cookie // by sessionOf
}

// NewTransport returns a Transport to servers, which are base URLs such as "https://rm1:8090".
func NewTransport(config *conf.Config, servers []string) (*Transport, error) {
	t := &Transport{
		// Not the default transport: like Hadoop's clients, ignore HTTP_PROXY.
		base:    &http.Transport{MaxIdleConnsPerHost: 8, IdleConnTimeout: 30 * time.Second},
		servers: servers,
		login:   LoginFor(conf.ReadKerberos(config.Lookup)),
		cookies: map[string]*http.Cookie{},
	}
	// Many plain clusters name a trust store that does not exist.
	if slices.ContainsFunc(servers, func(server string) bool { return strings.HasPrefix(server, "https:") }) {
		roots, err := trustedRoots(config)
		if err != nil {
			return nil, err
		}
		t.base.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	return t, nil
}

// CloseIdleConnections is called by http.Client's method of that name.
func (t *Transport) CloseIdleConnections() { t.base.CloseIdleConnections() }

// RoundTrip implements http.RoundTripper.
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	server := request.URL.Scheme + "://" + request.URL.Host
	if !slices.ContainsFunc(t.servers, func(own string) bool { return strings.EqualFold(own, server) }) {
		return nil, fmt.Errorf("%.200q is not one of the cluster's servers", server)
	}
	session := sessionOf(server, request.URL.Path)
	first := request.Clone(request.Context())
	if cookie := t.cookie(session); cookie != nil {
		first.AddCookie(cookie)
	}
	response, err := t.send(first)
	if err != nil || !asksForKerberos(response) {
		return response, err
	}
	readErrorPage(response)
	return t.negotiate(request.Clone(request.Context()), session)
}

// sessionOf keeps /proxy apart from /ws: behind the proxy a job's owner writes
// the replies, and could hand out another user's cookie.
func sessionOf(server, path string) string {
	top, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	return strings.ToLower(server) + "/" + top
}

func (t *Transport) cookie(session string) *http.Cookie {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.cookies[session]
}

func (t *Transport) negotiate(request *http.Request, session string) (*http.Response, error) {
	ticket, err := t.login.Ticket(request.Context(), "HTTP/_HOST", request.URL.Hostname())
	if err != nil {
		return nil, err
	}
	if err := spnego.SetSPNEGOHeader(ticket.Client, request, ticket.Service); err != nil {
		return nil, explain(err)
	}
	response, err := t.send(request)
	if err != nil {
		return nil, err
	}
	for _, cookie := range response.Cookies() {
		if cookie.Name == authCookie && cookie.Value != "" {
			t.mu.Lock()
			defer t.mu.Unlock()
			t.cookies[session] = cookie
			return response, nil
		}
	}
	// Hadoop answers a bad ticket with 403 and no cookie, and a lack of rights with both.
	if status := response.StatusCode; status == http.StatusUnauthorized || status == http.StatusForbidden {
		t.login.Refused()
		return nil, fmt.Errorf("the server refused the Kerberos ticket of %s for %s: %s", ticket.Holder, ticket.Service, whyRefused(response))
	}
	return response, nil
}

func (t *Transport) send(request *http.Request) (*http.Response, error) {
	response, err := t.base.RoundTrip(request)
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		err = fmt.Errorf("%w: name the cluster's certificate authority in understudy.tls.ca-file", err)
	}
	return response, err
}

func asksForKerberos(response *http.Response) bool {
	return response.StatusCode == http.StatusUnauthorized &&
		slices.ContainsFunc(response.Header.Values("WWW-Authenticate"), func(offer string) bool { return strings.HasPrefix(offer, "Negotiate") })
}

// readErrorPage also frees the connection for the next request.
func readErrorPage(response *http.Response) []byte {
	defer response.Body.Close()
	page, _ := io.ReadAll(io.LimitReader(response.Body, errorPageBytes)) // a part will do
	return page
}

func whyRefused(response *http.Response) string {
	page := readErrorPage(response)
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil && time.Since(date).Abs() > usualClockSkew {
		return fmt.Sprintf("its clock and this machine's differ by %s: set the clocks", time.Since(date).Abs().Round(time.Minute))
	}
	if failure := gssFailure.Find(page); failure != nil {
		return fmt.Sprintf("%q", failure)
	}
	return fmt.Sprintf("HTTP %d; its log has the cause", response.StatusCode)
}
