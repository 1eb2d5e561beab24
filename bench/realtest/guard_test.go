package realtest

import (
	"testing"
	"time"

	"understudy/bench/workload"
	"understudy/bridge/jobs"
	"understudy/bridge/link"
	"understudy/speculator"
)

func mapAttempt(task, number int32) speculator.AttemptID {
	return speculator.AttemptID{Kind: speculator.Map, Task: task, Number: number}
}

// An ask is a request, and what the plugin must make of it.
type ask struct {
	action  speculator.Action
	attempt speculator.AttemptID
	want    jobs.Outcome
}

// expect sends the requests in one reply.
func (p *puppet) expect(t *testing.T, asks ...ask) {
	t.Helper()
	var requests []link.Request
	for _, a := range asks {
		requests = append(requests, link.Request{Attempt: a.attempt, Action: a.action})
	}
	for i, got := range p.send(t, decisionOf(requests, true)) {
		if a := asks[i]; got != a.want {
			t.Errorf("%v %+v: %v, want %v", a.action, a.attempt, got, a.want)
		}
	}
}

func TestPluginRefusesEveryRequestButTheSoundOne(t *testing.T) {
	t.Parallel()
	sharedCluster(t)
	p := newPuppet(t)
	run := submitWorkload(t, p.plugin.Attach(workload.Spec{
		Maps: 3, MapTime: time.Second, MapSizes: []float64{12, 2}, Reduces: 2,
		Faults: []workload.Fault{workload.Hang(workload.Map, 1, 0.5)},
		Properties: map[string]string{
			"mapreduce.task.progress-report.interval":         "500",
			"mapreduce.reduce.speculative":                    "false",
			"mapreduce.job.speculative.minimum-allowed-tasks": "1",
			"understudy.plugin.batch-interval":                "200ms",
			"fs.s3a.secret.key":                               "not for the daemon",
		},
	}))
	p.awaitState(t, mapAttempt(2, 0), speculator.Succeeded)
	p.awaitState(t, mapAttempt(1, 0), speculator.Running)

	p.expect(t,
		ask{speculator.Launch, mapAttempt(99, 0), jobs.Unknown},
		ask{speculator.Launch, mapAttempt(-1, 0), jobs.Unknown},
		ask{speculator.Launch, mapAttempt(1, 7), jobs.Unknown},
		ask{speculator.Launch, mapAttempt(2, 0), jobs.NotRunning},
		ask{speculator.Replace, mapAttempt(2, 0), jobs.NotRunning},
		ask{speculator.Replace, mapAttempt(1, 0), jobs.OnlyAttempt},
		ask{speculator.Avoid, mapAttempt(1, 0), jobs.TooFewNodes},
		ask{speculator.Launch, speculator.AttemptID{Kind: speculator.Reduce}, jobs.SwitchedOff},
		ask{speculator.Launch, mapAttempt(1, 0), jobs.Applied},
		ask{speculator.Launch, mapAttempt(1, 0), jobs.HasBackup},
		ask{speculator.Launch, mapAttempt(0, 0), jobs.CapReached})
	unleased := decisionOf([]link.Request{{Attempt: mapAttempt(0, 0), Action: speculator.Launch}}, false)
	if got := p.send(t, unleased); got[0] != jobs.Stale {
		t.Errorf("a launch with no lease: %v, want stale", got[0])
	}

	if result := awaitSuccess(t, run); len(result.Attempts) != 3+2+1 {
		t.Errorf("want one backup in all: %+v", result.Attempts)
	}
	all := p.awaitState(t, mapAttempt(1, 1), speculator.Succeeded)
	backup, sizes := all[mapAttempt(1, 1)], p.info.Sizes
	if len(sizes) != 3 || sizes[1] < sizes[2]*3/2 || !backup.Backup || backup.Bytes != sizes[1] || backup.Records == 0 || p.hosts[backup.Node] == "" {
		t.Errorf("the plugin should send sizes, nodes and counters: sizes %v, backup %+v", sizes, backup)
	}
	if _, leaked := p.info.Settings["fs.s3a.secret.key"]; leaked || p.info.Settings["mapreduce.reduce.speculative"] != "false" {
		t.Errorf("settings sent: %v", p.info.Settings)
	}
}

func TestLeversAreBoundedAndCostTheTaskNoFailures(t *testing.T) {
	t.Parallel()
	sharedCluster(t)
	p := newPuppet(t)
	run := submitWorkload(t, p.plugin.Attach(workload.Spec{
		Maps: 8, MapTime: time.Second, MapSizes: []float64{8},
		Faults: []workload.Fault{workload.Hang(workload.Map, 0, 0.1)},
		Properties: map[string]string{
			"mapreduce.map.maxattempts":        "2",
			"understudy.plugin.batch-interval": "200ms",
			// The plugin takes under half of the blacklist, so one node of four needs this.
			"yarn.app.mapreduce.am.job.node-blacklisting.ignore-threshold-node-percent": "60",
		},
	}))
	p.awaitState(t, mapAttempt(0, 0), speculator.Running)
	all := p.awaitState(t, mapAttempt(7, 0), speculator.Succeeded)
	shunned := all[mapAttempt(0, 0)].Node
	other := mapAttempt(1, 0)
	for all[other].Node == shunned {
		other.Task++
	}
	p.expect(t,
		ask{speculator.Avoid, mapAttempt(0, 0), jobs.Applied},
		ask{speculator.Avoid, mapAttempt(0, 0), jobs.AlreadyAvoided},
		ask{speculator.Avoid, other, jobs.TooFewNodes})

	p.expect(t, ask{speculator.Launch, mapAttempt(0, 0), jobs.Applied})
	for number := range int32(speculator.MaxReplacements) {
		backup := mapAttempt(0, number+1)
		p.awaitState(t, backup, speculator.Running)
		p.expect(t, ask{speculator.Replace, backup, jobs.Applied}, ask{speculator.Replace, mapAttempt(0, 0), jobs.OnlyAttempt})
	}
	last := mapAttempt(0, speculator.MaxReplacements+1)
	p.awaitState(t, last, speculator.Running)
	p.expect(t, ask{speculator.Replace, last, jobs.ReplacedEnough})

	attempts := awaitSuccess(t, run).AttemptsOf(workload.Map, 0)
	if len(attempts) != 5 || attempts[4].State != "SUCCEEDED" {
		t.Fatalf("want the original, three replaced backups and a winner: %+v", attempts)
	}
	for _, attempt := range attempts[1:] {
		if attempt.State == "FAILED" || attempt.Node == attempts[0].Node {
			t.Errorf("%+v failed, or ran on the avoided node", attempt)
		}
	}
}
