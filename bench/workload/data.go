package workload

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A map of size 1 reads 200 KB: fifty of Hadoop's read buffers, so that its
// byte counter moves with its progress.
const (
	MapBytes    = 200_000
	RecordBytes = 100
)

const (
	recordsPerMap = MapBytes / RecordBytes
	keysPerReduce = 50
)

// A dataset is a job's input, and the output worked out without Hadoop.
type dataset struct {
	files    map[string][]byte
	records  map[Phase][]int // of each task
	expected []byte
}

func generate(s Spec) dataset {
	data := dataset{
		files:   map[string][]byte{},
		records: map[Phase][]int{Map: make([]int, s.Maps), Reduce: make([]int, max(1, s.Reduces))},
	}
	shares := padded(s.ReduceSizes, max(1, s.Reduces))
	for i := 1; i < len(shares); i++ {
		shares[i] += shares[i-1]
	}
	random := rand.New(rand.NewPCG(1, 1))
	sums := map[int]int{}
	for task, size := range s.AllMapSizes() {
		data.records[Map][task] = max(1, int(size*recordsPerMap))
		var file []byte
		for range data.records[Map][task] {
			// Hadoop sends an integer key to the reduce numbered key modulo reduces.
			reduce, _ := slices.BinarySearch(shares, random.Float64()*shares[len(shares)-1])
			key, value := reduce+len(shares)*random.IntN(keysPerReduce), random.IntN(1e6)
			file = fmt.Appendf(file, "%-*s\n", RecordBytes-1, fmt.Sprint(key, value))
			data.records[Reduce][reduce]++
			sums[key] += value
			if s.Reduces == 0 {
				data.expected = fmt.Appendf(data.expected, "%d\t%d\n", key, value)
			}
		}
		data.files[fmt.Sprintf("%05d", task)] = file
	}
	for reduce := range s.Reduces {
		for key := reduce; key < s.Reduces*keysPerReduce; key += s.Reduces {
			if total, ok := sums[key]; ok {
				data.expected = fmt.Appendf(data.expected, "%d\t%d\n", key, total)
			}
		}
	}
	return data
}

// properties returns the job's properties, most of them for Pacer.java.
func (d dataset) properties(s Spec) map[string]string {
	var faults []string
	for _, fault := range s.Faults {
		faults = append(faults, fault.encode())
	}
	properties := map[string]string{
		"mapreduce.job.name":    s.Name,
		"mapreduce.job.reduces": strconv.Itoa(s.Reduces),
		"workload.faults":       strings.Join(faults, ","),
	}
	recordsPerReduce := sum(s.AllMapSizes()) * recordsPerMap / float64(max(1, s.Reduces))
	for phase, perRecord := range map[Phase]time.Duration{
		Map:    s.MapTime / recordsPerMap,
		Reduce: time.Duration(float64(s.ReduceTime) / recordsPerReduce),
	} {
		var records []string
		for _, n := range d.records[phase] {
			records = append(records, strconv.Itoa(n))
		}
		properties["workload."+string(phase)+".records"] = strings.Join(records, ",")
		properties["workload."+string(phase)+".nanos-per-record"] = strconv.FormatInt(perRecord.Nanoseconds(), 10)
	}
	maps.Copy(properties, s.Properties)
	return properties
}
