package conf

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"path"
	"strings"
)

// A webScheme is one value of yarn.http.policy.
type webScheme struct{ name, addressKey, port string }

func (c *Config) webScheme() (webScheme, error) {
	const key = "yarn.http.policy"
	switch policy, _ := c.Lookup(key); strings.ToUpper(policy) {
	case "", "HTTP_ONLY", "HTTP_AND_HTTPS":
		return webScheme{"http", "yarn.resourcemanager.webapp.address", "8088"}, nil
	case "HTTPS_ONLY":
		return webScheme{"https", "yarn.resourcemanager.webapp.https.address", "8090"}, nil
	}
	return webScheme{}, c.invalid(key, errors.New("expected HTTP_ONLY or HTTPS_ONLY"))
}

// ResourceManagers returns the base URL of each ResourceManager's web server,
// such as "http://rm1:8088": one, or several under high availability.
func (c *Config) ResourceManagers() ([]string, error) {
	const hostKey, idsKey = "yarn.resourcemanager.hostname", "yarn.resourcemanager.ha.rm-ids"
	scheme, err := c.webScheme()
	if err != nil {
		return nil, err
	}
	keys := []string{scheme.addressKey}
	if enabled, _ := c.Lookup("yarn.resourcemanager.ha.enabled"); strings.EqualFold(enabled, "true") {
		ids, _ := c.Lookup(idsKey)
		keys = nil
		for _, id := range splitList(ids) {
			key := scheme.addressKey + "." + id
			if !c.values[key].set {
				key = hostKey + "." + id
			}
			if !c.values[key].set {
				return nil, c.invalid(idsKey, fmt.Errorf("expected %s or %s.%s to be set", key, scheme.addressKey, id))
			}
			keys = append(keys, key)
		}
		if keys == nil {
			return nil, c.invalid("yarn.resourcemanager.ha.enabled", errors.New("expected "+idsKey+" to list the ResourceManagers"))
		}
	} else if c.Origin(scheme.addressKey) == (Origin{}) {
		keys = []string{hostKey} // so that an error names the key that was written
	}
	urls := make([]string, len(keys))
	for i, key := range keys {
		if urls[i], err = c.webURL(key, scheme.name, scheme.port); err != nil {
			return nil, err
		}
	}
	return urls, nil
}

// WebProxy returns the base URL of the stand-alone web proxy, or "" if the
// ResourceManager does that work.
func (c *Config) WebProxy() (string, error) {
	const key, defaultPort = "yarn.web-proxy.address", "9099"
	scheme, err := c.webScheme()
	if address, _ := c.Lookup(key); address == "" || err != nil {
		return "", err
	}
	return c.webURL(key, scheme.name, defaultPort)
}

func (c *Config) webURL(key, scheme, defaultPort string) (string, error) {
	address, _ := c.Lookup(key)
	if _, rest, ok := strings.Cut(address, "://"); ok {
		address = rest
	}
	parsed, err := url.Parse("//" + address)
	if err != nil || parsed.Hostname() == "" || parsed.User != nil {
		return "", c.invalid(key, errors.New("expected a host, or host:port"))
	}
	host := parsed.Hostname()
	if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return scheme + "://" + net.JoinHostPort(host, cmp.Or(parsed.Port(), defaultPort)), nil
}

// HistoryDirs returns the folders of just-ended and of filed jobs, qualified by
// fs.defaultFS, such as "hdfs://ns1/mr-history/done". Like Hadoop's paths they
// are not URL-escaped.
func (c *Config) HistoryDirs() (intermediate, done string, err error) {
	if intermediate, err = c.qualifiedPath("mapreduce.jobhistory.intermediate-done-dir"); err != nil {
		return "", "", err
	}
	done, err = c.qualifiedPath("mapreduce.jobhistory.done-dir")
	return intermediate, done, err
}

func (c *Config) qualifiedPath(key string) (string, error) {
	text, _ := c.Lookup(key)
	scheme, authority, dir := splitPath(text)
	if !path.IsAbs(dir) || variable.MatchString(text) {
		return "", c.invalid(key, errors.New("expected an absolute path with every ${} defined"))
	}
	defaultFS, _ := c.Lookup("fs.defaultFS")
	switch {
	case defaultFS == "local":
		defaultFS = "file:///"
	case !strings.Contains(defaultFS, "/"): // Hadoop still reads a bare host:port
		defaultFS = "hdfs://" + defaultFS
	}
	defaultScheme, defaultAuthority, _ := splitPath(defaultFS)
	if scheme = cmp.Or(scheme, defaultScheme); scheme == defaultScheme {
		authority = cmp.Or(authority, defaultAuthority)
	}
	return scheme + "://" + authority + path.Clean(dir), nil
}

// splitPath splits as org.apache.hadoop.fs.Path does.
func splitPath(text string) (scheme, authority, rest string) {
	if before, after, ok := strings.Cut(text, ":"); ok && !strings.Contains(before, "/") {
		scheme, text = strings.ToLower(before), after
	}
	if after, ok := strings.CutPrefix(text, "//"); ok {
		authority, rest, _ = strings.Cut(after, "/")
		return scheme, authority, "/" + rest
	}
	return scheme, "", text
}

// Kerberised reports whether the cluster authenticates with Kerberos.
func (c *Config) Kerberised() bool {
	authentication, _ := c.Lookup("hadoop.security.authentication")
	return strings.EqualFold(authentication, "kerberos")
}
