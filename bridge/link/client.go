package link

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"understudy/bridge/jobs"
	"understudy/speculator"
)

// A Client is the plugin's end of a link, in Go, for checks and simulated jobs.
// Its writes are sent by the next Tick.
type Client struct {
	conn   io.ReadWriteCloser
	frames *frames
	hosts  speculator.NodeID
	reply  Reply
}

// A Request is what the daemon asks of a plugin.
type Request struct {
	Attempt speculator.AttemptID
	Action  speculator.Action
}

// A Reply answers one batch. Lease is 0 if the daemon is not acting.
type Reply struct {
	Requests []Request
	Lease    time.Duration
}

// Dial connects to a daemon whose certificate has one of the fingerprints.
func Dial(ctx context.Context, address string, fingerprints ...string) (*Client, error) {
	dialer := tls.Dialer{Config: &tls.Config{
		InsecureSkipVerify: true, // the fingerprint is checked in place of a chain
		VerifyConnection: func(state tls.ConnectionState) error {
			if got := fingerprint(state.PeerCertificates[0].Raw); !slices.Contains(fingerprints, got) {
				return fmt.Errorf("the daemon's certificate has the fingerprint %s, which is not in understudy.plugin.fingerprints", got)
			}
			return nil
		},
	}}
	conn, err := dialer.DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return &Client{conn: conn, frames: newFrames(conn)}, nil
}

// Close ends the link, and frees a call that is waiting on it.
func (c *Client) Close() error { return c.conn.Close() }

// Greet introduces a job. It cannot meet the challenge of a Kerberised daemon.
func (c *Client) Greet(info jobs.Info, batchInterval time.Duration) error {
	c.frames.putHello(&hello{info, batchInterval, len(info.Sizes) > 0})
	sendErr := c.frames.flush() // a refusal, if there is one to read, says more
	kind, _, err := c.read()
	if err != nil {
		return errors.Join(err, sendErr)
	}
	if kind != frameWelcome {
		return unexpected(kind)
	}
	for sizes := range slices.Chunk(info.Sizes, sizesPerFrame) {
		c.frames.begin(frameSizes)
		for _, size := range sizes {
			c.frames.putLong(size)
		}
	}
	return nil
}

// Host names a host, and returns the Node by which this link's reports refer to it.
func (c *Client) Host(name string) speculator.NodeID {
	c.frames.begin(frameHost)
	c.frames.putString(name)
	c.hosts++
	return c.hosts
}

// Report adds a report to the batch.
func (c *Client) Report(report *speculator.Report) { c.frames.putReport(report) }

// Answer says what became of a request.
func (c *Client) Answer(request Request, outcome jobs.Outcome) {
	c.frames.begin(frameAnswer)
	c.frames.putAttempt(request.Attempt)
	c.frames.putByte(uint8(request.Action))
	c.frames.putByte(uint8(outcome))
}

// Tick sends the batch, and returns a reply that is good until the next Tick.
func (c *Client) Tick(now time.Duration) (Reply, error) {
	c.frames.begin(frameTick)
	c.frames.putTime(now)
	sendErr := c.frames.flush() // a refusal, if there is one to read, says more
	c.reply.Requests = c.reply.Requests[:0]
	for {
		kind, frame, err := c.read()
		switch {
		case err != nil:
			return Reply{}, errors.Join(err, sendErr)
		case kind == frameRequest:
			c.reply.Requests = append(c.reply.Requests, Request{frame.attempt(), speculator.Action(frame.byte())})
		case kind == frameLease:
			c.reply.Lease = frame.millis()
			return c.reply, frame.check(kind)
		default:
			return Reply{}, unexpected(kind)
		}
	}
}

func (c *Client) read() (frameType, fields, error) {
	kind, frame, err := c.frames.read()
	if err == nil && kind == frameRefusal {
		err = errors.New("the daemon refused the link: " + frame.string())
	}
	return kind, frame, err
}
