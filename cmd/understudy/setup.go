package main

import (
	"os"
	"path/filepath"
	"text/template"

	"github.com/spf13/cobra"

	"understudy/bench/rig"
	"understudy/bridge/setup"
)

var setupSteps = template.Must(template.New("steps").Parse(`Wrote the plugin's jar and four XML files to {{.Dir}}.
The link's certificate and key are in {{.Certificate}}; they stay on this host.

1. The daemon     Add daemon.xml's properties to understudy-site.xml, and run: understudy serve
                  The nodes will dial{{range .Daemons}} {{.}}{{end}}.
2. One job        hadoop jar JOB.jar MAIN -conf {{.Dir}}/one-job.xml ARGS...
3. Every job      Copy the jar to {{.NodeJar}} on every node. Then add clients.xml's
                  properties to mapred-site.xml on the hosts that submit jobs.
   To roll back   Add roll-back.xml's property to {{.RollBackTo}} on every node.

Check each step with: understudy doctor
`))

func setupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "setup",
		Short: "Write the plugin's jar, the link's certificate and the XML to paste",
		Long: "Write the plugin's jar, the link's certificate and the XML to paste, for one job and for the\n" +
			"whole cluster. Run it on the daemon's host, as the daemon's user. It changes no file of the cluster.",
		Args: cobra.NoArgs,
	}
	confDir := addConfDirFlag(cmd)
	var options setup.Options
	cmd.Flags().StringVar(&options.Dir, "out", "understudy-setup", "folder to write to")
	cmd.Flags().StringVar(&options.Host, "host", "", "name by which the nodes reach the daemon (default: this host's)")
	cmd.Flags().StringVar(&options.NodeJar, "node-jar", "/opt/understudy/"+setup.JarFile, "where the jar will be on every node")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		site, settings, err := confDir.loadSettings()
		if err != nil {
			return err
		}
		if options.Jar, err = pluginJar(cmd); err != nil {
			return err
		}
		result, err := setup.Write(site, settings, options)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(cmd.OutOrStdout(), result)
		}
		return setupSteps.Execute(cmd.OutOrStdout(), result)
	}
	return cmd
}

// pluginJar prefers a package's own jar, so that an installed copy needs no JDK.
func pluginJar(cmd *cobra.Command) (string, error) {
	if binary, err := os.Executable(); err == nil {
		packaged := filepath.Join(filepath.Dir(binary), "..", "share", "understudy", setup.JarFile)
		if _, err := os.Stat(packaged); err == nil {
			return packaged, nil
		}
	}
	return rig.PluginJar(cmd.Context(), cmd.ErrOrStderr())
}
