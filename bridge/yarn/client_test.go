package yarn

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"
)

// fakeNetwork serves hosts from memory, so that no test opens a socket.
type fakeNetwork struct {
	mu       sync.Mutex
	hosts    map[string]http.HandlerFunc
	requests []*http.Request
}

func (n *fakeNetwork) RoundTrip(request *http.Request) (*http.Response, error) {
	n.mu.Lock()
	n.requests = append(n.requests, request)
	handler := n.hosts[request.URL.Host]
	n.mu.Unlock()
	if handler == nil {
		return nil, errors.New("connection refused")
	}
	recorder := httptest.NewRecorder()
	handler(recorder, request)
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	response := recorder.Result()
	response.Request = request
	return response, nil
}

func (n *fakeNetwork) serve(host string, handler http.HandlerFunc) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.hosts[host] = handler
}

func (n *fakeNetwork) count(text string) (count int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, request := range n.requests {
		if strings.Contains(request.URL.String(), text) {
			count++
		}
	}
	return count
}

func newPair(rm1, rm2 http.HandlerFunc) (*Client, *fakeNetwork) {
	network := &fakeNetwork{hosts: map[string]http.HandlerFunc{"rm1:8088": rm1, "rm2:8088": rm2}}
	return NewClient(Options{ResourceManagers: []string{"http://rm1:8088", "http://rm2:8088"}, User: "a b", Transport: network}), network
}

func reply(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if header != nil {
			w.Header().Set(header[0], header[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func manager(state string, rest http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/ws/v1/cluster/info" {
			reply(200, `{"clusterInfo":{"haState":"`+state+`","hadoopVersion":"3.4.1"}}`)(w, r)
			return
		}
		rest(w, r)
	}
}

var active = manager("ACTIVE", reply(200, `{
	"apps":{"app":[
		{"id":"application_17_0001","state":"RUNNING","applicationType":"MAPREDUCE","user":"ann","progress":"NaN"},
		{"id":"application_17_0002","state":"RUNNING","applicationType":"SPARK"},
		{"id":"../../ws","state":"RUNNING","applicationType":"MAPREDUCE"}]},
	"nodes":{"node":{"id":"n1:45454","nodeHostName":"n1"}},
	"clusterMetrics":{"totalMB":8192,"availableMB":1024,"activeNodes":1}}`))

func redirectTo(base string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, base+r.URL.Path, http.StatusTemporaryRedirect)
	}
}

func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func wantOneJob(t *testing.T, client *Client) {
	t.Helper()
	apps, err := client.RunningJobs(t.Context())
	want := []App{{ID: "application_17_0001", State: "RUNNING", Type: "MAPREDUCE", User: "ann"}}
	if diff := cmp.Diff(want, apps); err != nil || diff != "" {
		t.Fatalf("RunningJobs: %v\n%s", err, diff)
	}
}

func TestFailoverCostsNoPoll(t *testing.T) {
	for name, former := range map[string]http.HandlerFunc{
		"dead":                     nil,
		"silent":                   hang,
		"redirects":                manager("STANDBY", redirectTo("http://rm2:8088")),
		"redirects under an alias": manager("STANDBY", redirectTo("http://alias:8088")),
		"only says refresh":        manager("STANDBY", reply(307, "", "Refresh", "1")),
		"answers 200 in text":      manager("STANDBY", reply(200, "Can not find any active RM.")),
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client, network := newPair(active, manager("STANDBY", hang))
				wantOneJob(t, client)
				synctest.Wait()
				network.serve("rm1:8088", former)
				network.serve("rm2:8088", active)
				wantOneJob(t, client)
				filtered := "rm2:8088/ws/v1/cluster/apps?applicationTypes=MAPREDUCE&deSelects=" + url.QueryEscape(unusedFields) + "&states=RUNNING&user.name=a+b"
				if network.count(filtered) != 1 || network.count("alias") != 0 {
					t.Errorf("%d filtered requests to rm2, %d to the alias", network.count(filtered), network.count("alias"))
				}
				if now, err := client.Active(t.Context()); now.URL != "http://rm2:8088" {
					t.Errorf("the active one is %q, %v", now.URL, err)
				}
			})
		})
	}
}

