package audit

import (
	"cmp"
	"maps"
	"slices"
)

const (
	// listed is the length of each list in a report.
	listed = 20
	// contenders is how many jobs a board follows. Past that it drops the lower
	// half, so a recurring job with small losses may be undercounted.
	contenders = 1000
)

// An Entry is a job in one of a report's lists, or all such runs of a recurring job.
type Entry struct {
	Runs   int      `json:"runs"`
	Total  Tally    `json:"total"`
	Worst  Job      `json:"worst_run"`
	Advice []Advice `json:"advice"` // for the worst run

	timeline *timeline
}

// A score orders jobs: by risk to output, then by time. The zero score keeps a job off a board.
type score struct {
	risk int
	time Millis
}

func (s score) compare(other score) int {
	return cmp.Or(cmp.Compare(s.risk, other.risk), cmp.Compare(s.time, other.time))
}

func unsafeScore(job *Job) score {
	if job.UnsafeBackups == 0 {
		return score{}
	}
	return score{risk: riskOf(job), time: job.Wasted + job.Overtaken}
}

func skewScore(job *Job) score  { return score{time: ifWorthAWord(job.SkewLoss)} }
func optInScore(job *Job) score { return score{time: ifWorthAWord(job.OptInSaving)} }

func actionScore(job *Job) score {
	if len(advise(job)) == 0 {
		return score{}
	}
	return score{riskOf(job), job.StragglerLoss + job.SkewLoss + job.Wasted}
}

func ifWorthAWord(time Millis) Millis {
	if time < worthAWord {
		return 0
	}
	return time
}

func riskOf(job *Job) (risk int) {
	for _, p := range job.Phases() {
		switch {
		case p.Backups > 0 && p.knownToSuffer():
			risk = max(risk, 3)
		case p.Backups > 0 && p.forbidden():
			risk = max(risk, 2)
		case exposed(job, p):
			risk = max(risk, 1)
		}
	}
	return risk
}

// A board keeps the jobs with the highest scores, in bounded memory.
type board struct {
	scoreOf func(*Job) score
	places  map[string]*place // by recurring job, or else by job id
}

type place struct {
	runs  int
	total Tally
	score score
	worst *Finding
}

func newBoard(scoreOf func(*Job) score) *board { return &board{scoreOf, map[string]*place{}} }

func (b *board) add(f *Finding) {
	own := b.scoreOf(&f.job)
	if own == (score{}) {
		return
	}
	key := cmp.Or(f.recurrence, f.job.ID)
	p := b.places[key]
	if p == nil {
		p = &place{worst: f}
		b.places[key] = p
	}
	p.runs++
	p.total.add(&f.job.Tally)
	p.score = score{max(p.score.risk, own.risk), p.score.time + own.time}
	if own.compare(b.scoreOf(&p.worst.job)) > 0 {
		p.worst = f
	}
	if len(b.places) > contenders {
		for _, key := range b.ranking()[contenders/2:] {
			delete(b.places, key)
		}
	}
}

func (b *board) ranking() []string {
	return slices.SortedFunc(maps.Keys(b.places), func(x, y string) int {
		return cmp.Or(b.places[y].score.compare(b.places[x].score), cmp.Compare(b.places[x].worst.job.ID, b.places[y].worst.job.ID))
	})
}

func (b *board) top() []Entry {
	entries := []Entry{}
	for _, key := range b.ranking()[:min(len(b.places), listed)] {
		p := b.places[key]
		entries = append(entries, Entry{p.runs, p.total, p.worst.job, advise(&p.worst.job), p.worst.timeline})
	}
	return entries
}
