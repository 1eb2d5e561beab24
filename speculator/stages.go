package speculator

// stages turn progress, which is not even, into work. Hadoop gives a third of it
// to a map's sort and to each of a reduce's steps, however long they take.
type stages struct {
	ends  [3]float64 // the progress at which each stage ends
	costs [3]float64 // seconds per unit of progress, for a task of weight 1
	leaps [3]Average // what the cost was at most, in steps that spanned most of the stage
}

// boundary allows for Hadoop's rounding: a map's reading ends at 0.667.
const boundary = 0.001

func newStages(kind Kind, hasReduces bool) stages {
	s := stages{ends: [3]float64{1, 1, 1}, costs: [3]float64{1, 1, 1}}
	if kind == Reduce {
		s.ends = [3]float64{1.0 / 3, 2.0 / 3, 1}
	} else if hasReduces {
		s.ends[0] = 2.0 / 3
	}
	return s
}

// after returns the stage that goes on from a progress.
func (s *stages) after(progress float64) gauge {
	stage := gauge(0)
	for s.ends[stage] < 1 && progress > s.ends[stage]-boundary {
		stage++
	}
	return stage
}

// before returns the stage that led up to a progress.
func (s *stages) before(progress float64) gauge { return s.after(progress - 2*boundary) }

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

// leap takes any step, with its seconds scaled to a task of weight 1.
func (s *stages) leap(parts [3]float64, seconds float64) {
	for i, whole := range s.split(0, 1) {
		if parts[i] > 0.6*whole {
			s.leaps[i].add(seconds/parts[i], 1, habitMemory)
		}
	}
}

// price takes the costs that have been measured, and says whether there are any.
// A stage with none is taken to be like the others, unless attempts leap over it.
func (s *stages) price(measured [3]float64) bool {
	var mean Average
	for _, cost := range measured {
		if cost > 0 {
			mean.add(cost, 1, 3)
		}
	}
	if mean.Weight == 0 {
		return false
	}
	for i, cost := range measured {
		if s.costs[i] = cost; cost > 0 {
			continue
		}
		if s.costs[i] = mean.Mean; s.leaps[i].Weight > 0 {
			s.costs[i] = clamp(s.leaps[i].Mean, mean.Mean/50, mean.Mean)
		}
	}
	return true
}