func TestFailuresNameTheirCause(t *testing.T) {
	for want, rm1 := range map[string]http.HandlerFunc{
		`http://rm1:8088 is "STANDBY"`:  manager("STANDBY", hang),
		"asks for Kerberos":             reply(401, "<html>", "WWW-Authenticate", "Negotiate"),
		`not JSON: "<html> Sign in"`:    reply(200, "<html>\n Sign in"),
		`403 Forbidden: "no\nway"`:      manager("ACTIVE", reply(403, `{"RemoteException":{"message":"no\nway"}}`)),
		`has no "apps"`:                 manager("ACTIVE", reply(200, `{"error":1}`)),
		"broken JSON":                   manager("ACTIVE", reply(200, `{"apps":{"app":[`)),
		"larger than the limit":         manager("ACTIVE", reply(200, strings.Repeat(" ", maxReplyBytes+1))),
		"longer than the limit":         manager("ACTIVE", reply(200, `{"apps":{"app":[{"id":""}`+strings.Repeat(",{}", maxListLength)+`]}}`)),
		"no reply within 15s":           manager("ACTIVE", hang),
		`redirect to "http://rm1:8088/`: manager("ACTIVE", redirectTo("http://rm1:8088")),
		`redirect to "http://rm1:22/`:   manager("ACTIVE", redirectTo("http://rm1:22")),
	} {
		synctest.Test(t, func(t *testing.T) {
			client, _ := newPair(rm1, nil)
			_, err := client.RunningJobs(t.Context())
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("error = %v, want %s", err, want)
			}
		})
	}
}

func TestProxyIsApprovedAndLeadsNowhereElse(t *testing.T) {
	app := App{ID: "application_17_0001"}
	get := func(client *Client) error {
		return client.GetFromAM(context.Background(), app, "jobs", nil, func([]byte) error { return nil })
	}
	guarded := func(w http.ResponseWriter, r *http.Request) {
		if _, err := r.Cookie("checked_application_17_0001"); err != nil || r.URL.Path != "/proxy/application_17_0001/ws/v1/mapreduce/jobs" {
			w.WriteHeader(http.StatusForbidden)
		}
	}
	client, network := newPair(manager("ACTIVE", redirectTo("http://rm2:8088")), manager("STANDBY", guarded))
	if err := get(client); err != nil {
		t.Errorf("after a standby's redirect: %v", err)
	}
	for _, target := range []string{"http://history:19888/jobhistory", "http://rm1:8088/cluster/app/" + app.ID} {
		network.serve("rm1:8088", manager("ACTIVE", reply(302, "", "Location", target)))
		if status, ok := errors.AsType[*StatusError](get(client)); !ok || status.Status != 302 || network.count(target) > 0 {
			t.Errorf("redirect to %s: %v, followed %d times", target, status, network.count(target))
		}
	}
	network.serve("proxy:9099", guarded)
	if err := get(NewClient(Options{WebProxy: "http://proxy:9099", Transport: network})); err != nil {
		t.Errorf("through a stand-alone proxy: %v", err)
	}
}

func TestRecordedReplies(t *testing.T) {
	serving := func(file string) *Client {
		body, err := os.ReadFile(filepath.Join("../../../shared/data/rest", file))
		if err != nil {
			t.Skip("no shared data")
		}
		client, _ := newPair(manager("ACTIVE", reply(200, string(body))), nil)
		return client
	}
	for file, want := range map[string]int{"knox/apps.json": 1, "eagle/previousmrrunningapp.json": 2, "eagle/sparkrunningapp.json": 0} {
		if apps, err := serving(file).RunningJobs(t.Context()); err != nil || len(apps) != want {
			t.Errorf("%s: %d jobs, %v; want %d", file, len(apps), err, want)
		}
	}
	nodes, err := serving("knox/nodes.json").Nodes(t.Context())
	if diff := cmp.Diff([]Node{{ID: "localhost:45454", Host: "localhost", Rack: "/default-rack", AvailableMB: 8192}}, nodes); err != nil || diff != "" {
		t.Errorf("nodes: %v\n%s", err, diff)
	}
	headroom, err := serving("knox/cluster-metrics.json").Headroom(t.Context())
	if want := (Headroom{TotalMB: 8192, AvailableMB: 8192, ActiveNodes: 1}); err != nil || headroom != want {
		t.Errorf("headroom = %+v, %v", headroom, err)
	}
}
