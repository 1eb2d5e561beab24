package speculator

import "slices"

// hosts are the nodes that a job has run on, as many as the limit on avoiding
// needs to count, and those it is kept off.
type hosts struct {
	used          [MaxAvoided * (otherHostsPerAvoided + 1)]NodeID
	avoided       [MaxAvoided]NodeID
	nUsed, nAvoid int
}

func (h *hosts) add(node NodeID) {
	if node != NoNode && h.nUsed < len(h.used) && !slices.Contains(h.used[:h.nUsed], node) {
		h.used[h.nUsed] = node
		h.nUsed++
	}
}

func (h *hosts) avoid(node NodeID) {
	h.avoided[h.nAvoid] = node
	h.nAvoid++
}

// limitOnAvoiding takes at most half of the AM's blacklist. Past its limit the
// AM ignores the whole list, and would use nodes on which tasks really fail.
func (h *hosts) limitOnAvoiding(node NodeID, blacklistPercent, clusterNodes int) Reason {
	after := h.nAvoid + 1
	switch {
	case slices.Contains(h.avoided[:h.nAvoid], node):
		return AlreadyAvoided
	case node == NoNode, after > MaxAvoided,
		h.nUsed-after < otherHostsPerAvoided*after,
		2*after*100 >= blacklistPercent*clusterNodes:
		return TooFewNodes
	}
	return NotJudged
}

// Avoids reports whether the job has been asked to keep off a node.
func (j *Job) Avoids(node NodeID) bool {
	return slices.Contains(j.hosts.avoided[:j.hosts.nAvoid], node)
}
