package cluster

import (
	"context"
	"embed"
	"io/fs"
	"path/filepath"

	"understudy/bench/maven"
)

//go:embed jars
var poms embed.FS

// An install is one version of Hadoop in the user's cache, and the JDK that runs it.
type install struct {
	java            string
	runtime, extras string   // folders of jars
	sharing         []string // JVM options for class-data sharing
}

func fetch(ctx context.Context, options Options) (install, error) {
	java, err := maven.JDKTool("java")
	if options.JavaHome != "" {
		java, err = filepath.Abs(filepath.Join(options.JavaHome, "bin", "java"))
	}
	if err != nil {
		return install{}, err
	}
	var in install
	if in.java, err = filepath.EvalSymlinks(java); err != nil {
		return install{}, err
	}
	jars := func(folder string) (string, error) {
		pom, err := fs.Sub(poms, folder)
		if err != nil {
			return "", err
		}
		return maven.Dependencies(ctx, pom, options.Progress, maven.Property{Name: "hadoop.version", Value: options.Version})
	}
	if in.runtime, err = jars("jars/runtime"); err != nil {
		return install{}, err
	}
	in.extras, err = jars("jars/extras")
	return in, err
}

func (in install) javaHome() string  { return filepath.Dir(filepath.Dir(in.java)) }
func (in install) classpath() string { return filepath.Join(in.runtime, "*") }
