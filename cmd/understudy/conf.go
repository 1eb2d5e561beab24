package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/spf13/cobra"

	"understudy/conf"
)

// confDirFlag is --conf-dir, for every command that reads site files.
type confDirFlag struct {
	cmd   *cobra.Command
	value string
}

func addConfDirFlag(cmd *cobra.Command) *confDirFlag {
	flag := &confDirFlag{cmd: cmd}
	cmd.Flags().StringVar(&flag.value, "conf-dir", "", "folder of Hadoop's *-site.xml files (default $HADOOP_CONF_DIR)")
	_ = cmd.MarkFlagDirname("conf-dir") // fails only for a flag that does not exist
	return flag
}

// dir is "" if neither the flag nor the environment names a folder.
func (f *confDirFlag) dir() string { return cmp.Or(f.value, os.Getenv("HADOOP_CONF_DIR")) }

// load reads the site files. Config.Settings then checks Understudy's keys.
func (f *confDirFlag) load() (*conf.Config, error) {
	if f.dir() == "" {
		return nil, errors.New("no configuration directory: pass --conf-dir or set HADOOP_CONF_DIR")
	}
	config, err := conf.Load(f.dir())
	if err == nil && len(config.Files()) == 0 {
		f.cmd.PrintErrf("warning: %s holds none of %s; using the defaults\n", f.dir(), strings.Join(conf.SiteFiles, ", "))
	}
	return config, err
}

func confCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "conf",
		Short: "Print settings as Hadoop and Understudy resolve them",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(confGetCommand(), confShowCommand())
	return cmd
}

// A shownSetting is a key as `conf get --json` and `conf show` print it.
type shownSetting struct {
	Key    string `json:"key"`
	Value  string `json:"value"`
	Source string `json:"source"`
}

func confGetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "get KEY",
		Short:   "Print one key's trimmed value; exit 1 if it is unset",
		Example: "  understudy conf get fs.defaultFS --conf-dir /etc/hadoop/conf",
		Args:    cobra.ExactArgs(1),
	}
	confDir := addConfDirFlag(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print the key, its value and its source as JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		key := strings.TrimSpace(args[0])
		config, err := confDir.load()
		if err != nil {
			return err
		}
		if _, err := config.Settings(); err != nil {
			// A slip in Understudy's keys does not change what Hadoop's own resolve to.
			if strings.HasPrefix(key, "understudy.") {
				return err
			}
			cmd.PrintErrln("warning:", err)
		}
		value, ok, err := config.Get(key)
		switch {
		case err != nil:
			return err
		case !ok:
			return cmp.Or(conf.CheckKey(key), fmt.Errorf("%q is not set in %s", key, confDir.dir()))
		case *asJSON:
			return printJSON(cmd.OutOrStdout(), shownSetting{key, value, config.Origin(key).String()})
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), value)
		return err
	}
	return cmd
}

type shownConfig struct {
	Files            []string       `json:"files"`
	Settings         []shownSetting `json:"settings"`
	ResourceManagers []string       `json:"resource_managers"`
	HistoryDirs      []string       `json:"history_dirs"`
}

func confShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show",
		Short: "Check and print all of Understudy's settings, each with the file it came from",
		Args:  cobra.NoArgs,
	}
	confDir := addConfDirFlag(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		config, err := confDir.load()
		if err != nil {
			return err
		}
		_, settingsErr := config.Settings()
		_, speculationErr := config.Speculation()
		managers, managersErr := config.ResourceManagers()
		if err := errors.Join(settingsErr, speculationErr, managersErr); err != nil {
			return err
		}
		if err := config.CheckSwitches(); err != nil {
			cmd.PrintErrln("warning:", err)
		}
		shown := shownConfig{Files: append([]string{}, config.Files()...), ResourceManagers: managers, HistoryDirs: []string{}}
		// The daemon works without history, so a folder it cannot place is no failure.
		if intermediate, done, err := config.HistoryDirs(); err != nil {
			cmd.PrintErrln("warning:", err)
		} else {
			shown.HistoryDirs = []string{intermediate, done}
		}
		for _, key := range append(conf.Keys(), conf.SpeculationKeys...) {
			if value, ok := config.Lookup(key); ok {
				shown.Settings = append(shown.Settings, shownSetting{key, value, config.Origin(key).String()})
			}
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), shown)
		}
		return shown.print(cmd.OutOrStdout())
	}
	return cmd
}

func (c shownConfig) print(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "KEY\tVALUE\tSOURCE")
	for _, s := range c.Settings {
		fmt.Fprintf(table, "%s\t%s\t%s\n", s.Key, quoteIfUnprintable(s.Value), quoteIfUnprintable(s.Source))
	}
	fmt.Fprintf(table, "\nResourceManagers:\t%s\n", quoteIfUnprintable(strings.Join(c.ResourceManagers, ", ")))
	fmt.Fprintf(table, "Job history:\t%s\n", quoteIfUnprintable(strings.Join(c.HistoryDirs, ", ")))
	return table.Flush()
}

func quoteIfUnprintable(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}
