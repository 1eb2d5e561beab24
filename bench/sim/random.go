package sim

import (
	"hash/fnv"
	"math"
)

// A Key is a random draw that depends only on how it was derived, and not on
// what was drawn before it.
type Key uint64

// With derives another key. The mixing is SplitMix64's.
func (k Key) With(part uint64) Key {
	z := uint64(k) + (part+1)*0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return Key(z ^ z>>31)
}

// Named derives another key from a name.
func (k Key) Named(name string) Key {
	hash := fnv.New64a()
	hash.Write([]byte(name))
	return k.With(hash.Sum64())
}

// Uniform is between 0 and 1, and is neither.
func (k Key) Uniform() float64 { return (float64(k>>12) + 0.5) / (1 << 52) }

// Below is a whole number from 0 to n-1.
func (k Key) Below(n int) int { return int(uint64(k>>32) * uint64(n) >> 32) }

// Exponential has mean 1.
func (k Key) Exponential() float64 { return -math.Log(k.Uniform()) }

// LogNormal has mean 1.
func (k Key) LogNormal(sigma float64) float64 {
	if sigma == 0 {
		return 1
	}
	return logNormalQuantile(k.Uniform(), sigma)
}

func logNormalQuantile(p, sigma float64) float64 {
	return math.Exp(sigma*math.Sqrt2*math.Erfinv(2*p-1) - sigma*sigma/2)
}

// A Jitter varies an attempt's speed from one report to the next. It is a table
// of quantiles because it is drawn from for every report.
type Jitter [2048]float64

// NewJitter returns log-normal factors with mean 1.
func NewJitter(sigma float64) *Jitter {
	var j Jitter
	sum := 0.0
	for i := range j {
		j[i] = logNormalQuantile((float64(i)+0.5)/float64(len(j)), sigma)
		sum += j[i]
	}
	for i := range j {
		j[i] *= float64(len(j)) / sum
	}
	return &j
}

func (j *Jitter) factor(key Key) float64 {
	if j == nil {
		return 1
	}
	return j[key%Key(len(j))]
}
