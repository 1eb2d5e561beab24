package conf

import (
	"fmt"
	"strings"
	"testing"
)

// withKeys loads "key=value" pairs; "rm." stands for "yarn.resourcemanager.".
func withKeys(t *testing.T, pairs string) *Config {
	t.Helper()
	var properties []string
	for pair := range strings.FieldsSeq(strings.ReplaceAll(pairs, "rm.", "yarn.resourcemanager.")) {
		key, text, _ := strings.Cut(pair, "=")
		properties = append(properties, property(key, text))
	}
	return mustLoad(t, core(properties...))
}

func TestWebAddresses(t *testing.T) {
	const ha = "rm.ha.enabled=TRUE rm.ha.rm-ids=a,b rm.hostname.a=x rm.hostname.b=y rm.webapp.address.b=z:1 "
	for pairs, want := range map[string]string{
		"":                                  "[http://127.0.0.1:8088]",
		"rm.hostname=x":                     "[http://x:8088]",
		"rm.hostname=x rm.webapp.address=y": "[http://y:8088]",
		"rm.webapp.address=http://[::1]:1/": "[http://[::1]:1]",
		"rm.ha.rm-ids=a rm.hostname.a=x":    "[http://127.0.0.1:8088]",
		ha:                                  "[http://x:8088 http://z:1]",
		ha + "yarn.http.policy=HTTPS_ONLY":  "[https://x:8090 https://y:8090]",
		ha + "rm.ha.rm-ids=a,c":             "expected yarn.resourcemanager.hostname.c or",
		"rm.ha.enabled=true":                "expected yarn.resourcemanager.ha.rm-ids to list",
		"rm.hostname=${master}":             `core-site.xml:2: yarn.resourcemanager.hostname is "${master}": expected a host`,
		"yarn.http.policy=TLS":              "expected HTTP_ONLY or HTTPS_ONLY",
	} {
		if got := fmt.Sprint(withKeys(t, pairs).ResourceManagers()); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", pairs, got, want)
		}
	}
	for pairs, want := range map[string]string{"": "", "yarn.web-proxy.address=p": "http://p:9099"} {
		if got, err := withKeys(t, pairs).WebProxy(); got != want || err != nil {
			t.Errorf("%s: proxy = %q, %v", pairs, got, err)
		}
	}
}

func TestHistoryDirsAreQualified(t *testing.T) {
	const done = "fs.defaultFS=hdfs://ns/ mapreduce.jobhistory.done-dir="
	for pairs, want := range map[string]string{
		"":                     "file:///tmp/hadoop-yarn/staging/history/done",
		"fs.default.name=nn:1": "hdfs://nn:1/tmp/hadoop-yarn/staging/history/done",
		done + "/a%20//b/":     "hdfs://ns/a%20/b",
		done + "hdfs:///a":     "hdfs://ns/a",
		done + "hdfs://o:1/a":  "hdfs://o:1/a",
		done + "file:/a":       "file:///a",
		done + "a":             "",
		done + "/${no}":        "",
	} {
		if _, got, err := withKeys(t, pairs).HistoryDirs(); got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v; want %q", pairs, got, err, want)
		}
	}
}

func TestExamplesAreValid(t *testing.T) {
	for dir, want := range map[string]string{
		"minimal": "[http://127.0.0.1:8088] hdfs://localhost:8020/tmp/hadoop-yarn/staging/history/done_intermediate 168h0m0s",
		"ha":      "[http://master1.example.com:8088 http://master2.example.com:8088] hdfs://main/mr-history/tmp 336h0m0s",
	} {
		c, err := Load("examples/" + dir)
		if err != nil {
			t.Fatal(err)
		}
		settings, err := c.Settings()
		managers, _ := c.ResourceManagers()
		intermediate, _, _ := c.HistoryDirs()
		if got := fmt.Sprintf("%s %s %s", managers, intermediate, settings.History.Window); got != want || err != nil {
			t.Errorf("%s: got %s, %v", dir, got, err)
		}
	}
}
