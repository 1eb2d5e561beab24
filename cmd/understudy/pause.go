package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"understudy/bridge/daemon"
)

func pauseCommand() *cobra.Command {
	return stopSwitchCommand("pause", "Hand every job back to Hadoop's speculator, until resume", true)
}

func resumeCommand() *cobra.Command {
	return stopSwitchCommand("resume", "Let a paused daemon act again", false)
}

func stopSwitchCommand(name, short string, pause bool) *cobra.Command {
	cmd := &cobra.Command{
		Use:   name,
		Short: short,
		Long:  short + ".\nRun it on the daemon's host, with the daemon's understudy.state-dir.",
		Args:  cobra.NoArgs,
	}
	confDir := addConfDirFlag(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		_, settings, err := confDir.loadSettings()
		if err != nil {
			return err
		}
		stopSwitch, err := daemon.NewStopSwitch(settings)
		if err == nil {
			err = stopSwitch.Set(pause)
		}
		if err != nil {
			return fmt.Errorf("cannot %s: %w", name, err)
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), struct {
				Paused bool              `json:"paused"`
				File   daemon.StopSwitch `json:"file"`
			}{pause, stopSwitch})
		}
		outcome := "Resumed: %s is gone.\n"
		if pause {
			outcome = "Paused, for as long as %s exists. Undo it with: understudy resume\n"
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), outcome, stopSwitch)
		return err
	}
	return cmd
}
