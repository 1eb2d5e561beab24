// Package ab compares speculation off, stock Hadoop and Understudy in paired
// runs on a real Hadoop, and holds the simulator to the results. See
// docs/benchmarks-real.md.
package ab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"understudy/bench/cluster"
)

// MaxRounds is about a day of jobs.
const MaxRounds = 100

// maxRunning leaves room on the cluster for every container that a job asks for.
const maxRunning = 4

// Options say what to run.
type Options struct {
	Size      Size
	Rounds    int
	Seed      uint64
	Scenarios []string // all if empty

	// Alone makes each job wait for the end of the one before. Otherwise it starts when
	// that one would end if it were healthy, unless backups may be racing a fault there.
	Alone bool
	// Dir, if set, gets each job's history as the job ends. A job that it already holds is not run again.
	Dir string

	Cluster  *cluster.Cluster // a new one is started if nil
	Progress io.Writer        // may be nil
}

// A testbed runs a trial's job, checks its output, and returns its history file. It
// calls eased when the job's maps begin to end: few JVMs are left to start by then.
type testbed func(ctx context.Context, t *trial, eased func()) ([]byte, error)

// Run runs the comparison. If ctx ends or a job goes wrong, it returns the error
// together with the result of the complete pairs so far, if there are any.
func Run(ctx context.Context, o Options) (*Result, error) {
	return run(ctx, o, startHadoop)
}

func run(ctx context.Context, o Options, start func(context.Context, Options, archive) (testbed, func(), error)) (*Result, error) {
	o.Progress = cmp.Or(o.Progress, io.Discard)
	nodes := cluster.NodeNames(cluster.DefaultNodes)
	trials, err := plan(o, nodes)
	if err != nil {
		return nil, err
	}
	files, err := openArchive(o.Dir)
	if err != nil {
		return nil, err
	}
	defer files.close()
	if err := files.load(ctx, trials); err != nil {
		return nil, err
	}

	todo := slices.DeleteFunc(slices.Clone(trials), func(t *trial) bool { return t.history != nil })
	if len(todo) < len(trials) {
		fmt.Fprintf(o.Progress, "%d of the %d jobs are already in %s\n", len(trials)-len(todo), len(trials), o.Dir)
	}
	if len(todo) > 0 {
		bed, stop, startErr := start(ctx, o, files)
		if err = startErr; err == nil {
			err = runAll(ctx, o, bed, files, todo)
			stop()
		}
	}
	if err != nil && ctx.Err() != nil {
		err = errors.New("interrupted")
	}

	done := completePairs(trials)
	if len(done) == 0 {
		return nil, fmt.Errorf("%w, before any job had run in all three arms", err)
	}
	if err != nil {
		err = fmt.Errorf("%w; the report covers %d of %d jobs", err, len(done), len(trials))
	}
	result, reportErr := summarize(context.WithoutCancel(ctx), o, nodes, done, len(trials))
	return result, errors.Join(err, reportErr)
}

// runAll starts the trials in order, and stops at the first that goes wrong.
func runAll(ctx context.Context, o Options, bed testbed, files archive, trials []*trial) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxRunning)
	if o.Alone {
		group.SetLimit(1)
	}
	progress := progress{out: o.Progress, total: len(trials), began: time.Now()}
	fmt.Fprintf(o.Progress, "Running %d jobs. Ctrl-C stops, and reports the pairs that are complete.\n", len(trials))
	for _, t := range trials {
		ended, eased := make(chan struct{}), make(chan struct{})
		group.Go(func() error {
			defer close(ended)
			if ctx.Err() != nil {
				return ctx.Err()
			}
			content, err := bed(ctx, t, func() {
				// The next job's JVMs would slow a backup's start, and so hide what it gains.
				if t.arm == Off || !t.scenario.faulty {
					close(eased)
				}
			})
			if err == nil {
				err = files.save(t, content)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", t, err)
			}
			progress.note(t)
			return nil
		})
		// A fixed interval would pile jobs up on a slow machine, and slow it further.
		select {
		case <-ended:
		case <-eased:
			select {
			case <-ended:
			case <-time.After(o.Size.ReduceTime):
			}
		}
	}
	return group.Wait()
}

type progress struct {
	sync.Mutex
	out         io.Writer
	done, total int
	began       time.Time
}

func (p *progress) note(t *trial) {
	p.Lock()
	defer p.Unlock()
	p.done++
	job := measure(t.history)
	fmt.Fprintf(p.out, "[%d/%d, %.0f min] %s (%s): %.1f s, backups won: %d of %d\n", p.done, p.total,
		time.Since(p.began).Minutes(), t, t.trouble, job.Time.Seconds(), job.BackupsWon, job.Backups)
}
