package realtest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"understudy/bench/cluster"
	"understudy/bench/workload"
	"understudy/bridge/storage"
	"understudy/bridge/yarn"
	"understudy/conf"
)

// ownClusterLife ends a test that is stuck, and its cluster.
const ownClusterLife = 4 * time.Minute

// ownCluster starts a cluster of one node for one long test.
func ownCluster(t *testing.T, options cluster.Options) *cluster.Cluster {
	t.Helper()
	if !*long || testing.Short() {
		t.Skip("needs a Hadoop of its own: pass -long")
	}
	must(workload.Jar(t.Context(), os.Stderr))(t)
	options.Nodes, options.KeepDir, options.Progress = 1, *keepDir, os.Stderr
	c, err := cluster.Start(t.Context(), options)
	if errors.Is(err, cluster.ErrNoKDC) {
		t.Skip(err)
	}
	check(t, err)
	t.Log("the cluster's files are in", c.Dir)
	limit := time.AfterFunc(ownClusterLife, c.Stop)
	t.Cleanup(func() {
		limit.Stop()
		c.Stop()
	})
	return c
}

// requireWinInHistory requires that `understudy history` finds the job's winning backup on HDFS.
func requireWinInHistory(t *testing.T, c *cluster.Cluster, jobID string) {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), must(buildBinary())(t), "history", "--json", "--conf-dir", c.ConfDir).CombinedOutput()
	_, job, _ := strings.Cut(strings.Join(strings.Fields(string(output)), ""), `"job":"`+jobID+`"`)
	if _, won, _ := strings.Cut(job, `"backups_won":`); err != nil || won == "" || won[0] == '0' {
		t.Errorf("history shows no winning backup of %s (%v):\n%s", jobID, err, output)
	}
}

func TestSecureCluster(t *testing.T) {
	c := ownCluster(t, cluster.Options{Secure: true})
	site := must(conf.Load(c.ConfDir))(t)
	daemon := serve(t, c)
	run := must(workload.Submit(t.Context(), c, daemon.plugin.Attach(stragglerJob())))(t)

	t.Run("another user's AM is reached through the proxy", func(t *testing.T) {
		must(run.AwaitAttempt(t.Context(), func(workload.Attempt) bool { return true }))(t)
		client := yarn.NewClient(must(yarn.OptionsFrom(site))(t))
		app := must(client.Job(t.Context(), run.JobID))(t)
		if app.User != c.User || app.AMHostHTTPAddress != "" {
			t.Errorf("want the user, and no more without view rights: %+v", app)
		}
		check(t, client.GetFromAM(t.Context(), app, "jobs/"+run.JobID, nil, func(body []byte) error {
			_, err := yarn.DecodeObject[struct{}](body, "job")
			return err
		}))
	})
	t.Run("the daemon's backup wins and is in the history", func(t *testing.T) {
		result := awaitSuccess(t, run)
		requireWinningBackup(t, result, pluginLog(t, c, run.JobID), workload.Map, 1, byDaemon)
		requireWinInHistory(t, c, run.JobID)
		for _, secret := range []string{"Negotiate", "hadoop.auth"} {
			forbidLine(t, daemon.log(), secret)
		}
	})
	t.Run("the daemon has no rights beyond its group's", func(t *testing.T) {
		files := storage.NewClient(t.Context(), storage.Options{Hadoop: site.Map()})
		defer files.Close()
		staging := storage.Path{OnHDFS: true, Name: "/tmp/hadoop-yarn/staging/" + c.User + "/.staging"}
		if _, err := files.List(staging); !errors.Is(err, fs.ErrPermission) {
			t.Errorf("listing %s: %v", staging, err)
		}
	})
	t.Run("no path crosses the network in the clear", func(t *testing.T) {
		if sent := sentToNameNode(t, c, site); bytes.Contains(sent, []byte(payroll)) {
			t.Errorf("sent: %q", sent)
		}
	})
	t.Run("a wrong principal for the NameNode is named", func(t *testing.T) {
		settings := site.Map()
		settings["dfs.namenode.kerberos.principal"] = "understudy/_HOST"
		_, err := storage.NewClient(t.Context(), storage.Options{Hadoop: settings}).Stat(storage.Path{OnHDFS: true, Name: "/"})
		if err == nil || !strings.Contains(err.Error(), "check dfs.namenode.kerberos.principal") {
			t.Errorf("error = %v", err)
		}
	})
	t.Run("a ticket that the ResourceManager cannot read is named", func(t *testing.T) {
		check(t, c.KDC.Admin(t.Context(), "cpw", "-randkey", "HTTP/localhost"))
		t.Setenv("KRB5CCNAME", must(c.KDC.Kinit(t.Context(), "bob", must(c.KDC.AddKeytab(t.Context(), "bob"))(t)))(t))
		override := `<configuration><property name="understudy.kerberos.keytab" value=""/></configuration>`
		check(t, os.WriteFile(filepath.Join(c.ConfDir, "understudy-site.xml"), []byte(override), 0o600))
		_, err := yarn.NewClient(must(yarn.OptionsFrom(must(conf.Load(c.ConfDir))(t)))(t)).Active(t.Context())
		if err == nil || !strings.Contains(err.Error(), "refused the Kerberos ticket of bob@") || !strings.Contains(err.Error(), "GSSException") {
			t.Errorf("error = %v", err)
		}
	})
}

