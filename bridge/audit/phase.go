package audit

import (
	"slices"

	"understudy/bridge/history"
)

const (
	// A task straggles if it takes this many times what its input explains, and leastDelay more.
	stragglerFactor = 1.5
	// leastDelay is about what a container and a JVM take to start: less is noise.
	leastDelay Millis = 5000
	// A task is heavy if it has this many times the median input.
	heavyFactor = 2
	// Input below these costs no time to speak of, so ratios of it mean nothing.
	negligibleBytes, negligibleRecords = 64 << 10, 1000
	// longestHang is Hadoop's default time-out, and bounds what a killed attempt had left.
	longestHang Millis = 600_000
)

// A norm is what a usual task of a phase reads, and how long it takes.
type norm struct {
	took           Millis
	bytes, records float64
}

// A race is a task that succeeded: its winner, and the attempts that it had to overtake.
type race struct {
	task   *history.Task
	winner *history.Attempt
	// begin is when the first of them could start its work.
	begin history.Timestamp
}

// A phase is the tasks of one type that succeeded.
type phase struct {
	taskType history.TaskType
	races    []race
	mapsEnd  history.Timestamp // 0 for the maps themselves
	end      history.Timestamp
	// A reduce that starts after the last map has its whole shuffle still to
	// do, so it has a norm of its own.
	early, late norm
}

func newPhase(job *history.Job, taskType history.TaskType, mapsEnd history.Timestamp) *phase {
	tasks := job.Tasks(taskType)
	p := &phase{taskType: taskType, mapsEnd: mapsEnd, races: make([]race, 0, len(tasks))}
	for i := range tasks {
		winner := tasks[i].Winner()
		if winner == nil || winner.RunTime() == 0 {
			continue
		}
		r := race{&tasks[i], winner, p.workStart(winner)}
		for j := range r.task.Attempts {
			if a := &r.task.Attempts[j]; r.overtook(a) {
				r.begin = min(r.begin, p.workStart(a))
			}
		}
		p.races, p.end = append(p.races, r), max(p.end, winner.Finish)
	}
	p.early, p.late = p.normOf(false), p.normOf(true)
	return p
}

// overtook reports whether the attempt lost to the winner, or hung until Hadoop gave up on it.
func (r race) overtook(a *history.Attempt) bool {
	if a == r.winner || a.Start == 0 || a.Start > r.winner.Start {
		return false
	}
	return a.LostRace || r.winner.Backup && a.Finish > r.winner.Start || a.TimedOut
}

// workStart leaves out a reduce's wait for maps.
func (p *phase) workStart(a *history.Attempt) history.Timestamp {
	waitEnd := min(p.mapsEnd, a.Finish)
	if a.ShuffleFinish > 0 {
		waitEnd = min(waitEnd, a.ShuffleFinish)
	}
	return max(a.Start, waitEnd)
}

func (p *phase) work(a *history.Attempt) Millis { return between(p.workStart(a), a.Finish) }

func (p *phase) normOf(late bool) norm {
	var took []Millis
	var bytes, records []int64
	for _, r := range p.races {
		// A winning backup starts late, but its task belongs with the early ones.
		if (r.begin > p.mapsEnd) == late {
			took = append(took, p.work(r.winner))
			bytes, records = append(bytes, r.winner.Counters.InputBytes), append(records, r.winner.Counters.InputRecords)
		}
	}
	return norm{lowMedian(took), float64(lowMedian(bytes)), float64(lowMedian(records))}
}

// lowMedian takes the lower of two middle values, since faults only slow a task. It sorts values.
func lowMedian[T ~int64](values []T) T {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[(len(values)-1)/2]
}

func (p *phase) normFor(r race) norm {
	if r.begin > p.mapsEnd {
		return p.late
	}
	return p.early
}

