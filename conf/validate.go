package conf

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A setting is one of Understudy's keys.
type setting struct {
	key      string
	fallback string
	apply    func(s *Settings, text string) error
}

func define[T any](key, fallback string, parse func(string) (T, error), field func(*Settings) *T) setting {
	return setting{key, fallback, func(s *Settings, text string) (err error) {
		*field(s), err = parse(text)
		return err
	}}
}

// DefaultSettings are those of a cluster that sets no key.
func DefaultSettings() Settings {
	settings, _ := Defaults().Settings() // a test holds the defaults valid
	return settings
}

// Settings parses Understudy's keys. The error lists every bad value and every
// misspelt key, each with its file and line.
func (c *Config) Settings() (Settings, error) {
	var settings Settings
	problems := c.misspeltKeys()
	for _, s := range settingTable {
		text, ok := c.Lookup(s.key)
		if !ok {
			text = s.fallback
		}
		if err := s.apply(&settings, text); err != nil {
			problems = append(problems, c.invalid(s.key, err))
		}
	}
	return settings, errors.Join(problems...)
}

// Speculation is ReadSpeculation with the file and line in its errors.
func (c *Config) Speculation() (Speculation, error) {
	r := &jobReader{lookup: c.Lookup}
	s := r.read()
	var err error
	for _, problem := range r.problems {
		err = errors.Join(err, c.invalid(problem.key, problem.expected))
	}
	return s, err
}

// Keys lists Understudy's own keys, grouped by subject.
func Keys() []string {
	keys := make([]string, len(settingTable))
	for i, s := range settingTable {
		keys[i] = s.key
	}
	return keys
}

// CheckKey fails, with advice, for a key that is meant for Understudy but is
// not one of its own. A slip in the word "understudy" itself counts.
func CheckKey(key string) error {
	const prefix, mostSlips, longestKey = "understudy.", 2, 100
	lower := strings.ToLower(key[:min(len(key), longestKey)])
	if editDistance(lower[:min(len(lower), len(prefix))], prefix) > 2*mostSlips {
		return nil
	}
	nearest := slices.MinFunc(Keys(), func(a, b string) int { return editDistance(lower, a) - editDistance(lower, b) })
	switch distance := editDistance(lower, nearest); {
	case key == nearest:
		return nil
	case !strings.HasPrefix(lower, prefix) && distance > mostSlips:
		return nil // someone else's key
	case distance <= len(nearest)/3:
		return fmt.Errorf("unknown key %.100q: did you mean %s?", key, nearest)
	}
	return fmt.Errorf("unknown key %.100q: expected one of %s", key, strings.Join(Keys(), ", "))
}

func (c *Config) misspeltKeys() []error {
	var problems []error
	for _, key := range slices.Sorted(maps.Keys(c.values)) {
		if err := CheckKey(key); err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", c.Origin(key), err))
		}
	}
	return problems
}

// editDistance is Levenshtein's, on bytes.
func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

func oneOf(choices ...string) func(string) (string, error) {
	return func(text string) (string, error) {
		if text = strings.ToLower(text); !slices.Contains(choices, text) {
			return "", errors.New("expected one of " + strings.Join(choices, ", "))
		}
		return text, nil
	}
}

func intIn(least, most int) func(string) (int, error) {
	return func(text string) (int, error) {
		number, err := parseInt(text)
		if err != nil || number < least || number > most {
			return 0, fmt.Errorf("expected a whole number from %d to %d", least, most)
		}
		return number, nil
	}
}

func durationIn(least, most string) func(string) (time.Duration, error) {
	return func(text string) (time.Duration, error) {
		shortest, _ := ParseDuration(least)
		longest, _ := ParseDuration(most)
		duration, err := ParseDuration(text)
		if err == nil && (duration < shortest || duration > longest) {
			err = fmt.Errorf("expected %s to %s (a bare number is milliseconds)", least, most)
		}
		return duration, err
	}
}

func splitAddress(address string) (host string, port uint64, ok bool) {
	host, portText, err := net.SplitHostPort(address)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	return host, port, err == nil && portErr == nil && !strings.ContainsAny(host, " \t/${}")
}

func listenAddress(text string) (string, error) {
	if _, _, ok := splitAddress(text); !ok {
		return "", errors.New("expected host:port, such as 127.0.0.1:8765")
	}
	return text, nil
}

// absolutePath also takes "", which stands for a default.
func absolutePath(text string) (string, error) {
	if text != "" && !strings.HasPrefix(text, "/") {
		return "", errors.New("expected a path that starts with /")
	}
	return text, nil
}

// fingerprintList also takes the upper case and the colons that openssl prints.
func fingerprintList(text string) ([]string, error) {
	fingerprints := strings.Fields(strings.ToLower(strings.NewReplacer(",", " ", ":", "").Replace(text)))
	for _, fingerprint := range fingerprints {
		if sum, err := hex.DecodeString(fingerprint); err != nil || len(sum) != sha256.Size {
			return nil, errors.New("expected a SHA-256 fingerprint of 64 hexadecimal digits, or several with commas between them")
		}
	}
	return fingerprints, nil
}

func addressList(text string) ([]string, error) {
	addresses := splitList(text)
	invalid := func(address string) bool {
		host, port, ok := splitAddress(address)
		return !ok || host == "" || port == 0
	}
	if len(addresses) == 0 || slices.ContainsFunc(addresses, invalid) {
		return nil, errors.New("expected host:port, or several with commas between them")
	}
	return addresses, nil
}
