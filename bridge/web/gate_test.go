package web

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/spnego"
	"pgregory.net/rapid"

	"understudy/bench/cluster"
	"understudy/bridge/jobs"
	"understudy/conf"
)

const testToken = "0123456789abcdefghijklmn"

var guardedPaths = []string{
	"/", "/history", "/jobs/" + jobID(1), "/metrics", "/static/refresh.js",
	"/api/v1/cluster", "/api/v1/jobs", "/api/v1/jobs/" + jobID(1), "/api/v1/nodes", "/api/v1/history",
}

func bearer(token string) func(*http.Request) {
	return func(r *http.Request) { r.Header.Set("Authorization", "Bearer "+token) }
}

func named(host string) func(*http.Request) { return func(r *http.Request) { r.Host = host } }

func TestAnOpenDashboardAnswersOnlyToLoopbackNames(t *testing.T) {
	f := start(t, nil)
	for host, want := range map[string]int{
		"localhost:9000": 200, "LOCALHOST": 200, "127.0.0.1:1": 200, "[::1]:8766": 200,
		"rebound.test:8766": 421, "localhost.rebound.test": 421, "127.0.0.1.rebound.test": 421,
	} {
		expect(t, host, f.get("/api/v1/jobs", named(host)).status, want)
	}
}

func TestLoopbackNeedsSigningInWhereHadoopHidesAnything(t *testing.T) {
	for key, value := range map[string]string{
		conf.ACLsEnabledKey: " TRUE ", "yarn.acl.enable": "true", "hadoop.security.authentication": "kerberos",
		"hadoop.http.authentication.type": "com.example.SingleSignOn", "understudy.web.sign-in": "always",
	} {
		f := start(t, site{key: value})
		f.open(1, 4)
		path := filepath.Join(f.stateDir, "web-token")
		token := strings.TrimSpace(string(must(os.ReadFile(path))))
		expect(t, "the token's mode", must(os.Stat(path)).Mode(), 0o600)
		for _, path := range guardedPaths {
			got := []int{
				f.get(path).status, f.get(path, bearer("")).status, f.get(path, bearer(token[1:])).status,
				f.get(path, bearer(token), named("proxy.test")).status, f.get(path, func(r *http.Request) { r.SetBasicAuth("", token) }).status,
			}
			expect(t, key+" "+path, got, []int{401, 401, 401, 200, 200})
		}
		expect(t, "health", []int{f.get("/healthz").status, f.get("/readyz").status}, []int{200, 200})
		f.stop()
		if log := f.logged.String(); strings.Contains(log, token[1:]) || !strings.Contains(log, path) {
			t.Errorf("the log should name the token's file, and not the token:\n%s", log)
		}
	}
}

func TestAJobThatTurnsItsOwnACLsOnIsHiddenFromAnOpenDashboard(t *testing.T) {
	f := start(t, nil)
	f.open(1, 4, withSettings(conf.ACLsEnabledKey, "true"))
	f.open(2, 4, withSettings(conf.ViewACLKey, "bob"))
	expect(t, "list", idsOf(call[JobList](f, "jobs")), "2")
	expect(t, "job", f.get("/api/v1/jobs/"+jobID(1)).status, http.StatusNotFound)
	finished := conf.JobFromMap(map[string]string{conf.ACLsEnabledKey: "true"}, "job.xml")
	guarded := start(t, site{conf.ACLsEnabledKey: "true"})
	expect(t, "audits", []bool{f.MayAudit(finished), f.MayAudit(conf.Defaults()), guarded.MayAudit(finished)}, []bool{false, true, true})
}

func withSettings(key, value string) func(*jobs.Info) {
	return func(info *jobs.Info) { info.Settings = map[string]string{key: value} }
}

func TestATokenFileIsReadAsPeopleSaveIt(t *testing.T) {
	path := writeFile(t, filepath.Join(t.TempDir(), "token"), "the-token-before-it-was-changed")
	f := start(t, site{"understudy.web.token-file": path})
	utf16 := "\xff\xfe" + strings.Join(strings.Split(testToken+"\r\n", ""), "\x00") + "\x00"
	for text, want := range map[string]int{testToken: 200, "\ufeff " + testToken + " \r\n\r\n": 200, utf16: 200, "": 401, testToken + " # mine": 401} {
		writeFile(t, path, text)
		expect(t, text, f.get("/", bearer(testToken)).status, want)
		expect(t, "no token", f.get("/", bearer("")).status, 401)
	}
}

