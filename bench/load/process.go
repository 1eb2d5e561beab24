package load

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"

	"github.com/prometheus/procfs"
)

const (
	mib = 1 << 20
	// lastWordsKept is how much of a daemon's crash is quoted.
	lastWordsKept = 500
)

// A process is `understudy serve`. The exported fields are from its log.
type process struct {
	Link        string `json:"link"`
	Fingerprint string `json:"fingerprint"`
	Web         string `json:"url"`

	command   *exec.Cmd
	ended     chan struct{}
	lastWords strings.Builder // what it wrote that is no line of its log; read it once it has ended
}

// startProcess returns once the daemon is listening.
func startProcess(ctx context.Context, program, confDir string, memoryCap uint64) (*process, error) {
	args := []string{program, "serve", "--json", "--conf-dir", confDir}
	if memoryCap > 0 {
		args = append([]string{"sh", "-c", fmt.Sprintf(`ulimit -d %d && exec "$@"`, memoryCap>>10), "sh"}, args...)
	}
	p := &process{command: exec.CommandContext(ctx, args[0], args[1:]...), ended: make(chan struct{})}
	log, err := p.command.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := p.command.Start(); err != nil {
		return nil, fmt.Errorf("cannot start the daemon: %w", err)
	}
	serving := make(chan struct{})
	go func() {
		defer close(p.ended)
		p.readLog(log, serving)
		_ = p.command.Wait() // it is always killed
	}()
	select {
	case <-serving:
		return p, nil
	case <-p.ended:
		return nil, fmt.Errorf("the daemon did not start: %s", &p.lastWords)
	}
}

// readLog takes the log as a journal would, since writing it is part of the daemon's cost.
func (p *process) readLog(log io.Reader, serving chan<- struct{}) {
	for lines := bufio.NewScanner(log); lines.Scan(); {
		line := lines.Bytes()
		switch {
		case len(line) > 0 && line[0] != '{' && p.lastWords.Len() < lastWordsKept:
			p.lastWords.WriteString(lines.Text() + "\n")
		case p.Web == "" && json.Unmarshal(line, p) == nil && p.Web != "": // the link's line comes first
			close(serving)
		}
	}
}

func (p *process) kill() {
	_ = p.command.Process.Kill() // it may have ended
	<-p.ended
}

// explain adds the daemon's last words to an error, if it has crashed.
func (p *process) explain(err error) error {
	if err == nil {
		return nil
	}
	if p.kill(); p.lastWords.Len() > 0 {
		return fmt.Errorf("%w\nthe daemon said: %s", err, &p.lastWords)
	}
	return err
}

// usage is what the kernel has counted of the daemon.
type usage struct {
	at              time.Time
	cpuSeconds      float64
	rssMiB, peakMiB float64
}

func (p *process) usage() (usage, error) {
	proc, err := procfs.NewProc(p.command.Process.Pid)
	if err != nil {
		return usage{}, fmt.Errorf("cannot read the daemon's usage, which needs Linux: %w", err)
	}
	stat, err := proc.Stat()
	if err != nil {
		return usage{}, err
	}
	status, err := proc.NewStatus()
	return usage{time.Now(), stat.CPUTime(), float64(status.VmRSS) / mib, float64(status.VmHWM) / mib}, err
}
