package history

import (
	"strconv"
	"strings"
)

// IsHistoryFile reports whether a file's name is that of a finished history file.
func IsHistoryFile(name string) bool {
	name = strings.TrimSuffix(strings.ToLower(name), ".gz")
	return strings.HasSuffix(name, ".jhist")
}

// ParseFileName reads the job's id and finish time from a name that Hadoop
// gave: id-submit-user-name-finish-maps-reduces-status-queue[-start].jhist.
func ParseFileName(name string) (jobID string, finish Timestamp, ok bool) {
	fields := strings.Split(name, "-")
	if len(fields) < 9 || len(fields) > 10 || !jobIDPattern.MatchString(fields[0]) {
		return "", 0, false
	}
	millis, err := strconv.ParseInt(fields[4], 10, 64)
	if err != nil {
		return "", 0, false
	}
	return fields[0], timestamp(millis), true
}
