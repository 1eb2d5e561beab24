package web

import (
	"fmt"

	"understudy/bridge/jobs"
	"understudy/speculator"
)

// rivals sum up the backups that came after an attempt.
type rivals struct {
	running, won bool
	why          string // Understudy launched the first of them
}

func (r *rivals) add(backup *Attempt) {
	r.running, r.won = r.running || backup.Verdict != nil, r.won || backup.State == speculator.Succeeded.String()
	if r.why == "" && backup.Backup.Reason != nil {
		r.why = backup.Backup.Text
	}
}

// explain words what became of an attempt, or what the daemon makes of it.
func (r *row) explain(task *Task) {
	var rivals rivals
	for _, other := range task.Attempts {
		if other.Number > r.Number && other.Backup != nil {
			rivals.add(&other)
		}
	}
	switch {
	case r.Would != nil:
		r.Class, r.Headline, r.Why = "overtaken", "Would launch a backup", r.Would.Text+gain(r.Would.Gain, "it would save")
		if r.Would.Action != "launch" {
			r.Headline = "Would " + r.Would.Action + " it"
		}
	case r.Verdict != nil:
		r.explainVerdict(task.Concern, rivals)
	default:
		r.explainEnd(rivals)
	}
}

func (r *row) explainVerdict(concern string, rivals rivals) {
	verdict := r.Verdict
	r.Class, r.Headline, r.Why = "running", "No backup", verdict.Text
	plain := verdict.Name == speculator.HasBackup.String() || verdict.Name == speculator.NotJudged.String()
	switch {
	case r.Backup != nil:
		if r.Class, r.Headline = "won", "Backup"; plain {
			r.Why = launchers[r.Backup.By]
		}
	case rivals.running:
		if r.Class, r.Headline = "overtaken", "Straggler"; plain && rivals.why != "" {
			r.Why = rivals.why
		}
	case verdict.Withheld:
		r.Class, r.Headline, r.Why = "overtaken", "Backup withheld", verdict.Text+gain(verdict.Gain, "it would save")
	case concern == jobs.Straggler.String():
		if r.Class, r.Headline = "overtaken", "Straggler"; plain {
			r.Why = "its backup is waiting for a container"
		}
	case concern == jobs.Slow.String():
		r.Class = "slow"
	}
}

var launchers = map[string]string{"understudy": "launched by Understudy", "hadoop": "launched by Hadoop"}

func (r *row) explainEnd(rivals rivals) {
	succeeded := speculator.Succeeded.String()
	switch killed := r.State == speculator.Killed.String(); {
	case r.Backup != nil && r.State == succeeded:
		r.Class, r.Headline, r.Why = "won", "Backup won", launchers[r.Backup.By]+gain(r.Backup.Saved, "it saved")
	case r.Backup != nil:
		r.Class, r.Headline, r.Why = "lost", "Backup lost", launchers[r.Backup.By]
	case killed && rivals.won:
		r.Class, r.Headline, r.Why = "overtaken", "Overtaken", rivals.why
	case killed:
		r.Class, r.Headline = "killed", "Killed"
	case r.State == succeeded:
		r.Class, r.Headline = "done", "Succeeded"
	default:
		r.Class, r.Headline = "failed", "Failed"
	}
}

func gain(saving Seconds, verb string) string {
	if saving < 1 || saving > distantEnd {
		return ""
	}
	return fmt.Sprintf("; %s about %s", verb, saving)
}
