package daemon

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"understudy/bridge/jobs"
	"understudy/bridge/link"
	"understudy/bridge/storage"
	"understudy/conf"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// resourceManager knows etl's jobs: 1 runs on this host, 2 elsewhere, 3 has
// ended, 4 hides its host, and 5 started after every poll.
func resourceManager(t *testing.T) *httptest.Server {
	app := func(number int, state, host string) string {
		return fmt.Sprintf(`{"id":"application_1_%d","user":"etl","applicationType":"MAPREDUCE","state":%q,"amHostHttpAddress":%q}`, number, state, host)
	}
	replies := map[string]string{
		"info":            `{"clusterInfo":{"haState":"ACTIVE"}}`,
		"apps":            `{"apps":{"app":[` + app(1, "RUNNING", "127.0.0.3:8042") + `]}}`,
		"nodes":           `{"nodes":{}}`,
		"metrics":         `{"clusterMetrics":{"activeNodes":7}}`,
		"application_1_1": `{"app":` + app(1, "RUNNING", "127.0.0.3:8042") + `}`,
		"application_1_2": `{"app":` + app(2, "RUNNING", "192.0.2.1:8042") + `}`,
		"application_1_3": `{"app":` + app(3, "FINISHED", "127.0.0.3:8042") + `}`,
		"application_1_4": `{"app":` + app(4, "RUNNING", "") + `}`,
		"application_1_5": `{"app":` + app(5, "RUNNING", "127.0.0.3:8042") + `}`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply, ok := replies[path.Base(r.URL.Path)]
		if !ok {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, reply)
	}))
	t.Cleanup(server.Close)
	return server
}

func testSettings(t *testing.T) conf.Settings {
	settings := conf.DefaultSettings()
	settings.StateDir, settings.Link.Listen, settings.Web.Listen = t.TempDir(), "127.0.0.1:0", "127.0.0.1:0"
	settings.History.Enabled, settings.Watch.Enabled = false, false
	return settings
}

func run(t *testing.T, manager *httptest.Server, settings conf.Settings) (d *Daemon, stop func()) {
	t.Helper()
	dir := t.TempDir()
	must(0, os.WriteFile(filepath.Join(dir, "yarn-site.xml"), fmt.Appendf(nil,
		`<configuration><property name="yarn.resourcemanager.webapp.address" value="%s"/></configuration>`, manager.Listener.Addr()), 0o600))
	site := must(conf.Load(dir))
	d = must(New(site, settings, Options{Log: slog.New(slog.NewTextHandler(t.Output(), nil))}))
	ctx, cancel := context.WithCancel(t.Context())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		d.Run(ctx)
	}()
	stop = func() { cancel(); <-stopped }
	t.Cleanup(stop)
	return d, stop
}

func claim(t *testing.T, d *Daemon, id, user string) (*link.Client, error) {
	t.Helper()
	client := must(link.Dial(t.Context(), d.LinkAddress(), d.Fingerprint()))
	t.Cleanup(func() { client.Close() })
	return client, client.Greet(jobs.Info{ID: id, User: user}, time.Second)
}

// await polls, within a link's rate of batches, until done.
func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	tick, deadline := time.Tick(60*time.Millisecond), time.After(30*time.Second)
	for !done() {
		select {
		case <-tick:
		case <-deadline:
			t.Fatal("never saw ", what)
		}
	}
}

func TestLinkIsAdmittedOnlyForARunningJobOfItsUserAndHost(t *testing.T) {
	d, _ := run(t, resourceManager(t), testSettings(t))
	for _, c := range []struct{ id, user, refusal string }{
		{"job_1_1", "etl", ""},
		{"job_1_5", "etl", ""},
		{"job_1_1", "guest", "no such running job of this user"},
		{"job_1_2", "etl", "runs elsewhere"},
		{"job_1_3", "etl", "no such running job"},
		{"job_1_4", "etl", "give it view rights"},
		{"job_1_9", "etl", "does not know the job"},
	} {
		_, err := claim(t, d, c.id, c.user)
		if !strings.Contains(fmt.Sprint(err), cmp.Or(c.refusal, "<nil>")) {
			t.Errorf("%s as %s: %v, want %q", c.id, c.user, err, c.refusal)
		}
	}
}

func TestKnownJobIsServedWhileTheResourceManagerIsAway(t *testing.T) {
	manager, settings := resourceManager(t), testSettings(t)
	settings.YARN.PollInterval = 100 * time.Millisecond
	d, _ := run(t, manager, settings)
	await(t, "a poll", func() bool { return d.YARN.Snapshot().Fresh() })
	manager.Close()
	await(t, "a failed poll", func() bool { return !d.YARN.Snapshot().Fresh() })

	if reply := must(must(claim(t, d, "job_1_1", "etl")).Tick(0)); reply.Lease != 5*time.Second {
		t.Errorf("reply = %+v", reply)
	}
}

func TestStopSwitchEndsTheLeaseAndSurvivesARestart(t *testing.T) {
	manager, settings := resourceManager(t), testSettings(t)
	d, stop := run(t, manager, settings)
	client := must(claim(t, d, "job_1_1", "etl"))
	leased := func() bool { return must(client.Tick(0)).Lease > 0 }
	stopSwitch := must(NewStopSwitch(settings))
	await(t, "a lease", leased)

	must(0, stopSwitch.Set(true))
	await(t, "the lease end", func() bool { return !leased() })
	stop()
	d, _ = run(t, manager, settings)
	if client = must(claim(t, d, "job_1_1", "etl")); leased() {
		t.Error("a restart ended the pause")
	}

	must(0, stopSwitch.Set(false))
	await(t, "a new lease", leased)
}

func TestReloadReachesOpenLinksUnlessItIsBad(t *testing.T) {
	settings := testSettings(t)
	d, _ := run(t, resourceManager(t), settings)
	client := must(claim(t, d, "job_1_1", "etl"))
	settings.Link.Lease = 7 * time.Second
	must(0, d.Reload(settings))

	settings.Link.Lease, settings.Link.Certificate = 9*time.Second, filepath.Join(t.TempDir(), "missing.pem")
	err := d.Reload(settings)

	if lease := must(client.Tick(0)).Lease; lease != 7*time.Second || !strings.Contains(fmt.Sprint(err), "missing.pem") {
		t.Errorf("lease %v, error %v", lease, err)
	}
}

func TestProofNeedsAFolderThatOnlyTheUserCouldFill(t *testing.T) {
	for _, c := range []struct {
		name  string
		files map[string]storage.Entry
		valid bool
	}{
		{"made by the user", map[string]storage.Entry{"/p": {Owner: "etl", Mode: 0o755}, "/p/n": {}}, true},
		{"made by another", map[string]storage.Entry{"/p": {Owner: "guest", Mode: 0o755}, "/p/n": {Owner: "etl"}}, false},
		{"the user's, renamed", map[string]storage.Entry{"/p": {Owner: "etl", Mode: 0o755}}, false},
		{"the user's, but shared", map[string]storage.Entry{"/p": {Owner: "etl", Mode: 0o775}, "/p/n": {}}, false},
	} {
		err := checkProof(func(path storage.Path) (storage.Entry, error) {
			if entry, ok := c.files[path.Name]; ok {
				return entry, nil
			}
			return storage.Entry{}, fs.ErrNotExist
		}, "/p/n", "etl")
		if (err == nil) != c.valid {
			t.Errorf("%s: error %v", c.name, err)
		}
	}
}
