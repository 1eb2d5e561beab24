package cluster

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestEndingAGroupEndsFrozenDaemonsAndDetachedContainers(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a cluster")
	pidDir := filepath.Join(dir, "node-127.0.0.2/local/nmPrivate/application_1_0001/container_1_0001_01_000001")
	if err := os.MkdirAll(pidDir, 0o755); err != nil {
		t.Fatal(err)
	}
	g, err := newGroup(dir, false)
	if err != nil {
		t.Fatal(err)
	}
	defer g.end()
	daemon := exec.Command("sleep", "600")
	if _, err := g.start(daemon); err != nil {
		t.Fatal(err)
	}
	if err := daemon.Process.Signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	container := exec.CommandContext(t.Context(), "sleep", "60")
	container.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := container.Start(); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(pidDir, "c.pid"), []byte(strconv.Itoa(container.Process.Pid)+"\n"), 0o644); err != nil {
		t.Fatal(err)
	}

	g.end()

	if daemon.ProcessState == nil {
		t.Error("the daemon still runs")
	}
	if err := container.Wait(); err == nil {
		t.Error("the container ran to its end")
	}
	if _, err := os.Stat(dir); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the folder is still there (%v)", err)
	}
	if _, err := g.start(exec.Command("sleep", "600")); !errors.Is(err, ErrStopped) {
		t.Errorf("starting a process afterwards: %v, want %v", err, ErrStopped)
	}
}

// fakeJava is an install whose java is a shell script. Clusters go in the folder that it returns.
func fakeJava(t *testing.T, script string) (install, string) {
	t.Helper()
	java, clusters := filepath.Join(t.TempDir(), "java"), t.TempDir()
	if err := os.WriteFile(java, []byte("#!/bin/sh\n"+script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", clusters)
	return install{java: java}, clusters
}

func TestADaemonThatDiesFailsTheStartWithItsLog(t *testing.T) {
	in, clusters := fakeJava(t, `case "$*" in
		*-format*) ;;
		*DataNode) echo "No space left on device" >&2; exit 3;;
		*) exec sleep 600;;
		esac`)
	_, err := start(t.Context(), in, Options{Nodes: 1})
	for _, want := range []string{"DataNode", "exit status 3", "No space left on device"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want it to hold %q", err, want)
		}
	}
	if left, _ := os.ReadDir(clusters); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestAnInterruptedStartLeavesNothing(t *testing.T) {
	in, clusters := fakeJava(t, "exec sleep 600")
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(100*time.Millisecond, cancel)
	if _, err := start(ctx, in, Options{Nodes: 1}); !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v, want %v", err, context.Canceled)
	}
	if left, _ := os.ReadDir(clusters); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