func TestUnsafeSettingsStopTheStart(t *testing.T) {
	dir := t.TempDir()
	short, public := writeFile(t, filepath.Join(dir, "short"), "hunter2"), writeFile(t, filepath.Join(dir, "public"), testToken)
	must(0, os.Chmod(public, 0o644))
	taken := strings.TrimPrefix(start(t, nil).URL(), "http://")
	for _, c := range []struct{ key, value, want string }{
		{"listen", "0.0.0.0:0", "needs TLS"}, {"listen", ":0", "needs TLS"}, {"listen", taken, "address already in use"},
		{"certificate", short, "cannot read a certificate"}, {"keytab", short, "is not a keytab"},
		{"token-file", short, "20 characters or more"}, {"token-file", public, "chmod o-rw"}, {"token-file", dir + "/none", "no such file"},
	} {
		_, err := prepare(t, site{"understudy.web." + c.key: c.value})
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s=%s: %v, want %q", c.key, c.value, err, c.want)
		}
	}
}

func TestBeyondLoopbackViewersSignInOverTLS(t *testing.T) {
	donor := httptest.NewTLSServer(nil)
	defer donor.Close()
	pair := donor.TLS.Certificates[0]
	certificate := writeFile(t, filepath.Join(t.TempDir(), "web.pem"),
		string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]}))+
			string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(pair.PrivateKey))})))
	f := start(t, site{"understudy.web.listen": "0.0.0.0:0", "understudy.web.certificate": certificate})
	roots := x509.NewCertPool()
	roots.AddCert(donor.Certificate())
	f.client = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	byLoopback := func(r *http.Request) { r.URL.Host = "127.0.0.1:" + r.URL.Port() }
	token := bearer(must(f.gate.token.read()))

	expect(t, "a stranger", f.get("/", byLoopback, named("localhost")).status, 401)
	expect(t, "the token", f.get("/", byLoopback, token).status, 200)
	expect(t, "without TLS", f.get("/", byLoopback, token, func(r *http.Request) { r.URL.Scheme = "http" }).status, 400)
}

func TestKerberosViewersSeeWhatTheACLsAllow(t *testing.T) {
	kdc, err := cluster.StartKDC(t.Context())
	if errors.Is(err, cluster.ErrNoKDC) {
		t.Skip(err)
	}
	defer must(kdc, err).Stop()
	me := must(user.Current())
	serverKeys := must(kdc.AddKeytab(t.Context(), "HTTP/localhost", "understudy/localhost"))
	userKeys := must(keytab.Load(must(kdc.AddKeytab(t.Context(), "ann", "bob", "boss/admin", "member"))))
	as := func(principal, service string) func(*http.Request) {
		krb := client.NewWithKeytab(principal, cluster.Realm, userKeys, must(config.Load(kdc.Conf)), client.DisablePAFXFAST(true))
		t.Cleanup(krb.Destroy)
		return func(r *http.Request) { must(0, spnego.SetSPNEGOHeader(krb, r, service+"/localhost")) }
	}
	f := start(t, site{
		"understudy.web.keytab": serverKeys, conf.ACLsEnabledKey: "true", "mapreduce.cluster.administrators": "mapred",
		nameRulesKey: "RULE:[2:$1/$2](boss/admin)s/.*/mapred/ RULE:[1:$1](member)s/.*/" + me.Username + "/ DEFAULT",
	})
	f.open(1, 4)
	f.open(2, 4, withSettings(conf.ViewACLKey, "carl,bob"))
	f.open(3, 4, withSettings(conf.ViewACLKey, " bob,"+must(user.LookupGroupId(me.Gid)).Name))
	f.open(4, 4, withSettings(conf.ViewACLKey, "*"))

	for principal, want := range map[string]string{"ann": "4321", "bob": "42", "member": "43", "boss/admin": "4321"} {
		expect(t, principal, idsOf(call[JobList](f, "jobs", as(principal, "HTTP"))), want)
	}
	bob := as("bob", "HTTP")
	expect(t, "another's job, and the audit", []int{f.get("/jobs/"+jobID(1), bob).status, f.get("/history", bob).status}, []int{404, 403})
	expect(t, "an administrator's audit", f.get("/history", as("boss/admin", "HTTP")).status, 200)
	expect(t, "another service's ticket", f.get("/", as("ann", "understudy")).status, 401)
	expect(t, "offers", f.get("/").header.Values("WWW-Authenticate")[0], "Negotiate")

	var used string
	f.get("/", bob, func(r *http.Request) { used = r.Header.Get("Authorization") })
	for _, header := range []string{used, "Negotiate", "Negotiate AAAA", used[:len(used)/2]} {
		expect(t, "a used or broken ticket", f.get("/", func(r *http.Request) { r.Header.Set("Authorization", header) }).status, 401)
	}
}

