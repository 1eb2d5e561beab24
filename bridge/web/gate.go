package web

import (
	"context"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"understudy/conf"
)

// A viewer is who is asking. The zero viewer has not signed in.
type viewer struct {
	operator bool   // holds the token, and sees all
	user     string // signed in with Kerberos, as Hadoop would name them
	groups   []string
}

type viewerKey struct{}

func viewerOf(r *http.Request) viewer {
	who, _ := r.Context().Value(viewerKey{}).(viewer)
	return who
}

func withViewer(r *http.Request, who viewer) *http.Request {
	return r.WithContext(context.WithValue(r.Context(), viewerKey{}, who))
}

// A gate decides who is asking. It sets no cookie, since a browser would send one to every port of the host.
type gate struct {
	rules    viewRules
	token    tokenFile // "" if nobody needs to sign in
	kerberos *kerberos // nil without SPNEGO
	log      *slog.Logger
}

func newGate(site *conf.Config, settings conf.Settings, loopback bool, log *slog.Logger) (g *gate, err error) {
	g = &gate{rules: newViewRules(site), log: log}
	// Every user of this host can reach loopback, so it is open only if Hadoop's own pages are.
	web := settings.Web
	if loopback && !hidesJobs(site) && web.SignIn == "auto" && web.TokenFile == "" && web.Keytab == "" {
		return g, nil
	}
	if g.token, err = newTokenFile(settings); err != nil {
		return nil, err
	}
	if web.Keytab != "" {
		g.kerberos, err = newKerberos(site, web.Keytab, log)
	}
	return g, err
}

func (g *gate) describe() slog.Attr {
	if g.token == "" {
		return slog.String("sign_in", "none")
	}
	return slog.GroupAttrs("sign_in", slog.String("token_file", string(g.token)), slog.Bool("spnego", g.kerberos != nil))
}

func (g *gate) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, credentials, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		switch {
		case g.token == "" && !isLoopbackName(r.Host):
			// A page elsewhere can point its own name at loopback, and would then read the replies.
			http.Error(w, "This dashboard answers only at localhost. To reach it by another name, set understudy.web.sign-in to always.", http.StatusMisdirectedRequest)
		case g.token == "":
			next.ServeHTTP(w, r)
		case g.kerberos != nil && scheme == "Negotiate":
			g.kerberos.serve(w, r, next)
		case g.holdsToken(r, scheme, credentials):
			next.ServeHTTP(w, withViewer(r, viewer{operator: true}))
		default:
			g.challenge(w)
		}
	})
}

func isLoopbackName(hostAndPort string) bool {
	host := (&url.URL{Host: hostAndPort}).Hostname()
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

// holdsToken also takes it as a password, for which a browser has a prompt.
func (g *gate) holdsToken(r *http.Request, scheme, credentials string) bool {
	_, offered, ok := r.BasicAuth()
	if strings.EqualFold(scheme, "Bearer") {
		offered, ok = credentials, true
	}
	if !ok {
		return false
	}
	matches, err := g.token.matches(offered)
	if err != nil {
		g.log.Warn("cannot check a viewer's token", "err", err)
	}
	return matches
}

func (g *gate) challenge(w http.ResponseWriter) {
	text := "Sign in with any user name, and the dashboard's token as the password. The daemon's log says which file holds it."
	if g.kerberos != nil {
		w.Header().Add("WWW-Authenticate", "Negotiate")
		text += " A Kerberos ticket will also do."
	}
	w.Header().Add("WWW-Authenticate", `Basic realm="Understudy", charset="UTF-8"`)
	http.Error(w, text, http.StatusUnauthorized)
}
