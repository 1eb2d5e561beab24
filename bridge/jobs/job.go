package jobs

import (
	"errors"
	"fmt"
	"log/slog"
	"time"

	"understudy/speculator"
)

// MaxRequests is the most requests that a plugin takes in one reply.
const MaxRequests = 10_000

var (
	// ErrReplaced ends the work on a job that has been opened again.
	ErrReplaced = errors.New("the job has a newer link")
	// ErrResumed has a job opened afresh when the daemon starts to act, since
	// its engine takes the requests that were only shown as pending.
	ErrResumed = errors.New("the daemon is taking the job back")
)

// A Job is fed by one goroutine: its link's, or its watcher's.
type Job struct {
	registry *Registry
	info     Info
	acl      ViewACL
	opened   time.Time
	log      *slog.Logger
	recorder Recorder

	// These are under the registry's lock.
	engine    *speculator.Job // nil once closed
	ledger    ledger
	recent    recent
	last      [2]PhaseSummary // as the job closed
	slots     int             // the most attempts that have had containers at once
	now       time.Duration   // the job's clock at its latest decision
	decidedAt time.Time
	hasShown  bool // a request was shown and not sent

	// Buffers of the feeding goroutine, so that it can log outside the lock.
	verdicts, requests []speculator.Verdict
	ended              []Backup
}

// A Decision is the reply to one batch.
type Decision struct {
	Acting   bool                 // false leaves the job to Hadoop, with no requests
	Requests []speculator.Verdict // good until the next Decide
	Nodes    int                  // running NodeManagers, or 0 if unknown
}

// Node returns the ID of a host, for the job's reports.
func (j *Job) Node(host string) speculator.NodeID {
	node := j.registry.Node(host)
	if j.recorder != nil {
		j.recorder.Host(node, host)
	}
	return node
}

// Observe takes reports. After an error the job must be closed.
func (j *Job) Observe(reports []speculator.Report) error {
	j.ended = j.ended[:0]
	if err := j.observe(reports); err != nil {
		return err
	}
	if j.recorder != nil {
		j.recorder.Observe(reports)
	}
	for i := range j.ended {
		j.logBackup(&j.ended[i])
	}
	return nil
}

func (j *Job) observe(reports []speculator.Report) error {
	r := j.registry
	r.mu.Lock()
	defer r.mu.Unlock()
	if j.engine == nil {
		return ErrReplaced
	}
	r.totals.Reports += uint64(len(reports))
	for i := range reports {
		report := &reports[i]
		raced := j.raced(report)
		if !j.engine.Observe(report) {
			continue
		}
		if report.State.Ended() {
			j.recent.noteEnd(report, raced)
		}
		if report.Backup {
			j.follow(report)
		}
		if report.State.HasContainer() {
			if err := j.reserve(int(j.engine.Find(report.ID).Slot) + 1); err != nil {
				return err
			}
		}
	}
	return nil
}

func (j *Job) reserve(slots int) error {
	if slots <= j.slots {
		return nil
	}
	totals := &j.registry.totals
	totals.slots, j.slots = totals.slots+slots-j.slots, slots
	if j.slots > MaxRunning || totals.slots > MaxRunningAll {
		return fmt.Errorf("past the limit of %d running attempts in a job, or %d in all", MaxRunning, MaxRunningAll)
	}
	return nil
}

// Decide judges the job at a time on its own clock, and logs the verdicts.
// After an error the job must be closed.
func (j *Job) Decide(now time.Duration) (Decision, error) {
	decision, err := j.decide(now)
	if err != nil {
		return Decision{}, err
	}
	if j.recorder != nil {
		j.recorder.Decide(now)
	}
	for i := range j.verdicts {
		j.logVerdict(&j.verdicts[i], now, decision.Acting)
	}
	return decision, nil
}

func (j *Job) decide(now time.Duration) (Decision, error) {
	r := j.registry
	r.mu.Lock()
	defer r.mu.Unlock()
	acting := r.acting && j.info.Source == Linked
	switch {
	case j.engine == nil:
		return Decision{}, ErrReplaced
	case acting && j.hasShown:
		return Decision{}, ErrResumed
	}
	r.cluster.Now = time.Now()
	j.now, j.decidedAt = now, r.cluster.Now
	r.totals.Batches++
	j.verdicts, j.requests = j.engine.Decide(j.verdicts[:0], now), j.requests[:0]
	for _, verdict := range j.verdicts {
		switch {
		case verdict.Action == speculator.NoAction:
		case !acting:
			r.totals.Shown[verdict.Action]++
			j.hasShown = true
			j.recent.noteShown(verdict, now)
		case len(j.requests) == MaxRequests:
			j.engine.Refused(verdict.Attempt, verdict.Action, now)
		default:
			r.totals.Requests[verdict.Action]++
			j.requests = append(j.requests, verdict)
			j.ledger.noteRequest(verdict)
		}
	}
	j.weighOptIns()
	return Decision{Acting: acting, Requests: j.requests, Nodes: r.cluster.Nodes}, nil
}

// Answer takes the plugin's word on a request.
func (j *Job) Answer(id speculator.AttemptID, action speculator.Action, outcome Outcome) {
	r := j.registry
	r.mu.Lock()
	r.totals.Answers[outcome]++
	if outcome != Applied && j.engine != nil {
		j.engine.Refused(id, action, j.now)
		j.ledger.noteRefusal(id, action)
	}
	r.mu.Unlock()
	if outcome == Applied {
		return
	}
	if j.recorder != nil {
		j.recorder.Refused(id, action)
	}
	j.log.Info("the AM refused", "action", action.String(), "attempt", AttemptName(j.info.ID, id), "reason", outcome.String())
}

// Close ends the job, or this link to it. Call it once.
func (j *Job) Close() {
	r := j.registry
	r.mu.Lock()
	open, ours := j.engine != nil, j.ledger.tallies[ByUnderstudy]
	if open {
		r.retire(j)
	}
	r.mu.Unlock()
	j.verdicts, j.requests, j.ended = nil, nil, nil
	if j.recorder != nil {
		j.recorder.Close()
	}
	if open {
		j.log.Info("job closed", "backups", ours.Launched, "won", ours.Won, "lost", ours.Lost)
	}
}
