// Package maven builds embedded Java projects into the user's cache.
//
// A project is an fs.FS with pom.xml at its root. Its POM needs only
// coordinates and dependencies: this package pins the Maven plugins and sets
// the compiler's options (Java 8 bytecode, every lint). With
// UNDERSTUDY_JAVA_WERROR=1 in the environment a warning fails the build; that
// is not the default because each new JDK brings new warnings.
package maven

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	resourcesGoal = "org.apache.maven.plugins:maven-resources-plugin:3.3.1:resources"
	compileGoal   = "org.apache.maven.plugins:maven-compiler-plugin:3.13.0:compile"
	jarGoal       = "org.apache.maven.plugins:maven-jar-plugin:3.4.2:jar"
	copyGoal      = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
)

// A Property overrides one of the POM's properties, such as hadoop.version.
type Property struct{ Name, Value string }

// Jar compiles the project and returns the path of its jar, which is named
// for the POM's finalName. Maven runs only if the cache lacks this very
// source and these properties; it then reports to progress, which may be nil.
func Jar(ctx context.Context, sources fs.FS, progress io.Writer, properties ...Property) (string, error) {
	args := []string{
		resourcesGoal, compileGoal, jarGoal,
		"-Dproject.build.sourceEncoding=UTF-8",
		"-Dproject.build.outputTimestamp=2020-01-01T00:00:00Z", // the same source gives the same bytes
		"-Dmaven.compiler.release=8",
		"-Dmaven.compiler.fork=true", // so that javac reads its options from the environment
	}
	if os.Getenv("UNDERSTUDY_JAVA_WERROR") == "1" {
		args = append(args, "-Dmaven.compiler.failOnWarning=true")
	}
	dir, err := build{sources: sources, inputs: ".", verb: "Building", args: args}.cached(ctx, progress, properties)
	if err != nil {
		return "", err
	}
	jars, err := fs.Glob(os.DirFS(dir), "*.jar")
	if err != nil || len(jars) != 1 {
		return "", fmt.Errorf("%s should hold one jar and holds %d: delete it to build again", dir, len(jars))
	}
	return filepath.Join(dir, jars[0]), nil
}

// Dependencies returns a folder with the jars that the project needs at run
// time (scopes compile and runtime). It is cached like Jar, by the POM alone.
func Dependencies(ctx context.Context, sources fs.FS, progress io.Writer, properties ...Property) (string, error) {
	args := []string{copyGoal, "-DincludeScope=runtime", "-DoutputDirectory=target"}
	return build{sources: sources, inputs: "pom.xml", verb: "Fetching the jars for", args: args}.cached(ctx, progress, properties)
}
