package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"understudy/bench/trace"
	"understudy/bridge/storage"
)

func benchTraceCommand() *cobra.Command {
	var s simulation
	var options trace.Options
	command := &cobra.Command{
		Use:   "trace PATH...",
		Short: "Compare policies on recorded jobs: .jhist files, Rumen traces and SWIM files",
		Long: "Compare policies on recorded jobs: .jhist files, Rumen traces and SWIM files, gzipped or not.\n" +
			"A path is a file or a folder, local or hdfs://. SWIM files hold only sizes, so their jobs\n" +
			"get the faults of a scenario: by default, mixed.",
		Example: "  understudy bench trace hdfs:///mr-history/done/2026/03 --policy off,hadoop,adaptive",
		Args:    cobra.MinimumNArgs(1),
	}
	confDir := addConfDirFlag(command)
	command.Flags().IntVar(&options.SWIMJobs, "swim-jobs", 1000, "take `N` evenly spaced jobs from each SWIM file; 0 for all")
	command.RunE = func(command *cobra.Command, paths []string) error {
		if options.SWIMJobs < 0 {
			return fmt.Errorf("--swim-jobs cannot be %d: give 0 for all jobs", options.SWIMJobs)
		}
		if s.suiteFile == "" && s.scenarios == nil {
			s.scenarios = []string{"mixed"}
		}
		chosen, policies, err := s.load()
		if err != nil {
			return err
		}
		options.Suite, options.Seed = chosen, s.seed
		traces, err := loadTraces(command, confDir, paths)
		if err != nil {
			return err
		}
		workloads, err := traces.Workloads(options)
		if err != nil {
			return err
		}
		described, err := traces.Describe(command.Context(), options)
		if err != nil {
			return err
		}
		return s.compare(command, workloads, policies, described)
	}
	s.addFlags(command)
	return command
}

func loadTraces(command *cobra.Command, confDir *confDirFlag, paths []string) (*trace.Traces, error) {
	site, err := (&historyFlags{confDir: confDir}).site(paths)
	if err != nil {
		return nil, err
	}
	done := func() {}
	defer func() { done() }()
	return trace.Load(command.Context(), storage.Options{Hadoop: site.Map()}, paths, func(files int) (tick func()) {
		tick, done = benchProgress("reading history", files)
		return tick
	})
}
