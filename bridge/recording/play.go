package recording

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"understudy/speculator"
)

const (
	// MaxLine holds a first line with the sizes of [speculator.MaxTasks] maps.
	MaxLine = 32 << 20
	// MaxRunning is how many attempts may have containers at once.
	MaxRunning = 200_000
	// recurrence is the key under which a recording's history is filed.
	recurrence = "recording"
)

// A Decision is a policy's answer at one time.
type Decision struct {
	T        float64   `json:"t"`
	Verdicts []Verdict `json:"verdicts"`
}

// A Verdict is a [speculator.Verdict] in words. Times are in seconds.
type Verdict struct {
	Attempt string  `json:"attempt"`
	Node    string  `json:"node,omitempty"`
	Action  string  `json:"action"`
	Reason  string  `json:"reason"`
	Why     string  `json:"why"`
	End     float64 `json:"end,omitempty"`
	Gain    float64 `json:"gain_s,omitempty"`
}

// Play runs a recording through a policy, and gives each decision to answer as
// soon as its line has been read. An error in the recording names its line.
func Play(in io.Reader, policy speculator.NewPolicy, answer func(Decision) error) error {
	lines := bufio.NewScanner(transform.NewReader(in, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, MaxLine)
	lines.Split(scanLongLines())
	p, number := player{policy: policy, answer: answer}, 0
	for lines.Scan() {
		number++
		text := bytes.TrimSpace(lines.Bytes())
		if len(text) == 0 || text[0] == '#' || bytes.HasPrefix(text, []byte("//")) {
			continue
		}
		if err := p.take(text); err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("line %d: longer than the limit of %d MiB", number+1, MaxLine>>20)
	case err != nil:
		return err
	case p.job == nil:
		return errors.New("the recording is empty")
	case p.undecided:
		return p.decide()
	}
	return nil
}

// scanLongLines is [bufio.ScanLines], but does not search a long line again at each read.
func scanLongLines() bufio.SplitFunc {
	searched := 0
	return func(data []byte, atEOF bool) (int, []byte, error) {
		if !atEOF && bytes.IndexByte(data[searched:], '\n') < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		searched = 0
		return bufio.ScanLines(data, atEOF)
	}
}

type player struct {
	policy speculator.NewPolicy
	answer func(Decision) error

	job       *speculator.Job // nil before the first line
	why       [2]string
	now       time.Duration
	undecided bool // something has changed since the last decision
	verdicts  []speculator.Verdict
}

func (p *player) take(text []byte) error {
	if p.job == nil {
		return p.begin(text)
	}
	var l line
	if err := decode(text, &l); err != nil {
		return err
	}
	t := l.T
	if l.T = nil; l == (line{}) {
		if t == nil {
			return errors.New(`it says nothing: expected "t", "attempt", "cluster" or "known"`)
		}
		p.setClock(*t)
		return p.decide()
	}
	if t != nil {
		if time.Duration(*t) > p.now && p.undecided {
			if err := p.decide(); err != nil {
				return err
			}
		}
		p.setClock(*t)
	}
	return p.apply(&l)
}

func (p *player) begin(text []byte) error {
	var version struct {
		Number *float64 `json:"understudy"`
	}
	switch err := json.Unmarshal(text, &version); {
	case err != nil:
		return fmt.Errorf("not a recording: %w", explain(err))
	case version.Number == nil:
		return fmt.Errorf(`not a recording: the first line must name its format, as in {"understudy": %d, "maps": {"tasks": 20}}`, Version)
	case *version.Number != Version:
		return fmt.Errorf("the format's version is %g, and this program reads version %d", *version.Number, Version)
	}
	first := defaultHeader().line()
	if err := decode(text, &first); err != nil {
		return err
	}
	header, err := first.header()
	if err != nil {
		return err
	}
	cluster := speculator.NewCluster()
	cluster.Now, cluster.Habits = time.Unix(0, 0), header.Habits
	cluster.SetPrior(recurrence, header.Priors)
	header.Spec.Recurrence, header.Spec.Room, p.why = recurrence, 64, header.Why
	p.job, err = speculator.NewJob(header.Spec, cluster, p.policy)
	return err
}

func decode[T line | firstLine](text []byte, into *T) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return explain(err)
	}
	if int(decoder.InputOffset()) < len(text) {
		return errors.New("there is more after the object: a line holds one, with no comma")
	}
	return nil
}

// explain rewords the JSON decoder's errors, which speak of Go's types.
func explain(err error) error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if wrong.Field == "" {
			return fmt.Errorf("expected a JSON object, not %s", wrong.Value)
		}
		return fmt.Errorf("%q cannot be a JSON %.40s", wrong.Field, wrong.Value)
	}
	if _, ok := errors.AsType[*json.SyntaxError](err); ok || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf(`expected one whole JSON object, with any "NaN" in quotes: %w`, err)
	}
	return fmt.Errorf("%.200s", strings.TrimPrefix(err.Error(), "json: "))
}

