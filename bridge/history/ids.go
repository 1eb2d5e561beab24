package history

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var jobIDPattern = regexp.MustCompile(`^job_[0-9A-Za-z]{1,40}_[0-9]{1,10}$`)

// parseTaskID splits the part of an id after its prefix, as in
// 1400204860297_0001_m_000003, into the job's part and the task.
func parseTaskID(id string) (job string, key TaskID, ok bool) {
	rest, index, ok := cutNumber(id)
	if job, isMap := strings.CutSuffix(rest, "_m"); isMap {
		return job, TaskID{Map, index}, ok
	}
	job, isReduce := strings.CutSuffix(rest, "_r")
	return job, TaskID{Reduce, index}, ok && isReduce
}

func cutNumber(id string) (rest string, number int, ok bool) {
	at := strings.LastIndexByte(id, '_')
	if at < 0 {
		return "", 0, false
	}
	n, err := strconv.ParseUint(id[at+1:], 10, 31)
	return id[:at], int(n), err == nil
}

// AttemptID spells an attempt's id as Hadoop does.
func AttemptID(jobID string, taskType TaskType, task, attempt int) string {
	return fmt.Sprintf("attempt_%s_%.1s_%06d_%d", strings.TrimPrefix(jobID, "job_"), taskType, task, attempt)
}
