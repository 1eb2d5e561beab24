package speculator

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// A FinishedJob is what a history file says of a job.
type FinishedJob struct {
	Recurrence string // as in Spec; empty if the job has no prior
	User       string
	End        time.Time // by the wall clock; the attempts' times are on the job's own
	Attempts   []FinishedAttempt
}

// A FinishedAttempt is an attempt that had a container.
type FinishedAttempt struct {
	ID    AttemptID
	State State // Succeeded, Failed or Killed
	Node  NodeID

	Start, End          time.Duration
	ShuffleEnd, SortEnd time.Duration // of a reduce that succeeded

	Bytes, Records int64 // its input; 0 if unknown
	// ClockSplits is the time spent in each twelfth of progress; zeros if unknown.
	ClockSplits [12]time.Duration
}

// A Lesson is a finished job, measured.
type Lesson struct {
	job    *FinishedJob
	priors [2]PhasePrior
	runs   [2][]run // of the phases that can tell on their nodes, by their ends
}

// Study is the costly part of learning. It needs no Cluster, and so no lock.
func Study(job *FinishedJob) Lesson {
	lesson := Lesson{job: job}
	for _, kind := range Kinds {
		if runs := finishedRuns(job, kind); lesson.priors[kind].summarise(runs) && len(runs) >= fewestPeers {
			slices.SortFunc(runs, func(a, b run) int { return cmp.Compare(a.End, b.End) })
			lesson.runs[kind] = runs
		}
	}
	return lesson
}

// Learn takes in a finished job. Jobs may come late and in any order, each once.
func (c *Cluster) Learn(lesson Lesson) {
	job := lesson.job
	if job.End.After(c.Now) {
		c.Now = job.End
	}
	for kind, runs := range lesson.runs {
		if runs != nil {
			c.learnNodes(job, runs, lesson.priors[kind].Spread)
		}
	}
	c.remember(job.Recurrence, job.End, lesson.priors)
}

// fewestPeers is how many attempts it takes to tell which is the odd one.
const fewestPeers = 3

// A run is a finished attempt, measured.
type run struct {
	*FinishedAttempt
	startup  float64    // seconds
	thirds   [3]float64 // seconds of work in each third of progress
	slowness float64    // the logarithm of its time over the usual time for its size
}

func (r *run) work() float64 { return r.thirds[0] + r.thirds[1] + r.thirds[2] }

func finishedRuns(job *FinishedJob, kind Kind) []run {
	mapsEnd := NotStarted
	for i := range job.Attempts {
		if a := &job.Attempts[i]; a.ID.Kind == Map && a.State == Succeeded {
			mapsEnd = max(mapsEnd, a.End)
		}
	}
	var runs []run
	for i := range job.Attempts {
		a := &job.Attempts[i]
		if a.ID.Kind != kind || a.Start == NotStarted || a.End <= a.Start {
			continue
		}
		r := run{FinishedAttempt: a}
		switch {
		case kind == Map:
			r.measureMap()
		case a.State == Succeeded:
			r.measureReduce(mapsEnd)
		}
		if r.work() > 0 {
			runs = append(runs, r)
		}
	}
	return runs
}

// measureMap takes start-up to be what the first twelfth took beyond the next three.
func (r *run) measureMap() {
	whole, timed := (r.End - r.Start).Seconds(), 0.0
	for i, split := range r.ClockSplits {
		r.thirds[i/4] += max(split.Seconds(), 0)
		timed += max(split.Seconds(), 0)
	}
	if r.State != Succeeded || timed < whole/2 || timed > whole*2 {
		r.thirds = [3]float64{whole / 3, whole / 3, whole / 3}
		return
	}
	first := max(r.ClockSplits[0].Seconds(), 0)
	r.startup = max(first-(r.thirds[0]-first)/3, 0)
	r.thirds[0] -= r.startup
}

// measureReduce leaves out the wait for maps, which hides how long the shuffle
// needed: at least its time after the last map, and at most all of it.
func (r *run) measureReduce(mapsEnd time.Duration) {
	shuffleEnd := min(max(r.ShuffleEnd, r.Start), r.End)
	sortEnd := min(max(r.SortEnd, shuffleEnd), r.End)
	least := (shuffleEnd - max(r.Start, mapsEnd)).Seconds()
	guess := (r.End - shuffleEnd).Seconds() / 2
	shuffle := min(max(least, guess), (shuffleEnd - r.Start).Seconds())
	r.thirds = [3]float64{shuffle, (sortEnd - shuffleEnd).Seconds(), (r.End - sortEnd).Seconds()}
}

// summarise sets the prior from one run of a phase, and each attempt's slowness.
func (p *PhasePrior) summarise(runs []run) bool {
	var won []*run
	var bytes, records float64
	sized := true
	for i := range runs {
		if r := &runs[i]; r.State == Succeeded {
			won, sized = append(won, r), sized && r.Bytes > 0
			bytes, records = bytes+float64(r.Bytes), records+float64(max(r.Records, 0))
		}
	}
	if len(won) == 0 {
		return false
	}
	p.Runs, p.Tasks, p.Records = 1, len(won), records/float64(len(won))
	if sized {
		p.Bytes = bytes / float64(len(won))
	}
	sizes := make(map[int32]int64, len(won))
	for _, r := range won {
		sizes[r.ID.Task] = r.Bytes
	}
	pace := func(r *run) float64 { return math.Log(r.work() / weigh(float64(sizes[r.ID.Task]), p.Bytes)) }
	usual := median(won, pace)
	p.Work, p.Startup = math.Exp(usual), median(won, func(r *run) float64 { return r.startup })
	for i := range p.Thirds {
		p.Thirds[i] = median(won, func(r *run) float64 { return r.thirds[i] / r.work() })
	}
	for i := range runs {
		r := &runs[i]
		if r.State != Succeeded {
			r.thirds = [3]float64{max(r.work()-p.Startup, 0.001)}
		}
		r.slowness = pace(r) - usual
	}
	// A few tasks say little of the spread, so it leans on the default.
	seen := madToSigma * median(won, func(r *run) float64 { return math.Abs(r.slowness) })
	n := float64(len(won) - 1)
	p.Spread = math.Sqrt((n*seen*seen + priorWeight*defaultSpread*defaultSpread) / (n + priorWeight))
	p.Heavy = heavyTasks(won)
	return true
}

func heavyTasks(won []*run) []HeavyTask {
	var heavy []HeavyTask
	for _, r := range won {
		if factor := math.Exp(r.slowness); factor >= heavyFactor {
			heavy = append(heavy, HeavyTask{Task: r.ID.Task, Factor: factor, Runs: 1})
		}
	}
	return heaviest(heavy)
}

func (c *Cluster) learnNodes(job *FinishedJob, runs []run, spread float64) {
	last := NotStarted
	for i := range job.Attempts {
		last = max(last, job.Attempts[i].End)
	}
	for _, r := range runs {
		// An attempt that was cut short shows only that it was at least this slow.
		if c.knows(r.Node) && (r.State == Succeeded || r.slowness > leastFault) {
			c.nodes[r.Node].learn(job.User, job.End.Add(r.Start-last), job.End.Add(r.End-last), r.slowness, spread*spread)
		}
	}
}

// median takes the lower of two middle values, since faults only ever slow a task.
func median(runs []*run, value func(*run) float64) float64 {
	values := make([]float64, len(runs))
	for i, r := range runs {
		values[i] = value(r)
	}
	slices.Sort(values)
	return values[(len(values)-1)/2]
}
