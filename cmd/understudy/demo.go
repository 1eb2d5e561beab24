package main

import (
	"errors"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"understudy/bench/cluster"
	"understudy/bench/demo"
)

func demoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Race Hadoop's speculator and Understudy on a real Hadoop, on loopback",
		Long: "Start a real Hadoop on loopback, run one job with a straggler under Hadoop's own\n" +
			"speculator and under Understudy, and compare. It needs a JDK and Maven;\n" +
			"--simulated needs neither.",
		Args: cobra.NoArgs,
	}
	version := cmd.Flags().String("hadoop", cluster.DefaultVersion, "the version of Hadoop")
	asJSON := cmd.Flags().Bool("json", false, "print the result as JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		result, err := demo.Run(cmd.Context(), demo.Options{Version: *version, Progress: cmd.ErrOrStderr()})
		if err != nil {
			return err
		}
		if *asJSON {
			err = printJSON(cmd.OutOrStdout(), result)
		} else {
			err = printDemo(cmd.OutOrStdout(), result)
		}
		if err == nil && !result.OutputCorrect {
			err = errors.New("a job's output was wrong")
		}
		return err
	}
	addSimulatedDemo(cmd, asJSON)
	return cmd
}

func printDemo(w io.Writer, result demo.Result) error {
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	fmt.Fprintf(table, "\nHadoop %s\tjob time\tbackups\twon\n", result.HadoopVersion)
	fmt.Fprintf(table, "its own speculator\t%.1f s\t%d\t%d\n", result.StockS, result.StockBackups, result.StockBackupsWon)
	fmt.Fprintf(table, "Understudy\t%.1f s\t%d\t%d\n", result.UnderstudyS, result.Backups, result.BackupsWon)
	if result.OutputIdentical && result.OutputCorrect {
		fmt.Fprintln(table, "\nThe two outputs are identical, and right.")
	}
	return table.Flush()
}
