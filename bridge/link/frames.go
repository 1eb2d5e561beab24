// Package link is the connection between the daemon and the plugin in each
// job's ApplicationMaster. docs/protocol.md lays the protocol down.
package link

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"strings"
	"time"
)

const (
	maxFrame = 256 << 10
	// maxMillis is eight years: sums of times that a plugin claims cannot overflow.
	maxMillis = 1 << 38
)

type frameType uint8

const (
	frameHello frameType = iota + 1
	frameSizes
	frameHost
	frameReport
	frameAnswer
	frameTick
	frameProof
)

const (
	frameWelcome frameType = iota + 65
	frameRefusal
	frameRequest
	frameLease
	frameChallenge
)

// frames reads and writes one connection. Small frames cost no allocation.
type frames struct {
	in  *bufio.Reader
	out io.Writer

	unread  int    // bytes of the last frame that are still in the reader
	pending []byte // frames to send
	start   int    // of the last of them
}

func newFrames(conn io.ReadWriter) *frames { return &frames{in: bufio.NewReader(conn), out: conn} }

// read returns the next frame, which is good until the next read.
func (f *frames) read() (frameType, fields, error) {
	_, _ = f.in.Discard(f.unread) // they are buffered
	f.unread = 0
	header, err := f.in.Peek(4)
	if err != nil {
		return 0, fields{}, err
	}
	length := binary.BigEndian.Uint32(header)
	if length < 1 || length > maxFrame {
		return 0, fields{}, fmt.Errorf("a frame of %d bytes, where 1 to %d are allowed", length, maxFrame)
	}
	var frame []byte
	if size := 4 + int(length); size <= f.in.Size() {
		frame, err = f.in.Peek(size)
		f.unread = len(frame)
	} else {
		frame = make([]byte, size)
		_, err = io.ReadFull(f.in, frame)
	}
	if err != nil {
		return 0, fields{}, err
	}
	return frameType(frame[4]), fields{rest: frame[5:]}, nil
}

func (f *frames) begin(kind frameType) {
	f.end()
	f.start = len(f.pending)
	f.pending = append(f.pending, 0, 0, 0, 0, byte(kind))
}

func (f *frames) end() {
	if len(f.pending) > 0 {
		binary.BigEndian.PutUint32(f.pending[f.start:], uint32(len(f.pending)-f.start-4))
	}
}

func (f *frames) flush() error {
	f.end()
	_, err := f.out.Write(f.pending)
	f.pending = f.pending[:0]
	return err
}

func (f *frames) putByte(v uint8)           { f.pending = append(f.pending, v) }
func (f *frames) putShort(v int)            { f.pending = binary.BigEndian.AppendUint16(f.pending, uint16(v)) }
func (f *frames) putInt(v int32)            { f.pending = binary.BigEndian.AppendUint32(f.pending, uint32(v)) }
func (f *frames) putLong(v int64)           { f.pending = binary.BigEndian.AppendUint64(f.pending, uint64(v)) }
func (f *frames) putFloat(v float32)        { f.putInt(int32(math.Float32bits(v))) }
func (f *frames) putTime(t time.Duration)   { f.putLong(max(t.Milliseconds(), -1)) }
func (f *frames) putMillis(d time.Duration) { f.putInt(int32(d.Milliseconds())) }

func (f *frames) putBool(v bool) {
	if v {
		f.putByte(1)
	} else {
		f.putByte(0)
	}
}

func (f *frames) putString(text string) {
	text = text[:min(len(text), math.MaxUint16)]
	f.putShort(len(text))
	f.pending = append(f.pending, text...)
}

// fields are the rest of a frame. Reading past its end gives zeros, and sets cutOff.
type fields struct {
	rest   []byte
	cutOff bool
}

var zeros [8]byte

func (f *fields) take(n int) []byte {
	if len(f.rest) < n {
		f.rest, f.cutOff = nil, true
		return zeros[:]
	}
	taken := f.rest[:n]
	f.rest = f.rest[n:]
	return taken
}

func (f *fields) byte() uint8           { return f.take(1)[0] }
func (f *fields) bool() bool            { return f.byte() != 0 }
func (f *fields) short() int            { return int(binary.BigEndian.Uint16(f.take(2))) }
func (f *fields) int() int32            { return int32(binary.BigEndian.Uint32(f.take(4))) }
func (f *fields) long() int64           { return int64(binary.BigEndian.Uint64(f.take(8))) }
func (f *fields) float() float32        { return math.Float32frombits(uint32(f.int())) }
func (f *fields) millis() time.Duration { return time.Duration(f.int()) * time.Millisecond }
func (f *fields) string() string        { return strings.ToValidUTF8(string(f.take(f.short())), "\uFFFD") }

func (f *fields) time() time.Duration {
	return time.Duration(min(max(f.long(), -1), maxMillis)) * time.Millisecond
}

// check fails unless the frame held just the fields that were read.
func (f *fields) check(kind frameType) error {
	if f.cutOff || len(f.rest) > 0 {
		return fmt.Errorf("a frame of type %d with the wrong length", kind)
	}
	return nil
}

func unexpected(kind frameType) error { return fmt.Errorf("an unexpected frame of type %d", kind) }
