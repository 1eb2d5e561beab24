package web

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jcmturner/goidentity/v6"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/service"
	"github.com/jcmturner/gokrb5/v8/spnego"

	"understudy/bridge/secure"
	"understudy/conf"
)

const (
	groupsKeptFor   = 5 * time.Minute // as in Hadoop
	groupLookupTime = 5 * time.Second
)

// kerberos signs viewers in by SPNEGO, afresh for each request.
type kerberos struct {
	keytab string
	names  nameRules
	groups *hostGroups // nil if the cluster's groups are not the host's
	log    *slog.Logger
}

func newKerberos(site *conf.Config, keytab string, log *slog.Logger) (k *kerberos, err error) {
	k = &kerberos{keytab: keytab, log: log}
	if _, err := k.keys(); err != nil {
		return nil, err
	}
	rules, _ := site.Lookup(nameRulesKey)
	if k.names, err = parseNameRules(rules); err != nil {
		return nil, err
	}
	if mapping, _ := site.Lookup("hadoop.security.group.mapping"); mapping == "" || strings.Contains(mapping, "UnixGroups") {
		k.groups = &hostGroups{}
	}
	return k, nil
}

// keys are read at each use, since they rotate. A ticket for another service in the file admits nobody.
func (k *kerberos) keys() (*keytab.Keytab, error) {
	all, err := secure.Keytab(conf.KerberosSettings{Keytab: k.keytab})
	if err != nil {
		return nil, fmt.Errorf("understudy.web.keytab: %w", err)
	}
	keys := keytab.New()
	for _, entry := range all.Entries {
		if strings.HasPrefix(entry.Principal.String(), "HTTP/") {
			keys.Entries = append(keys.Entries, entry)
		}
	}
	if len(keys.Entries) == 0 {
		return nil, fmt.Errorf("understudy.web.keytab: %s has no key for a principal HTTP/<host>", k.keytab)
	}
	return keys, nil
}

func (k *kerberos) serve(w http.ResponseWriter, r *http.Request, next http.Handler) {
	keys, err := k.keys()
	if err != nil {
		k.log.Warn("cannot check a viewer's ticket", "err", err)
		http.Error(w, "The daemon cannot read its keytab.", http.StatusServiceUnavailable)
		return
	}
	admit := func(w http.ResponseWriter, r *http.Request) {
		identity := goidentity.FromHTTPRequestContext(r)
		user := k.names.userOf(identity.UserName(), identity.Domain(), keys.Entries[0].Principal.Realm)
		if user == "" {
			http.Error(w, fmt.Sprintf("No rule in %s gives %s@%s a user name.", nameRulesKey, identity.UserName(), identity.Domain()), http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, withViewer(r, viewer{user: user, groups: k.groups.of(user)}))
	}
	// gokrb5 cannot decode the authorization data of a current MIT KDC.
	spnego.SPNEGOKRB5Authenticate(http.HandlerFunc(admit), keys, service.DecodePAC(false)).ServeHTTP(w, r)
}

// hostGroups asks id(1), as Hadoop does: a static binary cannot ask the host's name services itself.
type hostGroups struct {
	mu     sync.Mutex
	since  time.Time
	byUser map[string][]string
}

func (h *hostGroups) of(user string) []string {
	if h == nil {
		return nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Since(h.since) > groupsKeptFor {
		h.since, h.byUser = time.Now(), map[string][]string{}
	}
	groups, known := h.byUser[user]
	// id would take a name of digits for a user ID.
	if !known && strings.Trim(user, "+0123456789") != "" {
		ctx, cancel := context.WithTimeout(context.Background(), groupLookupTime)
		defer cancel()
		// With -z, a name such as "domain admins" stays one group. A user unknown here has none.
		names, _ := exec.CommandContext(ctx, "id", "-Gnz", "--", user).Output()
		groups = slices.DeleteFunc(strings.Split(string(names), "\x00"), func(name string) bool { return name == "" })
		h.byUser[user] = groups
	}
	return groups
}