func (p *player) setClock(t seconds) {
	p.now = time.Duration(t)
	p.job.Cluster.Now = time.Unix(0, 0).Add(p.now)
}

func (p *player) apply(l *line) error {
	cluster := p.job.Cluster
	switch {
	case l.Cluster != nil && *l == line{Cluster: l.Cluster}:
		cluster.Nodes, cluster.Full = l.Cluster.Nodes, l.Cluster.Full
		return nil
	case l.Known != nil && *l == line{Known: l.Known}:
		return p.know(*l.Known)
	case l.Cluster != nil || l.Known != nil:
		return errors.New(`"cluster" and "known" each need a line of their own`)
	case l.Attempt == nil:
		return errors.New(`it names no "attempt"`)
	}
	id := l.Attempt.first
	if tasks := p.job.Phases[id.Kind].Tasks; int(l.Attempt.lastTask) >= tasks {
		return fmt.Errorf("there is no %s %d: the job has %d, counted from 0", id.Kind, l.Attempt.lastTask, tasks)
	}
	for ; id.Task <= l.Attempt.lastTask; id.Task++ {
		apply := p.report
		if l.Refused != "" {
			apply = p.refuse
		}
		if err := apply(id, l); err != nil {
			return err
		}
	}
	return nil
}

func (p *player) know(node speculator.NodeSpeed) error {
	if node.Host = tidy(node.Host); node.Host == "" || node.Speed <= 0 || node.ChanceSlow < 0 || node.ChanceSlow > 1 {
		return errors.New(`"known" needs a "host", a "speed" above 0, and a "chance_slow" from 0 to 1`)
	}
	if node.Attempts <= 0 {
		node.Attempts = 1
	}
	p.job.Cluster.SetSpeed(node)
	return nil
}

func (p *player) refuse(id speculator.AttemptID, l *line) error {
	action, err := named("refused", l.Refused, speculator.Launch, speculator.Avoid)
	if err == nil {
		p.job.Refused(id, action, p.now)
	}
	return err
}

// report fills in what a line leaves out from the attempt's last report.
func (p *player) report(id speculator.AttemptID, l *line) (err error) {
	r := speculator.Report{
		ID: id, State: speculator.Running, Start: speculator.NotStarted, Requested: speculator.NotStarted,
		Backup: p.job.Lead(id.Kind, id.Task) != speculator.NoSlot,
	}
	if last := p.job.Find(id); last != nil {
		r = last.Report
	}
	if l.State != "" {
		if r.State, err = named("state", l.State, speculator.Waiting, speculator.Abandoned); err != nil {
			return err
		}
	}
	if l.Stage != "" {
		if r.Stage, err = named("stage", l.Stage, speculator.StageStart, speculator.StageCleanup); err != nil {
			return err
		}
	}
	if l.Node != nil {
		r.Node = p.job.Cluster.Node(tidy(*l.Node))
	}
	r.At = p.now
	set((*seconds)(&r.At), l.At)
	if r.Start == speculator.NotStarted && (r.State == speculator.Running || r.State == speculator.Committing) {
		r.Start = r.At
	}
	set((*seconds)(&r.Start), l.Start)
	if r.Requested == speculator.NotStarted {
		r.Requested = r.Start
	}
	set((*seconds)(&r.Requested), l.Requested)
	set(&r.Backup, l.Backup)
	set((*progress)(&r.Progress), l.Progress)
	set((*whole)(&r.Bytes), l.Bytes)
	set((*whole)(&r.Records), l.Records)
	set((*whole)(&r.Written), l.Written)

	p.job.Observe(&r)
	if attempt := p.job.Find(id); attempt != nil && attempt.Slot >= MaxRunning {
		return fmt.Errorf("more than %d attempts are running", MaxRunning)
	}
	p.undecided = true
	return nil
}

func set[T seconds | progress | bool | whole](field, given *T) {
	if given != nil {
		*field = *given
	}
}

func (p *player) decide() error {
	p.undecided, p.verdicts = false, p.job.Decide(p.verdicts[:0], p.now)
	decision := Decision{T: p.now.Seconds(), Verdicts: make([]Verdict, len(p.verdicts))}
	for i, v := range p.verdicts {
		why := v.Reason.Text()
		if level := p.why[v.Attempt.Kind]; level != "" && (v.Reason == speculator.UnsafeOutput || v.Reason == speculator.CautiousLevel) {
			why += ": " + level
		}
		decision.Verdicts[i] = Verdict{
			Attempt: Name(v.Attempt), Node: p.job.Cluster.Host(v.Node), Action: v.Action.String(),
			Reason: v.Reason.String(), Why: why, End: tenths(v.End), Gain: tenths(v.Gain),
		}
	}
	return p.answer(decision)
}

func tenths(d time.Duration) float64 {
	return float64(d.Round(100*time.Millisecond).Milliseconds()) / 1000
}
