package speculator

import "math"

// Speeds are compared as logarithms: slowness 0.69 is twice the usual time.
const (
	// leastFault is the smallest slowness that is taken for a fault. Faults are
	// thought to spread evenly from there over faultRange.
	leastFault = 0.55
	faultRange = 2.0
	// usualFault is the slowness expected of a fault that has not been measured.
	usualFault = 1.2

	// defaultSpread is the sigma of healthy tasks' slowness, until it is measured.
	defaultSpread = 0.25
	// leastVariance is that between two attempts of the same work, or two steps of one.
	leastVariance = 0.1 * 0.1
	// priorWeight is how many measurements a default or a prior counts for.
	priorWeight = 4.0
	madToSigma  = 1.4826

	// lightestTask bounds a task's weight, since even an empty one takes time.
	lightestTask = 0.05
)

// faultRatio is how much likelier a slowness is under a fault of at least the
// given size than in health, where it is normal around 0.
func faultRatio(slowness, least, variance float64) float64 {
	sigma := math.Sqrt(variance)
	z := clamp(slowness/sigma, 0, 8)
	return chanceAbove(slowness-least, sigma) / faultRange * sigma * math.Sqrt(2*math.Pi) * math.Exp(z*z/2)
}

func oddsOf(chance float64) float64 { return chance / max(1-chance, 1e-12) }

func chanceOf(odds float64) float64 { return 1 - 1/(1+odds) }

func oneIf(is bool) float64 {
	if is {
		return 1
	}
	return 0
}

// clamp takes NaN to low.
func clamp(x, low, high float64) float64 {
	if x > low {
		return min(x, high)
	}
	return low
}

// weigh returns a task's size against the average task's, or 1 if either is unknown.
func weigh(size, average float64) float64 {
	if size <= 0 || average <= 0 {
		return 1
	}
	return max(size/average, lightestTask)
}

// An Average is a mean that forgets, once its weight has reached a limit.
type Average struct {
	Mean   float64 `json:"mean"`
	Weight float64 `json:"weight"`
}

func (a *Average) add(value, weight, limit float64) {
	if weight > 0 && math.Abs(value) < math.MaxFloat32 {
		a.Weight = min(a.Weight+weight, max(limit, weight))
		a.Mean += (value - a.Mean) * weight / a.Weight
	}
}

// chanceAbove is the chance that a normal value is above 0.
func chanceAbove(mean, sigma float64) float64 {
	return math.Erfc(-mean/max(sigma, 1e-9)/math.Sqrt2) / 2
}

// meanAbove is the mean of a normal value, with what is below 0 counted as 0.
func meanAbove(mean, sigma float64) float64 {
	z := mean / max(sigma, 1e-9)
	return mean*chanceAbove(mean, sigma) + sigma*math.Exp(-z*z/2)/math.Sqrt(2*math.Pi)
}
