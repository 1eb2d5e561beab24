package simcluster

import (
	"math/rand/v2"
	"slices"
	"time"

	"understudy/bridge/jobs"
	"understudy/bridge/link"
	"understudy/speculator"
)

const (
	// A new attempt waits this long, and up to as long again, for its container to start.
	launchDelay    = time.Second
	stragglerSpeed = 0.1
)

// A Spec describes a job. Its reduces start when its maps have finished.
type Spec struct {
	Name, User string
	Tasks      [2]int        // by speculator.Kind
	Slots      int           // how many tasks run at once; backups come on top
	TaskTime   time.Duration // on average, give or take a quarter by the task's size
	Stragglers float64       // the share of attempts that fall to a tenth of their speed
	// Age is how long the job has run, with no straggler, when it is submitted.
	Age time.Duration

	ReportInterval time.Duration
	Settings       map[string]string // the job's configuration
}

// A job is the state of an AM's tasks, moved on by advance.
type job struct {
	spec    Spec
	cluster *Options
	random  *rand.Rand
	now     time.Duration

	sizes    []int64   // by task, maps first
	attempts []attempt // each task's first, in that order, and then the backups
	live     []int32   // attempts that have been given a container
	unsent   []int32
	avoided  []speculator.NodeID

	asked, started, finished int // tasks
	lastEnd                  time.Duration
}

func newJob(spec Spec, cluster *Options, seed uint64) *job {
	tasks := spec.Tasks[speculator.Map] + spec.Tasks[speculator.Reduce]
	j := &job{
		spec: spec, cluster: cluster, random: rand.New(rand.NewPCG(seed, 0)),
		sizes: make([]int64, tasks), attempts: make([]attempt, tasks, tasks+tasks/8),
	}
	for i := range j.sizes {
		j.sizes[i] = splitBytes*3/4 + j.random.Int64N(splitBytes/2)
	}
	j.beginPhase(speculator.Map)
	j.advance(spec.Age)
	return j
}

func (j *job) done() bool { return j.finished == len(j.sizes) }

func (j *job) beginPhase(kind speculator.Kind) {
	for task := range j.spec.Tasks[kind] {
		j.request(int32(j.asked), speculator.AttemptID{Kind: kind, Task: int32(task)}, j.sizes[j.asked], j.lastEnd)
		j.asked++
	}
	for range j.spec.Slots {
		j.startNext(j.lastEnd)
	}
}

func (j *job) request(index int32, id speculator.AttemptID, bytes int64, at time.Duration) {
	j.attempts[index] = attempt{
		report: speculator.Report{ID: id, State: speculator.Waiting, Backup: id.Number > 0, Requested: at, Start: speculator.NotStarted, At: at},
		bytes:  bytes, rival: noRival,
	}
	j.touch(index)
}

func (j *job) touch(index int32) {
	if a := &j.attempts[index]; !a.unsent {
		a.unsent, j.unsent = true, append(j.unsent, index)
	}
}

func (j *job) startNext(at time.Duration) {
	if j.started < j.asked {
		j.place(int32(j.started), at)
		j.started++
	}
}

// place gives an attempt a container, and draws its run.
func (j *job) place(index int32, at time.Duration) {
	a := &j.attempts[index]
	a.report.Node = j.anyNode()
	speed := 0.95 + 0.1*j.random.Float64()
	if slow, ok := j.cluster.SlowNodes[int(a.report.Node)]; ok {
		speed *= slow
	}
	a.start = at + launchDelay + time.Duration(j.random.Int64N(int64(launchDelay)))
	a.healthy = time.Duration(float64(j.spec.TaskTime) * float64(a.bytes) / splitBytes / speed)
	a.end, a.faultAt = a.start+a.healthy, a.start+a.healthy
	faultAt := a.start + time.Duration(0.7*j.random.Float64()*float64(a.healthy))
	if j.random.Float64() < j.spec.Stragglers && faultAt > j.spec.Age {
		a.faultAt, a.end = faultAt, faultAt+time.Duration(float64(a.end-faultAt)/stragglerSpeed)
	}
	j.live = append(j.live, index)
}

