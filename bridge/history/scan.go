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
	"iter"
	"path"
	"runtime"
	"slices"
	"sync"
	"time"

	"understudy/bridge/storage"
)

const (
	// maxFolderDepth leaves ample room above Hadoop's own four levels.
	maxFolderDepth = 64
	// readAhead is how many files may be digested while a large one holds up the order.
	readAhead = 512
	// leastHDFSReaders keeps the cores busy while readers wait for the network.
	leastHDFSReaders = 4
)

// A File is a history file that was found, or a folder that could not be listed.
type File struct {
	Path storage.Path
	Job  *Job  // nil if Err is set, and until the file is read
	Err  error // does not repeat Path
}

// Find lists, in order, the history files at or under paths, local or hdfs://.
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
	slices.SortStableFunc(files, func(a, b File) int { return comparePaths(a.Path, b.Path) })
	return slices.CompactFunc(files, func(a, b File) bool { return a.Path == b.Path })
}

// comparePaths puts a folder's files before those of the folders in it.
func comparePaths(a, b storage.Path) int {
	aFolder, aName := path.Split(a.Name)
	bFolder, bName := path.Split(b.Name)
	return cmp.Or(cmp.Compare(a.Authority, b.Authority), cmp.Compare(aFolder, bFolder), cmp.Compare(aName, bName))
}

func endedBefore(name string, since time.Time) bool {
	_, finish, ok := ParseFileName(name)
	return ok && finish > 0 && finish.Time().Before(since)
}

// ReadAll reads files on all cores. It hands each to digest, with its Job or
// its Err, and with the client that read it, for the files beside it. Calls to
// digest run concurrently; their results are yielded in the order of files,
// until ctx ends.
func ReadAll[T any](ctx context.Context, options storage.Options, files []File, digest func(*storage.Client, File) T) iter.Seq[T] {
	readers := runtime.GOMAXPROCS(0)
	if slices.ContainsFunc(files, func(f File) bool { return f.Path.OnHDFS }) {
		readers = max(readers, leastHDFSReaders)
	}
	return func(yield func(T) bool) {
		var workers sync.WaitGroup
		defer workers.Wait()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()

		// File i leaves its result in slot i modulo readAhead, which file i-readAhead has left empty.
		var slots [readAhead]chan T
		for i := range slots {
			slots[i] = make(chan T, 1)
		}
		queue := make(chan int, readAhead)
		defer close(queue)
		for range min(readers, len(files)) {
			workers.Go(func() {
				client := storage.NewClient(ctx, options)
				defer client.Close()
				for i := range queue {
					file := files[i]
					if file.Err = cmp.Or(file.Err, ctx.Err()); file.Err == nil {
						file.Job, file.Err = ReadFile(client, file.Path)
					}
					slots[i%readAhead] <- digest(client, file)
				}
			})
		}
		queued := 0
		for i := range files {
			for ; queued < min(i+readAhead, len(files)); queued++ {
				queue <- queued
			}
			if result := <-slots[i%readAhead]; ctx.Err() != nil || !yield(result) {
				return
			}
		}
	}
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
