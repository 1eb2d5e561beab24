package realtest

import (
	"context"
	"log/slog"
	"maps"
	"net"
	"sync"
	"testing"
	"time"

	"understudy/bench/rig"
	"understudy/bridge/jobs"
	"understudy/bridge/link"
	"understudy/speculator"
)

// A puppet is a daemon with no engine and no limits, which asks for whatever a test likes.
type puppet struct {
	plugin rig.Plugin
	// always, if set, is asked at every batch.
	always func(attempts map[speculator.AttemptID]speculator.Report) []link.Request

	mu       sync.Mutex
	info     jobs.Info
	hosts    []string
	attempts map[speculator.AttemptID]speculator.Report
	next     jobs.Decision
	outcomes []jobs.Outcome
}

func newPuppet(t *testing.T) *puppet {
	t.Helper()
	certificate := newCertificate(t)
	listener := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	p := &puppet{
		plugin:   rig.Plugin{Jar: must(rig.PluginJar(t.Context(), nil))(t), Daemons: listener.Addr().String(), Fingerprint: link.Fingerprint(certificate)},
		hosts:    []string{""},
		attempts: map[speculator.AttemptID]speculator.Report{},
		next:     jobs.Decision{Acting: true},
	}
	server := &link.Server{
		Admit: func(context.Context, link.Claim) error { return nil },
		Open: func(info jobs.Info) (link.Job, error) {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.info = info
			return p, nil
		},
		Log: slog.New(slog.DiscardHandler),
	}
	server.SetOptions(link.Options{Certificate: certificate, Lease: time.Minute, MaxPerHost: 10})
	go server.Serve(t.Context(), listener)
	return p
}

func (p *puppet) Node(host string) speculator.NodeID {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.hosts = append(p.hosts, host)
	return speculator.NodeID(len(p.hosts) - 1)
}

func (p *puppet) Observe(reports []speculator.Report) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, report := range reports {
		p.attempts[report.ID] = report
	}
	return nil
}

func (p *puppet) Answer(_ speculator.AttemptID, _ speculator.Action, outcome jobs.Outcome) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.outcomes = append(p.outcomes, outcome)
}

func (p *puppet) Decide(time.Duration) (jobs.Decision, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.always != nil {
		return decisionOf(p.always(p.attempts), true), nil
	}
	decision := p.next
	p.next = jobs.Decision{Acting: true}
	return decision, nil
}

func (p *puppet) Close() {}

func decisionOf(requests []link.Request, acting bool) jobs.Decision {
	decision := jobs.Decision{Acting: acting, Nodes: 4}
	for _, request := range requests {
		decision.Requests = append(decision.Requests, speculator.Verdict{Attempt: request.Attempt, Action: request.Action, Reason: speculator.Straggling})
	}
	return decision
}

// await waits until done, which runs under the puppet's lock.
func (p *puppet) await(t *testing.T, done func() bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	check(t, sharedCluster(t).Await(ctx, func() (bool, error) {
		p.mu.Lock()
		defer p.mu.Unlock()
		return done(), nil
	}))
}

// awaitState waits until an attempt has reached a state, and returns all that have been reported.
func (p *puppet) awaitState(t *testing.T, id speculator.AttemptID, state speculator.State) (all map[speculator.AttemptID]speculator.Report) {
	t.Helper()
	p.await(t, func() bool {
		all = maps.Clone(p.attempts)
		return all[id].State >= state
	})
	return all
}

// send puts a decision in the next reply, and returns the plugin's answers.
func (p *puppet) send(t *testing.T, decision jobs.Decision) (outcomes []jobs.Outcome) {
	t.Helper()
	p.mu.Lock()
	p.next, p.outcomes = decision, nil
	p.mu.Unlock()
	p.await(t, func() bool {
		outcomes = p.outcomes
		return len(outcomes) == len(decision.Requests)
	})
	return outcomes
}
