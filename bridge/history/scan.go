package history

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"
	"time"

	"understudy/bridge/storage"
)

// maxFolderDepth leaves ample room above Hadoop's own four levels.
const maxFolderDepth = 64

// A File is a history file that was found, or a folder that could not be listed.
type File struct {
	Path storage.Path
	Job  *Job  // nil if Err is set, and until the file is read
	Err  error // does not repeat Path
}

// Find lists the history files at or under paths, which are local or hdfs://.
// A file that is named outright counts whatever its name. Files in folders
// are left out if their names show that the job ended before since. A path or
// folder that cannot be listed comes back with its Err set.
func Find(ctx context.Context, options storage.Options, paths []string, since time.Time) []File {
	client := storage.NewClient(ctx, options)
	defer client.Close()

	var files []File
	var walk func(folder storage.Path, depth int)
	walk = func(folder storage.Path, depth int) {
		entries, err := client.List(folder)
		if depth > maxFolderDepth {
			err = fmt.Errorf("folders nest deeper than %d", maxFolderDepth)
		}
		if err != nil {
			files = append(files, File{Path: folder, Err: err})
			return
		}
		for _, entry := range entries {
			switch {
			case ctx.Err() != nil:
				return
			case entry.IsDir:
				walk(folder.Join(entry.Name), depth+1)
			case IsHistoryFile(entry.Name) && !endedBefore(entry.Name, since):
				files = append(files, File{Path: folder.Join(entry.Name)})
			}
		}
	}
	for _, text := range paths {
		path, err := storage.ParsePath(text)
		var entry storage.Entry
		if err == nil {
			entry, err = client.Stat(path)
		}
		if entry.IsDir {
			walk(path, 0)
		} else {
			files = append(files, File{Path: path, Err: err})
		}
	}
	slices.SortStableFunc(files, func(a, b File) int { return cmp.Compare(a.Path.String(), b.Path.String()) })
	return slices.CompactFunc(files, func(a, b File) bool { return a.Path == b.Path })
}

func endedBefore(name string, since time.Time) bool {
	_, finish, ok := ParseFileName(name)
	return ok && finish > 0 && finish.Time().Before(since)
}

// ReadAll reads files on all cores and hands each to visit, with its Job or
// its Err, and with the client that read it, for the files beside it. Calls to
// visit run concurrently and in no order. The error is ctx's.
func ReadAll(ctx context.Context, options storage.Options, files []File, visit func(*storage.Client, File)) error {
	queue := make(chan File)
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(files)) {
		workers.Go(func() {
			client := storage.NewClient(ctx, options)
			defer client.Close()
			for file := range queue {
				if file.Err == nil {
					file.Job, file.Err = ReadFile(client, file.Path)
				}
				visit(client, file)
			}
		})
	}
	for _, file := range files {
		if ctx.Err() != nil {
			break
		}
		queue <- file
	}
	close(queue)
	workers.Wait()
	return ctx.Err()
}

// ReadFile reads one history file, gzipped or not.
func ReadFile(client *storage.Client, path storage.Path) (*Job, error) {
	return DecodeFile(client, path, Read)
}

// DecodeFile opens a file, gzipped or not, and hands its content to decode.
func DecodeFile[T any](client *storage.Client, path storage.Path, decode func(io.Reader) (*T, error)) (*T, error) {
	file, err := client.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	in := bufio.NewReader(file)
	if magic, _ := in.Peek(2); !bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		return decode(in)
	}
	unzipped, err := gzip.NewReader(in)
	if err != nil {
		return nil, explainGzip(err)
	}
	return decode(gzipReader{unzipped})
}

type gzipReader struct{ io.Reader }

func (r gzipReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	return n, explainGzip(err)
}

func explainGzip(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the gzip stream is cut off")
	}
	return err
}
