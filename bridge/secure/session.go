package secure

import (
	"errors"
	"time"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/types"

	"understudy/conf"
)

// A session lasts as long as one ticket-granting ticket.
type session struct {
	tickets *credentials.CCache
	expires time.Time
	client  *client.Client    // keeps the tickets that it fetches
	aliases map[string]string // services as the KDC knows them, by the names that it does not
}

// logIn gives gokrb5 tickets but never the keys. It then starts no renewal of
// its own, which can stick for good after an outage of the KDC.
func logIn(settings conf.KerberosSettings) (*session, error) {
	profile, err := readProfile(settings.Config)
	if err != nil {
		return nil, err
	}
	source := ticketsInCache
	if settings.Keytab != "" {
		source = ticketsByKeytab
	}
	tickets, err := source(settings, profile)
	if err != nil {
		return nil, err
	}
	granting, ok := grantingTicket(tickets)
	if !ok {
		return nil, errors.New("the KDC gave no ticket-granting ticket for the principal's realm")
	}
	c, err := client.NewFromCCache(tickets, profile.Config)
	return &session{tickets: tickets, expires: granting.EndTime, client: c, aliases: map[string]string{}}, err
}

// A Ticket admits a principal to one service.
type Ticket struct {
	Holder  string
	Service string // such as "nn/host.example.com"
	Key     types.EncryptionKey
	// Client is for libraries that want one. It always finds this very ticket,
	// even if the KDC's clock is ahead, and so never waits for the KDC.
	Client *client.Client
}

func (s *session) ticket(service string) (Ticket, error) {
	ticket, key, err := s.client.GetServiceTicket(service)
	if err != nil {
		return Ticket{}, err
	}
	entry := &credentials.Credential{Key: key, EndTime: s.expires}
	if entry.Ticket, err = ticket.Marshal(); err != nil {
		return Ticket{}, err
	}
	entry.Server.PrincipalName = ticket.SName
	granting, _ := grantingTicket(s.tickets)
	only := &credentials.CCache{DefaultPrincipal: s.tickets.DefaultPrincipal, Credentials: []*credentials.Credential{granting, entry}}
	c, err := client.NewFromCCache(only, s.client.Config)
	return Ticket{Holder: holderOf(only), Service: ticket.SName.PrincipalNameString(), Key: key, Client: c}, err
}

func grantingTicket(tickets *credentials.CCache) (*credentials.Credential, bool) {
	return tickets.GetEntry(types.NewPrincipalName(nametype.KRB_NT_SRV_INST, "krbtgt/"+tickets.GetClientRealm()))
}

func holderOf(tickets *credentials.CCache) string {
	return tickets.GetClientPrincipalName().PrincipalNameString() + "@" + tickets.GetClientRealm()
}
