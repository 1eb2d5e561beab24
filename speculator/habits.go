package speculator

import "math"

// Habits are what attempts are like, which is why the policy needs no tuning.
// The cluster learns them from every running job. A job starts from the
// cluster's and soon outweighs them with its own.
type Habits struct {
	// These five are variances of slowness.
	Spread      Average `json:"spread"`       // between tasks
	Jitter      Average `json:"jitter"`       // between one attempt's steps
	FirstJitter Average `json:"first_jitter"` // added to a step that began in set-up
	Shift       Average `json:"shift"`        // added by a change of stage
	Bend        Average `json:"bend"`         // between a job's shuffle and its reducing

	Wait      Average `json:"wait_s"`     // for a container
	SlowNodes Average `json:"slow_nodes"` // the share of attempts that land on one
	DropRate  Average `json:"drop_rate"`  // the chance of a drop in speed, per step
	Cured     Average `json:"cured"`      // the share of slow starters whose backup ran faster
	Luck      Average `json:"luck"`       // the share of a sound attempt's slowness that its backup did not have

	Drops  Spells `json:"drops"`
	Stalls Spells `json:"stalls"`
	Starts Spells `json:"starts"` // stalls where an attempt or a stage begins
}

// How many measurements a habit rests on, at most. Rare events need many.
const (
	habitMemory = 500
	rareMemory  = 50_000
	shortMemory = 20
)

func defaultHabits() Habits {
	return Habits{
		Spread:      Average{defaultSpread * defaultSpread, 1},
		Jitter:      Average{0.3 * 0.3, priorWeight},
		FirstJitter: Average{1, priorWeight},
		Shift:       Average{1, priorWeight},
		Bend:        Average{1, 1},
		Wait:        Average{2, 1},
		SlowNodes:   Average{slowNodeShare, 100},
		DropRate:    Average{0.002, 500},
		Luck:        Average{0.5, 2},
		Cured:       Average{0.8, priorWeight},
	}
}

// inherit returns the habits with which a job starts.
func (h Habits) inherit() Habits {
	for _, habit := range []*Average{&h.Jitter, &h.FirstJitter, &h.Shift} {
		habit.Weight = min(habit.Weight, shortMemory)
	}
	for _, habit := range []*Average{&h.Wait, &h.Cured, &h.Luck} {
		habit.Weight = min(habit.Weight, priorWeight)
	}
	h.DropRate.Weight = min(h.DropRate.Weight, rareMemory/10)
	for _, spells := range []*Spells{&h.Drops, &h.Stalls, &h.Starts} {
		spells.keep(shortMemory)
	}
	return h
}

// No fault is ever thought impossible, nor can one user's jobs make it seem common.
func (h *Habits) dropRate() float64  { return clamp(h.DropRate.Mean, 1e-4, 0.05) }
func (h *Habits) slowNodes() float64 { return clamp(h.SlowNodes.Mean, 0.002, 0.1) }
func (h *Habits) cured() float64     { return clamp(h.Cured.Mean, 0.1, 1) }
func (h *Habits) jitter() float64    { return max(h.Jitter.Mean, leastVariance) }
func (h *Habits) shift() float64     { return max(h.Shift.Mean, 0) }

// Spells count the troubles that went on for at least 1, 1.4, 2, 2.8... seconds,
// by whether the attempt recovered.
type Spells struct {
	Passed [spellLengths]float64 `json:"passed"`
	Lasted [spellLengths]float64 `json:"lasted"`
}

const spellLengths = 20

func spellLength(seconds float64) int {
	return int(clamp(2*math.Log2(max(seconds, 1)), 0, spellLengths-1))
}

func (s *Spells) add(seconds, weight float64, passed bool) {
	counts := &s.Lasted
	if passed {
		counts = &s.Passed
	}
	for i := range spellLength(seconds) + 1 {
		counts[i] += weight
	}
	s.keep(habitMemory)
}

func (s *Spells) keep(most float64) {
	if seen := s.Passed[0] + s.Lasted[0]; seen > most {
		for i := range spellLengths {
			s.Passed[i] *= most / seen
			s.Lasted[i] *= most / seen
		}
	}
}

// chanceLasts is the share of spells this long that never ended. Where none has
// been seen, one of the length even is as likely as not to last.
func (s *Spells) chanceLasts(seconds, even float64) float64 {
	const unseen = 0.2
	length, ratio := spellLength(seconds), even/max(seconds, 1e-3)
	// A spell that was cut short says nothing of longer ones, hence the product.
	seen := s.Passed[length] + s.Lasted[length]
	lasted := seen
	for i := length; i < spellLengths-1 && s.Passed[i] > 0; i++ {
		lasted *= 1 - (s.Passed[i]-s.Passed[i+1])/(s.Passed[i]+s.Lasted[i])
	}
	return clamp((lasted+unseen)/(seen+unseen+unseen*ratio*ratio*ratio), 0, 1)
}