func TestWeakerProtectionOfHDFSIsReadUnlessMoreIsAskedFor(t *testing.T) {
	c := ownCluster(t, cluster.Options{Secure: true, Properties: map[string]string{
		"hadoop.rpc.protection": "authentication", "dfs.data.transfer.protection": "authentication",
	}})
	site := must(conf.Load(c.ConfDir))(t)
	if sent := sentToNameNode(t, c, site); !bytes.Contains(sent, []byte(payroll)) {
		t.Errorf("the tap missed the path: %q", sent)
	}

	settings := site.Map()
	settings["hadoop.rpc.protection"] = "privacy"
	_, err := storage.NewClient(t.Context(), storage.Options{Hadoop: settings}).Stat(storage.Path{OnHDFS: true, Name: "/"})
	if err == nil || !strings.Contains(err.Error(), "less protection than hadoop.rpc.protection") {
		t.Errorf("error = %v", err)
	}
}

const payroll = "/payroll"

// sentToNameNode reads a file and its owner as the daemon would, and returns all that this sends to the NameNode.
func sentToNameNode(t *testing.T, c *cluster.Cluster, site *conf.Config) []byte {
	t.Helper()
	content := bytes.Repeat([]byte("secret\n"), 50_000)
	check(t, c.WriteFiles(t.Context(), payroll, map[string][]byte{"june": content}))
	sent := make(chan []byte, 1)
	tap := listen(t, func(conn net.Conn) {
		var seen bytes.Buffer
		defer func() { sent <- seen.Bytes() }()
		nameNode, err := net.Dial("tcp", c.NameNode)
		if err != nil {
			return
		}
		defer nameNode.Close()
		// Each copy ends with an error, when its source hangs up.
		go func() { _, _ = io.Copy(conn, nameNode) }()
		_, _ = io.Copy(io.MultiWriter(nameNode, &seen), conn)
	})

	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	files := storage.NewClient(ctx, storage.Options{Hadoop: site.Map()})
	defer files.Close()
	path := storage.Path{OnHDFS: true, Authority: tap, Name: payroll + "/june"}
	owner, read := must(files.Stat(path))(t).Owner, must(io.ReadAll(must(files.Open(path))(t)))(t)
	if owner != c.User || !bytes.Equal(read, content) {
		t.Errorf("read %d of %d bytes, owned by %q", len(read), len(content), owner)
	}
	hangUp()
	return <-sent
}
