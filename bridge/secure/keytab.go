package secure

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/messages"

	"understudy/conf"
)

// Keytab reads the daemon's keytab, for a server that accepts SPNEGO. Keys
// rotate, so read it again when a ticket cannot be decrypted.
func Keytab(settings conf.KerberosSettings) (*keytab.Keytab, error) {
	if settings.Keytab == "" {
		return nil, errors.New("understudy.kerberos.keytab is not set")
	}
	data, err := os.ReadFile(strings.TrimPrefix(settings.Keytab, "FILE:"))
	if err != nil {
		return nil, fmt.Errorf("understudy.kerberos.keytab: %w", err)
	}
	keys := keytab.New()
	if !decodes(keys.Unmarshal, data) || len(keys.Entries) == 0 {
		return nil, fmt.Errorf("%s is not a keytab, or is empty or cut short", settings.Keytab)
	}
	return keys, nil
}

// decodes drops gokrb5's errors, which quote the keys, and its panics on a short file.
func decodes(unmarshal func([]byte) error, data []byte) (ok bool) {
	defer func() { _ = recover() }()
	return unmarshal(slices.Clip(data)) == nil
}

// ticketsByKeytab asks the KDC for a ticket-granting ticket.
func ticketsByKeytab(settings conf.KerberosSettings, profile *profile) (*credentials.CCache, error) {
	keys, err := Keytab(settings)
	if err != nil {
		return nil, err
	}
	principal, err := choosePrincipal(keys, settings.Principal)
	if err != nil {
		return nil, fmt.Errorf("the keytab %s %w", settings.Keytab, err)
	}
	tickets, err := askKDC(newestKeys(keys, principal), profile)
	if err != nil {
		return nil, fmt.Errorf("cannot log in as %s with the keytab %s: %w", principal, settings.Keytab, err)
	}
	return tickets, nil
}

// choosePrincipal finds the one that is wanted, or else the only one that is not a web server's.
func choosePrincipal(keys *keytab.Keytab, wanted string) (string, error) {
	var all []string
	for _, entry := range keys.Entries {
		all = append(all, entry.Principal.String())
	}
	slices.Sort(all)
	all = slices.Compact(all)
	fitting := slices.DeleteFunc(slices.Clone(all), func(principal string) bool {
		if wanted == "" {
			return len(all) > 1 && strings.HasPrefix(principal, "HTTP/")
		}
		return !isNamed(principal, wanted)
	})
	switch {
	case len(fitting) == 1:
		return fitting[0], nil
	case len(fitting) == 0 && wanted != "":
		return "", fmt.Errorf("has no key for %s, only for %s", wanted, strings.Join(all, ", "))
	}
	return "", fmt.Errorf("has keys for %s: name one in understudy.kerberos.principal", strings.Join(all, ", "))
}

// isNamed lets wanted leave out the realm, and have _HOST for this machine's short or full name.
func isNamed(principal, wanted string) bool {
	name, realm, _ := strings.Cut(principal, "@")
	wantedName, wantedRealm, hasRealm := strings.Cut(wanted, "@")
	if hasRealm && realm != wantedRealm {
		return false
	}
	machine, _ := os.Hostname() // if empty, _HOST matches nothing
	here := serviceOn(wantedName, machine)
	return name == here || here != wantedName && strings.HasPrefix(name, here+".")
}

// newestKeys keeps one principal's keys of the highest version. gokrb5 would go by their dates.
func newestKeys(keys *keytab.Keytab, principal string) *keytab.Keytab {
	newest := keytab.New()
	for _, entry := range keys.Entries {
		switch {
		case entry.Principal.String() != principal:
		case len(newest.Entries) == 0 || entry.KVNO > newest.Entries[0].KVNO:
			newest.Entries = append(newest.Entries[:0], entry)
		case entry.KVNO == newest.Entries[0].KVNO:
			newest.Entries = append(newest.Entries, entry)
		}
	}
	return newest
}

func askKDC(keys *keytab.Keytab, profile *profile) (*credentials.CCache, error) {
	var held []int32
	for _, entry := range keys.Entries {
		held = append(held, entry.Key.KeyType)
	}
	isHeld := func(aes int32) bool { return slices.Contains(held, aes) }
	usable := slices.DeleteFunc(slices.Clone(aesTypes), func(aes int32) bool { return !isHeld(aes) })
	if len(usable) == 0 {
		return nil, errors.New("it has no AES key, and Understudy uses no weaker cipher")
	}
	// The KDC answers in the first cipher; the others may still serve for the session.
	profile.LibDefaults.DefaultTktEnctypeIDs = slices.Concat(usable, slices.DeleteFunc(slices.Clone(aesTypes), isHeld))

	who := keys.Entries[0].Principal
	c := client.NewWithKeytab(strings.Join(who.Components, "/"), who.Realm, keys, profile.Config, client.DisablePAFXFAST(true))
	request, err := messages.NewASReqForTGT(who.Realm, profile.Config, c.Credentials.CName())
	if err != nil {
		return nil, err
	}
	reply, err := c.ASExchange(who.Realm, request, 0)
	if err != nil {
		return nil, explain(err)
	}
	granted := reply.DecryptedEncPart
	entry := &credentials.Credential{Key: granted.Key, AuthTime: granted.AuthTime, StartTime: granted.StartTime, EndTime: granted.EndTime}
	entry.Server.Realm, entry.Server.PrincipalName = granted.SRealm, granted.SName
	tickets := &credentials.CCache{Credentials: []*credentials.Credential{entry}}
	tickets.DefaultPrincipal.Realm, tickets.DefaultPrincipal.PrincipalName = reply.CRealm, reply.CName
	entry.Ticket, err = reply.Ticket.Marshal()
	return tickets, err
}
