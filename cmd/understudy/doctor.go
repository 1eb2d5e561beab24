package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"understudy/bridge/doctor"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check each thing that the daemon needs, and say how to mend it",
		Long:  "Check each thing that the daemon needs, and say how to mend it. Run it on the daemon's host,\nas the daemon's user. It exits with 1 if a check fails.",
		Args:  cobra.NoArgs,
	}
	confDir := addConfDirFlag(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		site, settings, problem := confDir.loadSettings()
		findings := doctor.Examine(cmd.Context(), site, settings, problem)
		healthy := !slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Status == doctor.Failed })
		var err error
		if *asJSON {
			err = printJSON(cmd.OutOrStdout(), struct {
				OK     bool             `json:"ok"`
				Checks []doctor.Finding `json:"checks"`
			}{healthy, findings})
		} else {
			printFindings(cmd.OutOrStdout(), findings)
		}
		if err == nil && !healthy {
			err = errors.New("a check failed")
		}
		return err
	}
	return cmd
}

func printFindings(w io.Writer, findings []doctor.Finding) {
	for _, finding := range findings {
		label := fmt.Sprintf("%-8s %-16s", finding.Status, finding.Check)
		for line := range strings.Lines(finding.Detail + "\n" + finding.Fix) {
			fmt.Fprintf(w, "%-25s %s\n", label, quoteIfUnprintable(strings.TrimSuffix(line, "\n")))
			label = ""
		}
	}
}
