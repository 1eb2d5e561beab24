package report

import (
	"math"
	"math/rand/v2"

	"github.com/montanaflynn/stats"
)

const resamples = 1000

// The measures that are means per job.
const (
	jobTime = iota
	delay
	wasted
	container
	measureCount
)

type means [measureCount]float64

func (j *Job) measures() means {
	return means{j.Time.Seconds(), (j.Time - j.FaultFree).Seconds(), j.Wasted.Seconds(), j.Container.Seconds()}
}

// Ratios compare one policy's measures with another's. One is nil if the other's
// measure is not positive.
type Ratios struct {
	Job       *Ratio `json:"job"`
	Delay     *Ratio `json:"delay"`
	Wasted    *Ratio `json:"wasted"`
	Container *Ratio `json:"container"`
}

// A Ratio is a quotient of means.
type Ratio struct {
	Value float64 `json:"value"`
	// Interval is its 95% confidence interval. It is nil if a scenario has one
	// job, or if the divisor cannot be told from zero.
	Interval *[2]float64 `json:"ci95"`
}

// A sample holds a series' means, and those of each of its resamples.
type sample struct {
	whole     means
	resampled [resamples]means
	single    bool // a scenario in it has one job
}

// resample draws the same jobs for every policy of a scenario. It takes them in
// circular blocks, because neighbours share slow nodes and what a policy has learnt.
func resample(scenario []Series) []sample {
	jobs := len(scenario[0].Jobs)
	block := int(math.Cbrt(float64(jobs)))
	blocks := (jobs + block - 1) / block
	// Scenarios are independent, so each needs its own draws.
	var seed [32]byte
	for i, b := range []byte(scenario[0].Scenario) {
		seed[i%len(seed)] += b
	}

	samples := make([]sample, len(scenario))
	blockMeans := make([]means, jobs) // by first job, weighted as one of blocks
	for p, series := range scenario {
		s := &samples[p]
		s.single = jobs == 1
		for measure := range s.whole {
			s.whole[measure], _ = stats.Mean(series.column(measure))
		}
		clear(blockMeans)
		for i := range series.Jobs {
			values := series.Jobs[i].measures()
			for back := range block {
				blockMeans[(i+jobs-back)%jobs].add(&values, 1/float64(block*blocks))
			}
		}
		random := rand.New(rand.NewChaCha8(seed))
		for r := range s.resampled {
			for range blocks {
				s.resampled[r].add(&blockMeans[random.IntN(jobs)], 1)
			}
		}
	}
	return samples
}

func (m *means) add(other *means, weight float64) {
	for i := range m {
		m[i] += weight * other[i]
	}
}

func (s *sample) add(other *sample, withDelay bool) {
	add := func(sum *means, part means) {
		if !withDelay {
			part[delay] = 0
		}
		sum.add(&part, 1)
	}
	add(&s.whole, other.whole)
	for r := range s.resampled {
		add(&s.resampled[r], other.resampled[r])
	}
	s.single = s.single || other.single
}

func (s *sample) over(base *sample) *Ratios {
	return &Ratios{s.ratio(base, jobTime), s.ratio(base, delay), s.ratio(base, wasted), s.ratio(base, container)}
}

func (s *sample) ratio(base *sample, measure int) *Ratio {
	if base.whole[measure] <= 0 {
		return nil
	}
	ratio := &Ratio{Value: s.whole[measure] / base.whole[measure]}
	quotients := make([]float64, 0, resamples)
	for r := range s.resampled {
		if divisor := base.resampled[r][measure]; divisor > 0 {
			quotients = append(quotients, s.resampled[r][measure]/divisor)
		}
	}
	if !s.single && len(quotients) >= resamples*0.975 {
		ratio.Interval = &[2]float64{percentile(quotients, 2.5), percentile(quotients, 97.5)}
	}
	return ratio
}
