package cluster

import (
	"context"
	"crypto/rand"
	"crypto/x509"
	"errors"
	"os"
	"path/filepath"

	kerberos "github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"software.sslmate.com/src/go-pkcs12"
)

// The principals of a secure cluster.
const (
	hadoopPrincipal     = "hadoop/localhost" // of every Hadoop daemon
	webPrincipal        = "HTTP/localhost"
	jobUser             = "ann"
	understudyPrincipal = "understudy/localhost"
)

// historyGroup owns the history folders. Being in it is Understudy's only right.
const historyGroup = "history"

// security is what a cluster in secure mode has beside its daemons.
type security struct {
	properties  map[string]string
	ticketCache string // of the cluster's User
	login       *kerberos.Client
	roots       *x509.CertPool
}

// secure starts the KDC, and writes the keytabs and key stores.
func (c *Cluster) secure(ctx context.Context) (err error) {
	dir := filepath.Join(c.Dir, "kdc")
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	if c.KDC, err = startKDC(ctx, c.group, dir); err != nil {
		return err
	}
	hadoopKeytab, hadoopErr := c.KDC.AddKeytab(ctx, hadoopPrincipal, webPrincipal)
	understudyKeytab, understudyErr := c.KDC.AddKeytab(ctx, understudyPrincipal)
	if err := errors.Join(hadoopErr, understudyErr); err != nil {
		return err
	}
	c.User = jobUser
	c.security.properties = c.secureProperties(hadoopKeytab, understudyKeytab)
	return errors.Join(c.logInUser(ctx), c.writeKeyStores())
}

func (c *Cluster) logInUser(ctx context.Context) error {
	keytab, err := c.KDC.AddKeytab(ctx, c.User)
	if err != nil {
		return err
	}
	if c.security.ticketCache, err = c.KDC.Kinit(ctx, c.User, keytab); err != nil {
		return err
	}
	profile, profileErr := config.Load(c.KDC.Conf)
	tickets, ticketsErr := credentials.LoadCCache(c.security.ticketCache)
	if err := errors.Join(profileErr, ticketsErr); err != nil {
		return err
	}
	c.security.login, err = kerberos.NewFromCCache(tickets, profile)
	return err
}

func (c *Cluster) writeKeyStores() error {
	authority, err := NewAuthority()
	if err != nil {
		return err
	}
	server, err := ServerCertificate(authority, append([]string{"localhost", "127.0.0.1"}, c.Nodes...)...)
	if err != nil {
		return err
	}
	c.security.roots = x509.NewCertPool()
	c.security.roots.AddCert(authority.Leaf)

	password, trusted := rand.Text(), []*x509.Certificate{authority.Leaf}
	keys, keysErr := pkcs12.Modern.Encode(server.PrivateKey, server.Leaf, trusted, password)
	trust, trustErr := pkcs12.Modern.EncodeTrustStore(trusted, password)
	keyStore, trustStore := filepath.Join(c.ConfDir, "keystore.p12"), filepath.Join(c.ConfDir, "truststore.p12")
	return errors.Join(keysErr, trustErr, os.WriteFile(keyStore, keys, 0o600), os.WriteFile(trustStore, trust, 0o644),
		WriteSiteFiles(c.ConfDir, map[string]string{
			"ssl.server.keystore.location":    keyStore,
			"ssl.server.keystore.type":        "pkcs12",
			"ssl.server.keystore.password":    password,
			"ssl.server.keystore.keypassword": password,
			"ssl.client.truststore.location":  trustStore,
			"ssl.client.truststore.type":      "pkcs12",
			"ssl.client.truststore.password":  password,
		}))
}

func (c *Cluster) secureProperties(keytab, understudyKeytab string) map[string]string {
	const hadoop, web = hadoopPrincipal + "@" + Realm, webPrincipal + "@" + Realm
	return map[string]string{
		"hadoop.security.authentication":             "kerberos",
		"hadoop.rpc.protection":                      "privacy",
		"hadoop.user.group.static.mapping.overrides": "hadoop=supergroup;" + jobUser + "=supergroup;understudy=" + historyGroup,

		"hadoop.http.filter.initializers":                  "org.apache.hadoop.security.AuthenticationFilterInitializer",
		"hadoop.http.authentication.type":                  "kerberos",
		"hadoop.http.authentication.kerberos.principal":    web,
		"hadoop.http.authentication.kerberos.keytab":       keytab,
		"hadoop.http.authentication.signature.secret.file": filepath.Join(c.KDC.Dir, "stash"), // any secret bytes will do

		"dfs.http.policy":                           "HTTPS_ONLY",
		"dfs.block.access.token.enable":             "true",
		"dfs.data.transfer.protection":              "privacy",
		"dfs.encrypt.data.transfer.cipher.suites":   "AES/CTR/NoPadding",
		"dfs.datanode.https.address":                anyPort,
		"dfs.namenode.kerberos.principal":           "hadoop/_HOST@" + Realm,
		"dfs.namenode.keytab.file":                  keytab,
		"dfs.datanode.kerberos.principal":           hadoop,
		"dfs.datanode.keytab.file":                  keytab,
		"dfs.web.authentication.kerberos.principal": web,
		"dfs.web.authentication.kerberos.keytab":    keytab,

		"yarn.http.policy":                      "HTTPS_ONLY",
		"yarn.acl.enable":                       "true",
		"yarn.admin.acl":                        "hadoop," + jobUser,
		"yarn.resourcemanager.principal":        hadoop,
		"yarn.resourcemanager.keytab":           keytab,
		"yarn.nodemanager.principal":            hadoop,
		"yarn.nodemanager.keytab":               keytab,
		"yarn.nodemanager.webapp.https.address": "${yarn.nodemanager.hostname}:0",
		// By default all users administer the root queue, and so may view every application.
		"yarn.scheduler.capacity.root.acl_administer_queue": " ",

		"mapreduce.jobhistory.http.policy": "HTTPS_ONLY",
		"mapreduce.jobhistory.principal":   hadoop,
		"mapreduce.jobhistory.keytab":      keytab,

		"understudy.kerberos.keytab": understudyKeytab,
		"understudy.kerberos.config": c.KDC.Conf,
	}
}

// giveHistoryItsGroup must run before any folder is made, since each takes its parent's group.
func (c *Cluster) giveHistoryItsGroup() error {
	client, err := c.HDFS()
	if err != nil {
		return err
	}
	defer client.Close()
	return client.Chown("/", "hadoop", historyGroup)
}
