package link

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"understudy/bridge/jobs"
	"understudy/bridge/levels"
	"understudy/speculator"
)

var quiet = slog.New(slog.DiscardHandler)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func testJob(maps int) jobs.Info {
	full := levels.Decision{Level: speculator.LevelFull}
	return jobs.Info{ID: "job_1_0001", User: "etl", Name: "nightly", Tasks: [2]int{maps, 0}, Levels: [2]levels.Decision{full, full}}
}

// newServer returns a server that admits everyone to a registry with Hadoop's rule.
func newServer() (*Server, *jobs.Registry) {
	registry := jobs.NewRegistry(speculator.Hadoop, quiet)
	registry.SetActing(true)
	server := &Server{
		Admit: func(context.Context, Claim) error { return nil },
		Open:  func(info jobs.Info) (Job, error) { return registry.Open(info) },
		Log:   quiet,
	}
	server.SetOptions(Options{Lease: 5 * time.Second})
	return server, registry
}

// start serves on loopback until the test ends, and returns how to connect.
func start(t *testing.T, server *Server) (dial func() (*Client, error)) {
	t.Helper()
	certificate := must(EnsureCertificate(filepath.Join(t.TempDir(), "link.pem")))
	server.SetOptions(Options{Certificate: certificate, Lease: 5 * time.Second, MaxPerHost: 3})
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		server.Serve(t.Context(), listener)
	}()
	t.Cleanup(func() { <-stopped })
	return func() (*Client, error) {
		client, err := Dial(t.Context(), listener.Addr().String(), Fingerprint(certificate))
		if err == nil {
			t.Cleanup(func() { client.Close() })
		}
		return client, err
	}
}

func linked(t *testing.T, dial func() (*Client, error), info jobs.Info) *Client {
	t.Helper()
	client := must(dial())
	if err := client.Greet(info, time.Second); err != nil {
		t.Fatal(err)
	}
	return client
}

// reportStraggler has map 0 done in 10 s, and map 1 a tenth done by then.
func reportStraggler(client *Client) {
	node := client.Host("worker-1")
	client.Report(&speculator.Report{State: speculator.Succeeded, Node: node, Progress: 1, At: 11 * time.Second, Start: time.Second})
	client.Report(&speculator.Report{ID: speculator.AttemptID{Task: 1}, State: speculator.Running, Node: node, Progress: 0.1, Start: time.Second, At: 11 * time.Second})
}

func requireError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("error = %v, want one with %q", err, want)
	}
}

func TestStragglerIsAskedForOnceUnderALease(t *testing.T) {
	server, _ := newServer()
	client := linked(t, start(t, server), testJob(2))
	reportStraggler(client)

	want := Reply{[]Request{{speculator.AttemptID{Task: 1}, speculator.Launch}}, 5 * time.Second}
	if diff := cmp.Diff(want, must(client.Tick(12*time.Second))); diff != "" {
		t.Error(diff)
	}
	if again := must(client.Tick(time.Minute)); len(again.Requests) > 0 {
		t.Errorf("asked again: %+v", again.Requests)
	}
}

func TestDaemonThatIsNotActingGivesNoLeaseAndNoRequest(t *testing.T) {
	server, registry := newServer()
	registry.SetActing(false)
	client := linked(t, start(t, server), testJob(2))
	reportStraggler(client)

	if reply := must(client.Tick(12 * time.Second)); reply.Lease != 0 || len(reply.Requests) > 0 {
		t.Errorf("reply = %+v", reply)
	}
}

func TestJobArrivesWholeButForUnlistedSettings(t *testing.T) {
	server, registry := newServer()
	opened := make(chan jobs.Info, 1)
	server.Open = func(info jobs.Info) (Job, error) { opened <- info; return registry.Open(info) }
	sent := testJob(2*sizesPerFrame + 1)
	sent.Name = "naïve <b>\n"
	for i := range sent.Tasks[speculator.Map] {
		sent.Sizes = append(sent.Sizes, int64(i)<<20)
	}
	sent.Settings = map[string]string{"mapreduce.task.timeout": "90000", "javax.jdo.option.ConnectionPassword": "secret"}

	must(linked(t, start(t, server), sent).Tick(0))

	delete(sent.Settings, "javax.jdo.option.ConnectionPassword")
	if diff := cmp.Diff(sent, <-opened); diff != "" {
		t.Error(diff)
	}
}

