package trace

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"understudy/bench/sim"
	"understudy/bench/suite"
	"understudy/speculator"
)

const (
	maxSWIMJobs = 1_000_000
	// maxSWIMTasks bounds the tasks of one file's chosen jobs.
	maxSWIMTasks = 20_000_000

	// Reduces are sized as Hive sized them when the traces were taken.
	reduceBytes = 1 << 30
	maxReduces  = 999
	// smallestTask is the least work of a task, as a share of one with a full input.
	smallestTask = 0.1
	// largestWave stands for the size of a job's queue.
	largestWave = 2000
)

// A sample is a SWIM file.
type sample struct {
	name string
	jobs []sizedJob
}

type sizedJob struct{ input, shuffle int64 }

var swimColumns = [...]string{"job name", "submit time", "gap", "input bytes", "shuffle bytes", "output bytes"}

func readSWIM(in io.Reader) ([]sizedJob, error) {
	var jobs []sizedJob
	lines := bufio.NewScanner(in)
	line := 1
	for ; lines.Scan(); line++ {
		fields := strings.Fields(lines.Text())
		if len(fields) == 0 {
			continue
		}
		job, err := parseSWIM(fields)
		switch {
		case err != nil && jobs == nil:
			return nil, fmt.Errorf("not a .jhist file, a Rumen trace or a SWIM file: line %d: %w", line, err)
		case err != nil:
			return nil, fmt.Errorf("line %d: %w", line, err)
		case len(jobs) == maxSWIMJobs:
			return nil, fmt.Errorf("a SWIM file may list at most %d jobs", maxSWIMJobs)
		}
		jobs = append(jobs, job)
	}
	switch {
	case errors.Is(lines.Err(), bufio.ErrTooLong):
		return nil, fmt.Errorf("line %d: too long for a SWIM file", line)
	case lines.Err() == nil && jobs == nil:
		return nil, errors.New("the file is empty")
	}
	return jobs, lines.Err()
}

func parseSWIM(fields []string) (sizedJob, error) {
	// SWIM's later files add the names of input and output.
	if len(fields) < len(swimColumns) {
		return sizedJob{}, fmt.Errorf("expected %d columns between tabs (%s), found %d",
			len(swimColumns), strings.Join(swimColumns[:], ", "), len(fields))
	}
	var numbers [len(swimColumns)]int64
	for i := 1; i < len(numbers); i++ {
		var err error
		if numbers[i], err = strconv.ParseInt(fields[i], 10, 64); err != nil || numbers[i] < 0 {
			return sizedJob{}, fmt.Errorf("%s: expected a whole number, 0 or more, found %.24q", swimColumns[i], fields[i])
		}
	}
	job := sizedJob{input: numbers[3], shuffle: numbers[4]}
	if job.input/suite.SplitBytes > speculator.MaxTasks-maxReduces-1 {
		return job, fmt.Errorf("input bytes: %d would need more than %d tasks", job.input, speculator.MaxTasks)
	}
	return job, nil
}

// split cuts bytes into at least one task, and gives their size as a share of a full one's.
func split(bytes, full, most int64) (tasks int, size float64) {
	count := min(max(bytes-1, 0)/full+1, most)
	return int(count), max(float64(bytes)/float64(count*full), smallestTask)
}

// workload gives evenly spaced jobs of the file the run times and faults of a scenario.
func (s *sample) workload(from *suite.Suite, scenario *suite.Scenario, seed uint64, most int) (sim.Workload, error) {
	count, tasks := len(s.jobs), 0
	if most > 0 {
		count = min(count, most)
	}
	drawer := from.NewDrawer(scenario, seed)
	for i := range count {
		job, plan := s.jobs[i*len(s.jobs)/count], drawer.NewPlan()
		plan.Name = "" // the file does not say which jobs recur
		plan.Tasks[speculator.Map], plan.Size[speculator.Map] = split(job.input, suite.SplitBytes, speculator.MaxTasks)
		plan.Tasks[speculator.Reduce] = 0
		if job.shuffle > 0 {
			plan.Tasks[speculator.Reduce], plan.Size[speculator.Reduce] = split(job.shuffle, reduceBytes, maxReduces)
			plan.Size[speculator.Reduce] = min(plan.Size[speculator.Reduce], 100)
		}
		plan.Waves = max(plan.Waves, (plan.Tasks[speculator.Map]-1)/largestWave+1)
		if tasks += plan.Tasks[speculator.Map] + plan.Tasks[speculator.Reduce]; tasks > maxSWIMTasks {
			return sim.Workload{}, fmt.Errorf("%s: %d jobs have more than %d tasks: ask for fewer jobs", s.name, count, maxSWIMTasks)
		}
		drawer.Add(&plan)
	}
	drawer.Workload.Name = s.name + ", " + scenario.Name
	return drawer.Workload, nil
}