func (j *job) anyNode() speculator.NodeID {
	for {
		node := speculator.NodeID(j.random.IntN(j.cluster.Nodes))
		if !slices.Contains(j.avoided, node) {
			return node
		}
	}
}

func (j *job) advance(now time.Duration) {
	j.now = now
	for i := 0; i < len(j.live); {
		index := j.live[i]
		j.step(index)
		if j.attempts[index].report.State.Ended() {
			last := len(j.live) - 1
			j.live[i], j.live = j.live[last], j.live[:last]
		} else {
			i++
		}
	}
}

func (j *job) step(index int32) {
	a := &j.attempts[index]
	r := &a.report
	if r.State.Ended() || j.now < a.start {
		return
	}
	if r.State == speculator.Waiting {
		r.State, r.Start, r.At = speculator.Running, a.start, a.start
		j.touch(index)
	}
	switch every := j.spec.ReportInterval; {
	case j.now >= a.end && (a.rival == noRival || a.end <= j.attempts[a.rival].end):
		j.succeed(index)
	case j.now >= r.At+every && j.now < a.end:
		a.reportAt(j.now - (j.now-a.start)%every)
		j.touch(index)
	}
}

func (j *job) succeed(index int32) {
	a := &j.attempts[index]
	a.reportAt(a.end)
	a.report.State = speculator.Succeeded
	j.touch(index)
	if a.rival != noRival {
		j.kill(a.rival, a.end)
	}
	j.finished, j.lastEnd = j.finished+1, max(j.lastEnd, a.end)
	j.startNext(a.end)
	if j.finished == j.spec.Tasks[speculator.Map] {
		j.beginPhase(speculator.Reduce)
	}
}

func (j *job) kill(index int32, at time.Duration) {
	r := &j.attempts[index].report
	r.State, r.At = speculator.Killed, max(r.At, at)
	j.touch(index)
}

// apply checks a request against the attempt's present state, as the plugin does.
// The job's switches, levels and caps are left to the daemon.
func (j *job) apply(request link.Request) jobs.Outcome {
	at := slices.IndexFunc(j.live, func(index int32) bool { return j.attempts[index].report.ID == request.Attempt })
	if at < 0 || j.attempts[j.live[at]].report.State != speculator.Running {
		return jobs.NotRunning
	}
	index := j.live[at]
	node, rival := j.attempts[index].report.Node, j.attempts[index].rival
	switch {
	case request.Action == speculator.Launch && rival != noRival:
		return jobs.HasBackup
	case request.Action == speculator.Launch:
		j.double(index, request.Attempt.Number+1)
	case request.Action == speculator.Replace && rival == noRival:
		return jobs.OnlyAttempt
	case request.Action == speculator.Replace:
		j.kill(index, j.now)
		j.double(rival, max(request.Attempt.Number, j.attempts[rival].report.ID.Number)+1)
	case slices.Contains(j.avoided, node):
		return jobs.AlreadyAvoided
	case 2*(len(j.avoided)+1) > j.cluster.Nodes:
		return jobs.TooFewNodes
	default:
		j.avoided = append(j.avoided, node)
	}
	return jobs.Applied
}

func (j *job) double(index, number int32) {
	backup, id := int32(len(j.attempts)), j.attempts[index].report.ID
	id.Number = number
	j.attempts = append(j.attempts, attempt{})
	j.request(backup, id, j.attempts[index].bytes, j.now)
	j.attempts[index].rival, j.attempts[backup].rival = backup, index
	j.place(backup, j.now)
}

// collect gives send each attempt that has changed since the last call or, if asked, all.
func (j *job) collect(all bool, send func(report speculator.Report)) {
	for i := 0; all && i < len(j.attempts); i++ {
		if j.attempts[i].report.State != speculator.Unseen {
			j.touch(int32(i))
		}
	}
	for _, index := range j.unsent {
		j.attempts[index].unsent = false
		send(j.attempts[index].report)
	}
	j.unsent = j.unsent[:0]
}
