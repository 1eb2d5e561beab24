package history

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/twmb/avro"
)

// Limits on one file, far above what Hadoop writes.
const (
	maxSchemaBytes   = 1 << 20  // Hadoop's is 8 KiB
	maxEventBytes    = 32 << 20 // most are under 4 KiB
	maxRecords       = 4_000_000
	maxBadEvents     = 1000
	maxCachedSchemas = 32
)

// Read streams one uncompressed history file. If the file is cut off or partly
// corrupt, Read returns what it holds and lists the rest in Job.Faults. The
// error is for a file that yields no job at all.
func Read(r io.Reader) (*Job, error) {
	in := newWindow(r)
	defer in.release()

	binary, schema, err := readHeader(in)
	if err != nil {
		return nil, err
	}
	b := newBuilder()
	if binary {
		err = readBinaryEvents(in, schema, b)
	} else {
		err = readJSONEvents(in, schema, b)
	}
	return b.finish(err)
}

func readHeader(in *window) (binary bool, schema *avro.Schema, err error) {
	line, err := in.line(maxSchemaBytes)
	switch {
	case errors.Is(err, io.EOF):
		return false, nil, errors.New("the file is empty")
	case err != nil && !errors.Is(err, errTooLong):
		return false, nil, err
	}
	switch version := string(bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))); version {
	case "Avro-Json":
	case "Avro-Binary":
		binary = true
	default:
		return false, nil, fmt.Errorf("not a job history file: it starts with %.24q, not Avro-Json or Avro-Binary", version)
	}

	line, err = in.line(maxSchemaBytes)
	if errors.Is(err, io.EOF) {
		return false, nil, errors.New("cut off before the schema on line 2")
	}
	if err == nil {
		schema, err = parseSchema(line)
	}
	if err != nil && in.drained() {
		return false, nil, errors.New("cut off inside the schema on line 2")
	}
	if err != nil {
		return false, nil, fmt.Errorf("cannot read the schema on line 2: %.200w", err)
	}
	return binary, schema, nil
}

// schemas saves parsing the same schema for every file, which would take as
// long as reading a small job.
var schemas = struct {
	sync.Mutex
	byText map[string]*avro.Schema
}{byText: map[string]*avro.Schema{}}

func parseSchema(text []byte) (*avro.Schema, error) {
	schemas.Lock()
	defer schemas.Unlock()
	if schema, ok := schemas.byText[string(text)]; ok {
		return schema, nil
	}
	schema, err := avro.Parse(string(text))
	if err != nil {
		return nil, err
	}
	if len(schemas.byText) == maxCachedSchemas {
		clear(schemas.byText)
	}
	schemas.byText[string(text)] = schema
	return schema, nil
}

// readJSONEvents skips a bad line, since the next one starts a new event.
func readJSONEvents(in *window, schema *avro.Schema, b *builder) error {
	var e event
	decoder := jsonDecoder{schema: schema}
	for number := 3; ; number++ {
		line, err := in.line(maxEventBytes)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
		if line = bytes.TrimSpace(line); len(line) == 0 {
			continue
		}
		if err = decoder.decode(line, &e); err == nil {
			err = b.apply(&e)
		} else if in.drained() && !bytes.HasSuffix(line, []byte("}}}")) {
			return fmt.Errorf("cut off in line %d", number)
		}
		if err != nil {
			if err := b.skip(fmt.Sprintf("line %d", number), err); err != nil {
				return err
			}
		}
	}
}

// readBinaryEvents stops at a bad datum, since nothing marks the next one.
func readBinaryEvents(in *window, schema *avro.Schema, b *builder) error {
	var e event
	for number := 1; !in.drained(); {
		e.reset()
		rest, err := schema.Decode(in.unread, &e, avro.SkipUnknown(), avro.AliasInput())
		if err != nil {
			// A datum that runs past the window fails in many ways, so any error earns more bytes.
			if err := refill(in, err); err != nil {
				return fmt.Errorf("event %d: %w", number, err)
			}
			continue
		}
		if len(rest) == len(in.unread) {
			return errors.New("the schema on line 2 does not describe job history events")
		}
		in.unread = rest
		if err := b.apply(&e); err != nil {
			if err := b.skip(fmt.Sprintf("event %d", number), err); err != nil {
				return err
			}
		}
		number++
	}
	return in.failure()
}

func refill(in *window, decodeErr error) error {
	err := in.fill(maxEventBytes)
	switch {
	case errors.Is(err, errTooLong):
		return fmt.Errorf("corrupt, or %w: %.200w", err, decodeErr)
	case errors.Is(err, io.EOF):
		if _, short := errors.AsType[*avro.ShortBufferError](decodeErr); short {
			return errors.New("cut off")
		}
		return fmt.Errorf("cut off or corrupt: %.200w", decodeErr)
	}
	return err
}
