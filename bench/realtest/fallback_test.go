package realtest

import (
	"crypto/tls"
	"io"
	"net"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"understudy/bench/rig"
	"understudy/bench/workload"
	"understudy/bridge/link"
)

func newCertificate(t *testing.T) tls.Certificate {
	t.Helper()
	return must(link.EnsureCertificate(filepath.Join(t.TempDir(), "link.pem")))(t)
}

// listen hands each connection to handle, until the test ends, and returns the address.
func listen(t *testing.T, handle func(conn net.Conn)) string {
	t.Helper()
	listener := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				handle(conn)
			}()
		}
	}()
	return listener.Addr().String()
}

// listenAndSay is a daemon that says the same to every plugin, over TLS.
func listenAndSay(t *testing.T, certificate tls.Certificate, reply []byte) string {
	t.Helper()
	return listen(t, func(conn net.Conn) {
		secure := tls.Server(conn, &tls.Config{Certificates: []tls.Certificate{certificate}})
		if _, err := secure.Write(reply); err == nil {
			_, _ = io.Copy(io.Discard, secure) // until the plugin hangs up
		}
	})
}

func TestWithNoUsableDaemonHadoopSpeculatesAndTheLogSaysWhy(t *testing.T) {
	t.Parallel()
	c := sharedCluster(t)
	closed := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	trusted := newCertificate(t)
	causes := map[string]string{
		closed.Addr().String():                                       "Connection refused",
		listenAndSay(t, trusted, []byte{0, 0, 0, 3, 65, 0, 9}):       "the daemon speaks protocol version 9 and the plugin 1",
		listenAndSay(t, trusted, []byte("HTTP/1.1 400 Bad Request")): "is this an Understudy daemon?",
		listenAndSay(t, newCertificate(t), nil):                      "is not in understudy.plugin.fingerprints",
	}
	closed.Close()
	plugin := rig.Plugin{Jar: must(rig.PluginJar(t.Context(), nil))(t), Fingerprint: link.Fingerprint(trusted)}
	for address := range causes {
		plugin.Daemons += address + " , "
	}
	run := submitWorkload(t, plugin.Attach(stragglerJob()))

	result := awaitSuccess(t, run)

	log := pluginLog(t, c, run.JobID)
	requireWinningBackup(t, result, log, workload.Map, 1, byHadoop)
	for address, cause := range causes {
		requireLine(t, log, "no link to "+address, cause)
	}
}

func TestInADryRunHadoopSpeculatesWithinTheLevels(t *testing.T) {
	t.Parallel()
	c := sharedCluster(t)
	daemon := serve(t, c, "--dry-run")
	spec := stragglerJob()
	spec.Reduces, spec.ReduceTime = 2, time.Second
	spec.Faults = append(spec.Faults, workload.Slow(workload.Reduce, 1, 0.04, 0.05))
	spec.Properties["understudy.reduce.level"] = "none"
	spec.Properties["mapreduce.job.reduce.slowstart.completedmaps"] = "1" // so that Hadoop would want a backup of the slow one
	spec.Properties["mapreduce.job.speculative.retry-after-speculate"] = "1000"
	run := submitWorkload(t, daemon.plugin.Attach(spec))

	result := awaitSuccess(t, run)

	log := pluginLog(t, c, run.JobID)
	requireWinningBackup(t, result, log, workload.Map, 1, byHadoop)
	if attempts := result.AttemptsOf(workload.Reduce, 1); len(attempts) != 1 {
		t.Errorf("a reduce at level none ran twice: %+v", attempts)
	}
	forbidLine(t, log, "the daemon is in charge")
	requireLine(t, daemon.log(), `"msg":"backup won"`, `"by":"hadoop"`)
	forbidLine(t, daemon.log(), `"msg":"launch"`)
}

func TestHadoopTakesOverFromADaemonThatIsLostInMidJob(t *testing.T) {
	t.Parallel()
	for name, signal := range map[string]syscall.Signal{"killed": syscall.SIGKILL, "frozen": syscall.SIGSTOP} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := sharedCluster(t)
			daemon := serve(t, c)
			run := submitWorkload(t, daemon.plugin.Attach(stragglerJob()))
			awaitAMLog(t, c, run.JobID, "the daemon is in charge")
			awaitAMLog(t, c, run.JobID, "from ASSIGNED to RUNNING")

			daemon.signal(signal)

			requireWinningBackup(t, awaitSuccess(t, run), pluginLog(t, c, run.JobID), workload.Map, 1, byHadoop)
		})
	}
}

// lateStragglerJob gives a test time to act before any speculator has cause to.
func lateStragglerJob() workload.Spec {
	spec := stragglerJob()
	spec.MapTime = 12 * time.Second
	spec.Faults = []workload.Fault{workload.Hang(workload.Map, 1, 0.7)}
	return spec
}

func TestRestartedDaemonTakesTheJobBack(t *testing.T) {
	t.Parallel()
	c := sharedCluster(t)
	daemon := serve(t, c)
	run := submitWorkload(t, daemon.plugin.Attach(lateStragglerJob()))
	awaitAMLog(t, c, run.JobID, "the daemon is in charge")
	awaitAMLog(t, c, run.JobID, "Progress of TaskAttempt")

	daemon.kill()
	awaitAMLog(t, c, run.JobID, "Understudy: Hadoop's speculator is in charge")
	daemon.start()

	requireWinningBackup(t, awaitSuccess(t, run), pluginLog(t, c, run.JobID), workload.Map, 1, byDaemon)
	requireLine(t, daemon.log(), `"msg":"launch"`, run.JobID)
}

func TestJobsSpreadOverTwoDaemonsAndLeaveOneThatIsKilled(t *testing.T) {
	t.Parallel()
	c := sharedCluster(t)
	daemons := []*served{serve(t, c), serve(t, c)}
	plugin := daemons[0].plugin
	plugin.Daemons += "," + daemons[1].plugin.Daemons
	plugin.Fingerprint += "," + strings.ToUpper(daemons[1].plugin.Fingerprint)
	run := submitWorkload(t, plugin.Attach(lateStragglerJob()))
	parity := run.JobID[len(run.JobID)-1] % 2 // of the job's number: '0' is even
	first, second := daemons[parity], daemons[1-parity]
	first.awaitLog(`"msg":"job linked"`, run.JobID)
	awaitAMLog(t, c, run.JobID, "Progress of TaskAttempt")

	first.kill()

	requireWinningBackup(t, awaitSuccess(t, run), pluginLog(t, c, run.JobID), workload.Map, 1, byDaemon)
	requireLine(t, second.log(), `"msg":"launch"`, run.JobID)
}

func TestAMsSecondAttemptLinksAndGetsABackup(t *testing.T) {
	t.Parallel()
	c := sharedCluster(t)
	daemon := serve(t, c)
	spec := stragglerJob()
	spec.Maps, spec.MapTime, spec.Reduces, spec.ReduceTime = 1, time.Second, 3, 5*time.Second
	// A restarted AM numbers its attempts from 1000.
	spec.Faults = []workload.Fault{workload.Hang(workload.Reduce, 1, 0.5), {Phase: workload.Reduce, Task: 1, Attempt: 1000, From: 0.5}}
	run := submitWorkload(t, daemon.plugin.Attach(spec))

	restartMasterAfterMaps(t, c, run)

	awaitSuccess(t, run)
	daemon.awaitLog(`"msg":"backup won"`, "_r_000001_100", `"by":"understudy"`)
}
