package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"understudy/bench/ab"
)

func benchRealCommand() *cobra.Command {
	var output benchOutput
	var quick bool
	options := ab.Options{Size: ab.Full}
	command := &cobra.Command{
		Use:   "real",
		Short: "Compare no speculation, stock Hadoop and Understudy on a real Hadoop on loopback",
		Long: "Starts a real Hadoop on loopback and runs each job three times: with speculation off, under\n" +
			"stock Hadoop and under Understudy. It takes about an hour, and needs a JDK and Maven.",
		Example: "  understudy bench real --quick\n  understudy bench real --scenario hang --rounds 5 --dir runs",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if quick {
				options.Size = ab.Quick
				if !command.Flags().Changed("rounds") {
					options.Rounds = 1
				}
			}
			options.Progress = command.ErrOrStderr()
			result, err := ab.Run(command.Context(), options)
			if result == nil {
				return err
			}
			return errors.Join(err, output.write(command.OutOrStdout(), result))
		},
	}
	flags := command.Flags()
	flags.BoolVar(&quick, "quick", false, "run one round, of smaller jobs (about ten minutes)")
	flags.IntVar(&options.Rounds, "rounds", 3, "jobs of each scenario in each arm")
	flags.StringSliceVar(&options.Scenarios, "scenario", nil,
		"run only these, and the healthy one that they are measured from: "+strings.Join(ab.ScenarioNames(), ", "))
	flags.Uint64Var(&options.Seed, "seed", 1, "the same seed gives the same sizes and faults")
	flags.StringVar(&options.Dir, "dir", "", "keep each job's history in this `FOLDER`, and do not run again the jobs that it holds")
	flags.BoolVar(&options.Alone, "alone", false, "never overlap two jobs, which takes about twice as long")
	output.addFlags(command)
	return command
}
