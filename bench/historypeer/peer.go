// Package historypeer sets Hadoop's JobHistoryParser beside Understudy's
// history reader, to compare their answers and their speed.
package historypeer

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"understudy/bench/maven"
	"understudy/bridge/history"
)

const (
	parseClass = "understudy.historypeer.Parse"
	confClass  = "understudy.historypeer.DefaultConf"
	writeClass = "org.apache.hadoop.mapreduce.jobhistory.MadeUpJob"
)

//go:embed java
var sources embed.FS

// A Peer runs Hadoop's history classes in a JVM.
type Peer struct{ java, classpath string }

// New builds the peer, or finds it in the cache.
func New(ctx context.Context) (*Peer, error) {
	project, err := fs.Sub(sources, "java")
	if err != nil {
		return nil, err
	}
	java, err := maven.JDKTool("java")
	if err != nil {
		return nil, err
	}
	jar, err := maven.Jar(ctx, project, nil)
	if err != nil {
		return nil, err
	}
	libraries, err := maven.Dependencies(ctx, project, nil)
	if err != nil {
		return nil, err
	}
	return &Peer{java, jar + string(filepath.ListSeparator) + filepath.Join(libraries, "*")}, nil
}

func (p *Peer) run(ctx context.Context, class string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, p.java, append([]string{"-cp", p.classpath, class}, args...)...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", class, err, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}

// Describe returns, sorted, a line for each job and attempt that Hadoop finds in the local files.
func (p *Peer) Describe(ctx context.Context, files ...string) ([]string, error) {
	out, err := p.run(ctx, parseClass, append([]string{"describe"}, files...)...)
	return slices.Sorted(strings.SplitSeq(out, "\n")), err
}

// Describe returns the lines that Peer.Describe should, from Understudy's reading.
func Describe(jobs ...*history.Job) []string {
	var lines []string
	for _, job := range jobs {
		lines = append(lines, fmt.Sprintf("[%s, %s, %s, %s, %d, %d, %d, %d, %d]", job.ID, job.Status, job.User, job.Queue,
			job.Submit, job.Launch, job.Finish, len(job.Maps)+len(job.Reduces), len(job.MasterStarts)))
		for _, taskType := range []history.TaskType{history.Map, history.Reduce} {
			for _, task := range job.Tasks(taskType) {
				for _, a := range task.Attempts {
					if a.Start == 0 {
						continue // Hadoop's parser drops an attempt that never had a container
					}
					var innerEnd history.Timestamp
					if a.Status == history.Succeeded {
						innerEnd = max(a.MapFinish, a.SortFinish)
					}
					lines = append(lines, fmt.Sprintf("[%s, %s, %s, %d, %d, %d, %d, %d]", history.AttemptID(job.ID, taskType, task.Index, a.Number),
						a.Status, a.Node, a.Start, a.Finish, innerEnd, a.Counters.InputRecords, a.Counters.CPUMillis))
				}
			}
		}
	}
	slices.Sort(lines)
	return lines
}

// Time returns the CPU time that a warmed-up JobHistoryParser takes to read
// the files once. It leaves out the JVM's collector and compiler threads.
func (p *Peer) Time(ctx context.Context, files ...string) (time.Duration, error) {
	out, err := p.run(ctx, parseClass, append([]string{"time"}, files...)...)
	if err != nil {
		return 0, err
	}
	return time.ParseDuration(out + "ns")
}

// Write has Hadoop's EventWriter write a made-up job; encoding is "json" or "binary".
func (p *Peer) Write(ctx context.Context, encoding string, tasks int, file string) error {
	_, err := p.run(ctx, writeClass, strings.ToUpper(encoding), strconv.Itoa(tasks), file)
	return err
}

// Conf returns a job's configuration as Hadoop writes it, with all the defaults.
func (p *Peer) Conf(ctx context.Context) ([]byte, error) {
	out, err := p.run(ctx, confClass)
	return []byte(out), err
}
