package link

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"time"

	"golang.org/x/time/rate"

	"understudy/bridge/jobs"
	"understudy/speculator"
)

const (
	// greetingTime is under the plugin's 15 s, so that a refusal still reaches it.
	greetingTime = 12 * time.Second
	// silenceTime, past the batch interval, outlasts an AM's long pause.
	silenceTime = time.Minute

	maxHosts      = 20_000
	maxHostLength = 255
	maxRefusal    = 1000

	// A link may send this many frames a second, after a first allowance for the job's past.
	framesPerSecond  = 50_000
	framesPerTask    = 4
	batchesPerSecond = 20

	// chunk is how many reports share one turn at the registry's lock.
	chunk = 64
)

// A session is the daemon's end of one link.
type session struct {
	server *Server
	conn   net.Conn // beneath TLS
	frames *frames
	peer   netip.Addr

	job       Job
	patience  time.Duration
	nodes     []speculator.NodeID // by the plugin's host numbers
	reports   []speculator.Report // read, and not yet observed
	uncharged int                 // frames not yet counted against the rate
	frameRate *rate.Limiter
	batchRate *rate.Limiter
}

// run returns why the link ended.
func (s *session) run(ctx context.Context) error {
	s.allow(greetingTime)
	greeting, err := s.readHello()
	if err != nil {
		return err
	}
	if err := s.serve(ctx, &greeting); err != nil {
		return fmt.Errorf("%s: %w", greeting.ID, err)
	}
	return nil
}

func (s *session) serve(ctx context.Context, greeting *hello) error {
	if err := s.admit(ctx, greeting); err != nil {
		return err
	}
	leave, err := s.server.seats.take(ctx, greeting.ID, s.conn)
	if err != nil {
		return err
	}
	defer leave()
	if err := s.open(greeting); err != nil {
		return err
	}
	defer s.job.Close()
	for {
		if err := s.exchange(); err != nil {
			return err
		}
	}
}

func (s *session) allow(d time.Duration) {
	_ = s.conn.SetDeadline(time.Now().Add(d)) // the next read reports a closed connection
}

func (s *session) expect(want frameType) (fields, error) {
	kind, frame, err := s.frames.read()
	if err == nil && kind != want {
		err = unexpected(kind)
	}
	return frame, err
}

func (s *session) readHello() (hello, error) {
	frame, err := s.expect(frameHello)
	if err != nil {
		return hello{}, err
	}
	return frame.hello()
}

func (s *session) admit(ctx context.Context, greeting *hello) error {
	ctx, cancel := context.WithTimeout(ctx, greetingTime)
	defer cancel()
	return s.server.Admit(ctx, Claim{JobID: greeting.ID, User: greeting.User, Peer: s.peer, Challenge: s.challenge})
}

func (s *session) challenge(dir, nonce string) error {
	s.frames.begin(frameChallenge)
	s.frames.putString(dir)
	s.frames.putString(nonce)
	if err := s.frames.flush(); err != nil {
		return err
	}
	_, err := s.expect(frameProof)
	return err
}

func (s *session) open(greeting *hello) error {
	s.patience = greeting.batchInterval + silenceTime
	s.allow(s.patience)
	s.frames.begin(frameWelcome)
	s.frames.putShort(Version)
	if err := s.frames.flush(); err != nil {
		return err
	}
	info := greeting.Info
	greeting.Settings = nil
	maps, reduces := info.Tasks[speculator.Map], info.Tasks[speculator.Reduce]
	var err error
	if greeting.hasSizes {
		if info.Sizes, err = s.readSizes(maps); err != nil {
			return err
		}
	}
	s.nodes = []speculator.NodeID{speculator.NoNode}
	s.reports = make([]speculator.Report, 0, chunk)
	s.frameRate = rate.NewLimiter(framesPerSecond, 2*framesPerSecond+framesPerTask*(maps+reduces))
	s.batchRate = rate.NewLimiter(batchesPerSecond, 5*batchesPerSecond)
	s.job, err = s.server.Open(info)
	return err
}

func (s *session) readSizes(maps int) ([]int64, error) {
	sizes := make([]int64, 0, maps)
	for len(sizes) < maps {
		frame, err := s.expect(frameSizes)
		if err != nil {
			return nil, err
		}
		for range min(maps-len(sizes), sizesPerFrame) {
			sizes = append(sizes, frame.long())
		}
		if err := frame.check(frameSizes); err != nil {
			return nil, err
		}
	}
	return sizes, nil
}

// exchange reads one batch and replies to it.
func (s *session) exchange() error {
	for {
		kind, frame, err := s.frames.read()
		if err != nil {
			return err
		}
		switch kind {
		case frameReport:
			err = s.takeReport(&frame)
		case frameHost:
			err = s.takeHost(&frame)
		case frameAnswer:
			err = s.takeAnswer(&frame)
		case frameTick:
			return s.reply(&frame)
		default:
			err = unexpected(kind)
		}
		if s.uncharged++; err == nil && s.uncharged == chunk {
			err = s.observe()
		}
		if err != nil {
			return err
		}
	}
}

func (s *session) takeReport(frame *fields) error {
	s.reports = s.reports[:len(s.reports)+1]
	report := &s.reports[len(s.reports)-1]
	frame.report(report)
	if report.Node < 0 || int(report.Node) >= len(s.nodes) {
		return fmt.Errorf("a report from host %d, which the plugin has not named", report.Node)
	}
	report.Node = s.nodes[report.Node]
	return frame.check(frameReport)
}

func (s *session) takeHost(frame *fields) error {
	host := frame.string()
	if err := frame.check(frameHost); err != nil {
		return err
	}
	if len(s.nodes) > maxHosts || len(host) > maxHostLength {
		return fmt.Errorf("past the limit of %d hosts, with names of %d bytes", maxHosts, maxHostLength)
	}
	s.nodes = append(s.nodes, s.job.Node(host))
	return nil
}

func (s *session) takeAnswer(frame *fields) error {
	id, action, outcome := frame.attempt(), speculator.Action(frame.byte()), jobs.Outcome(frame.byte())
	if err := frame.check(frameAnswer); err != nil {
		return err
	}
	if !outcome.Valid() {
		return fmt.Errorf("an answer with the unknown outcome %d", outcome)
	}
	s.job.Answer(id, action, outcome)
	return nil
}

func (s *session) observe() error {
	if !s.frameRate.AllowN(time.Now(), s.uncharged) {
		return errTooManyFrames
	}
	err := s.job.Observe(s.reports)
	s.reports, s.uncharged = s.reports[:0], 0
	return err
}

var (
	errTooManyFrames  = fmt.Errorf("past the limit of %d reports a second", framesPerSecond)
	errTooManyBatches = fmt.Errorf("past the limit of %d batches a second", batchesPerSecond)
)

func (s *session) reply(tick *fields) error {
	now := tick.time()
	if err := errors.Join(tick.check(frameTick), s.observe()); err != nil {
		return err
	}
	if !s.batchRate.Allow() {
		return errTooManyBatches
	}
	decision, err := s.job.Decide(now)
	if err != nil {
		return err
	}
	s.allow(s.patience)
	s.frames.putDecision(decision, s.server.options.Load().Lease)
	return s.frames.flush()
}

// refuse tells the plugin why its link ends, if it is still listening.
func (s *session) refuse(cause error) {
	s.allow(time.Second)
	text := cause.Error()
	s.frames.begin(frameRefusal)
	s.frames.putString(text[:min(len(text), maxRefusal)])
	_ = s.frames.flush()
}
