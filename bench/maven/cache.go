package maven

import (
	"context"
	"crypto/sha256"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// A build is one run of Maven that leaves jars in target/.
type build struct {
	sources fs.FS
	inputs  string // the file or folder of sources that the result depends on
	verb    string // what to tell the user is happening
	args    []string
}

// cached returns the folder of the build's jars, and makes it on first need.
// The folder appears by a rename, so one that exists is complete.
func (b build) cached(ctx context.Context, progress io.Writer, properties []Property) (string, error) {
	if progress == nil {
		progress = io.Discard
	}
	for _, p := range properties {
		b.args = append(b.args, "-D"+p.Name+"="+p.Value)
	}
	name, key, err := b.identify()
	if err != nil {
		return "", fmt.Errorf("cannot read the Maven project: %w", err)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no cache folder to build %s in: %w", name, err)
	}
	dir := filepath.Join(cache, "understudy", name+"-"+key)
	if exists(dir) {
		return dir, nil
	}

	lock, err := acquire(ctx, dir+".lock")
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if exists(dir) {
		return dir, nil
	}
	fmt.Fprintf(progress, "%s %s with Maven (once; kept in %s)\n", b.verb, name, filepath.Dir(dir))
	if err := b.into(ctx, dir, progress); err != nil {
		return "", fmt.Errorf("cannot build %s: %w", name, err)
	}
	return dir, nil
}

// identify returns the POM's artifact id and a hash of all that shapes the result.
func (b build) identify() (name, key string, err error) {
	text, err := fs.ReadFile(b.sources, "pom.xml")
	if err != nil {
		return "", "", err
	}
	var pom struct {
		ArtifactID string `xml:"artifactId"`
	}
	if err := xml.Unmarshal(text, &pom); err != nil {
		return "", "", fmt.Errorf("pom.xml: %w", err)
	}
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q", b.args, javacOptions)
	err = fs.WalkDir(b.sources, b.inputs, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(b.sources, path)
		fmt.Fprintf(hash, "%q %d %s", path, len(content), content)
		return err
	})
	return pom.ArtifactID, fmt.Sprintf("%x", hash.Sum(nil)[:8]), err
}

// into runs the build and moves its jars to dir. The caller holds dir's lock.
func (b build) into(ctx context.Context, dir string, progress io.Writer) error {
	work := dir + ".work"
	if err := os.RemoveAll(work); err != nil { // left by a build that was killed
		return err
	}
	defer os.RemoveAll(work)
	if err := os.CopyFS(work, b.sources); err != nil {
		return err
	}
	if err := run(ctx, work, b.args, progress); err != nil {
		return err
	}
	target := filepath.Join(work, "target")
	if err := os.MkdirAll(target, 0o755); err != nil { // absent if there is no dependency
		return err
	}
	return os.Rename(target, dir)
}

// acquire takes a lock that lasts until the file is closed or the process ends.
func acquire(ctx context.Context, path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	for {
		err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return file, nil
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) || ctx.Err() != nil {
			file.Close()
			return nil, fmt.Errorf("cannot lock %s: %w", path, errors.Join(err, ctx.Err()))
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
