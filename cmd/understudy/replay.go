package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"understudy/bridge/recording"
	"understudy/speculator"
)

type replayFlags struct {
	policy string
	asJSON bool
}

func replayCommand() *cobra.Command {
	var flags replayFlags
	cmd := &cobra.Command{
		Use:   "replay FILE",
		Short: "Run a recorded or typed job through a policy, and print its verdicts",
		Long: "Run a job that serve --record wrote, or that you typed, through a policy, and print its verdicts.\n" +
			"With - it reads standard input, and answers each decision as soon as its line arrives.",
		Example: "  understudy replay recordings/job_1700000000000_0042.jsonl --policy hadoop",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			// Ctrl-C must end a wait for input too.
			done := make(chan error, 1)
			go func() { done <- flags.replay(cmd, args[0]) }()
			select {
			case err := <-done:
				return err
			case <-cmd.Context().Done():
				return context.Cause(cmd.Context())
			}
		},
	}
	cmd.Flags().StringVar(&flags.policy, "policy", "adaptive", strings.Join(speculator.PolicyNames(), " or "))
	cmd.Flags().BoolVar(&flags.asJSON, "json", false, "print each decision as one line of JSON")
	return cmd
}

func (f *replayFlags) replay(cmd *cobra.Command, path string) error {
	policy, err := speculator.PolicyNamed(strings.ToLower(strings.TrimSpace(f.policy)))
	if err != nil {
		return err
	}
	in, name := cmd.InOrStdin(), "standard input"
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		in, name = file, path
	}
	out, actions := bufio.NewWriter(cmd.OutOrStdout()), map[string]int{}
	err = recording.Play(in, policy, func(decision recording.Decision) error {
		if f.asJSON {
			if err := json.NewEncoder(out).Encode(decision); err != nil {
				return err
			}
			return out.Flush()
		}
		for _, verdict := range decision.Verdicts {
			actions[verdict.Action]++
			printVerdict(out, decision.T, verdict)
		}
		return out.Flush()
	})
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if !f.asJSON {
		fmt.Fprintf(out, "Requests: %d launch, %d replace, %d avoid.\n", actions["launch"], actions["replace"], actions["avoid"])
	}
	return out.Flush()
}

func printVerdict(w io.Writer, t float64, v recording.Verdict) {
	action := strings.ToUpper(v.Action)
	if v.Action == speculator.NoAction.String() {
		action = "-"
	}
	fmt.Fprintf(w, "%7.1f s  %-8s %-7s  %s: %s", t, v.Attempt, action, v.Reason, quoteIfUnprintable(v.Why))
	var details []string
	if v.Node != "" {
		details = append(details, "on "+quoteIfUnprintable(v.Node))
	}
	if v.End > 0 {
		details = append(details, fmt.Sprintf("ends at %.0f s", v.End))
	}
	if v.Gain > 0 {
		details = append(details, fmt.Sprintf("gain %.0f s", v.Gain))
	}
	if details != nil {
		fmt.Fprintf(w, " (%s)", strings.Join(details, ", "))
	}
	fmt.Fprintln(w)
}
