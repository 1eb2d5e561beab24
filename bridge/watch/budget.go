package watch

import (
	"context"
	"time"

	"golang.org/x/time/rate"
)

// newBudget returns a limiter that lets at most perMinute requests through in
// any one minute, its first burst included. perMinute is at least 10.
func newBudget(perMinute int) *rate.Limiter {
	burst := max(perMinute/5, requestsToPoll+1)
	return rate.NewLimiter(rate.Limit(perMinute-burst)/60, burst)
}

// untilAffordable is how long before a budget has room for that many requests.
func untilAffordable(budget *rate.Limiter, requests int) time.Duration {
	return time.Duration((float64(requests) - budget.Tokens()) / float64(budget.Limit()) * float64(time.Second))
}

// sleep reports false if ctx has ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}
