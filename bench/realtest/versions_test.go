package realtest

import (
	"archive/zip"
	"flag"
	"maps"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"understudy/bench/cluster"
	"understudy/bench/maven"
	"understudy/bench/rig"
	"understudy/bench/workload"
	"understudy/bridge/plugin"
	"understudy/conf"
)

var (
	java8  = flag.String("java8", os.Getenv("JAVA8_HOME"), "the home of a JDK 8, for old Hadoops")
	java11 = flag.String("java11", os.Getenv("JAVA11_HOME"), "the home of a JDK 11, for old Hadoops")
)

// releases pairs each tested Hadoop with a JDK that it supports; nil is the machine's own.
var releases = []struct {
	version  string
	javaHome *string
}{{"2.10.2", java8}, {"3.3.6", java11}, {"3.4.3", java8}, {"3.5.0", nil}}

// The same bytes mean that every call links, even one that no test makes.
func TestThePluginCompilesToTheSameClassesAgainstEveryRelease(t *testing.T) {
	needLong(t)
	shipped := checksums(t, must(rig.PluginJar(t.Context(), os.Stderr))(t))
	for _, release := range releases {
		jar := must(maven.Jar(t.Context(), plugin.Sources, os.Stderr, maven.Property{Name: "hadoop.version", Value: release.version}))(t)
		if diff := cmp.Diff(shipped, checksums(t, jar)); diff != "" || len(shipped) == 0 {
			t.Errorf("against %s, of %d classes:\n%s", release.version, len(shipped), diff)
		}
	}
}

func checksums(t *testing.T, jar string) map[string]uint32 {
	archive := must(zip.OpenReader(jar))(t)
	defer archive.Close()
	sums := map[string]uint32{}
	for _, file := range archive.File {
		if strings.HasSuffix(file.Name, ".class") {
			sums[file.Name] = file.CRC32
		}
	}
	return sums
}

func TestOneJarServesEveryRelease(t *testing.T) {
	for _, release := range releases {
		t.Run(release.version, func(t *testing.T) {
			needLong(t)
			options := cluster.Options{
				Version:   release.version,
				Classpath: []string{must(rig.PluginJar(t.Context(), os.Stderr))(t)},
				Properties: map[string]string{
					conf.SpeculatorClassKey: conf.PluginClass,
					// Java 8 ignores the cluster's hosts file, and would ask DNS about any other address.
					"yarn.nodemanager.address":           "127.0.0.1:0",
					"yarn.nodemanager.localizer.address": "127.0.0.1:0",
					"yarn.nodemanager.webapp.address":    "127.0.0.1:0",
				},
			}
			if release.javaHome != nil {
				if options.JavaHome = *release.javaHome; options.JavaHome == "" {
					t.Skip("needs an older JDK: set JAVA8_HOME and JAVA11_HOME, or pass -java8 and -java11")
				}
			}
			runInstalledAndShipped(t, ownCluster(t, options))
		})
	}
}

// runInstalledAndShipped needs a cluster whose site files load the plugin.
func runInstalledAndShipped(t *testing.T, c *cluster.Cluster) {
	daemon := serve(t, c)
	submit := func(spec workload.Spec, properties map[string]string) *workload.Run {
		spec.Properties = daemon.plugin.Properties(spec.Properties)
		delete(spec.Properties, conf.SpeculatorClassKey)
		maps.Copy(spec.Properties, properties)
		return must(workload.Submit(t.Context(), c, spec))(t)
	}
	withReduces := stragglerJob()
	withReduces.Reduces, withReduces.ReduceTime = 3, 3*time.Second
	withReduces.Faults = append(withReduces.Faults, workload.Slow(workload.Reduce, 2, 0.02, 0.1))
	installed := submit(withReduces, nil)

	const classpathKey = "mapreduce.application.classpath"
	classpath, _ := must(conf.Load(c.ConfDir))(t).Lookup(classpathKey)
	shipped := submit(daemon.plugin.Attach(stragglerJob()), map[string]string{classpathKey: strings.TrimSuffix(classpath, ","+daemon.plugin.Jar)})
	uber := submit(workload.Spec{Maps: 2}, map[string]string{"mapreduce.job.ubertask.enable": "true"})

	result, log := awaitSuccess(t, installed), pluginLog(t, c, installed.JobID)
	requireWinningBackup(t, result, log, workload.Map, 1, byDaemon)
	requireWinningBackup(t, result, log, workload.Reduce, 2, byDaemon)
	result = awaitSuccess(t, shipped)
	requireWinningBackup(t, result, pluginLog(t, c, shipped.JobID), workload.Map, 1, byDaemon)
	awaitSuccess(t, uber)
	requireLine(t, must(c.AMLog(uber.JobID))(t), "Uberizing job")
	forbidLine(t, daemon.log(), `"msg":"job linked"`, uber.JobID)
	forbidLine(t, daemon.log(), "cannot read the ResourceManager")
	requireWinInHistory(t, c, installed.JobID)
}
