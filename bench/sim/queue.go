package sim

import "time"

type eventKind uint8

const (
	taskReady eventKind = iota
	granted
	startedUp
	workEnded
	timedOut
	released
)

type event struct {
	at      time.Duration
	attempt *attempt
	kind    eventKind
}

// An agenda is a binary heap of events. container/heap would allocate for each.
type agenda []event

func (h *agenda) push(e event) {
	*h = append(*h, e)
	events, i := *h, len(*h)-1
	for parent := (i - 1) / 2; i > 0 && e.at < events[parent].at; parent = (i - 1) / 2 {
		events[i], i = events[parent], parent
	}
	events[i] = e
}

func (h *agenda) pop() event {
	events := *h
	first, last := events[0], events[len(events)-1]
	*h = events[:len(events)-1]
	i := 0
	for child := 1; child < len(*h); child = 2*i + 1 {
		if child+1 < len(*h) && events[child+1].at < events[child].at {
			child++
		}
		if last.at <= events[child].at {
			break
		}
		events[i], i = events[child], child
	}
	events[i] = last
	return first
}

// A line is a first-in, first-out queue of attempts.
type line struct {
	items []*attempt
	head  int
}

func (l *line) empty() bool     { return l.head == len(l.items) }
func (l *line) first() *attempt { return l.items[l.head] }
func (l *line) reset()          { l.items, l.head = l.items[:0], 0 }

func (l *line) push(a *attempt) {
	if len(l.items) == cap(l.items) && l.head >= len(l.items)/2 {
		l.items, l.head = l.items[:copy(l.items, l.items[l.head:])], 0
	}
	l.items = append(l.items, a)
}

func (l *line) pop() *attempt {
	l.head++
	return l.items[l.head-1]
}
