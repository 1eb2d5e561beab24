package speculator

import (
	"math"
	"time"
)

const (
	// nodeMemory is the age at which evidence on a node has faded to 1/e.
	nodeMemory = 20 * time.Minute
	// slowNodeShare is the chance that a node of which nothing is known is slow.
	slowNodeShare = 0.04
	// Evidence is in log odds. One attempt's is bounded because it may be the
	// task, and a user's because nodes change.
	attemptEvidence = 4.0
	mostFor         = 3.0
	mostAgainst     = 9.0
	// attemptsRemembered is about how many attempts make up a node's speed.
	attemptsRemembered = 8
)

// A node is what attempts in any job have shown of a host.
type node struct {
	witnesses [4]witness // those with most to say
	slowness  Average    // the logarithm of its attempts' time over their peers'
	fault     float64    // the slowness of the last attempt that spoke against it
	accusers  int        // the attempts that have, since it was last thought sound
	at        time.Time
	watched   time.Time // when a running job last gave evidence
}

// A witness is one user's evidence that a node is slow.
type witness struct {
	user     string
	evidence float64
}

// fade brings the node up to now: old evidence gives way to slowNodeShare.
func (n *node) fade(now time.Time) {
	age := now.Sub(n.at)
	if age < 10*time.Second {
		return
	}
	kept := math.Exp(-float64(age) / float64(nodeMemory))
	for i := range n.witnesses {
		if w := &n.witnesses[i]; w.evidence != 0 {
			w.evidence = evidenceFor(slowNodeShare + kept*(chanceGiven(w.evidence, slowNodeShare)-slowNodeShare))
		}
	}
	n.slowness.Weight *= kept
	n.at = now
}

func chanceGiven(evidence, share float64) float64 {
	return chanceOf(oddsOf(share) * math.Exp(evidence))
}

func evidenceFor(chance float64) float64 {
	return clamp(math.Log(oddsOf(chance)/oddsOf(slowNodeShare)), -mostFor, mostAgainst)
}

// evidenceOf is what an attempt's slowness says of its node.
func evidenceOf(slowness, variance float64) float64 {
	return clamp(math.Log(faultRatio(slowness, leastFault, variance)), -attemptEvidence, attemptEvidence)
}

// evidence returns all that is said of the node, and the part of it that a user's
// jobs believe. They leave out the other user who says the worst, so that no
// user alone can turn anybody else's jobs against a node.
func (n *node) evidence(user string) (all, believed float64) {
	worst := 0.0
	for i := range n.witnesses {
		w := &n.witnesses[i]
		if all += w.evidence; w.evidence > worst && w.user != user {
			worst = w.evidence
		}
	}
	return max(all, -mostFor), max(all-worst, -mostFor)
}

// testify takes one attempt's evidence, at a weight of up to 1.
func (n *node) testify(user string, slowness, evidence, weight float64) {
	seat := &n.witnesses[0]
	for i := range n.witnesses {
		w := &n.witnesses[i]
		if w.user == user && w.evidence != 0 {
			seat = w
			break
		}
		if math.Abs(w.evidence) < math.Abs(seat.evidence) {
			seat = w
		}
	}
	if seat.user != user {
		*seat = witness{user: user}
	}
	seat.evidence = clamp(seat.evidence+weight*evidence, -mostFor, mostAgainst)
	slowness = clamp(slowness, -2*faultRange, 2*faultRange)
	n.slowness.add(slowness, weight, attemptsRemembered)
	if evidence > 0 {
		n.fault, n.accusers = slowness, n.accusers+1
	} else if all, _ := n.evidence(user); all <= 0 {
		n.accusers = 0
	}
}

// learn takes an attempt from history, unless the node was watched while it ran.
func (n *node) learn(user string, start, end time.Time, slowness, variance float64) {
	if n.watched.After(start) {
		return
	}
	n.fade(end)
	kept := min(math.Exp(-float64(n.at.Sub(end))/float64(nodeMemory)), 1)
	n.testify(user, slowness, evidenceOf(slowness, variance), kept)
}

// A NodeSpeed is what is known of a node at present.
type NodeSpeed struct {
	Host       string  `json:"host"`
	Speed      float64 `json:"speed"`       // against its peers in the same jobs: 1 is usual
	ChanceSlow float64 `json:"chance_slow"` // that it slows whatever runs on it
	Attempts   float64 `json:"attempts"`    // how many the speed rests on, fading with age
}

// Speed returns what all users' jobs have shown of a node.
func (c *Cluster) Speed(id NodeID) NodeSpeed {
	all, _ := c.speeds(id, "")
	return all
}

// SpeedFor returns as much of [Cluster.Speed] as one user's jobs believe.
func (c *Cluster) SpeedFor(id NodeID, user string) NodeSpeed {
	_, believed := c.speeds(id, user)
	return believed
}

func (c *Cluster) speeds(id NodeID, user string) (all, believed NodeSpeed) {
	var n node
	if c.knows(id) {
		n = c.nodes[id]
	}
	n.fade(c.Now)
	all = NodeSpeed{Host: c.Host(id), Speed: math.Exp(-n.slowness.Mean * min(n.slowness.Weight, 1)), Attempts: n.slowness.Weight}
	believed = all
	said, heard := n.evidence(user)
	all.ChanceSlow, believed.ChanceSlow = chanceGiven(said, slowNodeShare), chanceGiven(heard, slowNodeShare)
	return all, believed
}

// Speeds lists the nodes of which something is known, in order of NodeID.
func (c *Cluster) Speeds() []NodeSpeed {
	var speeds []NodeSpeed
	for id := range c.nodes {
		if speed := c.Speed(NodeID(id)); speed.Attempts > 0.01 {
			speeds = append(speeds, speed)
		}
	}
	return speeds
}

// SetSpeed replaces what is known of a node, on the word of the user with no
// name. Speed must be above 0.
func (c *Cluster) SetSpeed(speed NodeSpeed) {
	if id := c.Node(speed.Host); id != NoNode {
		slowness := -math.Log(speed.Speed) / clamp(speed.Attempts, 0.01, 1)
		n := node{at: c.Now, slowness: Average{slowness, speed.Attempts}, fault: slowness, accusers: int(clamp(math.Round(speed.Attempts), 0, attemptsRemembered))}
		n.witnesses[0].evidence = evidenceFor(speed.ChanceSlow)
		c.nodes[id] = n
	}
}
