package history

import (
	"cmp"
	"time"

	"understudy/bridge/recurrence"
	"understudy/conf"
	"understudy/speculator"
)

// Kind returns the engine's name for the type.
func (t TaskType) Kind() speculator.Kind {
	if t == Map {
		return speculator.Map
	}
	return speculator.Reduce
}

// Recurrence returns the key that all runs of a recurring job share, or "" if
// config is nil or does not tell.
func (j *Job) Recurrence(config *conf.Config) string {
	if config == nil {
		return ""
	}
	return recurrence.Key(func(key string) string {
		value, _ := config.Lookup(key)
		switch key {
		case "mapreduce.job.user.name":
			return j.User // a job's owner writes its configuration, and could name another user there
		case "mapreduce.job.name":
			return cmp.Or(value, j.Name)
		}
		return value
	})
}

var engineStates = map[Status]speculator.State{Succeeded: speculator.Succeeded, Failed: speculator.Failed, Killed: speculator.Killed}

// ForEngine returns the job as Cluster.Learn takes it, with times counted from
// its first attempt. config may be nil; node is usually Cluster.Node.
func (j *Job) ForEngine(config *conf.Config, node func(host string) speculator.NodeID) *speculator.FinishedJob {
	finished := &speculator.FinishedJob{User: j.User, End: j.Finish.Time()}
	// In a job that was cut short only the quick tasks ended, which would make a poor prior.
	if j.Status == Succeeded {
		finished.Recurrence = j.Recurrence(config)
	}
	origin := j.FirstStart()
	for at, a := range j.Attempts() {
		if a.RunTime() == 0 {
			continue
		}
		attempt := speculator.FinishedAttempt{
			ID:    speculator.AttemptID{Kind: at.Type.Kind(), Task: int32(at.Index), Number: int32(a.Number)},
			State: engineStates[a.Status], Node: node(a.Node),
			Start: a.Start.Since(origin), End: a.Finish.Since(origin),
			ShuffleEnd: a.ShuffleFinish.Since(origin), SortEnd: a.SortFinish.Since(origin),
			Bytes: a.Counters.InputBytes, Records: a.Counters.InputRecords,
		}
		for i, split := range a.ClockSplits {
			attempt.ClockSplits[i] = time.Duration(split) * time.Millisecond
		}
		finished.Attempts = append(finished.Attempts, attempt)
	}
	return finished
}
