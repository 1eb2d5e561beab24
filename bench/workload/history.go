package workload

import (
	"context"
	"errors"
	"io/fs"
	"strings"
)

// historyRoot holds both of Hadoop's default history folders.
const historyRoot = "/tmp/hadoop-yarn/staging/history"

// HistoryFile returns the content of the .jhist file of a job that has ended.
func (r *Run) HistoryFile(ctx context.Context) (content []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, historyTimeout)
	defer cancel()
	client, err := r.cluster.HDFS()
	if err != nil {
		return nil, err
	}
	defer client.Close()
	err = r.cluster.Await(ctx, func() (bool, error) {
		err := client.Walk(historyRoot, func(path string, _ fs.FileInfo, err error) error {
			if err == nil && strings.Contains(path, "/"+r.JobID+"-") && strings.HasSuffix(path, ".jhist") {
				content, err = client.ReadFile(path)
			}
			return err
		})
		if errors.Is(err, fs.ErrNotExist) { // the history server is moving a file
			return false, nil
		}
		return content != nil, err
	})
	return content, err
}
