package watch

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"understudy/bridge/jobs"
	"understudy/bridge/yarn"
)

// longestBackOff trades load on a sick AM for how soon its return is seen.
const longestBackOff = 5 * time.Minute

// A target is one job's AM. All but status belongs to the goroutine in run.
type target struct {
	*Watcher
	app      yarn.App
	stop     context.CancelFunc
	status   atomic.Pointer[Status]
	amBudget *rate.Limiter
	period   time.Duration // between polls

	job    *jobs.Job // nil until the AM has been read
	clock  clock
	phases [2]*phase
	warned bool
}

// A finalError is one that asking again would not mend.
type finalError struct{ error }

func (e finalError) Unwrap() error { return e.error }

var errUber = finalError{errors.New("an uber job is not watched")}

// run first waits, which gives a plugin time to link and spares the shortest jobs.
func (t *target) run(ctx context.Context) {
	defer t.close()
	retry := yarn.NewBackOff(2*t.settings.PollInterval, longestBackOff)
	for wait := t.period; sleep(ctx, max(wait, untilAffordable(t.amBudget, requestsToPoll))); {
		began, err := t.takeTurn(ctx)
		if ctx.Err() != nil {
			return
		}
		if errors.Is(err, jobs.ErrReplaced) { // by a link, which may be gone again by the next poll
			t.close()
			err = nil
		}
		t.note(err)
		if _, final := errors.AsType[finalError](err); final {
			return
		}
		if wait = t.period - time.Since(began); err != nil {
			wait = max(retry.NextBackOff(), t.period)
		} else {
			retry.Reset()
		}
	}
}

func (t *target) takeTurn(ctx context.Context) (began time.Time, err error) {
	select {
	case <-ctx.Done():
		return began, ctx.Err()
	case t.turns <- struct{}{}:
	}
	defer func() { <-t.turns }()
	began = time.Now()
	// The proxy usually lives in the ResourceManager, so it is spared while that is unwell.
	if !t.cluster().Fresh() || t.registry.Linked(t.app.JobID()) {
		return began, nil
	}
	return began, t.poll(ctx)
}

func (t *target) close() {
	if t.job != nil {
		t.job.Close()
		t.job, t.phases = nil, [2]*phase{}
	}
	t.update(func(s *Status) { s.Polled = time.Time{} })
}

func (t *target) update(change func(*Status)) {
	status := *t.status.Load()
	change(&status)
	t.status.Store(&status)
}

// note logs only a job's first failure, and none that is just its start or its end.
func (t *target) note(err error) {
	t.update(func(s *Status) { s.Err = err })
	reply, refused := errors.AsType[*yarn.StatusError](err)
	routine := errors.Is(err, errUber) || refused && (reply.Status == http.StatusFound || reply.Status == http.StatusNotFound)
	if err != nil && !routine && !t.warned {
		t.warned = true
		t.log.Warn("cannot watch the job", "job", t.app.JobID(), "err", err)
	}
}

// fetch is the only way to the AM, so every request is within both budgets.
// path is below the job's own page.
func fetch[T any](ctx context.Context, t *target, path string, query url.Values, decode func([]byte) (T, error)) (reply T, err error) {
	if err := errors.Join(t.budget.Wait(ctx), t.amBudget.Wait(ctx)); err != nil {
		return reply, fmt.Errorf("waiting for the request budget: %w", err)
	}
	t.requests.Add(1)
	err = t.client.GetFromAM(ctx, t.app, "jobs/"+t.app.JobID()+path, query, func(body []byte) (err error) {
		reply, err = decode(body)
		return err
	})
	if err != nil && ctx.Err() == nil {
		t.failures.Add(1)
	}
	return reply, err
}
