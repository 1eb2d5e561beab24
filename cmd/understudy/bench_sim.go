package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"understudy/bench/peers"
	"understudy/bench/report"
	"understudy/bench/sim"
	"understudy/bench/suite"
)

// simulation holds the flags that bench sim and bench trace share.
type simulation struct {
	benchOutput
	suiteFile           string
	scenarios, policies []string
	seed                uint64
}

func (s *simulation) addFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&s.suiteFile, "suite", "", "read the suite from this `FILE` instead of the built-in one")
	flags.StringSliceVar(&s.scenarios, "scenario", nil, "run only these scenarios of the suite")
	flags.StringSliceVar(&s.policies, "policy", nil, "run only these policies: "+strings.Join(peers.AllNames(), ", "))
	flags.Uint64Var(&s.seed, "seed", 1, "the same seed gives the same output")
	s.benchOutput.addFlags(command)
}

func (s *simulation) load() (*suite.Suite, []sim.Policy, error) {
	policies, err := peers.Named(s.policies...)
	if err != nil {
		return nil, nil, err
	}
	chosen, err := suite.Load(s.suiteFile)
	if err != nil {
		return nil, nil, err
	}
	return chosen, policies, chosen.Keep(s.scenarios)
}

func (s *simulation) compare(command *cobra.Command, workloads []sim.Workload, policies []sim.Policy, options report.Options) error {
	tick, done := benchProgress("simulating jobs", sim.Steps(workloads, policies))
	series, err := sim.Compare(command.Context(), workloads, policies, tick)
	done()
	if err != nil {
		return err
	}
	result, err := report.New(series, options)
	if err != nil {
		return err
	}
	return s.write(command.OutOrStdout(), result)
}

func benchSimCommand() *cobra.Command {
	var s simulation
	command := &cobra.Command{
		Use:     "sim",
		Short:   "Compare policies on a simulated cluster",
		Example: "  understudy bench sim --scenario hang,slow-nodes --policy hadoop,adaptive",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			chosen, policies, err := s.load()
			if err != nil {
				return err
			}
			return s.compare(command, chosen.Workloads(s.seed), policies, report.Options{
				Title:     fmt.Sprintf("Simulation of %s, seed %d", cmp.Or(s.suiteFile, "the default suite"), s.seed),
				Reference: peers.Reference,
				Peers:     peers.Names(),
			})
		},
	}
	s.addFlags(command)
	return command
}
