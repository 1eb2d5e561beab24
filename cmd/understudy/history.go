package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"understudy/bridge/audit"
	"understudy/bridge/storage"
	"understudy/conf"
)

const eraseLine = "\r\x1b[K"

type historyFlags struct {
	confDir           *confDirFlag
	filter            audit.Filter
	since, html       string
	json, csv, redact bool
}

func historyCommand() *cobra.Command {
	var f historyFlags
	cmd := &cobra.Command{
		Use:   "history [PATH...]",
		Short: "Audit finished jobs: is speculation helping or hurting?",
		Long: "Audit finished jobs: is speculation helping or hurting?\n\n" +
			"A PATH is a .jhist file, gzipped or not, or a folder of them, local or hdfs://.\n" +
			"With no PATH, the cluster's own history folders are read.",
		Example: "  understudy history --since 7d --html audit.html\n  understudy history hdfs:///mr-history/done --queue etl --csv",
		RunE:    f.run,
	}
	f.confDir = addConfDirFlag(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.since, "since", "", "only jobs that ended since `WHEN`: an age (7d, 36h), or a date or time in UTC (2026-03-31, 2026-03-31T08:00)")
	flags.StringSliceVar(&f.filter.Users, "user", nil, "only the jobs of these users")
	flags.StringSliceVar(&f.filter.Queues, "queue", nil, "only the jobs of these queues, and of the queues under them")
	flags.BoolVar(&f.json, "json", false, "print every job and the findings as JSON")
	flags.BoolVar(&f.csv, "csv", false, "print every job as CSV")
	flags.StringVar(&f.html, "html", "", "also write a report to this `FILE`, readable only by you")
	flags.BoolVar(&f.redact, "redact", false, "replace the names of jobs, users, queues, hosts and files with labels")
	cmd.MarkFlagsMutuallyExclusive("json", "csv")
	return cmd
}

func (f *historyFlags) run(cmd *cobra.Command, paths []string) (err error) {
	if cmd.Flags().Changed("since") {
		if f.filter.Since, err = audit.ParseSince(f.since, time.Now()); err != nil {
			return fmt.Errorf("--since is %q: %w", f.since, err)
		}
	}
	var page *audit.HTMLFile
	if f.html != "" {
		if page, err = audit.CreateHTMLFile(f.html); err != nil {
			return err
		}
		defer page.Close()
	}
	var rows audit.RowWriter
	if f.json {
		rows = audit.NewJSONWriter(cmd.OutOrStdout())
	} else if f.csv {
		rows = audit.NewCSVWriter(cmd.OutOrStdout())
	}

	report, scanErr := f.scan(cmd, paths, rows)
	if scanErr != nil && !errors.Is(scanErr, audit.ErrPartial) {
		return scanErr
	}
	if rows != nil {
		err = rows.Finish(report)
	} else {
		err = report.WriteText(cmd.OutOrStdout())
	}
	if report.Summary.Jobs == 0 && !f.filter.IsZero() {
		cmd.PrintErrln("warning: no job matches --since, --user and --queue as given")
	}
	if page != nil {
		err = errors.Join(err, page.Write(report))
	}
	return errors.Join(err, scanErr)
}

func (f *historyFlags) scan(cmd *cobra.Command, paths []string, rows audit.RowWriter) (*audit.Report, error) {
	site, err := f.site(paths)
	if err != nil {
		return nil, err
	}
	done := func() {}
	defer func() { done() }()
	scan := audit.Scan{Storage: storage.Options{Hadoop: site.Map()}, Filter: f.filter}
	if rows == nil || !term.IsTerminal(int(os.Stdout.Fd())) { // else the rows would run into the bar
		scan.OnFound = func(files int) { scan.OnFile, done = benchProgress("reading history", files) }
	}
	scan.OnProblem = func(problem audit.Problem) {
		if term.IsTerminal(int(os.Stderr.Fd())) {
			cmd.PrintErr(eraseLine)
		}
		cmd.PrintErrln("warning:", problem)
	}
	if rows != nil {
		scan.OnJob = rows.WriteJob
	}
	findings := audit.New(f.redact)
	if len(paths) == 0 {
		err = scan.Cluster(cmd.Context(), findings, site)
	} else {
		err = scan.Paths(cmd.Context(), findings, paths)
	}
	return findings.Report(), err
}

// site reads the site files only if they are needed, so that a slip in them does not stop an audit of local files.
func (f *historyFlags) site(paths []string) (*conf.Config, error) {
	if len(paths) == 0 && f.confDir.dir() == "" {
		return nil, errors.New("give a PATH to audit, or the cluster's configuration with --conf-dir or HADOOP_CONF_DIR")
	}
	onHDFS := slices.ContainsFunc(paths, func(text string) bool {
		path, _ := storage.ParsePath(text) // the scan reports a bad one
		return path.OnHDFS
	})
	if len(paths) == 0 || onHDFS && f.confDir.dir() != "" {
		return f.confDir.load()
	}
	return conf.Defaults(), nil
}
