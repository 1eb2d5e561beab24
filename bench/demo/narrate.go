package demo

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"sync"
	"time"

	"understudy/bench/workload"
)

const progressInterval = 5 * time.Second

// showProgress prints a line on the job every few seconds, until stop.
func showProgress(ctx context.Context, run *workload.Run, spec workload.Spec, out io.Writer) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var showing sync.WaitGroup
	showing.Go(func() {
		submitted := time.Now()
		tick := time.NewTicker(progressInterval)
		defer tick.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-tick.C:
			}
			// There is nothing to show before the AM is up, or after it has gone.
			if attempts, err := run.Attempts(ctx); err == nil && len(attempts) > 0 {
				fmt.Fprintf(out, "  %4.0f s  %s\n", time.Since(submitted).Seconds(), describe(attempts, spec))
			}
		}
	})
	return func() { cancel(); showing.Wait() }
}

func describe(attempts []workload.Attempt, spec workload.Spec) string {
	done := map[workload.Phase]int{}
	race := ""
	for _, a := range attempts {
		faulty := slices.ContainsFunc(spec.Faults, func(f workload.Fault) bool { return f.Phase == a.Phase && f.Task == a.Task })
		switch {
		case a.State == "SUCCEEDED":
			done[a.Phase]++
		case !faulty || a.State != "RUNNING":
		case a.Number == 0:
			race += fmt.Sprintf("  straggler %3.0f%%", 100*a.Progress)
		default:
			race += fmt.Sprintf("  backup %3.0f%%", 100*a.Progress)
		}
	}
	return fmt.Sprintf("maps %d/%d  reduces %d/%d%s", done[workload.Map], spec.Maps, done[workload.Reduce], spec.Reduces, race)
}

// newNarrator prints the daemon's log among the progress lines, less what only an operator needs.
func newNarrator(out io.Writer) slog.Handler {
	return slog.NewTextHandler(indented{out}, &slog.HandlerOptions{
		ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
			if slices.Contains([]string{slog.TimeKey, slog.LevelKey, "job", "fingerprint", "reason"}, attr.Key) {
				return slog.Attr{}
			}
			if attr.Key == slog.MessageKey {
				attr.Key = "daemon"
			}
			return attr
		},
	})
}

// indented takes one line in each Write, as a slog handler gives them.
type indented struct{ out io.Writer }

func (w indented) Write(line []byte) (int, error) {
	_, err := fmt.Fprintf(w.out, "          %s", line)
	return len(line), err
}