func TestViewRulesFollowHadoops(t *testing.T) {
	bob := viewer{user: "bob", groups: []string{"staff"}}
	for _, c := range []struct {
		site site
		list string
		want bool
	}{
		{nil, "", true},
		{site{conf.ACLsEnabledKey: "true"}, "", false},
		{site{conf.ACLsEnabledKey: "true"}, "ann staff", true},
		{site{conf.ACLsEnabledKey: "true"}, "staff bob", false},
		{site{conf.ACLsEnabledKey: "true"}, " *", true},
		{site{conf.ACLsEnabledKey: "true"}, "Bob,bobby,*", false},
		{site{conf.ACLsEnabledKey: "true"}, strings.Repeat("x", 4092) + ",bob", false}, // cut from "bobby"
		{site{conf.ACLsEnabledKey: "true", "mapreduce.cluster.administrators": " staff"}, "", true},
		{site{conf.ACLsEnabledKey: "true", "mapreduce.cluster.administrators": " bob"}, "", false},
		{site{conf.ACLsEnabledKey: "true", yarnACLsKey: "true", "yarn.admin.acl": "*"}, "", false},
		{site{yarnACLsKey: "true"}, "", true},
		{site{yarnACLsKey: "true", "yarn.admin.acl": "yarn"}, "", false},
		{site{yarnACLsKey: "true", "yarn.admin.acl": " "}, "", false},
		{site{yarnACLsKey: "true", "yarn.admin.acl": "yarn"}, "bob", true},
	} {
		f := start(t, c.site)
		job, _ := f.registry.Summary(f.open(1, 4, withSettings(conf.ViewACLKey, c.list)).id)
		if got := f.gate.rules.mayView(bob, &job); got != c.want {
			t.Errorf("with %v and the list %.20q, bob may view: %t", c.site, c.list, got)
		}
	}
}

const sampleRules = `RULE:[2:$1@$0](rm@HOME)s/.*/yarn/
	RULE:[1:$1@$0](.*@CORP)s/@.*///L
	RULE:[2:$1_$2](.*_batch)s/([a-z]+)_.*/$1x/ RULE:[1:$1](a.a.a)s/[.]/_/ RULE:[1:$1](b.b.b)s/[.]/_/g RULE:[1:$1@$0](.*@RAW)
	DEFAULT`

func TestPrincipalsAreNamedByTheClustersRules(t *testing.T) {
	rules := must(parseNameRules(sampleRules))
	for principal, want := range map[string]string{
		"ann@HOME": "ann", "ann/host@HOME": "ann", "ann@ELSEWHERE": "", "rm/host@HOME": "yarn", "farm/host@HOME": "farm",
		"Ann@CORP": "ann", "etl/batch@HOME": "etlx", "a.a.a@HOME": "a_a.a", "b.b.b@HOME": "b_b_b", "ann@RAW": "",
	} {
		name, realm, _ := strings.Cut(principal, "@")
		expect(t, principal, rules.userOf(name, realm, "HOME"), want)
	}
	for _, broken := range []string{"RULE:[1:$1](a", "RULE:[1:$1]([)", "default", "RULE:[1:$1]s/(/x/"} {
		if _, err := parseNameRules(broken); err == nil || !strings.HasPrefix(err.Error(), nameRulesKey) {
			t.Errorf("%q: %v", broken, err)
		}
	}
}

func TestDefaultRulesNameNobodyFromAnotherRealm(t *testing.T) {
	rules := must(parseNameRules(""))
	rapid.Check(t, func(t *rapid.T) {
		if user := rules.userOf(rapid.String().Draw(t, "name"), rapid.StringMatching(`HOME.+|.+HOME|home|`).Draw(t, "realm"), "HOME"); user != "" {
			t.Fatalf("named %q", user)
		}
	})
}

func FuzzNameRules(f *testing.F) {
	f.Add(sampleRules, "rm/host", "HOME")
	f.Fuzz(func(t *testing.T, text, name, realm string) {
		rules, _ := parseNameRules(text)
		if user := rules.userOf(name, realm, "HOME"); strings.ContainsAny(user, "/@") {
			t.Errorf("named %q", user)
		}
	})
}
