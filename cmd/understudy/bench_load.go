package main

import (
	"fmt"
	"io"
	"os"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"understudy/bench/load"
)

func benchLoadCommand() *cobra.Command {
	var options load.Options
	command := &cobra.Command{
		Use:   "load",
		Short: "Measure a real daemon process under a simulated cluster's load",
		Long: "Start a daemon, link simulated jobs to it over TLS on loopback, and measure its CPU,\n" +
			"memory and replies while its dashboard and metrics are in use. It needs Linux.\n\n" +
			"  steady      jobs in mid-run\n" +
			"  restart     the daemon is killed, and all jobs link to a new one\n" +
			"  churn       an hour of jobs coming and going, within --duration\n" +
			"  neighbours  alone, beside a slow and a flooding link, and beside a heavy job\n" +
			"  limits      links that pass each limit, with the daemon's memory capped",
		Args: cobra.NoArgs,
	}
	flags := command.Flags()
	flags.StringVar(&options.Scenario, "scenario", "steady", "one of "+load.Scenarios())
	flags.IntVar(&options.Jobs, "jobs", 0, "jobs at once (default 1000; 200 for churn, 100 for limits)")
	flags.IntVar(&options.Tasks, "tasks", 0, "tasks in each job (default 2000; 100 for churn)")
	flags.IntVar(&options.Running, "running", 0, "running attempts in each job (default 200; 50 for churn)")
	flags.DurationVar(&options.Duration, "duration", 30*time.Second, "how long to measure, once every job is linked")
	asJSON := flags.Bool("json", false, "print JSON")
	command.RunE = func(command *cobra.Command, _ []string) (err error) {
		options.Progress = command.ErrOrStderr()
		if options.Program, err = os.Executable(); err != nil {
			return err
		}
		result, err := load.Run(command.Context(), options)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(command.OutOrStdout(), result)
		}
		return printLoad(command.OutOrStdout(), &result)
	}
	return command
}

func printLoad(w io.Writer, r *load.Result) error {
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	fmt.Fprintf(table, "\nload\t%d jobs, %d tasks, %d running attempts, for %.0f s\n", r.Jobs, r.Tasks, r.RunningAttempts, r.DurationS)
	fmt.Fprintf(table, "traffic\t%.0f reports a second, %d requests, %d jobs finished\n", r.ReportsPerS, r.Requests, r.JobsFinished)
	fmt.Fprintf(table, "daemon\t%.3f cores, %.0f MiB at its peak\n", r.CPUCores, r.RSSMiB)
	fmt.Fprintf(table, "batch to request\tmedian %.1f ms, p99 %.1f ms\n", r.P50MS, r.P99MS)
	fmt.Fprintf(table, "batch to any reply\tp99 %.1f ms, slowest %.1f ms\n", r.AllP99MS, r.AllMaxMS)
	fmt.Fprintf(table, "dashboard and metrics\t%d pages, slowest %.1f ms\n", r.Pages, r.PagesMaxMS)
	fmt.Fprintf(table, "dropped\t%d\n", r.Dropped)
	if r.RelinkS > 0 {
		fmt.Fprintf(table, "after the restart\tall jobs served again in %.1f s\n", r.RelinkS)
	}
	if n := r.Neighbours; n != nil {
		fmt.Fprintf(table, "bad links\tthe figures above are beside a slow and a flooding link, %d floods cut\n", n.FloodsCut)
		fmt.Fprintf(table, "p99 to any reply\t%.1f ms alone, %.1f ms beside those, %.1f ms beside a heavy job\n", n.AloneP99MS, r.AllP99MS, n.HeavyP99MS)
	}
	if r.Limits != nil {
		fmt.Fprintf(table, "\nlimit\trefusal, under a memory cap of %d MiB\n", r.Limits.MemoryCapMiB)
		for _, refusal := range r.Limits.Refusals {
			fmt.Fprintf(table, "%s\tafter %.0f ms: %s\n", refusal.Limit, refusal.AfterMS, refusal.Message)
		}
	}
	return table.Flush()
}
