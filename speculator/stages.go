package speculator

import "math"

// stages turn progress, which is not even, into work. Hadoop gives a third of it
// to a map's sort and to each of a reduce's steps, however long they take.
type stages struct {
	ends  [3]float64 // the progress at which each stage ends
	costs [3]float64 // work per unit of progress
	home  int        // the first to be measured, against which the others are priced; or -1

	bends  [3]Average // the logarithm of each cost
	priced [3]bool    // by history, or by a step that lay wholly inside it
	leaps  [3]Average // the seconds it took at most, in steps that spanned most of it
}

func (s *stages) begin(kind Kind, hasReduces bool, prior *PhasePrior, weight float64) {
	thirds := prior.Thirds
	s.ends, s.home = [3]float64{1.0 / 3, 2.0 / 3, 1}, -1
	if kind == Map {
		s.ends, thirds = [3]float64{2.0 / 3, 1, 1}, [3]float64{(thirds[0] + thirds[1]) / 2, thirds[2]}
	}
	if kind == Map && !hasReduces {
		s.ends[0], thirds = 1, [3]float64{}
	}
	for i := range s.bends {
		s.bends[i] = Average{Weight: weight}
		if thirds != [3]float64{} {
			s.bends[i], s.priced[i] = Average{math.Log(clamp(3*thirds[i], 0.02, 3)), weight + 1}, true
		}
		s.costs[i] = math.Exp(s.bends[i].Mean)
	}
}

// at returns the stage that begins at, or goes on from, a progress.
func (s *stages) at(progress float64) int {
	stage := 0
	for s.ends[stage] < 1 && progress > s.ends[stage]-boundary {
		stage++
	}
	return stage
}

// boundary allows for Hadoop's rounding: a map's reading ends at 0.667.
const boundary = 0.001

// between reports whether an attempt has ended one stage and not begun the next.
func (s *stages) between(progress float64) bool {
	return s.at(progress) != s.at(progress-2*boundary)
}

// split returns how much of a stretch of progress lies in each stage.
func (s *stages) split(from, to float64) (parts [3]float64) {
	start := 0.0
	for i, end := range s.ends {
		parts[i], start = max(min(to, end)-max(from, start), 0), end
	}
	return parts
}

func (s *stages) work(parts [3]float64) float64 {
	return parts[0]*s.costs[0] + parts[1]*s.costs[1] + parts[2]*s.costs[2]
}

// rest is the work that remains at a progress.
func (s *stages) rest(progress float64) float64 { return s.work(s.split(progress, 1)) }

// price takes the slowness of an attempt's first step in a stage, against its own earlier pace.
func (s *stages) price(stage int, slowness float64) {
	if stage != s.home {
		s.bends[stage].add(math.Log(s.costs[stage])+clamp(slowness, -4, 4), 1, habitMemory)
		s.costs[stage], s.priced[stage] = math.Exp(clamp(s.bends[stage].Mean, -6, 6)), true
	}
}

// leap takes any step, with its seconds scaled to a task of average size.
func (s *stages) leap(parts [3]float64, seconds float64) {
	for i, whole := range s.split(0, 1) {
		if parts[i] > 0.6*whole {
			s.leaps[i].add(seconds/parts[i], 1, habitMemory)
		}
	}
}

// bound prices the stages that attempts pass too quickly to be measured in.
func (s *stages) bound(pace float64) {
	for i, leap := range s.leaps {
		if leap.Weight > 0 && !s.priced[i] && i != s.home {
			s.costs[i] = clamp(leap.Mean/pace, 0.02, 1)
		}
	}
}
