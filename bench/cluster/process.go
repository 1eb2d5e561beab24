package cluster

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

//go:embed reaper.sh
var reaperScript string

// tailLines is enough of a log to hold an exception and its causes.
const tailLines = 40

// A group is the process group that holds all of a cluster's daemons and clients.
type group struct {
	reaper   *exec.Cmd
	lifeline io.Closer // closing it tells the reaper to end the group

	mu      sync.Mutex // keeps a process from joining a group that is ending
	members sync.WaitGroup
}

func newGroup(dir string, keepDir bool) (*group, error) {
	reaper := exec.Command("sh", "-c", reaperScript, "reaper", dir, strconv.FormatBool(keepDir))
	reaper.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := reaper.StdinPipe()
	if err != nil {
		return nil, err
	}
	return &group{reaper: reaper, lifeline: lifeline}, reaper.Start()
}

// start runs cmd in the group. The channel gives the result of waiting for it.
func (g *group) start(cmd *exec.Cmd) (<-chan error, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.reaper.ProcessState != nil {
		return nil, ErrStopped
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.reaper.Process.Pid}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	exited := make(chan error, 1)
	g.members.Go(func() { exited <- cmd.Wait() })
	return exited, nil
}

func (g *group) end() {
	g.mu.Lock()
	defer g.mu.Unlock()
	_ = g.lifeline.Close() // fails only if closed before
	_ = g.reaper.Wait()    // it ends by killing itself
	g.members.Wait()
}

// java returns the command for a main class, with more jars after the cluster's own.
func (c *Cluster) java(ctx context.Context, jars []string, main string, args ...string) *exec.Cmd {
	classpath := slices.Concat([]string{c.install.classpath(), c.ConfDir}, c.options.Classpath, jars)
	cmd := exec.CommandContext(ctx, c.install.java, slices.Concat(c.jvmOptions(), []string{
		"-Xmx512m",
		"-Djava.io.tmpdir=" + filepath.Join(c.Dir, "tmp"),
		"-cp", strings.Join(classpath, ":"),
		main,
	}, args)...)
	cmd.Dir = c.Dir
	// None of the caller's HADOOP_* variables may point these processes at another cluster.
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"),
		"JAVA_HOME=" + c.install.javaHome(),
		"LANG=C.UTF-8",
		"KRB5CCNAME=" + c.security.ticketCache,
	}
	return cmd
}

// jvmOptions are those of every JVM, containers too. They trade peak speed for a cheap start.
func (c *Cluster) jvmOptions() []string {
	options := append([]string{
		"-XX:+IgnoreUnrecognizedVMOptions", // Java 8 has no modules
		"-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Xms32m",
		"-Djava.net.preferIPv4Stack=true",
		"-Djdk.net.hosts.file=" + filepath.Join(c.ConfDir, "hosts"),
		"--add-opens=java.base/java.lang=ALL-UNNAMED",
		"--add-exports=java.base/sun.net.dns=ALL-UNNAMED",
		"--add-exports=java.base/sun.net.util=ALL-UNNAMED",
	}, c.install.sharing...)
	if c.options.Secure {
		options = append(options, "-Djava.security.krb5.conf="+c.KDC.Conf)
	}
	return options
}

// startDaemon starts a process that should run until Stop or Crash. If it ends sooner, so does c.alive.
func (c *Cluster) startDaemon(name, class string, jars []string, args ...string) error {
	log, err := os.Create(c.logPath(name))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := c.java(context.Background(), jars, "org.apache.hadoop."+class, args...)
	cmd.Stdout, cmd.Stderr = log, log
	exited, err := c.group.start(cmd)
	if err != nil {
		return fmt.Errorf("cannot start the %s: %w", name, err)
	}
	c.daemons.add(name, cmd.Process)
	go func() {
		if err := <-exited; c.daemons.has(name) {
			c.fail(fmt.Errorf("the %s ended (%w); %s", name, err, c.logTail(name)))
		}
	}()
	return nil
}

// A roster holds, by name, the daemons that should be running.
type roster struct{ processes sync.Map }

func (r *roster) add(name string, process *os.Process) { r.processes.Store(name, process) }

func (r *roster) has(name string) bool {
	_, ok := r.processes.Load(name)
	return ok
}

func (r *roster) take(name string) (*os.Process, bool) {
	value, _ := r.processes.LoadAndDelete(name)
	process, ok := value.(*os.Process)
	return process, ok
}

func (c *Cluster) logPath(daemon string) string {
	return filepath.Join(c.Dir, "logs", daemon+".log")
}

func (c *Cluster) logTail(daemon string) string {
	text, err := os.ReadFile(c.logPath(daemon))
	if err != nil {
		return err.Error()
	}
	return "its log ends:\n" + tail(string(text))
}

func tail(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}
