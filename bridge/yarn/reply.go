package yarn

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
)

// maxListLength keeps a reply of tiny elements from filling memory.
const maxListLength = 250_000

// ErrNotJSON marks a 200 reply in HTML or text, such as a standby's notice or
// the web proxy's warning page.
var ErrNotJSON = errors.New("the reply is not JSON")

// DecodeObject reads {"wrapper": {...}}.
func DecodeObject[T any](body []byte, wrapper string) (T, error) {
	var object T
	raw, err := member(body, wrapper)
	if err == nil && isEmpty(raw) {
		err = fmt.Errorf("the reply's %q is empty", wrapper)
	}
	if err == nil {
		err = json.Unmarshal(raw, &object)
	}
	return object, err
}

// DecodeList reads {"wrapper": {"element": [...]}}. Hadoop's releases write an
// empty list as null, {} or "" at either level, and one element may stand bare.
func DecodeList[T any](body []byte, wrapper, element string) ([]T, error) {
	raw, err := member(body, wrapper)
	if err != nil || isEmpty(raw) {
		return nil, err
	}
	if raw[0] != '[' {
		if raw, err = member(raw, element); err != nil || isEmpty(raw) {
			return nil, err
		}
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	if raw[0] == '[' {
		_, _ = decoder.Token() // member has checked the syntax
	}
	var list []T
	for decoder.More() {
		if len(list) == maxListLength {
			return nil, fmt.Errorf("%q is longer than the limit of %d", wrapper, maxListLength)
		}
		list = append(list, *new(T))
		if err := decoder.Decode(&list[len(list)-1]); err != nil {
			return nil, fmt.Errorf("%s %d: %w", element, len(list), err)
		}
	}
	return list, nil
}

// A span is a json.RawMessage that does not copy: a list can be tens of megabytes.
type span []byte

func (s *span) UnmarshalJSON(text []byte) error {
	*s = text
	return nil
}

// member returns one member of an object, or nil if the object has none at all.
func member(object []byte, name string) (span, error) {
	var members map[string]span
	err := json.Unmarshal(object, &members)
	if _, broken := errors.AsType[*json.SyntaxError](err); broken {
		if bytes.HasPrefix(bytes.TrimSpace(object), []byte("{")) {
			// No excerpt: a cut-off job configuration holds passwords.
			return nil, fmt.Errorf("the reply is broken JSON: %w", err)
		}
		return nil, fmt.Errorf("%w: %s", ErrNotJSON, excerpt(object))
	}
	raw, ok := members[name]
	if err != nil || !ok && len(members) > 0 {
		return nil, fmt.Errorf("the reply has no %q", name)
	}
	return raw, nil
}

func isEmpty(raw span) bool {
	text := bytes.Trim(raw, "{}[] \t\r\n")
	return len(text) == 0 || string(text) == "null" || string(text) == `""`
}

// A Number is a float that may arrive quoted, as Java's "NaN" does. Anything
// not finite reads as 0.
type Number float64

// UnmarshalJSON implements json.Unmarshaler.
func (n *Number) UnmarshalJSON(text []byte) error {
	number, err := strconv.ParseFloat(string(bytes.Trim(text, `"`)), 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		number = 0
	}
	*n = Number(number)
	return nil
}
