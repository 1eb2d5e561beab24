package storage

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/colinmarc/hdfs/v2"

	"understudy/bridge/secure"
	"understudy/conf"
)

// connectWithKerberos connects to the one NameNode in options.
func (c *Client) connectWithKerberos(options hdfs.ClientOptions) (*hdfs.Client, error) {
	if options.KerberosServicePrincipleName == "" {
		return nil, errors.New("the cluster uses Kerberos, but dfs.namenode.kerberos.principal is not set")
	}
	login := secure.LoginFor(conf.ReadKerberos(func(key string) (string, bool) {
		value, ok := c.options.Hadoop[key]
		return value, ok
	}))
	host, _, err := net.SplitHostPort(options.Addresses[0])
	if err != nil {
		return nil, err
	}
	ticket, err := login.Ticket(c.ctx, options.KerberosServicePrincipleName, host)
	if err != nil {
		return nil, err
	}
	options.KerberosClient, options.KerberosServicePrincipleName = ticket.Client, ticket.Service
	options.NamenodeDialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := c.dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return &sealedConn{Conn: conn, key: ticket.Key, least: leastProtection(c.options.Hadoop["hadoop.rpc.protection"])}, nil
	}
	client, err := hdfs.NewClient(options)
	if err != nil && strings.Contains(err.Error(), "SaslException") {
		login.Refused()
		// The NameNode tells only its own log why.
		return nil, fmt.Errorf("the NameNode refused the Kerberos ticket for %s: check dfs.namenode.kerberos.principal and the clocks", ticket.Service)
	}
	return client, err
}
