package main

import (
	"fmt"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"understudy/bench/cluster"
	"understudy/bench/oracle"
)

func benchPluginCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "plugin",
		Short: "Measure the CPU of the linked plugin and of Hadoop's own speculator",
		Long: "Play the events of a job with 10,000 tasks, 2,000 running, to the plugin and to Hadoop's\n" +
			"own speculator, on the AM's own job classes, and measure the CPU time of each.\nIt needs a JDK and Maven.",
		Args: cobra.NoArgs,
	}
	asJSON := command.Flags().Bool("json", false, "print JSON")
	version := command.Flags().String("hadoop", cluster.DefaultVersion, "the `VERSION` of Hadoop to measure")
	duration := command.Flags().Duration("duration", 90*time.Second, "how long to play; the second half is measured")
	command.RunE = func(command *cobra.Command, _ []string) error {
		costs, err := oracle.PluginCosts(command.Context(), *version, *duration, command.ErrOrStderr())
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(command.OutOrStdout(), struct {
				Version string                  `json:"hadoop_version"`
				Results []oracle.SpeculatorCost `json:"results"`
			}{*version, costs})
		}
		table := tabwriter.NewWriter(command.OutOrStdout(), 0, 0, 2, ' ', tabwriter.AlignRight)
		fmt.Fprintln(table, "ms of CPU a second\tdispatcher\town threads\tin all\t")
		for _, c := range costs {
			fmt.Fprintf(table, "%s\t%.2f\t%.2f\t%.2f\t\n", c.Speculator, c.Dispatcher, c.Threads, c.Dispatcher+c.Threads)
		}
		return table.Flush()
	}
	return command
}
