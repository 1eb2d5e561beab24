package watch

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"understudy/bridge/jobs"
	"understudy/bridge/yarn"
	"understudy/speculator"
)

const (
	// requestsToPoll is the most that a poll needs before any attempts: the job,
	// its configuration and two lists of tasks.
	requestsToPoll = 4
	// tasksPerInterval slows the polls of a large job: listing them takes about 1 MB.
	tasksPerInterval = 5000
	// longestCadence is the slowest report interval that polls keep in step with.
	longestCadence    = time.Minute
	reportIntervalKey = "mapreduce.task.progress-report.interval"
)

// poll reads the job, its lists of tasks and its suspects' attempts, and has the engine judge.
func (t *target) poll(ctx context.Context) error {
	reply, err := fetch(ctx, t, "", nil, decodeJob)
	if err != nil {
		return err
	}
	t.clock.set(&reply)
	if t.job == nil {
		if reply.State != "RUNNING" { // it may not know its tasks yet
			return nil
		}
		if err := t.open(ctx, &reply); err != nil {
			return err
		}
	}

	var lists [2]*listing
	var suspects []suspect
	for kind, phase := range t.phases {
		counts := reply.counts(phase.kind)
		if counts == phase.counts && counts.running == 0 {
			continue
		}
		rows, err := fetch(ctx, t, "/tasks", url.Values{"type": {phase.kind.String()[:1]}}, decodeTasks)
		if err != nil {
			return err
		}
		lists[kind] = phase.list(rows, counts, t.clock.now(), reply.MapsCompleted < reply.MapsTotal)
		suspects = append(suspects, lists[kind].suspects...)
	}
	readErr := t.readAttempts(ctx, suspects)

	var reports []speculator.Report
	for kind, list := range lists {
		if list != nil {
			reports = t.phases[kind].advance(reports, list)
		}
	}
	if err := t.job.Observe(reports); err != nil {
		return finalError{err}
	}
	if _, err := t.job.Decide(t.clock.now()); err != nil {
		return finalError{err}
	}
	t.update(func(s *Status) { s.Polled = time.Now() })
	return readErr
}

// readAttempts spends what the AM's budget has to spare, and at most a quarter
// of the period: any longer and the lists would be stale when they are judged.
func (t *target) readAttempts(ctx context.Context, suspects []suspect) (err error) {
	slices.SortFunc(suspects, func(a, b suspect) int {
		return cmp.Or(cmp.Compare(a.readAt, b.readAt), cmp.Compare(b.slowness, a.slowness))
	})
	deadline := time.Now().Add(t.period / 4)
	for _, s := range suspects {
		if t.amBudget.Tokens() < 1 || time.Now().After(deadline) {
			break
		}
		id := s.entry.ID
		path := fmt.Sprintf("/tasks/task_%s_%.1s_%06d/attempts", strings.TrimPrefix(t.app.JobID(), "job_"), id.Kind, id.Task)
		if s.entry.attempts, err = fetch(ctx, t, path, nil, decodeAttempts); err != nil {
			return err
		}
	}
	return nil
}

func (t *target) open(ctx context.Context, reply *jobReply) error {
	if reply.Uber {
		t.update(func(s *Status) { s.Cause, s.Text = Uber, uberText })
		return errUber
	}
	settings, err := fetch(ctx, t, "/conf", nil, func(body []byte) (jobSettings, error) {
		return decodeSettings(body, reply.ReducesTotal > 0)
	})
	if err != nil {
		return err
	}
	tasks := [2]int{reply.MapsTotal, reply.ReducesTotal}
	t.update(func(s *Status) { s.Cause, s.Text = explain(tasks, &settings) })
	if most := t.settings.MaxTasks; min(tasks[0], tasks[1]) < 0 || tasks[0] > most-tasks[1] {
		return finalError{fmt.Errorf("the job has %d maps and %d reduces, and understudy.watch.max-tasks is %d", tasks[0], tasks[1], most)}
	}

	cadence := settings.speculation().ReportInterval
	t.period = periodFor(t.settings.PollInterval, tasks[0]+tasks[1], cadence)
	if cadence > 0 { // the engine hears of an attempt no more often than it is polled
		settings.shared[reportIntervalKey] = strconv.FormatInt(max(cadence, t.period).Milliseconds(), 10)
	}
	t.job, err = t.registry.Open(jobs.Info{
		ID: t.app.JobID(), User: t.app.User, Name: t.app.Name, Source: jobs.Watched,
		Tasks: tasks, Levels: settings.levels, Settings: settings.shared,
	})
	if err != nil {
		return err
	}
	for _, kind := range speculator.Kinds {
		t.phases[kind] = &phase{
			kind: kind, tasks: make([]task, tasks[kind]), sorts: tasks[speculator.Reduce] > 0,
			firstNumber: firstAttemptNumber(t.app), cadence: cadence, clock: &t.clock, node: t.node,
		}
	}
	return nil
}

// periodFor makes polls a whole number of progress reports apart. Otherwise a
// steady task would seem to change speed, as one poll saw one report and the next two.
func periodFor(interval time.Duration, tasks int, cadence time.Duration) time.Duration {
	interval *= time.Duration(max((tasks+tasksPerInterval-1)/tasksPerInterval, 1))
	if cadence <= 0 || cadence > longestCadence {
		return interval
	}
	return max((interval+cadence-1)/cadence, 2) * cadence
}

var amAttempt = regexp.MustCompile(`/container_(?:e\d+_)?\d+_\d+_0*([1-9]\d{0,4})_\d+`)

// firstAttemptNumber is where the AM starts numbering: each restart adds 1000.
func firstAttemptNumber(app yarn.App) int32 {
	match := amAttempt.FindStringSubmatch(app.AMContainerLogs)
	if match == nil {
		return 0
	}
	attempt, _ := strconv.ParseInt(match[1], 10, 32)
	return int32(attempt-1) * numbersPerAM
}

// node knows only the ResourceManager's hosts, since the job's owner runs the AM.
func (t *target) node(address string) speculator.NodeID {
	host, _, _ := net.SplitHostPort(address)
	if !slices.ContainsFunc(t.cluster().Nodes, func(node yarn.Node) bool { return node.Host == host }) {
		return speculator.NoNode
	}
	return t.job.Node(host)
}
