package jobs

import (
	"context"
	"log/slog"
	"time"

	"understudy/speculator"
)

// logVerdict keeps plain "no"s at debug level: every attempt gets several.
func (j *Job) logVerdict(verdict *speculator.Verdict, now time.Duration, acting bool) {
	level, message := slog.LevelInfo, "no backup"
	switch {
	case verdict.Action != speculator.NoAction && acting:
		message = verdict.Action.String()
	case verdict.Action != speculator.NoAction:
		message = "would " + verdict.Action.String()
	case verdict.Reason.Withheld():
		message = "withheld"
	default:
		level = slog.LevelDebug
	}
	if !j.log.Enabled(context.Background(), level) {
		return
	}
	attrs := append(j.attemptAttrs(verdict.Attempt, verdict.Node),
		slog.String("reason", verdict.Reason.String()), slog.String("why", verdict.Reason.Text()))
	if verdict.End != 0 {
		attrs = append(attrs, seconds("ends_in_s", verdict.End-now), seconds("gain_s", verdict.Gain))
	}
	j.log.LogAttrs(context.Background(), level, message, attrs...)
}

func (j *Job) logBackup(backup *Backup) {
	message := "backup lost"
	attrs := append(j.attemptAttrs(backup.ID, backup.Node), slog.String("by", backup.By.String()), seconds("ran_s", backup.RunTime()))
	if backup.Won() {
		message = "backup won"
	}
	if backup.Saved > 0 {
		attrs = append(attrs, seconds("estimated_saving_s", backup.Saved))
	}
	j.log.LogAttrs(context.Background(), slog.LevelInfo, message, attrs...)
}

func (j *Job) attemptAttrs(id speculator.AttemptID, node speculator.NodeID) []slog.Attr {
	r := j.registry
	r.mu.Lock()
	host := r.cluster.Host(node)
	r.mu.Unlock()
	return []slog.Attr{slog.String("attempt", AttemptName(j.info.ID, id)), slog.String("node", host)}
}

func seconds(key string, d time.Duration) slog.Attr {
	return slog.Float64(key, float64(d.Milliseconds()/100)/10)
}
