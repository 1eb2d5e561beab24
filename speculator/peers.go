package speculator

import "math"

// A gauge is what an attempt's work is measured by.
type gauge uint8

const (
	byProgress gauge = iota // a pace is seconds for a whole task of average size
	byCount                 // a pace is seconds per record, or per byte if it counts none
)

// A norm is the logarithm of a healthy pace.
type norm struct {
	pace   float64
	doubt  float64 // the variance of pace
	spread float64 // the variance of healthy tasks about it
	known  bool
}

// peers is what the attempts of one phase, and earlier runs, say is usual.
type peers struct {
	prior  PhasePrior
	paces  [2]histogram // by gauge
	norms  [2]norm
	spread float64 // as the prior or the cluster has it
	stale  int     // paces posted since the norms were worked out

	// Progress is not even: a map's sort and a reduce's three steps each take a
	// third of it. shares has each third's share of the work.
	shares, thirdTime, thirdDone [3]float64

	bytes    float64 // of a task of average size
	count    Average // that such a task ends with
	furthest float64 // the highest count so far, scaled to such a task
	startup  Average // seconds from launch to first work
	waking   Average // seconds from launch to the first report of work
	slowest  float64 // the longest of those
	gap      Average // seconds between reports of work
}

func (p *peers) begin(phase *Phase, prior PhasePrior, habits *Habits, interval float64) {
	p.prior, p.bytes, p.spread = prior, prior.Bytes, habits.Spread.Mean
	p.gap = Average{interval, 1}
	if known := meanSize(phase.Sizes); known > 0 {
		p.bytes = known
	}
	if prior.Runs > 0 {
		p.startup = Average{prior.Startup, 1}
		p.count.add(prior.Records*weigh(p.bytes, prior.Bytes), min(prior.Records, 1), 1)
		p.prior.Work *= weigh(p.bytes, prior.Bytes)
		if prior.Tasks > 2*priorWeight {
			p.spread = prior.Spread * prior.Spread
		}
	}
	p.refresh()
}

func meanSize(sizes []int64) float64 {
	var mean Average
	for _, size := range sizes {
		if size > 0 {
			mean.add(float64(size), 1, MaxTasks)
		}
	}
	return mean.Mean
}

func (p *peers) refresh() {
	p.stale = 0
	p.refreshShares()
	var priors [2]norm
	if p.prior.Work > 0 {
		priors[byProgress] = norm{pace: math.Log(p.prior.Work), doubt: priorDoubt, known: true}
	}
	// Each gauge stands in for the other, once it is known how they relate.
	p.norms[byProgress] = p.paces[byProgress].norm(priors[byProgress], p.spread)
	if p.count.Mean > 0 {
		priors[byCount] = p.norms[byProgress]
		priors[byCount].pace -= math.Log(p.count.Mean)
	}
	p.norms[byCount] = p.paces[byCount].norm(priors[byCount], p.spread)
	if p.paces[byProgress].total == 0 && p.norms[byCount].known && p.wholeCount() > 0 {
		p.norms[byProgress] = p.norms[byCount]
		p.norms[byProgress].pace += math.Log(p.wholeCount())
	}
}

// priorDoubt is the variance of a job's pace from one run to the next.
const priorDoubt = 0.2 * 0.2

// wholeCount is the count that a task of average size ends with. Until one has
// ended, the furthest is guessed to be two thirds through.
func (p *peers) wholeCount() float64 {
	if p.count.Mean > 0 {
		return p.count.Mean
	}
	return 1.5 * p.furthest
}

func (p *peers) refreshShares() {
	guess := p.prior.Thirds
	if guess[0]+guess[1]+guess[2] <= 0 {
		guess = [3]float64{1, 1, 1}
	}
	// The guess counts for half a task in each third, at the scale seen so far.
	const guessed, least = 0.5, 0.01
	var seconds, expected, sum float64
	for i := range guess {
		guess[i] = max(guess[i], least)
		seconds, expected = seconds+p.thirdTime[i], expected+p.thirdDone[i]*guess[i]
	}
	scale := (seconds + 1e-9) / (expected + 1e-9)
	for i := range p.shares {
		p.shares[i] = (p.thirdTime[i] + guessed*guess[i]*scale) / (p.thirdDone[i] + guessed)
		sum += p.shares[i]
	}
	for i := range p.shares {
		p.shares[i] = max(p.shares[i]/sum, least)
	}
}

// work turns how much of each third was covered into a share of a task's work.
func (p *peers) work(thirds [3]float64) float64 {
	return thirds[0]*p.shares[0] + thirds[1]*p.shares[1] + thirds[2]*p.shares[2]
}

func thirdsBetween(from, to float64) (thirds [3]float64) {
	for i := range thirds {
		thirds[i] = clamp(3*to-float64(i), 0, 1) - clamp(3*from-float64(i), 0, 1)
	}
	return thirds
}

// timeThirds takes a healthy step. One that crosses into the next third is
// taken to have kept its pace, in seconds a task, until it got there.
func (p *peers) timeThirds(step *leg, weight, pace float64) {
	seconds, work := step.seconds, p.work(step.thirds)
	for i, done := range step.thirds {
		if done <= 0 {
			continue
		}
		part := done * p.shares[i]
		spent := seconds * part / work
		if work -= part; pace > 0 && work > 1e-9 {
			spent = min(seconds, part*pace)
		}
		seconds, work = seconds-spent, max(work, 1e-12)
		p.thirdTime[i] += spent
		p.thirdDone[i] += done * weight
	}
}
