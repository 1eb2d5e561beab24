package history

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"
)

const windowBytes = 256 << 10

var (
	errTooLong = errors.New("longer than the limit")
	buffers    = sync.Pool{New: func() any { return new([windowBytes]byte) }}
)

// A window slides over a stream, because the Avro decoder takes slices.
type window struct {
	source io.Reader
	pooled *[windowBytes]byte
	buffer []byte
	unread []byte
	err    error // why source gives no more
}

func newWindow(source io.Reader) *window {
	pooled := buffers.Get().(*[windowBytes]byte)
	return &window{source: source, pooled: pooled, buffer: pooled[:]}
}

func (w *window) release() { buffers.Put(w.pooled) }

// fill makes unread longer, or says why it cannot. It moves the bytes, so
// slices taken earlier are void.
func (w *window) fill(limit int) error {
	if w.err != nil {
		return w.err
	}
	if len(w.unread) >= limit {
		return fmt.Errorf("%w of %d MiB", errTooLong, limit>>20)
	}
	if len(w.unread) == len(w.buffer) {
		w.buffer = make([]byte, 2*len(w.buffer))
	}
	kept := copy(w.buffer, w.unread)
	end := kept
	for end < len(w.buffer) && w.err == nil {
		var n int
		n, w.err = w.source.Read(w.buffer[end:])
		end += n
	}
	w.unread = w.buffer[:end]
	if end == kept {
		return w.err
	}
	return nil
}

// drained reports whether every byte has been taken. It may call fill.
func (w *window) drained() bool {
	return len(w.unread) == 0 && w.fill(windowBytes) != nil
}

// failure is the error that ended the stream early, if any did.
func (w *window) failure() error {
	if errors.Is(w.err, io.EOF) {
		return nil
	}
	return w.err
}

// line takes the next line, without its end. With errTooLong it returns the line's start.
func (w *window) line(limit int) ([]byte, error) {
	for {
		if line, rest, found := bytes.Cut(w.unread, []byte{'\n'}); found {
			w.unread = rest
			return line, nil
		}
		if err := w.fill(limit); err != nil {
			line := w.unread
			if len(line) == 0 || !errors.Is(err, io.EOF) {
				return line, err
			}
			w.unread = nil
			return line, nil
		}
	}
}