func TestNewLinkOfAJobEndsItsOldOne(t *testing.T) {
	server, registry := newServer()
	dial := start(t, server)
	old := linked(t, dial, testJob(2))
	must(old.Tick(0))

	must(linked(t, dial, testJob(2)).Tick(0))

	if _, err := old.Tick(time.Second); err == nil || registry.Totals().Jobs[jobs.Linked] != 1 {
		t.Errorf("old link's error = %v, totals = %+v", err, registry.Totals())
	}
}

func TestRefusedClaimLeavesTheJobsLinkAlone(t *testing.T) {
	server, _ := newServer()
	server.Admit = func(_ context.Context, claim Claim) error {
		if claim.User != "etl" {
			return errors.New("not its user")
		}
		return nil
	}
	dial := start(t, server)
	owner := linked(t, dial, testJob(2))
	must(owner.Tick(0))
	other := testJob(2)
	other.User = "guest"

	requireError(t, must(dial()).Greet(other, time.Second), "not its user")

	if _, err := owner.Tick(time.Second); err != nil {
		t.Error(err)
	}
}

func TestBadGreetingIsRefusedWithItsCause(t *testing.T) {
	server, _ := newServer()
	for want, send := range map[string]func(f *frames){
		"the plugin speaks protocol version 2 and the daemon 1": func(f *frames) { f.begin(frameHello); f.putShort(2) },
		"wrong length":               func(f *frames) { f.begin(frameHello); f.putShort(Version) },
		"unexpected frame of type 6": func(f *frames) { f.begin(frameTick) },
		"the limit is 2000000 tasks": func(f *frames) { f.putHello(&hello{testJob(2_000_001), time.Second, true}) },
		"is not a job's ID":          func(f *frames) { f.putHello(&hello{jobs.Info{ID: "../x"}, time.Second, false}) },
		"1 to 262144 are allowed":    func(f *frames) { _, _ = f.out.Write([]byte{0x7f, 0, 0, 0}) },
	} {
		t.Run(want, func(t *testing.T) {
			client := must(start(t, server)())
			send(client.frames)
			_, err := client.Tick(0)
			requireError(t, err, want)
		})
	}
}

func TestLinkPastALimitIsCutWithItsCause(t *testing.T) {
	for want, batch := range map[string]func(c *Client){
		"batches a second": func(*Client) {},
		"reports a second": func(c *Client) {
			for range 10_000 {
				c.Report(&speculator.Report{State: speculator.Running})
			}
		},
		"names of 255 bytes":       func(c *Client) { c.Host(strings.Repeat("h", 256)) },
		"the plugin has not named": func(c *Client) { c.Report(&speculator.Report{Node: 1}) },
		"unknown outcome":          func(c *Client) { c.Answer(Request{}, 200) },
	} {
		t.Run(want, func(t *testing.T) {
			server, _ := newServer()
			client := linked(t, start(t, server), testJob(2))
			var err error
			for i := 0; err == nil && i < 10_000; i++ {
				batch(client)
				_, err = client.Tick(0)
			}
			requireError(t, err, want)
		})
	}
}

func TestHostPastItsShareOfLinksIsTurnedAway(t *testing.T) {
	server, _ := newServer()
	dial := start(t, server)
	for _, id := range []string{"job_1_1", "job_1_2", "job_1_3"} {
		info := testJob(1)
		info.ID = id
		linked(t, dial, info)
	}
	if _, err := dial(); err == nil {
		t.Error("a fourth link was taken")
	}
}

func TestCertificateIsMadeOnceAndKeptPrivate(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state", "link.pem")
	first, second := must(EnsureCertificate(path)), must(EnsureCertificate(path))
	if mode := must(os.Stat(path)).Mode(); Fingerprint(first) != Fingerprint(second) || mode != 0o600 {
		t.Errorf("fingerprints %s and %s, mode %v", Fingerprint(first), Fingerprint(second), mode)
	}
}
