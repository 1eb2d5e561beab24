package speculator

import "math"

// Sound reports whether all that an adaptive job takes to be usual is a number.
func (j *Job) Sound() bool {
	a, ok := j.policy.(*adaptive)
	if !ok {
		return true
	}
	sum := a.startup.Mean + a.waking.Mean
	for i := range a.peers {
		p := &a.peers[i]
		sum += p.rest(0) + p.taskTime + p.gap.Mean + p.weight.Mean
		for _, usual := range p.norms {
			sum += usual.pace + usual.doubt + usual.spread
		}
	}
	return !math.IsNaN(sum) && !math.IsInf(sum, 0)
}
