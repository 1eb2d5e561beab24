package main

import (
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"understudy/bench/cluster"
	"understudy/bench/oracle"
	"understudy/speculator/speculatortest"
)

func benchDecideCommand() *cobra.Command {
	var asJSON bool
	var version string
	command := &cobra.Command{
		Use:   "decide",
		Short: "Time one decision of the engine and of Hadoop's own speculator",
		Long:  "Time one decision of the engine and of Hadoop's own speculator, on the same jobs.\nIt needs a JDK and Maven, and takes about a minute.",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			costs, err := oracle.Costs(command.Context(), version, speculatortest.Sizes, command.ErrOrStderr())
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(command.OutOrStdout(), struct {
					Version string        `json:"hadoop_version"`
					Results []oracle.Cost `json:"results"`
				}{version, costs})
			}
			table := tabwriter.NewWriter(command.OutOrStdout(), 0, 0, 2, ' ', tabwriter.AlignRight)
			fmt.Fprintln(table, "tasks\trunning\tdecider\tµs\tbytes\ttimes faster\t")
			for _, c := range costs {
				fmt.Fprintf(table, "%d\t%d\t%s\t%.2f\t%.0f\t%.0f\t\n", c.Tasks, c.Running, c.Decider, c.Nanos/1000, c.Bytes, c.Speedup)
			}
			return table.Flush()
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	command.Flags().StringVar(&version, "hadoop", cluster.DefaultVersion, "the `VERSION` of Hadoop to time")
	return command
}
