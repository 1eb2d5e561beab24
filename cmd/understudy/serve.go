package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"understudy/bridge/daemon"
	"understudy/conf"
)

type serveFlags struct {
	confDir  *confDirFlag
	options  daemon.Options
	asJSON   bool
	logLevel string
}

func serveCommand() *cobra.Command {
	var flags serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the daemon",
		Long: "Run the daemon until SIGTERM or Ctrl-C. It launches backups for jobs that load the plugin,\n" +
			"and shows what it would do for the others. SIGHUP reloads its settings.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return flags.serve(cmd) },
	}
	flags.confDir = addConfDirFlag(cmd)
	cmd.Flags().BoolVar(&flags.options.DryRun, "dry-run", false, "decide and show, and leave the acting to Hadoop's speculator")
	cmd.Flags().StringVar(&flags.options.RecordDir, "record", "", "write each job's reports to a file in `DIR`, for replay")
	cmd.Flags().BoolVar(&flags.options.Redact, "redact", false, "keep the names of jobs, users and hosts out of recordings")
	cmd.Flags().BoolVar(&flags.asJSON, "json", false, "log as JSON Lines")
	cmd.Flags().StringVar(&flags.logLevel, "log-level", "info", "debug (adds every \"no backup\" verdict), info, warn or error")
	return cmd
}

func (f *serveFlags) serve(cmd *cobra.Command) (err error) {
	// Without this, a reload that came early would end the process.
	reloads := make(chan os.Signal, 1)
	signal.Notify(reloads, syscall.SIGHUP)
	defer signal.Stop(reloads)

	if f.options.Log, err = f.logger(cmd.ErrOrStderr()); err != nil {
		return err
	}
	site, settings, err := f.confDir.loadSettings()
	if err != nil {
		return err
	}
	d, err := daemon.New(site, settings, f.options)
	if err != nil {
		return err
	}
	// The heap is long-lived and has few pointers, so collecting it more often costs
	// little, where Go's default would double the daemon's memory.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(25)
	}
	go f.reloadOn(cmd.Context(), reloads, d)
	d.Run(cmd.Context())
	return nil
}

func (f *serveFlags) logger(w io.Writer) (*slog.Logger, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(f.logLevel)) != nil {
		return nil, fmt.Errorf("--log-level %q: expected debug, info, warn or error", f.logLevel)
	}
	options := &slog.HandlerOptions{Level: level}
	if f.asJSON {
		return slog.New(slog.NewJSONHandler(w, options)), nil
	}
	return slog.New(slog.NewTextHandler(w, options)), nil
}

func (f *serveFlags) reloadOn(ctx context.Context, reloads <-chan os.Signal, d *daemon.Daemon) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-reloads:
		}
		_, settings, err := f.confDir.loadSettings()
		if err == nil {
			err = d.Reload(settings)
		}
		if err != nil {
			f.options.Log.Error("cannot reload; the old settings stand", "err", err)
		}
	}
}

// loadSettings reads the site files, and checks Understudy's keys and Hadoop's speculation keys.
func (f *confDirFlag) loadSettings() (*conf.Config, conf.Settings, error) {
	site, err := f.load()
	if err != nil {
		return nil, conf.Settings{}, err
	}
	settings, settingsErr := site.Settings()
	_, speculationErr := site.Speculation()
	return site, settings, errors.Join(settingsErr, speculationErr)
}
