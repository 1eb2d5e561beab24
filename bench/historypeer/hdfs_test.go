package historypeer

import (
	"fmt"
	"os"
	"runtime/debug"
	"testing"

	"golang.org/x/sync/errgroup"

	"understudy/bench/cluster"
)

// BenchmarkAuditOnHDFS charges neither side with the NameNode's and DataNode's work.
func BenchmarkAuditOnHDFS(b *testing.B) {
	const folders, perFolder, maps = 100, 100, 10
	command, peer := buildCommand(b), newPeer(b)
	c, err := cluster.Start(b.Context(), cluster.Options{Nodes: 1})
	if err != nil {
		b.Fatal(err)
	}
	defer c.Stop()
	for _, encoding := range encodings {
		template, err := os.ReadFile(writeJob(b, encoding, maps))
		if err != nil {
			b.Fatal(err)
		}
		var uploads errgroup.Group
		for folder := range folders {
			uploads.Go(func() error {
				files := map[string][]byte{}
				for n := range perFolder {
					id, content := renumber(template, folder*perFolder+n)
					files[id+".jhist"] = content
				}
				return c.WriteFiles(b.Context(), fmt.Sprintf("/%s/%d/%d", encoding, folder/10, folder), files)
			})
		}
		if err := uploads.Wait(); err != nil {
			b.Fatal(err)
		}
		forgetPeakMemory(b)
		root := "hdfs://" + c.NameNode + "/" + encoding
		hadoop, err := peer.Time(b.Context(), root+"/0/0/job_"+madeUpID+".jhist")
		if err != nil {
			b.Fatal(err)
		}
		command.race(b, encoding+"/1000", root+"/0", folders*perFolder/10, hadoop)
		command.race(b, encoding+"/10000", root, folders*perFolder, hadoop)
	}
}

// forgetPeakMemory keeps the uploads out of a child's peak, which starts at its parent's.
func forgetPeakMemory(b *testing.B) {
	const resetPeak = "5"
	debug.FreeOSMemory()
	if err := os.WriteFile("/proc/self/clear_refs", []byte(resetPeak), 0); err != nil {
		b.Fatal(err)
	}
}
