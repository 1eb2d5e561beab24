package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"understudy/bridge/audit"
)

func benchCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "bench",
		Short: "Compare speculation policies",
		// Runnable, so that cobra refuses an unknown subcommand.
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(benchSimCommand())
	command.AddCommand(benchTraceCommand())
	command.AddCommand(benchRealCommand())
	command.AddCommand(benchDecideCommand())
	command.AddCommand(benchLoadCommand(), benchPluginCommand())
	return command
}

// benchOutput holds the flags that say how a comparison is written.
type benchOutput struct {
	json bool
	html string
	page *audit.HTMLFile
}

type comparison interface {
	audit.Page
	WriteTable(w io.Writer) error
}

// addFlags also wraps the command's RunE, so that a page that cannot be written fails first.
func (o *benchOutput) addFlags(command *cobra.Command) {
	command.Flags().BoolVar(&o.json, "json", false, "print JSON")
	command.Flags().StringVar(&o.html, "html", "", "also write a page with charts to this `FILE`")
	run := command.RunE
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		if o.html == "" {
			return run(command, args)
		}
		// `--html *.tsv` would otherwise replace the first of them.
		if _, err := os.Stat(o.html); err == nil && !strings.HasPrefix(strings.ToLower(filepath.Ext(o.html)), ".htm") {
			return fmt.Errorf("--html would replace %s, whose name must end in .html for that", o.html)
		}
		if o.page, err = audit.CreateHTMLFile(o.html); err != nil {
			return err
		}
		defer o.page.Close()
		return run(command, args)
	}
}

func (o *benchOutput) write(stdout io.Writer, result comparison) (err error) {
	if o.page != nil {
		err = o.page.Write(result)
	}
	if o.json {
		return errors.Join(err, printJSON(stdout, result))
	}
	return errors.Join(err, result.WriteTable(stdout))
}

// benchProgress shows a bar on standard error, if that is a terminal.
func benchProgress(description string, steps int) (tick, done func()) {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return func() {}, func() {}
	}
	bar := progressbar.NewOptions(steps,
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetDescription(description),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish())
	return func() { _ = bar.Add(1) }, func() { _ = bar.Finish() }
}
