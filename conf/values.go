package conf

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// trim is Java's String.trim.
func trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return r <= ' ' })
}

// splitList is Hadoop's getTrimmedStrings without the empty entries.
func splitList(text string) []string {
	var entries []string
	for entry := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == '\n' }) {
		if entry = trim(entry); entry != "" {
			entries = append(entries, entry)
		}
	}
	return entries
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true":
		return true, nil
	case "false":
		return false, nil
	}
	return false, errors.New("expected true or false")
}

// parseInteger is Hadoop's getInt or getLong: decimal, or hexadecimal after 0x.
func parseInteger(text string, bits int) (int64, error) {
	base := 10
	if unsigned := strings.TrimPrefix(text, "-"); strings.HasPrefix(strings.ToLower(unsigned), "0x") {
		base, text = 16, text[:len(text)-len(unsigned)]+unsigned[2:]
	}
	number, err := strconv.ParseInt(text, base, bits)
	if err != nil {
		return 0, fmt.Errorf("expected a whole number that fits in %d bits", bits)
	}
	return number, nil
}

func parseInt(text string) (int, error) {
	number, err := parseInteger(text, 32)
	return int(number), err
}

// parseDouble is Java's Double.parseDouble, which allows a type suffix, less
// NaN and the infinities.
func parseDouble(text string) (float64, error) {
	if last := len(text) - 1; last > 0 && strings.ContainsAny(text[last:], "fFdD") {
		text = text[:last]
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) || strings.Contains(text, "_") {
		return 0, errors.New("expected a number such as 0.1")
	}
	return number, nil
}

// parseMilliseconds reads the keys that Hadoop takes as a long, with no unit.
func parseMilliseconds(text string) (time.Duration, error) {
	count, err := parseInteger(text, 64)
	if err != nil {
		return 0, errors.New("expected a whole number of milliseconds, with no unit")
	}
	return scale(count, time.Millisecond), nil
}

// durationUnits are in the order Hadoop tries them: "ms" before "s".
var durationUnits = []struct {
	suffix string
	length time.Duration
}{
	{"ns", time.Nanosecond}, {"us", time.Microsecond}, {"ms", time.Millisecond},
	{"s", time.Second}, {"m", time.Minute}, {"h", time.Hour}, {"d", 24 * time.Hour},
}

// ParseDuration is Hadoop's getTimeDuration: a whole number and a unit, which
// is milliseconds if left out.
func ParseDuration(text string) (time.Duration, error) {
	digits, length := strings.ToLower(trim(text)), time.Millisecond
	for _, unit := range durationUnits {
		if rest, ok := strings.CutSuffix(digits, unit.suffix); ok {
			digits, length = rest, unit.length
			break
		}
	}
	count, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return 0, errors.New("expected a whole number followed directly by ms, s, m, h or d, such as 30s")
	}
	return scale(count, length), nil
}

// scale saturates, as Java's TimeUnit does.
func scale(count int64, unit time.Duration) time.Duration {
	switch limit := int64(math.MaxInt64 / unit); {
	case count > limit:
		return math.MaxInt64
	case count < -limit:
		return math.MinInt64
	}
	return time.Duration(count) * unit
}
