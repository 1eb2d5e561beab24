package cluster

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/http/httputil"
	"sync/atomic"

	"github.com/jcmturner/gokrb5/v8/spnego"
)

// A gateway gives a daemon's web server one plain URL, which asks for no
// Kerberos and outlasts a failover, so that tests read every kind of cluster alike.
type gateway struct {
	addresses []string // of the daemon, then of its standby
	promoted  atomic.Bool
	security  *security
	transport *http.Transport
}

// webURL returns the URL of a role's web server, through a gateway if it needs one.
func (c *Cluster) webURL(role string, addresses ...string) (string, error) {
	if len(addresses) == 1 && !c.options.Secure {
		return "http://" + addresses[0], nil
	}
	listener, err := net.Listen("tcp", anyPort)
	if err != nil {
		return "", err
	}
	g := &gateway{addresses: addresses, security: &c.security, transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: c.security.roots}}}
	c.gateways[role] = g
	server := &http.Server{Handler: &httputil.ReverseProxy{
		Rewrite:   g.rewrite,
		Transport: g,
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, err.Error(), http.StatusBadGateway)
		},
	}}
	go func() { _ = server.Serve(listener) }() // it ends only when closed
	context.AfterFunc(c.alive, func() { _ = server.Close() })
	return "http://" + listener.Addr().String(), nil
}

func (g *gateway) rewrite(r *httputil.ProxyRequest) {
	r.Out.Host, r.Out.URL.Scheme, r.Out.URL.Host = "", "http", g.addresses[0]
	if g.promoted.Load() {
		r.Out.URL.Host = g.addresses[1]
	}
}

func (g *gateway) RoundTrip(request *http.Request) (*http.Response, error) {
	if g.security.login != nil {
		request.URL.Scheme = "https"
		if err := spnego.SetSPNEGOHeader(g.security.login, request, webPrincipal); err != nil {
			return nil, err
		}
	}
	return g.transport.RoundTrip(request)
}
