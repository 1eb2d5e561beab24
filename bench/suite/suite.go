// Package suite reads suite files, which describe a cluster, its jobs and their
// faults, and draws workloads for the simulator from them.
package suite

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

//go:embed default.json
var defaultFile []byte

const maxFileBytes = 1 << 20

// A Suite is a suite file. docs/benchmarks.md explains each field.
type Suite struct {
	JobsPerScenario Count      `json:"jobs_per_scenario"`
	Cluster         Cluster    `json:"cluster"`
	Jobs            Jobs       `json:"jobs"`
	Scenarios       []Scenario `json:"scenarios"`
}

// A Count is a whole number, which a script may write as 50.0.
type Count int

// UnmarshalJSON implements json.Unmarshaler.
func (c *Count) UnmarshalJSON(text []byte) error {
	var number float64
	if json.Unmarshal(text, &number) != nil || number != math.Trunc(number) || math.Abs(number) > math.MaxInt32 {
		return &json.UnmarshalTypeError{Value: fmt.Sprintf("%.24s", text), Type: reflect.TypeFor[int]()}
	}
	*c = Count(number)
	return nil
}

// A Range is a lowest and a highest value, or nil for none.
type Range []float64

// Cluster describes the cluster.
type Cluster struct {
	Nodes          Count   `json:"nodes"`
	ReportInterval float64 `json:"report_interval_s"`
	ContainerWait  float64 `json:"container_wait_s"`
	Startup        float64 `json:"startup_s"`
	TaskTimeout    float64 `json:"task_timeout_s"`
	Replicas       Count   `json:"replicas"`
}

// Jobs describes the jobs of every scenario.
type Jobs struct {
	Maps             Range   `json:"maps"`
	Waves            Range   `json:"waves"`
	SpareContainers  float64 `json:"spare_containers"`
	TaskSeconds      Range   `json:"task_s"`
	WithReduces      float64 `json:"with_reduces"`
	ReducesPerMap    Range   `json:"reduces_per_map"`
	Recurring        float64 `json:"recurring"`
	TaskNoiseSigma   float64 `json:"task_noise_sigma"`
	ReportNoiseSigma float64 `json:"report_noise_sigma"`
	MapSortShare     float64 `json:"map_sort_share"`
}

// A Scenario is one kind of trouble.
type Scenario struct {
	Name            string   `json:"name"`
	ContainerWait   *float64 `json:"container_wait_s"`
	SizeSigma       float64  `json:"size_sigma"`
	HiddenCostSigma float64  `json:"hidden_cost_sigma"`
	BlindJobs       float64  `json:"blind_jobs"`
	Pause           Pause    `json:"pause"`
	SlowNodes       Slowness `json:"slow_nodes"`
	Slowdown        Slowness `json:"slowdown"`
	Hang            Hang     `json:"hang"`
}

// Pause describes attempts that stop for a time.
type Pause struct {
	Share   float64 `json:"share"`
	Seconds Range   `json:"seconds"`
}

// Slowness describes slow nodes or slow attempts.
type Slowness struct {
	Share float64 `json:"share"`
	Speed Range   `json:"speed"`
}

// Hang describes attempts that stop for good.
type Hang struct {
	Share float64 `json:"share"`
}

// Faulty reports whether the scenario has slow nodes, slowdowns or hangs.
func (s *Scenario) Faulty() bool {
	return s.SlowNodes.Share > 0 || s.Slowdown.Share > 0 || s.Hang.Share > 0
}

// Load reads a suite file, or the default suite if path is empty.
func Load(path string) (*Suite, error) {
	if path == "" {
		return Read(bytes.NewReader(defaultFile))
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	suite, err := Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return suite, nil
}

// Read reads and checks a suite.
func Read(in io.Reader) (*Suite, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxFileBytes {
		return nil, errors.New("a suite file may have at most 1 MiB")
	}
	var suite Suite
	decoder := json.NewDecoder(bytes.NewReader(text))
	if err := decoder.Decode(&suite); err != nil {
		return nil, explainJSON(err, text)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("line %d: text follows the suite", lineAt(text, decoder.InputOffset()))
	}
	if err := checkFields(text); err != nil {
		return nil, err
	}
	for i := range suite.Scenarios {
		suite.Scenarios[i].Name = norm.NFC.String(strings.TrimSpace(suite.Scenarios[i].Name))
	}
	if err := suite.check(); err != nil {
		return nil, err
	}
	return &suite, nil
}

func explainJSON(err error, text []byte) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: not JSON: %w", lineAt(text, syntax.Offset), err)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		wanted := map[string]string{
			"int": "a whole number", "float64": "a number", "string": "text", "slice": "a list", "struct": "an object",
		}[mismatch.Type.Kind().String()]
		field := strings.TrimPrefix(mismatch.Field+": ", ": ")
		if mismatch.Offset > 0 {
			field = fmt.Sprintf("line %d: %s", lineAt(text, mismatch.Offset), field)
		}
		return fmt.Errorf("%sexpected %s, found %s", field, wanted, mismatch.Value)
	}
	switch {
	case errors.Is(err, io.EOF):
		return errors.New("the file is empty")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the JSON is cut off")
	}
	return errors.New(strings.TrimPrefix(err.Error(), "json: "))
}

func lineAt(text []byte, offset int64) int {
	return 1 + bytes.Count(text[:min(int(offset), len(text))], []byte("\n"))
}

// Keep drops all scenarios but the named ones. With no names it keeps all.
func (s *Suite) Keep(names []string) error {
	var known []string
	for i := range s.Scenarios {
		known = append(known, s.Scenarios[i].Name)
	}
	for _, name := range names {
		if !hasName(known, name) {
			return fmt.Errorf("no scenario named %q: expected one of %q", name, known)
		}
	}
	s.Scenarios = slices.DeleteFunc(s.Scenarios, func(scenario Scenario) bool {
		return len(names) > 0 && !hasName(names, scenario.Name)
	})
	return nil
}

func hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool {
		return strings.EqualFold(strings.TrimSpace(other), strings.TrimSpace(name))
	})
}
