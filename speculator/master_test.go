package speculator_test

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"understudy/bridge/recording"
	. "understudy/speculator" //nolint:revive,staticcheck // the tests speak the engine's words throughout
)

const splitBytes = 128 << 20

func secs(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

// A script is what befalls one attempt. Times are in seconds.
type script struct {
	work  float64 // at full speed
	setUp float64 // before it
	wait  float64 // for a container; 2 s for a backup if not given
	node  string  // one of its own if empty

	speed, from float64 // it falls to speed, if given, at that share of its work
	hangs       bool    // at from
	pause       float64 // at from

	firstReport float64                     // its age then, if not one interval
	chatty      bool                        // it reports even when it has not moved
	progress    func(share float64) float64 // if not the share itself
	commit      float64                     // spent committing
	preemptedAt float64
}

// share is how much of its work the attempt has done after working for a time.
func (s *script) share(worked float64) float64 {
	share := max(worked, 0) / s.work
	if share > s.from {
		share = max(s.from, share-s.pause/s.work)
	}
	if share > s.from && (s.speed > 0 || s.hangs) {
		share = s.from + (share-s.from)*s.speed
	}
	return min(share, 1)
}

// A master is a scripted AM: it reports once a second, and does what it is asked.
type master struct {
	t       *testing.T
	spec    Spec
	cluster *Cluster
	policy  NewPolicy
	why     [2]string
	scripts func(id AttemptID) script

	width      int     // first attempts of maps that run at once; 0 for all
	reducesAt  float64 // when reduces start; 0 for when the maps have ended
	unrecorded bool

	job      *Job
	writer   *recording.Writer
	now      float64
	live     []*liveAttempt
	next     [2]int32 // the first task that has not begun
	done     [2]int
	mapsEnd  float64
	attempts map[AttemptID]int32 // by a task's first attempt, how many more it has had

	end         float64
	verdicts    []timedVerdict
	peakBackups int
}

type liveAttempt struct {
	Report
	script
	due      float64 // its launch, and then its next report
	reported float64 // the share at its last report
}

type timedVerdict struct {
	Verdict
	at float64
}

// newMaster has equal maps and reports every 3 s.
func newMaster(t *testing.T, maps, reduces int, scripts func(id AttemptID) script) *master {
	m := &master{t: t, cluster: NewCluster(), policy: Adaptive, scripts: scripts, attempts: map[AttemptID]int32{}}
	m.spec.Rules = DefaultRules()
	m.spec.Rules.ReportInterval = 3 * time.Second
	m.spec.Phases[Map] = PhaseSpec{Tasks: maps, Sizes: slices.Repeat([]int64{splitBytes}, maps), Speculative: true, Level: LevelFull}
	m.spec.Phases[Reduce] = PhaseSpec{Tasks: reduces, Speculative: true, Level: LevelFull}
	return m
}

// except gives every attempt the usual script, but for those listed.
func except(usual script, odd map[AttemptID]script) func(AttemptID) script {
	return func(id AttemptID) script {
		if s, ok := odd[id]; ok {
			return s
		}
		return usual
	}
}

func mapID(task, number int32) AttemptID { return AttemptID{Kind: Map, Task: task, Number: number} }
func reduceID(task int32) AttemptID {
	return AttemptID{Kind: Reduce, Task: task}
}

// run plays the job to its end. It also records the job, and checks that the
// recording replays to the same requests.
func (m *master) run() *master {
	m.t.Helper()
	var err error
	if m.job, err = NewJob(m.spec, m.cluster, m.policy); err != nil {
		m.t.Fatal(err)
	}
	var recorded bytes.Buffer
	if !m.unrecorded {
		m.writer = recording.NewWriter(&recorded, &recording.Header{
			Spec: m.spec, Why: m.why, Priors: m.cluster.Prior(m.spec.Recurrence), Habits: m.cluster.Habits,
		})
	}
	began := cmp.Or(m.cluster.Now, time.Unix(0, 0))
	for ; m.done[Map] < m.spec.Phases[Map].Tasks || m.done[Reduce] < m.spec.Phases[Reduce].Tasks; m.now++ {
		if m.now > 5000 {
			m.t.Fatal("the job does not end")
		}
		m.cluster.Now = began.Add(secs(m.now))
		m.step()
		m.decide()
	}
	if !m.unrecorded {
		m.checkReplay(&recorded)
	}
	return m
}

func (m *master) step() {
	for i := 0; i < len(m.live); i++ {
		m.advance(m.live[i])
	}
	m.live = slices.DeleteFunc(m.live, func(a *liveAttempt) bool { return a.State.Ended() })
	for maps := int32(m.spec.Phases[Map].Tasks); m.next[Map] < maps && (m.width == 0 || int(m.next[Map])-m.done[Map] < m.width); m.next[Map]++ {
		m.request(mapID(m.next[Map], 0), false)
	}
	if m.done[Map] == m.spec.Phases[Map].Tasks || m.reducesAt > 0 && m.now >= m.reducesAt {
		for ; int(m.next[Reduce]) < m.spec.Phases[Reduce].Tasks; m.next[Reduce]++ {
			m.request(reduceID(m.next[Reduce]), false)
		}
	}
}

func (m *master) request(id AttemptID, backup bool) {
	a := &liveAttempt{Report: Report{ID: id, State: Waiting, Backup: backup, Requested: secs(m.now), Start: NotStarted}, script: m.scripts(id)}
	if a.due = m.now + a.wait; id.Number > 0 {
		a.due = m.now + cmp.Or(a.wait, 2)
	}
	m.live = append(m.live, a)
	m.send(a, Waiting, m.now)
	m.advance(a)
}

func (m *master) again(id AttemptID, backup bool) {
	id.Number = 0
	m.attempts[id]++
	id.Number = m.attempts[id]
	m.request(id, backup)
	if live := len(m.ofTask(id)); live > 2 {
		m.t.Fatalf("at %g s, %v has %d live attempts", m.now, id, live)
	}
}

func (m *master) ofTask(id AttemptID) (live []*liveAttempt) {
	if m.attempts[AttemptID{Kind: id.Kind, Task: id.Task}] == 0 {
		return nil
	}
	for _, a := range m.live {
		if a.ID.Task == id.Task && a.ID.Kind == id.Kind && !a.State.Ended() {
			live = append(live, a)
		}
	}
	return live
}

func (m *master) advance(a *liveAttempt) {
	interval := m.spec.Rules.ReportInterval.Seconds()
	switch {
	case a.State == Waiting && m.now >= a.due:
		a.Start, a.Node = secs(a.due), m.node(cmp.Or(a.node, recording.Name(a.ID)))
		m.send(a, Running, a.due)
		a.due += cmp.Or(a.firstReport, interval)
	case a.State == Committing && m.now >= a.due:
		m.succeed(a)
	case a.State != Running:
	case a.preemptedAt > 0 && m.now >= a.preemptedAt:
		m.send(a, Killed, m.now)
		m.again(a.ID, false)
	case m.shareAt(a, m.now) >= 1 && a.commit > 0:
		a.due = m.now + a.commit
		m.show(a, Committing, m.now)
	case m.shareAt(a, m.now) >= 1:
		m.succeed(a)
	case m.spec.Rules.TaskTimeout > 0 && m.now-a.At.Seconds() > m.spec.Rules.TaskTimeout.Seconds():
		if m.send(a, Failed, m.now); len(m.ofTask(a.ID)) == 0 {
			m.again(a.ID, false)
		}
	case m.now >= a.due:
		if share := m.shareAt(a, a.due); share > a.reported || a.chatty || m.shuffling(a) {
			a.reported = share
			m.show(a, Running, a.due)
		}
		a.due += interval
	}
}

func (m *master) node(host string) NodeID {
	node := m.cluster.Node(host)
	if m.writer != nil && !m.writer.Knows(node) {
		m.writer.Node(node, m.cluster.SpeedFor(node, m.spec.User))
	}
	return node
}

func (m *master) shuffling(a *liveAttempt) bool {
	return a.ID.Kind == Reduce && m.done[Map] < m.spec.Phases[Map].Tasks
}

// shareAt leaves a reduce's work undone until the maps have ended.
func (m *master) shareAt(a *liveAttempt, at float64) float64 {
	began := a.Start.Seconds() + a.setUp
	if m.shuffling(a) {
		return 0
	} else if a.ID.Kind == Reduce {
		began = max(began, m.mapsEnd)
	}
	return a.share(at - began)
}

func (m *master) show(a *liveAttempt, state State, at float64) {
	share, size := m.shareAt(a, at), float64(splitBytes)
	progress := share
	if a.progress != nil {
		progress = a.progress(share)
	}
	if a.ID.Kind == Map {
		size = float64(m.spec.Phases[Map].Sizes[a.ID.Task])
		a.Bytes = int64(share * size)
	} else {
		if m.shuffling(a) {
			progress = float64(m.done[Map]) / float64(m.spec.Phases[Map].Tasks) / 3
		}
		a.Bytes = int64(min(3*progress, 1) * size)
	}
	a.Progress, a.Records = float32(progress), int64(share*size/1000)
	m.send(a, state, at)
}

func (m *master) succeed(a *liveAttempt) {
	m.show(a, Succeeded, m.now)
	for _, loser := range m.ofTask(a.ID) {
		m.send(loser, Killed, m.now)
	}
	if m.done[a.ID.Kind]++; a.ID.Kind == Map {
		m.mapsEnd = m.now
	}
	m.end = m.now
}

func (m *master) send(a *liveAttempt, state State, at float64) {
	a.State, a.At = state, secs(at)
	m.job.Observe(&a.Report)
	if m.writer != nil {
		m.writer.Observe([]Report{a.Report})
	}
}

func (m *master) decide() {
	if m.writer != nil {
		if err := m.writer.Decide(secs(m.now), recording.Headroom{Nodes: m.cluster.Nodes, Full: m.cluster.Full}); err != nil {
			m.t.Fatal(err)
		}
	}
	for _, v := range m.job.Decide(nil, secs(m.now)) {
		if v.Reason == NotJudged || v.End < 0 || v.Gain < 0 {
			m.t.Errorf("at %g s: %+v", m.now, v)
		}
		m.verdicts = append(m.verdicts, timedVerdict{v, m.now})
		if v.Action == Replace {
			at := slices.IndexFunc(m.live, func(a *liveAttempt) bool { return a.ID == v.Attempt })
			m.send(m.live[at], Killed, m.now)
		}
		if v.Action == Launch || v.Action == Replace {
			m.again(v.Attempt, true)
		}
	}
	m.peakBackups = max(m.peakBackups, m.job.Phases[Map].Backups)
}

func (m *master) checkReplay(recorded *bytes.Buffer) {
	m.t.Helper()
	var got, want []string
	for _, v := range m.verdicts {
		if v.Action != NoAction {
			want = append(want, fmt.Sprint(v.at, " ", v.Action, " ", recording.Name(v.Attempt)))
		}
	}
	err := recording.Play(recorded, m.policy, func(d recording.Decision) error {
		for _, v := range d.Verdicts {
			if v.Action != NoAction.String() {
				got = append(got, fmt.Sprint(d.T, " ", v.Action, " ", v.Attempt))
			}
		}
		return nil
	})
	if err != nil || !slices.Equal(got, want) {
		m.t.Errorf("the recording replays to %q, %v; want %q", got, err, want)
	}
}

func (m *master) requests(action Action) (found []timedVerdict) {
	for _, v := range m.verdicts {
		if v.Action == action {
			found = append(found, v)
		}
	}
	return found
}

// want checks that the action was asked for these attempts, in any order, and no others.
func (m *master) want(action Action, ids ...AttemptID) *master {
	m.t.Helper()
	found := m.requests(action)
	wrong := func(v timedVerdict) bool { return !slices.Contains(ids, v.Attempt) }
	if len(found) != len(ids) || slices.ContainsFunc(found, wrong) {
		m.t.Errorf("asked to %s %+v, want %v", action, found, ids)
	}
	return m
}

func (m *master) wantDoneBy(limit float64) *master {
	m.t.Helper()
	if m.end > limit {
		m.t.Errorf("the job ended at %g s, want by %g s; launches: %+v", m.end, limit, m.requests(Launch))
	}
	return m
}

// wantReason returns the first verdict on an attempt that gives the reason.
func (m *master) wantReason(id AttemptID, reason Reason) timedVerdict {
	m.t.Helper()
	var given []Reason
	for _, v := range m.verdicts {
		if v.Attempt == id && v.Reason == reason {
			return v
		} else if v.Attempt == id {
			given = append(given, v.Reason)
		}
	}
	m.t.Errorf("%v was given %v, want %s", id, given, reason)
	return timedVerdict{}
}
