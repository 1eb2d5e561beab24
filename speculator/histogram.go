package speculator

import "math"

const (
	bins     = 256
	binWidth = 0.05 // so it spans 600 times faster or slower than its first pace
)

// A histogram holds the logarithm of each attempt's latest pace, so that a
// median costs the same however many attempts there are.
type histogram struct {
	counts    [bins]int32
	total     int32
	stale     int32   // paces added since the norm was worked out
	low, high int     // the bins ever used
	origin    float64 // the pace of bin 0
	noise     float64 // the sum of the paces' variances
}

// An entry is an attempt's place in a histogram.
type entry struct {
	in    *histogram
	bin   int
	noise float64
}

func (e *entry) remove() {
	if h := e.in; h != nil {
		h.counts[e.bin]--
		h.total--
		h.noise -= e.noise
		e.in = nil
	}
}

// add leaves out a pace that no real task has, which would spoil the rest.
func (h *histogram) add(pace, noise float64) entry {
	if finite := math.Abs(pace) < 50 && noise < math.MaxFloat32; !finite {
		return entry{}
	}
	if h.total == 0 {
		h.origin, h.low, h.high, h.noise = pace-binWidth*bins/2, bins/2, bins/2, 0
	}
	bin := int(clamp((pace-h.origin)/binWidth+0.5, 0, bins-1))
	h.counts[bin]++
	h.total++
	h.stale++
	h.noise += noise
	h.low, h.high = min(h.low, bin), max(h.high, bin)
	return entry{h, bin, noise}
}

// norm combines the paces with a prior norm and a prior spread. Starting from
// the middle, it takes the mean and variance of the paces that are near enough
// to be healthy.
func (h *histogram) norm(prior norm, spread float64) norm {
	prior.spread = spread
	if h.total == 0 {
		return prior
	}
	noise := max(h.noise, 0) / float64(h.total)
	result := norm{pace: h.middle(), spread: spread, known: h.total > 1 || prior.known}
	if prior.known && h.total < fewestPeers {
		result.pace = min(result.pace, prior.pace)
	}
	for range 3 {
		variance := result.spread + noise
		n, mean, squares := h.near(result.pace, 2.5*math.Sqrt(variance))
		if n == 0 && prior.known {
			return prior
		} else if n == 0 {
			break
		}
		// Cutting a normal at 2.5 sigma leaves 91% of its variance.
		seen := (squares/0.91 + 2*priorWeight*(spread+noise)) / (n - 1 + 2*priorWeight)
		result.pace, result.doubt, result.spread = mean, variance/n, max(seen-noise, leastVariance)
	}
	if prior.known {
		// A prior that the job contradicts gives way.
		off := prior.pace - result.pace
		share := result.doubt / (result.doubt + max(prior.doubt, off*off/4))
		result.pace, result.doubt = result.pace+share*off, result.doubt*(1-share)
	}
	return result
}

// middle is a little below the median, since faults only ever slow a task.
func (h *histogram) middle() float64 {
	bin := h.low
	for below := h.counts[bin]; 5*below < 2*h.total; below += h.counts[bin] {
		bin++
	}
	return h.origin + float64(bin)*binWidth
}

// near returns the count, mean and summed squared deviations of the paces within reach.
func (h *histogram) near(centre, reach float64) (n, mean, squares float64) {
	first := int(clamp(math.Ceil((centre-reach-h.origin)/binWidth), float64(h.low), bins))
	last := int(clamp(math.Floor((centre+reach-h.origin)/binWidth), -1, float64(h.high)))
	var count, sum, sumSquares int
	for bin := first; bin <= last; bin++ {
		c := int(h.counts[bin])
		count, sum, sumSquares = count+c, sum+c*bin, sumSquares+c*bin*bin
	}
	if count == 0 {
		return 0, 0, 0
	}
	n = float64(count)
	middle := float64(sum) / n
	return n, h.origin + middle*binWidth, (float64(sumSquares) - middle*float64(sum)) * binWidth * binWidth
}
