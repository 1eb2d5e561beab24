package conf

import "strings"

// Hadoop's keys for who may see a job.
const (
	ACLsEnabledKey = "mapreduce.cluster.acls.enabled"
	ViewACLKey     = "mapreduce.job.acl-view-job"
)

// WebSettings govern the dashboard, its API and the metrics.
type WebSettings struct {
	Enabled     bool
	Listen      string // host:port
	SignIn      string // "auto" or "always"
	Certificate string // a PEM file; "" for plain HTTP
	TokenFile   string // "" for one that the daemon makes in StateDir
	Keytab      string // "" for no SPNEGO
}

// HistoryServer returns the base URL of the job history server's pages.
func (c *Config) HistoryServer() (string, error) {
	if policy, _ := c.Lookup("mapreduce.jobhistory.http.policy"); strings.EqualFold(policy, "HTTPS_ONLY") {
		return c.webURL("mapreduce.jobhistory.webapp.https.address", "https", "19890")
	}
	return c.webURL("mapreduce.jobhistory.webapp.address", "http", "19888")
}
