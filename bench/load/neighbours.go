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

// Neighbours holds what to compare a Result's AllP99MS with.
type Neighbours struct {
	AloneP99MS float64 `json:"alone_p99_ms"`
	HeavyP99MS float64 `json:"beside_heavy_p99_ms"`
	FloodsCut  int     `json:"floods_cut"`
}

// neighbours measures for a third of the time each: alone, beside a slow link and a
// flooding one, which is the result, and beside a heavy job that keeps within the limits.
func (r *run) neighbours(ctx context.Context) (Result, error) {
	alone, err := r.measureBeside(ctx, "no other link")
	if err != nil {
		return Result{}, err
	}
	relay, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return Result{}, err
	}
	figures := &Neighbours{AloneP99MS: alone.AllP99MS}
	slow := r.cluster.Submit(jobSpec("slow", 2000, 200))
	result, err := r.measureBeside(ctx, "a slow link and a flooding link",
		func(ctx context.Context) { trickle(ctx, relay, r.daemon.Link) },
		func(ctx context.Context) {
			slow.Run(ctx, simcluster.Plugin{Daemon: relay.Addr().String(), Fingerprint: r.daemon.Fingerprint})
		},
		func(ctx context.Context) { figures.FloodsCut = r.floodAgainAndAgain(ctx) })
	if err != nil {
		return Result{}, err
	}
	heavy := r.cluster.Submit(jobSpec("heavy", 200_000, 50_000))
	besideHeavy, err := r.measureBeside(ctx, "a job with 50,000 running attempts and 20 batches a second", func(ctx context.Context) {
		heavy.Run(ctx, simcluster.Plugin{Daemon: r.daemon.Link, Fingerprint: r.daemon.Fingerprint, BatchInterval: 50 * time.Millisecond})
	})
	figures.HeavyP99MS = besideHeavy.AllP99MS
	result.Neighbours, result.Dropped = figures, alone.Dropped+result.Dropped+besideHeavy.Dropped
	return result, err
}

func (r *run) measureBeside(ctx context.Context, what string, neighbours ...func(ctx context.Context)) (Result, error) {
	fmt.Fprintln(r.Progress, "Beside", what)
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer func() { cancel(); running.Wait() }()
	for _, neighbour := range neighbours {
		running.Go(func() { neighbour(ctx) })
	}
	return r.measure(ctx, r.Duration/3)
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
