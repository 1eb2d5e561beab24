package load

import (
	"context"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"understudy/bench/simcluster"
	"understudy/bridge/link"
	"understudy/speculator"
)

// Neighbours compares the jobs' replies without and with three bad links beside them.
type Neighbours struct {
	P99AloneMS   float64 `json:"p99_alone_ms"`
	FloodsCut    int     `json:"floods_cut"`
	HeavyBatches int     `json:"heavy_batches"` // that were answered
}

// neighbours measures for half the time alone, and then beside a link that is
// slow, one that floods, and one that is as heavy as the limits allow.
func (r *run) neighbours(ctx context.Context) (Result, error) {
	alone, err := r.measure(ctx, r.Duration/2)
	if err != nil {
		return Result{}, err
	}
	fmt.Fprintln(r.Progress, "Adding a slow link, a flooding link and a heavy link")
	relay, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return Result{}, err
	}
	figures := &Neighbours{P99AloneMS: alone.P99MS}
	slowPlugin := simcluster.Plugin{Daemon: relay.Addr().String(), Fingerprint: r.daemon.Fingerprint}
	heavyPlugin := simcluster.Plugin{
		Daemon: r.daemon.Link, Fingerprint: r.daemon.Fingerprint, BatchInterval: 50 * time.Millisecond,
		OnBatch: func(simcluster.Batch) { figures.HeavyBatches++ },
	}
	slow, heavy := r.cluster.Submit(jobSpec("slow", 2000, 200)), r.cluster.Submit(jobSpec("heavy", 200_000, 50_000))

	bad, cancel := context.WithCancel(ctx)
	var links sync.WaitGroup
	links.Go(func() { trickle(bad, relay, r.daemon.Link) })
	links.Go(func() { slow.Run(bad, slowPlugin) })
	links.Go(func() { heavy.Run(bad, heavyPlugin) })
	links.Go(func() { figures.FloodsCut = r.floodAgainAndAgain(bad) })
	result, err := r.measure(ctx, r.Duration/2)
	cancel()
	links.Wait()
	result.Neighbours, result.Dropped = figures, result.Dropped+alone.Dropped
	return result, err
}

// trickle passes one link on at 2 kB a second, so that its first batch takes over a minute.
func trickle(ctx context.Context, relay net.Listener, daemon string) {
	context.AfterFunc(ctx, func() { relay.Close() })
	from, err := relay.Accept()
	if err != nil {
		return
	}
	defer from.Close()
	to, err := net.Dial("tcp", daemon)
	if err != nil {
		return
	}
	defer to.Close()
	go func() { _, _ = io.Copy(from, to) }() // until either is closed
	for err == nil && simcluster.Pause(ctx, 50*time.Millisecond) {
		_, err = io.CopyN(to, from, 100)
	}
}

// floodAgainAndAgain comes back at once whenever it is cut, and counts the cuts.
func (r *run) floodAgainAndAgain(ctx context.Context) (cuts int) {
	job := r.cluster.Submit(jobSpec("flood", 2000, 200))
	defer job.End()
	for {
		if _ = r.linked(ctx, job.Info(), flood); ctx.Err() != nil { // a flood ends only in an error
			return cuts
		}
		cuts++
	}
}

// flood sends large batches with no pause, until it is cut.
func flood(client *link.Client) error {
	for now := time.Second; ; now += time.Second {
		for i := range int32(20_000) {
			client.Report(&speculator.Report{
				ID: speculator.AttemptID{Task: i % 200}, State: speculator.Running, At: now + time.Duration(i)*time.Millisecond, Bytes: int64(now) + int64(i),
			})
		}
		if _, err := client.Tick(now); err != nil {
			return err
		}
	}
}
