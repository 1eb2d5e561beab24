package speculator

import (
	"math"
	"time"
)

const (
	// nodeMemory is the age at which evidence on a node has faded to 1/e.
	nodeMemory = 30 * time.Minute
	// slowNodeShare is the chance that a node of which nothing is known is slow.
	slowNodeShare = 0.04
	// Evidence is in log odds. One attempt's is bounded because it may be the
	// task, and a node's because nodes change.
	attemptEvidence = 4.0
	nodeEvidence    = 6.0
	// attemptsRemembered is about how many attempts make up a node's speed.
	attemptsRemembered = 8
)

// A node is what attempts in any job have shown of a host.
type node struct {
	evidence float64 // that it is slow, beyond slowNodeShare
	slowness Average // the logarithm of its attempts' time over their peers'
	at       time.Time
	watched  time.Time // when a running job last gave evidence
}

// fade brings the node up to now: old evidence gives way to slowNodeShare.
func (n *node) fade(now time.Time) {
	age := now.Sub(n.at)
	if age < time.Second {
		return
	}
	kept := math.Exp(-float64(age) / float64(nodeMemory))
	chance := slowNodeShare + kept*(n.chanceSlow(0)-slowNodeShare)
	n.evidence = math.Log(oddsOf(chance) / oddsOf(slowNodeShare))
	n.slowness.Weight *= kept
	n.at = now
}

// chanceSlow leaves out the evidence that the attempt in question gave itself.
func (n *node) chanceSlow(own float64) float64 {
	return chanceOf(oddsOf(slowNodeShare) * math.Exp(n.evidence-own))
}

func (n *node) add(evidence float64) {
	n.evidence = clamp(n.evidence+evidence, -nodeEvidence/2, 3*nodeEvidence/2)
}

func evidenceOf(slowness, variance float64) float64 {
	return clamp(faultLogRatio(slowness, variance), -attemptEvidence, attemptEvidence)
}

// learn takes an attempt from history, unless the node was watched while it ran.
func (n *node) learn(start, end time.Time, slowness, variance float64) {
	if n.watched.After(start) {
		return
	}
	n.fade(end)
	kept := min(math.Exp(-float64(n.at.Sub(end))/float64(nodeMemory)), 1)
	n.add(kept * evidenceOf(slowness, variance))
	n.slowness.add(slowness, kept, attemptsRemembered)
}

// A NodeSpeed is what is known of a node at present.
type NodeSpeed struct {
	Host       string  `json:"host"`
	Speed      float64 `json:"speed"`       // against its peers in the same jobs: 1 is usual
	ChanceSlow float64 `json:"chance_slow"` // that it slows whatever runs on it
	Attempts   float64 `json:"attempts"`    // how many the speed rests on, fading with age
}

// Speed returns what is known of a node.
func (c *Cluster) Speed(id NodeID) NodeSpeed {
	var n node
	if c.knows(id) {
		n = c.nodes[id]
	}
	n.fade(c.Now)
	slowness := n.slowness.Mean * min(n.slowness.Weight, 1)
	return NodeSpeed{c.Host(id), math.Exp(-slowness), n.chanceSlow(0), n.slowness.Weight}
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

// SetSpeed replaces what is known of a node. Speed must be above 0.
func (c *Cluster) SetSpeed(speed NodeSpeed) {
	if id := c.Node(speed.Host); id != NoNode {
		n := node{at: c.Now, slowness: Average{-math.Log(speed.Speed) / clamp(speed.Attempts, 0.01, 1), speed.Attempts}}
		n.add(math.Log(oddsOf(speed.ChanceSlow) / oddsOf(slowNodeShare)))
		c.nodes[id] = n
	}
}
