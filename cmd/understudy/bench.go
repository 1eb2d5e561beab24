package main

import (
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"understudy/bench/report"
)

func benchCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "bench",
		Short: "Compare speculation policies",
		// Runnable, so that cobra refuses an unknown subcommand.
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(benchSimCommand())
	command.AddCommand(benchTraceCommand())
	command.AddCommand(benchRealCommand())
	command.AddCommand(benchDecideCommand())
	return command
}

// benchOutput holds the flags that say how a comparison is written.
type benchOutput struct {
	json bool
}

func (o *benchOutput) addFlags(command *cobra.Command) {
	command.Flags().BoolVar(&o.json, "json", false, "print JSON")
}

func (o *benchOutput) write(stdout io.Writer, result *report.Report) error {
	if o.json {
		return printJSON(stdout, result)
	}
	return result.WriteTable(stdout)
}

// benchProgress shows a bar on standard error, if that is a terminal.
func benchProgress(description string, steps int) (tick, done func()) {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return func() {}, func() {}
	}
	bar := progressbar.NewOptions(steps,
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetDescription(description),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish())
	return func() { _ = bar.Add(1) }, func() { _ = bar.Finish() }
}
