package setup_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"understudy/bridge/setup"
	"understudy/conf"
)

// write runs setup on a site, and returns clients.xml.
func write(t *testing.T, site map[string]string, options setup.Options) (setup.Result, *conf.Config, error) {
	t.Helper()
	site["understudy.state-dir"] = t.TempDir()
	config := conf.JobFromMap(site, "mapred-site.xml")
	settings, err := config.Settings()
	if err != nil {
		t.Fatal(err)
	}
	options.Dir, options.Jar = t.TempDir(), os.DevNull
	result, err := setup.Write(config, settings, options)
	if err != nil {
		return result, nil, err
	}
	file, err := os.Open(filepath.Join(result.Dir, setup.ClientsFile))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	clients, err := conf.ReadJob(file, setup.ClientsFile)
	return result, clients, err
}

func TestClassPathIsExtendedAsWritten(t *testing.T) {
	for want, site := range map[string]map[string]string{
		"$HADOOP_MAPRED_HOME/share/hadoop/mapreduce/*,$HADOOP_MAPRED_HOME/share/hadoop/mapreduce/lib/*,/opt/u/p.jar": {},
		"/hdp/${hdp.version}/a&b/*,/b,/opt/u/p.jar": {setup.ClasspathKey: "\n /hdp/${hdp.version}/a&b/*,\r\n /b, ", "hdp.version": "3"},
		"/opt/u/p.jar,/b":                  {setup.ClasspathKey: "/opt/u/p.jar,/b"},
		"$PWD/mr/*:/b,/opt/u/p.jar,/opt/u": {setup.ClasspathKey: "$PWD/mr/*:/b", "mapreduce.application.framework.path": "/mr.tar.gz#mr"},
	} {
		_, clients, err := write(t, site, setup.Options{NodeJar: "/opt/u/p.jar"})
		if err != nil {
			t.Fatal(err)
		}
		if got := clients.Written(setup.ClasspathKey); got != want {
			t.Errorf("class path = %q, want %q", got, want)
		}
	}
}

func TestSecondDaemonJoinsTheFirst(t *testing.T) {
	first := strings.Repeat("ab", 32)
	result, clients, err := write(t, map[string]string{conf.DaemonsKey: "one:8765", conf.FingerprintsKey: first}, setup.Options{NodeJar: "/p.jar", Host: "two"})
	if err != nil {
		t.Fatal(err)
	}
	if daemons, trusted := clients.Written(conf.DaemonsKey), clients.Written(conf.FingerprintsKey); daemons != "one:8765,two:8765" || trusted != first+","+result.Fingerprint {
		t.Errorf("daemons %q, fingerprints %q", daemons, trusted)
	}
}

func TestOptionsThatWouldFailJobsAreRefused(t *testing.T) {
	for want, options := range map[string]setup.Options{
		"expected an absolute path": {NodeJar: "p.jar"},
		"with no space":             {NodeJar: "/my jars/p.jar"},
		"with no port":              {NodeJar: "/p.jar", Host: "edge:8765"},
	} {
		if _, _, err := write(t, map[string]string{}, options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: error %v, want %q", options, err, want)
		}
	}
}
