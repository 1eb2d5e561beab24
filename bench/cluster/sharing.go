package cluster

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// shareClasses returns the JVM options that map Hadoop's classes from an
// archive, parsed and verified, which is much of the cost of a container.
// The archive is made once for each build of the JDK. It takes a minute, which
// only the cluster that most tests use earns back.
func (in install) shareClasses(ctx context.Context, options Options) ([]string, error) {
	if options.Version != DefaultVersion || options.JavaHome != "" {
		return nil, nil
	}
	jdk, err := exec.CommandContext(ctx, in.java, "-Xinternalversion").Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", in.java, err)
	}
	key := sha256.Sum256(jdk)
	archive := filepath.Join(in.runtime, fmt.Sprintf("classes-%x.jsa", key[:4]))
	use := []string{"-XX:SharedArchiveFile=" + archive}
	if _, err := os.Stat(archive); err == nil {
		return use, nil
	}

	fmt.Fprintf(options.Progress, "Running a small job to archive the classes of Hadoop %s (once; about a minute)\n", options.Version)
	work, err := os.MkdirTemp(filepath.Dir(in.runtime), "classes-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(work)
	if err := in.train(ctx, options.Version, work); err != nil {
		return nil, err
	}
	if err := in.dump(ctx, work, archive); err != nil {
		fmt.Fprintf(options.Progress, "This JDK made no archive, so containers will start more slowly: %v\n", err)
		return nil, ctx.Err()
	}
	return use, nil
}

// train runs a job on a cluster of one node, with each JVM listing its classes in work.
func (in install) train(ctx context.Context, version, work string) error {
	in.sharing = []string{"-XX:DumpLoadedClassList=" + filepath.Join(work, "%p.classes")}
	c, err := start(ctx, in, Options{Version: version, Nodes: 1})
	if err != nil {
		return err
	}
	defer c.Stop()
	if err := c.WriteFiles(ctx, "/in", map[string][]byte{"words": []byte("a word\n")}); err != nil {
		return err
	}
	_, err = c.Run(ctx, Client{
		Main: "org.apache.hadoop.examples.WordCount", Jars: []string{c.ExamplesJar()}, Args: []string{"/in", "/out"},
	})
	return err
}

// dump archives the classes that are listed in work.
func (in install) dump(ctx context.Context, work, archive string) error {
	classes, err := mergeClassLists(os.DirFS(work))
	if err != nil {
		return err
	}
	list, fresh := filepath.Join(work, "all"), filepath.Join(work, "archive")
	if err := os.WriteFile(list, []byte(classes), 0o644); err != nil {
		return err
	}
	output, err := exec.CommandContext(ctx, in.java, "-Xshare:dump", "-XX:+UseSerialGC",
		"-XX:SharedClassListFile="+list, "-XX:SharedArchiveFile="+fresh, "-cp", in.classpath()).CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w: %s", err, tail(string(output)))
	}
	return os.Rename(fresh, archive)
}

func mergeClassLists(work fs.FS) (string, error) {
	lists, err := fs.Glob(work, "*.classes")
	if err != nil {
		return "", err
	}
	var merged strings.Builder
	seen := map[string]bool{}
	for _, list := range lists {
		text, err := fs.ReadFile(work, list)
		if err != nil {
			return "", err
		}
		for line := range strings.Lines(string(text)) {
			line, whole := strings.CutSuffix(line, "\n") // a JVM may have been killed in mid-line
			entry, _, _ := strings.Cut(line, " id: ")    // ids differ from list to list
			if whole && !seen[entry] && !strings.Contains(line, " source: ") {
				seen[entry] = true
				merged.WriteString(entry + "\n")
			}
		}
	}
	return merged.String(), nil
}
