package sim

import (
	"math"
	"time"

	"understudy/speculator"
)

// The classes of request, in the order that they are served.
const (
	retriedMaps = iota
	firstMaps
	retriedReduces
	firstReduces
	mapBackups
	reduceBackups
	classes
)

// A scheduler shares out a job's containers.
type scheduler struct {
	lines [classes]line
	held  [2]int // containers in use or on their way, by kind

	slowStart    int // maps that must finish before a reduce starts
	earlyReduces int // containers that reduces may hold while maps remain

	waited, grants time.Duration // the job's total wait for containers, and their number

	avoided []bool
}

func (m *master) resetScheduler() {
	s, cluster, job := &m.scheduler, &m.cluster, m.job
	for i := range s.lines {
		s.lines[i].reset()
	}
	s.held, s.waited, s.grants = [2]int{}, 0, 0
	s.slowStart = int(math.Ceil(cluster.SlowStart * float64(len(job.Tasks[speculator.Map]))))
	// One container is always left to the maps, which the reduces wait for.
	s.earlyReduces = min(int(cluster.ReduceShare*float64(job.Containers)), job.Containers-1)
	s.avoided = append(s.avoided[:0], make([]bool, cluster.Nodes)...)
}

func (m *master) enqueueAfter(delay time.Duration, a *attempt) {
	if delay > 0 {
		m.after(delay, taskReady, a)
	} else {
		m.enqueue(a)
	}
}

func (m *master) enqueue(a *attempt) {
	kind := int(a.report.ID.Kind)
	class := firstMaps + 2*kind
	if a.extra && a.report.Backup {
		class = mapBackups + kind
	} else if a.older != nil {
		class = retriedMaps + 2*kind
	}
	m.lines[class].push(a)
}

// dispatch gives the job's free containers to the requests that come first.
func (m *master) dispatch() {
	for class := range m.lines {
		for line := &m.lines[class]; !line.empty(); line.pop() {
			a := line.first()
			if !a.live() {
				continue
			}
			if !m.hasRoom(a.report.ID.Kind) {
				break
			}
			a.counted = true
			m.waited, m.grants = m.waited+a.fate.Wait, m.grants+1
			m.held[a.report.ID.Kind]++
			m.after(a.fate.Wait, granted, a)
		}
	}
}

func (m *master) hasRoom(kind speculator.Kind) bool {
	if m.held[speculator.Map]+m.held[speculator.Reduce] >= m.job.Containers {
		return false
	}
	return kind == speculator.Map || m.remaining(speculator.Map) == 0 ||
		m.done[speculator.Map] >= m.slowStart && m.held[speculator.Reduce] < m.earlyReduces
}

func (m *master) release(a *attempt) {
	if a.counted {
		m.held[a.report.ID.Kind]--
	}
}

// place chooses an attempt's node. A peer's own wishes give way if no node meets
// them; the engine never avoids every node.
func (m *master) place(a *attempt) {
	if m.placer == nil || !m.choose(a, true) {
		m.choose(a, false)
	}
}

func (m *master) choose(a *attempt, choosy bool) bool {
	try := func(node int32) bool {
		a.node = node
		return !m.avoided[node] && (!choosy || m.suits(a, node))
	}
	if a.fate.Pinned && try(a.fate.Node) {
		return true
	}
	key := Key(a.fate.Key).With(0)
	if hosts := a.task.Hosts; !a.anywhere {
		for i, first := 0, key.Below(len(hosts)); i < len(hosts); i++ {
			if try(hosts[(first+i)%len(hosts)]) {
				return true
			}
		}
	}
	// Fresh draws come first, so that a barred node's neighbour is not favoured.
	const draws = 8
	nodes := m.cluster.Nodes
	for i := range draws + nodes {
		node := (key.With(uint64(min(i, draws))).Below(nodes) + max(i-draws, 0)) % nodes
		if try(int32(node)) {
			return true
		}
	}
	return false
}

func (m *master) suits(a *attempt, node int32) bool {
	id := m.nodeIDs[node]
	ranThere := func(other *attempt) bool { return other.report.Node == id }
	return (!a.extra || a.task.count(ranThere) == 0) && m.placer.Allows(id, a.extra, m.now)
}
