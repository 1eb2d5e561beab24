package recording

import (
	"bufio"
	"encoding/json"
	"io"
	"time"

	"understudy/speculator"
)

// A Writer records one job. After a failure it writes nothing more.
type Writer struct {
	out      *bufio.Writer
	encoder  *json.Encoder
	err      error
	tasks    [2]int
	hosts    map[speculator.NodeID]*string
	headroom Headroom
}

// NewWriter begins a recording.
func NewWriter(out io.Writer, header *Header) *Writer {
	w := &Writer{out: bufio.NewWriter(out), hosts: map[speculator.NodeID]*string{}}
	for _, kind := range speculator.Kinds {
		w.tasks[kind] = header.Spec.Phases[kind].Tasks
	}
	w.encoder = json.NewEncoder(w.out)
	first := header.line()
	first.Version = Version
	w.err = w.encoder.Encode(first)
	return w
}

func (w *Writer) write(l *line) {
	if w.err == nil {
		w.err = w.encoder.Encode(l)
	}
}

// Knows reports whether a node has been given to [Writer.Node].
func (w *Writer) Knows(node speculator.NodeID) bool { return w.hosts[node] != nil }

// Node names a node for later reports, with what the job believes of it so far.
func (w *Writer) Node(node speculator.NodeID, known speculator.NodeSpeed) {
	if w.hosts[node] = &known.Host; known.Attempts > 0 {
		w.write(&line{Known: &known})
	}
}

// Observe records reports, except those that no engine would accept.
func (w *Writer) Observe(reports []speculator.Report) {
	for i := range reports {
		r := &reports[i]
		if !w.has(r.ID) || r.State == speculator.Unseen || r.State > speculator.Abandoned {
			continue
		}
		l := line{
			Attempt: &attempts{first: r.ID}, State: r.State.String(), Stage: min(r.Stage, speculator.StageCleanup).String(),
			Backup: &r.Backup, Node: w.hosts[r.Node], Progress: (*progress)(&r.Progress),
			Requested: (*seconds)(&r.Requested), At: (*seconds)(&r.At),
			Bytes: (*whole)(&r.Bytes), Records: (*whole)(&r.Records), Written: (*whole)(&r.Written),
		}
		if r.Start != speculator.NotStarted {
			l.Start = (*seconds)(&r.Start)
		}
		w.write(&l)
	}
}

func (w *Writer) has(id speculator.AttemptID) bool {
	const mostAttempts = 1e9 // what a name's nine digits hold
	return id.Kind <= speculator.Reduce && id.Task >= 0 && int(id.Task) < w.tasks[id.Kind] && id.Number >= 0 && id.Number < mostAttempts
}

// Refused records that the AM did not apply a request.
func (w *Writer) Refused(id speculator.AttemptID, action speculator.Action) {
	if w.has(id) && action != speculator.NoAction && action <= speculator.Avoid {
		w.write(&line{Attempt: &attempts{first: id}, Refused: action.String()})
	}
}

// Decide records a decision, and flushes.
func (w *Writer) Decide(now time.Duration, headroom Headroom) error {
	if headroom != w.headroom {
		w.headroom = headroom
		w.write(&line{Cluster: &headroom})
	}
	w.write(&line{T: (*seconds)(&now)})
	return w.Flush()
}

// Flush writes out what is buffered, and returns the Writer's first failure.
func (w *Writer) Flush() error {
	if w.err == nil {
		w.err = w.out.Flush()
	}
	return w.err
}
