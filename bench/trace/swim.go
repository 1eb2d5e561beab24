package trace

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"understudy/bench/sim"
	"understudy/bench/suite"
	"understudy/speculator"
)

const (
	// maxSWIMBytes holds over a million jobs.
	maxSWIMBytes = 64 << 20
	// maxSWIMTasks bounds the tasks of all the files' chosen jobs, in all scenarios.
	maxSWIMTasks = 20_000_000

	// Reduces are sized as Hive sized them when the traces were taken.
	reduceBytes = 1 << 30
	maxReduces  = 999
	// The bounds on a task's work, as multiples of that of one with a full input.
	smallestTask = 0.1
	largestTask  = 100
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
	limited := &io.LimitedReader{R: in, N: maxSWIMBytes}
	rows := csv.NewReader(limited)
	rows.Comma, rows.FieldsPerRecord, rows.LazyQuotes, rows.ReuseRecord = '\t', -1, true, true
	var jobs []sizedJob
	for {
		fields, err := rows.Read()
		switch {
		case limited.N == 0:
			return nil, fmt.Errorf("not a .jhist file or a Rumen trace, and a SWIM file may have at most %d MiB", maxSWIMBytes>>20)
		case errors.Is(err, io.EOF) && jobs == nil:
			return nil, errors.New("the file is empty")
		case errors.Is(err, io.EOF):
			return jobs, nil
		case err != nil:
			return nil, err
		case !slices.ContainsFunc(fields, func(field string) bool { return strings.TrimSpace(field) != "" }):
			continue
		}
		job, err := parseSWIM(fields)
		switch line, _ := rows.FieldPos(0); {
		case err != nil && jobs == nil:
			return nil, fmt.Errorf("not a .jhist file, a Rumen trace or a SWIM file: line %d: %w", line, err)
		case err != nil:
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
		jobs = append(jobs, job)
	}
}

func parseSWIM(fields []string) (sizedJob, error) {
	// Further columns, such as the paths of input and output, are not needed.
	if len(fields) < len(swimColumns) {
		return sizedJob{}, fmt.Errorf("expected %d columns between tabs (%s), found %d",
			len(swimColumns), strings.Join(swimColumns[:], ", "), len(fields))
	}
	var numbers [len(swimColumns)]int64
	for i := 1; i < len(numbers); i++ {
		number, err := strconv.ParseFloat(strings.TrimSpace(fields[i]), 64)
		if err != nil || number != math.Trunc(number) || number < 0 || number >= math.MaxInt64 {
			return sizedJob{}, fmt.Errorf("%s: expected a whole number, 0 or more, found %.24q", swimColumns[i], fields[i])
		}
		numbers[i] = int64(number)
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
	return int(count), min(max(float64(bytes)/float64(count*full), smallestTask), largestTask)
}

// spaced returns at most so many jobs, evenly spaced; all for 0.
func (s *sample) spaced(most int) []sizedJob {
	if most == 0 || most >= len(s.jobs) {
		return s.jobs
	}
	jobs := make([]sizedJob, most)
	for i := range jobs {
		jobs[i] = s.jobs[i*len(s.jobs)/most]
	}
	return jobs
}

// checkSamples counts a job's list of node speeds as tasks, as a suite's limit does.
func checkSamples(samples []sample, options Options) error {
	var tasks int64
	for _, s := range samples {
		for _, job := range s.spaced(options.SWIMJobs) {
			tasks += 2 + job.input/suite.SplitBytes + min(job.shuffle/reduceBytes, maxReduces) + int64(options.Suite.Cluster.Nodes)/8
		}
	}
	if tasks *= int64(len(options.Suite.Scenarios)); tasks > maxSWIMTasks {
		return fmt.Errorf("the SWIM jobs would have about %d tasks, and the limit is %d: ask for fewer jobs or scenarios", tasks, maxSWIMTasks)
	}
	return nil
}

// workload gives the file's jobs the run times and faults of a scenario.
func (s *sample) workload(scenario *suite.Scenario, options Options) sim.Workload {
	drawer := options.Suite.NewDrawer(scenario, options.Seed)
	for _, job := range s.spaced(options.SWIMJobs) {
		plan := drawer.NewPlan()
		plan.Name = "" // the file does not say which jobs recur
		plan.Tasks[speculator.Map], plan.Size[speculator.Map] = split(job.input, suite.SplitBytes, speculator.MaxTasks)
		plan.Tasks[speculator.Reduce] = 0
		if job.shuffle > 0 {
			plan.Tasks[speculator.Reduce], plan.Size[speculator.Reduce] = split(job.shuffle, reduceBytes, maxReduces)
		}
		plan.Waves = max(plan.Waves, (plan.Tasks[speculator.Map]-1)/largestWave+1)
		drawer.Add(&plan)
	}
	drawer.Workload.Name = s.name + ", " + scenario.Name
	return drawer.Workload
}
