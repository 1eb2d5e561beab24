package link

import (
	"bytes"
	"io"
	"math"
	"net"
	"testing"
	"time"

	"golang.org/x/time/rate"
	"pgregory.net/rapid"

	"understudy/bridge/jobs"
	"understudy/speculator"
)

// A tape is a connection that plays back what has been written to its buffer.
type tape struct {
	net.Conn
	played *bytes.Buffer
}

func (t tape) Read(p []byte) (int, error)  { return t.played.Read(p) }
func (t tape) Write(p []byte) (int, error) { return io.Discard.Write(p) }
func (t tape) SetDeadline(time.Time) error { return nil }
func (t tape) Close() error                { return nil }

func sessionOn(server *Server, input *bytes.Buffer) *session {
	conn := tape{played: input}
	return &session{server: server, conn: conn, frames: newFrames(conn)}
}

func TestReportSurvivesTheWire(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		millis := rapid.Map(rapid.Int64Range(0, maxMillis), func(ms int64) time.Duration { return time.Duration(ms) * time.Millisecond })
		sent := rapid.Make[speculator.Report]().Draw(t, "report")
		sent.Requested, sent.At = millis.Draw(t, "requested"), millis.Draw(t, "at")
		sent.Start = rapid.OneOf(millis, rapid.Just(speculator.NotStarted)).Draw(t, "start")
		wire := newFrames(&bytes.Buffer{})

		wire.putReport(&sent)
		_ = wire.flush()
		kind, frame, err := wire.read()

		var got speculator.Report
		if frame.report(&got); err != nil || frame.check(kind) != nil || got != sent {
			t.Fatalf("sent %+v, got %+v (%v)", sent, got, err)
		}
	})
}

func FuzzSession(f *testing.F) {
	var seed bytes.Buffer
	client := &Client{frames: newFrames(&seed)}
	client.frames.putHello(&hello{testJob(2), time.Second, true})
	client.frames.begin(frameSizes)
	client.frames.putLong(1 << 27)
	client.frames.putLong(math.MaxInt64)
	reportStraggler(client)
	for _, now := range []time.Duration{12 * time.Second, time.Minute} {
		client.frames.begin(frameTick)
		client.frames.putTime(now)
		client.Answer(Request{speculator.AttemptID{Task: 1}, speculator.Launch}, jobs.CapReached)
	}
	_ = client.frames.flush()
	f.Add(seed.Bytes())
	f.Fuzz(func(t *testing.T, input []byte) {
		for _, name := range speculator.PolicyNames() {
			server, registry := newServer()
			registry.SetPolicy(must(speculator.PolicyNamed(name)))
			err := sessionOn(server, bytes.NewBuffer(input)).run(t.Context())
			if totals := registry.Totals(); err == nil || totals.Jobs[jobs.Linked] != 0 || totals.Tasks != 0 {
				t.Errorf("after the input's end: error %v, totals %+v", err, totals)
			}
		}
	})
}

const steadyRunning = 200

// steadyLink returns a function that takes a healthy job through its next batch:
// decode, observe, decide and encode, with the plugin's own encoding.
func steadyLink(tb testing.TB) (batch func()) {
	server, registry := newServer()
	registry.SetPolicy(must(speculator.PolicyNamed("adaptive")))
	var wire bytes.Buffer
	client, s := &Client{frames: newFrames(&wire)}, sessionOn(server, &wire)
	if err := s.open(&hello{Info: testJob(2000)}); err != nil {
		tb.Fatal(err)
	}
	s.frameRate, s.batchRate = rate.NewLimiter(1e12, 1e9), rate.NewLimiter(1e12, 1e9)
	node := client.Host("worker-1")
	var now time.Duration
	batch = func() {
		now += 3 * time.Second
		for task := range int32(steadyRunning) {
			client.Report(&speculator.Report{
				ID: speculator.AttemptID{Task: task}, State: speculator.Running, Stage: speculator.StageMap,
				Node: node, Progress: float32(now.Seconds() / 1e7), At: now,
			})
		}
		client.frames.begin(frameTick)
		client.frames.putTime(now)
		_ = client.frames.flush()
		if err := s.exchange(); err != nil {
			tb.Fatal(err)
		}
	}
	for range 10 { // buffers reach their size
		batch()
	}
	return batch
}

func TestSteadyPathDoesNotAllocate(t *testing.T) {
	if allocations := testing.AllocsPerRun(100, steadyLink(t)); allocations != 0 {
		t.Errorf("%v allocations for each batch", allocations)
	}
}

func BenchmarkSteadyBatch(b *testing.B) {
	batch := steadyLink(b)
	b.ReportAllocs()
	for b.Loop() {
		batch()
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*steadyRunning), "ns/report")
}
