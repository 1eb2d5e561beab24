package secure

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/credentials"

	"understudy/conf"
)

// ticketsInCache reads what kinit left, where MIT's tools would look for it.
func ticketsInCache(settings conf.KerberosSettings, profile *profile) (*credentials.CCache, error) {
	const advice = "set understudy.kerberos.keytab, or run kinit"
	uid := strconv.Itoa(os.Getuid())
	name := cmp.Or(os.Getenv("KRB5CCNAME"), profile.cacheName, "/tmp/krb5cc_%{uid}")
	name = strings.NewReplacer("%{uid}", uid, "%{euid}", uid).Replace(strings.TrimPrefix(name, "FILE:"))
	if kind, _, ok := strings.Cut(name, ":"); ok && !strings.Contains(kind, "/") {
		return nil, fmt.Errorf("the Kerberos ticket cache %s is not a file: %s with KRB5CCNAME=FILE:/tmp/krb5cc_%s", name, advice, uid)
	}
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, fmt.Errorf("no Kerberos credentials (%w): %s", err, advice)
	}
	tickets := &credentials.CCache{}
	if !decodes(tickets.Unmarshal, data) {
		return nil, fmt.Errorf("%s is not a Kerberos ticket cache, or is cut short: %s", name, advice)
	}
	holder := holderOf(tickets)
	if settings.Principal != "" && !isNamed(holder, settings.Principal) {
		return nil, fmt.Errorf("the ticket cache %s belongs to %s, not to %s: %s", name, holder, settings.Principal, advice)
	}
	if granting, ok := grantingTicket(tickets); !ok || time.Now().After(granting.EndTime) {
		return nil, fmt.Errorf("the Kerberos ticket of %s in %s has expired: %s", holder, name, advice)
	}
	return tickets, nil
}