// weight is a task's input over the norm's, by bytes or by records, whichever is more.
func (n norm) weight(input history.Counters) float64 {
	ratio := func(own int64, usual, negligible float64) float64 {
		if usual < negligible && float64(own) < negligible {
			return 0
		}
		return float64(own) / max(usual, negligible)
	}
	if weight := max(ratio(input.InputBytes, n.bytes, negligibleBytes), ratio(input.InputRecords, n.records, negligibleRecords)); weight > 0 {
		return weight
	}
	return 1
}

func isDelay(took, expected Millis) bool {
	return float64(took) > stragglerFactor*float64(expected) && took-expected >= leastDelay
}

// A pace is a task's time set against its norm.
type pace struct {
	took     Millis
	expected Millis // took, unless the task straggled
	even     Millis // expected, unless the task was heavy
	weight   float64
}

func (p *phase) paceOf(r race) pace {
	usual := p.normFor(r)
	took := between(r.begin, r.winner.Finish)
	result := pace{took, took, took, usual.weight(r.winner.Counters)}
	// A small task is allowed the usual time, since start-up does not shrink with input.
	explained := min(Millis(min(float64(usual.took)*max(result.weight, 1), float64(took))), p.work(r.winner))
	if isDelay(took, explained) {
		result.expected, result.even = explained, explained
	}
	if result.weight >= heavyFactor && isDelay(result.expected, usual.took) {
		result.even = usual.took
	}
	return result
}

// measure sets the phase's real end against its end in four other worlds. Each
// keeps every task's start, so it leaves out the containers freed for others.
func (p *phase) measure(row *Phase) {
	var noStragglers, noSkew, promptBackups, noBackups history.Timestamp
	var latestStraggler, latestHeavy history.Timestamp
	stragglers := 0
	for _, r := range p.races {
		pace, finish := p.paceOf(r), r.winner.Finish
		noStragglers = max(noStragglers, after(r.begin, pace.expected))
		noSkew = max(noSkew, after(r.begin, pace.even))
		// A backup that starts once the task is overdue takes as long again.
		promptBackups = max(promptBackups, min(finish, after(r.begin, 2*pace.expected)))
		noBackups = max(noBackups, p.endWithoutBackup(r))
		if pace.expected < pace.took {
			if stragglers++; finish > latestStraggler {
				latestStraggler, row.Straggler = finish, &Outlier{r.task.Index, r.slowest().Node, float64(pace.took) / float64(max(pace.expected, 1))}
			}
		}
		if pace.even < pace.expected && finish > latestHeavy {
			latestHeavy, row.Heavy = finish, &Outlier{r.task.Index, r.winner.Node, pace.weight}
		}
	}
	row.Stragglers = stragglers
	row.StragglerLoss, row.SkewLoss = between(noStragglers, p.end), between(noSkew, noStragglers)
	row.Recoverable, row.Saved = between(promptBackups, p.end), between(p.end, noBackups)
}

// slowest returns the attempt that held the task up: the first that the winner overtook, or else the winner.
func (r race) slowest() *history.Attempt {
	for i := range r.task.Attempts {
		if a := &r.task.Attempts[i]; r.overtook(a) {
			return a
		}
	}
	return r.winner
}

// endWithoutBackup guesses when the overtaken attempt would have ended, from
// the share of the input that it had read when it was killed.
func (p *phase) endWithoutBackup(r race) history.Timestamp {
	loser := r.slowest()
	if !r.winner.Backup || loser == r.winner {
		return r.winner.Finish
	}
	left := float64(p.work(r.winner))
	if done := shareDone(p.taskType, loser.Counters, r.winner.Counters); done > 0 {
		left = min(float64(p.work(loser))*(1-done)/done, left+float64(longestHang))
	}
	return after(r.winner.Finish, Millis(left))
}

func shareDone(taskType history.TaskType, part, whole history.Counters) float64 {
	share := func(part, whole int64) float64 { return min(float64(part)/float64(max(whole, 1)), 1) }
	bytes, records := share(part.InputBytes, whole.InputBytes), share(part.InputRecords, whole.InputRecords)
	switch {
	case whole.InputRecords == 0:
		return bytes
	case taskType == history.Reduce:
		return (bytes + 2*records) / 3
	}
	return records // bytes are read ahead
}
