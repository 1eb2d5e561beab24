package history

import "strings"

// A mark is what an attempt's start event says of it, in the field "avataar".
type mark uint8

const (
	unmarked mark = iota // the file is older than the field
	markedOriginal
	markedBackup
)

func markOf(avataar string) mark {
	switch avataar {
	case "SPECULATIVE":
		return markedBackup
	case "VIRGIN":
		return markedOriginal
	}
	return unmarked
}

// raceWinner reads "Speculation: <attempt id> succeeded first!", or "committed
// first!", from the diagnostics of an attempt.
func raceWinner(diagnostics string) (number int, ok bool) {
	_, rest, found := strings.Cut(diagnostics, "Speculation: attempt_")
	if !found {
		return 0, false
	}
	id, _, _ := strings.Cut(rest, " ")
	_, number, ok = cutNumber(id)
	return number, ok
}

// markBackups trusts Hadoop's two marks first: the start event's, and the
// loser's diagnostics, which also show the replacement of a killed backup.
// Timestamps decide only where the first is missing, or was reset when the
// master that started at lastMaster replayed the attempt. They come last
// because a retry can start just before its failed forerunner's recorded end.
func (t *Task) markBackups(lastMaster Timestamp) {
	var busyUntil Timestamp
	for i := range t.Attempts {
		a := &t.Attempts[i]
		if a.Start == 0 {
			continue
		}
		markLost := a.mark == unmarked || a.Start < lastMaster
		if a.mark == markedBackup || markLost && a.Start < busyUntil {
			a.Backup = true
		}
		if at, found := t.find(a.winner); a.LostRace && found && at != i {
			t.Attempts[max(at, i)].Backup = true
		}
		if a.Status == Unfinished {
			busyUntil = maxTimestamp
		}
		busyUntil = max(busyUntil, a.Finish)
	}
}
