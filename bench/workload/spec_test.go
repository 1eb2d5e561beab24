package workload

import (
	"math"
	"strings"
	"testing"
	"time"
)

func TestASpecThatCouldNotDoWhatItSaysIsRefused(t *testing.T) {
	for want, spec := range map[string]Spec{
		"0 maps":            {},
		"more sizes":        {Maps: 1, MapSizes: []float64{2, 1}},
		"above 0":           {Maps: 1, Reduces: 1, ReduceSizes: []float64{math.NaN()}},
		"largest first":     {Maps: 3, MapSizes: []float64{0.5}},
		"add up":            {Maps: 1, MapSizes: []float64{1e9}},
		"names no attempt":  {Maps: 2, Faults: []Fault{Hang(Reduce, 0, 0.5)}},
		"Task:2":            {Maps: 2, Faults: []Fault{Hang(Map, 2, 0.5)}},
		"none of the nodes": {Maps: 2, Faults: []Fault{SlowNode("127.0.0.9", 0.5)}},
		"[0, 1)":            {Maps: 2, Faults: []Fault{Hang(Map, 0, 1)}},
	} {
		if err := spec.validate([]string{"127.0.0.2"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: error = %v, want it to hold %q", spec, err, want)
		}
	}
}

func TestSizesShapeTheInputAndThePace(t *testing.T) {
	spec := Spec{
		Maps: 2, MapSizes: []float64{3}, MapTime: 10 * time.Second,
		Reduces: 2, ReduceSizes: []float64{3}, ReduceTime: 4 * time.Second,
		Faults: []Fault{Slow(Map, 1, 0.2, 0.5), SlowNode("127.0.0.2", 0.25)},
	}
	data := generate(spec)
	if big, small := len(data.files["00000"]), len(data.files["00001"]); big != 600_000 || small != 200_000 {
		t.Errorf("files of %d and %d bytes, want 600000 and 200000", big, small)
	}
	if got := data.records[Reduce][0]; got < 5800 || got > 6200 {
		t.Errorf("reduce 0 has %d of 8000 records, want about three quarters", got)
	}
	properties := data.properties(spec)
	for key, want := range map[string]string{
		"workload.MAP.records":             "6000,2000",
		"workload.MAP.nanos-per-record":    "5000000",
		"workload.REDUCE.nanos-per-record": "1000000",
		"workload.faults":                  "MAP 1 0 * 0.2 0.5,* * * 127.0.0.2 0.25 0",
	} {
		if properties[key] != want {
			t.Errorf("%s = %q, want %q", key, properties[key], want)
		}
	}
}
