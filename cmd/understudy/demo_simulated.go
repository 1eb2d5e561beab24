package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"understudy/bench/demo"
)

// addSimulatedDemo gives the demo its --simulated form.
func addSimulatedDemo(cmd *cobra.Command, asJSON *bool) {
	simulated := cmd.Flags().Bool("simulated", false, "run the daemon and its dashboard for a simulated cluster, which needs no Java")
	duration := cmd.Flags().Duration("duration", 0, "with --simulated, stop after this long, such as 90s (default: at Ctrl-C)")
	cmd.MarkFlagsMutuallyExclusive("simulated", "hadoop")
	onHadoop := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case *duration < 0:
			return fmt.Errorf("--duration %v: it cannot be negative", *duration)
		case *simulated:
			return runSimulatedDemo(cmd, *duration, *asJSON)
		case *duration > 0:
			return errors.New("--duration needs --simulated: the demo on Hadoop ends when its jobs do")
		}
		return onHadoop(cmd, args)
	}
}

func runSimulatedDemo(cmd *cobra.Command, duration time.Duration, asJSON bool) error {
	result, err := demo.Simulate(cmd.Context(), demo.SimulatedOptions{Duration: duration, Progress: cmd.ErrOrStderr()})
	if err != nil {
		return err
	}
	if asJSON {
		return printJSON(cmd.OutOrStdout(), result)
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "\nIn %.0f s, %d simulated jobs got %d backups: %d won and %d lost.\n"+
		"Those used %.0f s of container time, and ended their tasks an estimated %.0f s sooner in all.\n",
		result.DurationS, result.Jobs, result.Backups, result.BackupsWon, result.BackupsLost, result.SpentS, result.SavedS)
	return err
}
