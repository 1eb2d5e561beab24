package conf

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
)

// CAFileKey names the authorities that vouch for the cluster's web servers.
const CAFileKey = "understudy.tls.ca-file"

const (
	keyKeytab    = "understudy.kerberos.keytab"
	keyPrincipal = "understudy.kerberos.principal"
	keyKrb5Conf  = "understudy.kerberos.config"
)

// KerberosSettings say who logs in. With none set, whoever ran kinit does.
type KerberosSettings struct {
	Keytab    string
	Principal string
	Config    string // the path of krb5.conf
}

// ReadKerberos is Settings().Kerberos for callers that hold only resolved values.
func ReadKerberos(lookup func(key string) (string, bool)) KerberosSettings {
	get := func(key string) string {
		text, _ := lookup(key)
		return text
	}
	return KerberosSettings{Keytab: get(keyKeytab), Principal: get(keyPrincipal), Config: get(keyKrb5Conf)}
}

// TrustStore returns the store that ssl-client.xml gives Hadoop's own clients, or "".
func (c *Config) TrustStore() (file, password string, err error) {
	if len(c.files) == 0 {
		return "", "", nil
	}
	name, _ := c.Lookup("hadoop.ssl.client.conf")
	dir, ssl := filepath.Dir(c.files[0]), Defaults()
	err = (&includer{config: ssl, dir: dir}).load(filepath.Join(dir, cmp.Or(name, "ssl-client.xml")))
	if errors.Is(err, fs.ErrNotExist) {
		return "", "", nil
	}
	file, _ = ssl.Lookup("ssl.client.truststore.location")
	password, _ = ssl.Lookup("ssl.client.truststore.password")
	return file, password, err
}

func anyText(text string) (string, error) { return text, nil }
