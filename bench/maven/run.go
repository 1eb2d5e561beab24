package maven

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
)

// The lints left out are about the build and Hadoop's own jars, not our source.
const javacOptions = "-Xlint:all,-options,-path,-processing,-classfile"

// maxErrorLines is enough of Maven's output to show a few compiler errors.
const maxErrorLines = 40

// JDKTool returns the path of a JDK program such as java or javac: the one
// under JAVA_HOME if that is set, as Maven does, else the one on the PATH.
func JDKTool(name string) (string, error) {
	const advice = "a JDK (17 or later) is needed"
	if home := os.Getenv("JAVA_HOME"); home != "" {
		tool, err := exec.LookPath(filepath.Join(home, "bin", name))
		if err != nil {
			return "", fmt.Errorf("%s, and JAVA_HOME (%s) has no bin/%s", advice, home, name)
		}
		return tool, nil
	}
	tool, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("%s, and %s is not on the PATH: install one (Debian: default-jdk-headless) or set JAVA_HOME", advice, name)
	}
	return tool, nil
}

// run runs Maven in dir, and names each jar that it downloads.
func run(ctx context.Context, dir string, args []string, progress io.Writer) error {
	if _, err := JDKTool("javac"); err != nil {
		return err
	}
	mvn, err := exec.LookPath("mvn")
	if err != nil {
		return errors.New("mvn is not on the PATH: install Maven 3.6.3 or later (Debian: maven)")
	}
	cmd := exec.CommandContext(ctx, mvn, append([]string{"--batch-mode"}, args...)...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(),
		"JDK_JAVAC_OPTIONS="+javacOptions,
		"MAVEN_OPTS=-XX:TieredStopAtLevel=1 "+os.Getenv("MAVEN_OPTS"))
	output, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		return err
	}
	problems := relay(output, progress)
	if err := cmd.Wait(); err != nil {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return fmt.Errorf("mvn: %w\n%s", err, strings.Join(problems, ""))
	}
	return nil
}

// relay reports downloads to progress, and returns the first lines that are not routine.
func relay(output io.Reader, progress io.Writer) (problems []string) {
	lines := bufio.NewReader(output)
	for jars := 0; ; {
		line, err := lines.ReadString('\n')
		switch {
		case strings.Contains(line, "Downloaded from "):
			if url, size, ok := strings.Cut(line, ".jar "); ok {
				jars++
				fmt.Fprintf(progress, "%5d %s.jar %s", jars, path.Base(url), size)
			}
		case !strings.HasPrefix(line, "[INFO]") && len(problems) < maxErrorLines:
			problems = append(problems, line)
		}
		if err != nil {
			return problems
		}
	}
}
