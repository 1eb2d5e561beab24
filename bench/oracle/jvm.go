// Package oracle runs Hadoop's own DefaultSpeculator, on the AM's own job, task
// and attempt classes, beside the engine: its tests require the same picks of
// both, and Cost times both.
package oracle

import (
	"context"
	"embed"
	"io"
	"io/fs"
	"os/exec"
	"path/filepath"

	"understudy/bench/maven"
)

//go:embed java/pom.xml java/src
var sources embed.FS

// java returns a JVM's command, with the oracle and that version of Hadoop on its class path.
func java(ctx context.Context, version string, progress io.Writer, args ...string) (*exec.Cmd, error) {
	project, err := fs.Sub(sources, "java")
	if err != nil {
		return nil, err
	}
	hadoop := maven.Property{Name: "hadoop.version", Value: version}
	jar, err := maven.Jar(ctx, project, progress, hadoop)
	if err != nil {
		return nil, err
	}
	libraries, err := maven.Dependencies(ctx, project, progress, hadoop)
	if err != nil {
		return nil, err
	}
	program, err := maven.JDKTool("java")
	if err != nil {
		return nil, err
	}
	classpath := jar + ":" + filepath.Join(libraries, "*")
	return exec.CommandContext(ctx, program, append([]string{"-cp", classpath}, args...)...), nil
}
