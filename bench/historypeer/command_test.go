package historypeer

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"

	"understudy/bridge/history/historytest"
)

// madeUpID is the id of the job that Write writes, without its prefix.
const madeUpID = "1700000000000_0001"

// renumber turns a file from Write into another job's, for n from 0 to 9999.
// The id keeps its length, so the binary encoding stays whole.
func renumber(file []byte, n int) (jobID string, renumbered []byte) {
	id := fmt.Sprintf("1700000000000_%04d", n)
	return "job_" + id, bytes.ReplaceAll(file, []byte(madeUpID), []byte(id))
}

// A command is the understudy program, built to be measured as users run it.
type command string

func buildCommand(b *testing.B) command {
	b.Helper()
	program := filepath.Join(b.TempDir(), "understudy")
	if out, err := exec.CommandContext(b.Context(), "go", "build", "-o", program, "understudy/cmd/understudy").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	return command(program)
}

// A usage is what one run of the program took.
type usage struct {
	CPU, Wall time.Duration
	PeakMiB   float64
}

// measure benchmarks `history --json --html` on path, which must hold that many jobs and no problem.
func (c command) measure(b *testing.B, path string, jobs int) (cost usage) {
	b.Helper()
	for b.Loop() {
		var err error
		if cost, err = c.audit(b.Context(), path, jobs); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(cost.CPU.Seconds(), "cpu-s")
	b.ReportMetric(cost.CPU.Seconds()/cost.Wall.Seconds(), "cores")
	b.ReportMetric(cost.PeakMiB, "peak-MiB")
	return cost
}

// race sets the program's CPU time against Hadoop's for each of the files.
func (c command) race(b *testing.B, name, path string, jobs int, hadoop time.Duration) {
	b.Run(name, func(b *testing.B) {
		b.ReportMetric(hadoop.Seconds()*float64(jobs)/c.measure(b, path, jobs).CPU.Seconds(), "times-faster")
	})
}

func (c command) audit(ctx context.Context, path string, jobs int) (usage, error) {
	if runtime.GOOS != "linux" {
		return usage{}, errors.New("peak memory is read in Linux's unit")
	}
	// A child's peak starts at its parent's, so the output waits in a file.
	out, err := os.Create(string(c) + ".json")
	if err != nil {
		return usage{}, err
	}
	defer out.Close()
	var warnings bytes.Buffer
	audit := exec.CommandContext(ctx, string(c), "history", path, "--json", "--html", string(c)+".html")
	audit.Stdout, audit.Stderr = out, &warnings
	start := time.Now()
	if err := audit.Run(); err != nil || warnings.Len() > 0 {
		return usage{}, errors.Join(err, fmt.Errorf("the audit said: %.500s", &warnings))
	}
	state := audit.ProcessState
	cost := usage{state.UserTime() + state.SystemTime(), time.Since(start), float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024}

	rows := 0
	for lines := bufio.NewScanner(io.NewSectionReader(out, 0, math.MaxInt64)); lines.Scan(); {
		if bytes.Contains(lines.Bytes(), []byte(`{"job":`)) {
			rows++
		}
	}
	if rows != jobs {
		return usage{}, fmt.Errorf("the audit listed %d jobs, not %d", rows, jobs)
	}
	return cost, nil
}

func BenchmarkAuditOf100000Tasks(b *testing.B) {
	command := buildCommand(b)
	for _, encoding := range encodings {
		b.Run(encoding, func(b *testing.B) { command.measure(b, writeJob(b, encoding, 100_000), 1) })
	}
}

// BenchmarkAuditOfManyFiles sets the whole command beside JobHistoryParser,
// which reads no configuration and writes no report.
func BenchmarkAuditOfManyFiles(b *testing.B) {
	const files, perFolder, maps = 10_000, 1000, 10
	command, peer := buildCommand(b), newPeer(b)
	conf, err := peer.Conf(b.Context())
	if err != nil {
		b.Fatal(err)
	}
	for _, encoding := range encodings {
		root, one := b.TempDir(), writeJob(b, encoding, maps)
		hadoop, timeErr := peer.Time(b.Context(), one)
		template, err := os.ReadFile(one)
		if err != nil || timeErr != nil {
			b.Fatal(err, timeErr)
		}
		run := func(name, path string, jobs int) {
			command.race(b, fmt.Sprintf("%s/%d-%s", encoding, jobs, name), path, jobs, hadoop)
		}

		var stems []string
		for n := range files {
			id, content := renumber(template, n)
			stems = append(stems, filepath.Join(root, fmt.Sprint(n/perFolder), id))
			historytest.WriteFile(b, stems[n]+".jhist", content)
		}
		run("alone", root, files)

		historytest.WriteFile(b, root+"/conf", conf)
		for _, stem := range stems {
			if err := os.Link(root+"/conf", stem+"_conf.xml"); err != nil {
				b.Fatal(err)
			}
		}
		run("with-conf", filepath.Join(root, "0"), perFolder)
		run("with-conf", root, files)
		b.Logf("%s: a history file is %d KB, a configuration %d KB; JobHistoryParser takes %v", encoding, len(template)/1000, len(conf)/1000, hadoop)
	}
}
