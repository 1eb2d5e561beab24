package speculator

import "math"

// Habits are what healthy attempts are like. The cluster learns them from every
// running job. A job starts from the cluster's and soon outweighs them with its own.
type Habits struct {
	// These three are variances of slowness: between tasks, between one attempt's
	// reports, and added to its first report by set-up that ended part-way through.
	Spread      Average `json:"spread"`
	Jitter      Average `json:"jitter"`
	FirstJitter Average `json:"first_jitter"`

	Wait Average `json:"wait_s"` // for a container

	// These count the stalls that lasted at least 1, 1.4, 2, 2.8... seconds
	// beyond the usual gap between reports, by whether the attempt moved again.
	Resumed [stallSteps]float64 `json:"resumed"`
	Hung    [stallSteps]float64 `json:"hung"`
}

const (
	stallSteps = 20
	// How many measurements a habit rests on, at most.
	habitMemory  = 500
	spreadMemory = 20 // these are whole phases
	// A job inherits this many of the cluster's stalls and reports.
	inherited = 20
	// evenStall is the stall, in seconds, that is as likely as not to be a hang
	// where no stall has been seen.
	evenStall = 12.0
)

func defaultHabits() Habits {
	return Habits{
		Spread:      Average{defaultSpread * defaultSpread, 1},
		Jitter:      Average{0.3 * 0.3, priorWeight},
		FirstJitter: Average{1, priorWeight},
		Wait:        Average{2, 1},
	}
}

// inherit returns the habits with which a job starts.
func (h Habits) inherit() Habits {
	for _, habit := range []*Average{&h.Jitter, &h.FirstJitter} {
		habit.Weight = min(habit.Weight, inherited)
	}
	h.Wait.Weight = min(h.Wait.Weight, priorWeight)
	h.keepStalls(inherited)
	return h
}

func (h *Habits) keepStalls(most float64) {
	if seen := h.Resumed[0] + h.Hung[0]; seen > most {
		for i := range stallSteps {
			h.Resumed[i] *= most / seen
			h.Hung[i] *= most / seen
		}
	}
}

func stallStep(seconds float64) int { return int(clamp(2*math.Log2(max(seconds, 1)), 0, stallSteps-1)) }

func (h *Habits) addStall(seconds float64, resumed bool) {
	counts := &h.Hung
	if resumed {
		counts = &h.Resumed
	}
	for i := range stallStep(seconds) + 1 {
		counts[i]++
	}
	h.keepStalls(habitMemory)
}

// chanceHung is the share of stalls this long that never ended.
func (h *Habits) chanceHung(seconds float64) float64 {
	step, ratio := stallStep(seconds), evenStall/seconds
	hung := h.Hung[step] + 0.1
	return hung / (hung + h.Resumed[step] + 0.1*ratio*ratio*ratio)
}
