package audit

import (
	"cmp"
	"math"
	"slices"

	"understudy/speculator"
)

const (
	// fewestPeers is how many tasks it takes to tell which is the odd one.
	fewestPeers = 3
	// Only tasks within this factor of the usual input time a node, so no model of size is needed.
	likeSize = 1.5
	// leastSpread keeps a few attempts that happen to agree from looking certain.
	leastSpread = 0.25
	// A node is slow if, allowing for chance, it takes this many times as long as its peers.
	slowNodeFactor = 1.2
)

// A Node is a host's record against its peers in the same jobs.
type Node struct {
	Host       string  `json:"host"`
	Slowness   float64 `json:"slowness"` // its attempts' time over their phases' medians; the geometric mean
	Slow       bool    `json:"slow"`     // beyond what chance explains
	Attempts   int     `json:"attempts"` // how many Slowness rests on
	Jobs       int     `json:"jobs"`
	Stragglers int     `json:"stragglers"`

	atLeast float64
}

// A nodeRecord sums the logarithms of attempts' times over their norms.
type nodeRecord struct {
	attempts, jobs, stragglers int
	sum, squares               float64
}

type nodeRecords map[string]nodeRecord

// time adds the attempt that held up each task. One that was overtaken was at least this slow.
func (records nodeRecords) time(p *phase) {
	if len(p.races) < fewestPeers {
		return
	}
	for _, r := range p.races {
		pace, a, usual := p.paceOf(r), r.slowest(), p.normFor(r)
		if a.Node == "" || usual.took == 0 || p.work(a) == 0 {
			continue
		}
		record := records[a.Node]
		record.jobs = 1
		if pace.expected < pace.took {
			record.stragglers++
		}
		if pace.weight <= likeSize && pace.weight >= 1/likeSize {
			slowness := math.Log(float64(p.work(a)) / float64(usual.took))
			record.attempts, record.sum, record.squares = record.attempts+1, record.sum+slowness, record.squares+slowness*slowness
		}
		records[a.Node] = record
	}
}

func (records nodeRecords) add(job nodeRecords) {
	for host, more := range job {
		if r, known := records[host]; known || len(records) < speculator.MaxNodes {
			records[host] = nodeRecord{r.attempts + more.attempts, r.jobs + more.jobs, r.stragglers + more.stragglers, r.sum + more.sum, r.squares + more.squares}
		}
	}
}

// slowest ranks the nodes that are behind their peers by how slow they surely
// are, two standard errors below the mean, so that one unlucky task does not lead.
func (records nodeRecords) slowest() []Node {
	nodes := []Node{}
	for host, r := range records {
		n := float64(r.attempts)
		if r.attempts < fewestPeers || r.sum/n < math.Log(1.05) {
			continue
		}
		mean := r.sum / n
		spread := math.Sqrt(max((r.squares-n*mean*mean)/(n-1), leastSpread*leastSpread))
		atLeast := math.Exp(mean - 2*spread/math.Sqrt(n))
		nodes = append(nodes, Node{host, math.Exp(mean), atLeast >= slowNodeFactor, r.attempts, r.jobs, r.stragglers, atLeast})
	}
	slices.SortFunc(nodes, func(a, b Node) int { return cmp.Or(cmp.Compare(b.atLeast, a.atLeast), cmp.Compare(a.Host, b.Host)) })
	return nodes[:min(len(nodes), listed)]
}
