package history

import "strings"

// An event is one Avro datum. Its record has the fields we use from every
// branch of Hadoop's union, so one type serves each release's schema. Its
// strings may point into the read buffer: clone what is kept.
type event struct {
	Type   string `avro:"type"`
	Record record `avro:"event"`
}

type record struct {
	JobID     string `avro:"jobid"`
	TaskID    string `avro:"taskid"`
	AttemptID string `avro:"attemptId"`

	JobName  string `avro:"jobName"`
	User     string `avro:"userName"`
	Queue    string `avro:"jobQueueName"`
	Uberized bool   `avro:"uberized"`

	Submit        int64 `avro:"submitTime"`
	Launch        int64 `avro:"launchTime"`
	Start         int64 `avro:"startTime"`
	Finish        int64 `avro:"finishTime"`
	MapFinish     int64 `avro:"mapFinishTime"`
	ShuffleFinish int64 `avro:"shuffleFinishTime"`
	SortFinish    int64 `avro:"sortFinishTime"`

	JobStatus string `avro:"jobStatus"`
	Status    string `avro:"status"`
	Error     string `avro:"error"`

	Tracker  string `avro:"trackerName"`
	Host     string `avro:"hostname"`
	Rack     string `avro:"rackname"`
	Locality string `avro:"locality"`
	Avataar  string `avro:"avataar"`

	ClockSplits []int32       `avro:"clockSplits"`
	Counters    counterGroups `avro:"counters"`
}

type counterGroups struct {
	Groups []counterGroup `avro:"groups"`
}

type counterGroup struct {
	Name   string    `avro:"name"`
	Counts []counter `avro:"counts"`
}

type counter struct {
	Name  string `avro:"name"`
	Value int64  `avro:"value"`
}

// reset empties the event and keeps its slices for the next one.
func (e *event) reset() {
	*e = event{Record: record{
		ClockSplits: e.Record.ClockSplits[:0],
		Counters:    counterGroups{e.Record.Counters.Groups[:0]},
	}}
}

func (c counterGroups) pick(taskType TaskType) Counters {
	var picked Counters
	var formatBytes, remoteBytes, shuffleBytes int64
	for _, group := range c.Groups {
		for _, count := range group.Counts {
			value := max(count.Value, 0)
			switch group.Name {
			case "org.apache.hadoop.mapreduce.lib.input.FileInputFormatCounter":
				if count.Name == "BYTES_READ" {
					formatBytes = value
				}
			case "org.apache.hadoop.mapreduce.FileSystemCounter":
				// FILE_BYTES_READ is mostly the task's own spills.
				if strings.HasSuffix(count.Name, "_BYTES_READ") && count.Name != "FILE_BYTES_READ" {
					remoteBytes = max(remoteBytes, value)
				}
			case "org.apache.hadoop.mapreduce.TaskCounter":
				switch count.Name {
				case "MAP_INPUT_RECORDS", "REDUCE_INPUT_RECORDS":
					picked.InputRecords = max(picked.InputRecords, value)
				case "REDUCE_SHUFFLE_BYTES":
					shuffleBytes = value
				case "CPU_MILLISECONDS":
					picked.CPUMillis = value
				}
			}
		}
	}
	switch {
	case taskType == Reduce:
		picked.InputBytes = shuffleBytes
	case formatBytes > 0:
		picked.InputBytes = formatBytes
	default:
		picked.InputBytes = remoteBytes
	}
	return picked
}
