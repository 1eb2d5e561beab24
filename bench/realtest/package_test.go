package realtest

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"understudy/bench/cluster"
	"understudy/bench/demo"
	"understudy/conf"
)

const checkout = "../.."

// shell runs a script in a folder, with arguments from $1, and returns its standard output.
func shell(t *testing.T, dir, script string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", append([]string{"-ec", script, "sh"}, args...)...)
	var problems strings.Builder
	cmd.Dir, cmd.Stderr = dir, &problems
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", script, err, output, &problems)
	}
	return string(output)
}

// fromClone runs a script in a clone of the latest commit, which is gone when it returns.
func fromClone(t *testing.T, script string) (prefix string) {
	t.Helper()
	if _, err := os.Stat(checkout + "/.git"); err != nil || testing.Short() {
		t.Skip("needs a git checkout, a JDK and Maven")
	}
	prefix = t.TempDir()
	shell(t, t.TempDir(), `git clone -q "file://$2" clone; cd clone; `+script+`; rm -rf "$PWD"`, prefix, must(filepath.Abs(checkout))(t))
	return prefix
}

func requireWorkingPackage(t *testing.T, prefix string) {
	t.Helper()
	shell(t, prefix, `ls lib/systemd/system/understudy.service share/bash-completion/completions/understudy share/understudy/docs/install.md`)
	shell(t, t.TempDir(), `
		PATH=/nowhere JAVA_HOME= HOME=$PWD XDG_CACHE_HOME= STATE_DIRECTORY=$PWD "$1/bin/understudy" setup --conf-dir "$1/share/understudy/examples/minimal"
		cmp understudy-setup/understudy-plugin.jar "$1/share/understudy/understudy-plugin.jar"
		PATH=/nowhere JAVA_HOME= "$1/bin/understudy" demo --simulated --duration 1s`, prefix)
	if !*long {
		return
	}
	var result demo.Result
	check(t, json.Unmarshal([]byte(shell(t, t.TempDir(), `"$1/bin/understudy" demo --json`, prefix)), &result))
	if t.Logf("%+v", result); result.BackupsWon == 0 || !result.OutputIdentical {
		t.Error("want a winning backup and the same output")
	}
}

func TestCopyInstalledFromACloneRuns(t *testing.T) {
	requireWorkingPackage(t, fromClone(t, `make install PREFIX="$1"`))
}

func TestArchiveRunsOutsideTheCheckout(t *testing.T) {
	needLong(t)
	requireWorkingPackage(t, fromClone(t, `make dist; (cd dist; sha256sum -c SHA256SUMS; ls *-linux-amd64.tar.gz *-linux-arm64.tar.gz)
		tar -C "$1" --strip-components=1 -xzf dist/*-linux-`+runtime.GOARCH+`.tar.gz`))
}

func TestComposeSiteFilesRunTheSampleJob(t *testing.T) {
	needLong(t)
	site := must(conf.Load(checkout + "/packaging/docker/site"))(t)
	must(site.Settings())(t)
	properties := site.Map()
	maps.DeleteFunc(properties, func(key, value string) bool {
		onlyInDocker := slices.ContainsFunc([]string{"namenode", "resourcemanager", "historyserver", "/opt/hadoop"}, func(name string) bool { return strings.Contains(value, name) })
		return onlyInDocker || site.Written(key) == ""
	})
	c := must(cluster.Start(t.Context(), cluster.Options{Version: *hadoopVersion, Nodes: 3, Properties: properties}))(t)
	t.Cleanup(c.Stop)
	daemon := serve(t, c)
	written := daemon.setUp(nil)

	jobID := teraGenWith(t, c, written, "-Dmapreduce.job.maps=6")

	requireLine(t, daemon.log(), `"msg":"job linked"`, jobID)
}
