// Package setup writes what an operator installs: the plugin's jar, and the
// XML that rolls it out and back. It changes no file of the cluster.
package setup

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"understudy/bridge/daemon"
	"understudy/bridge/link"
	"understudy/conf"
)

// The files that Write makes.
const (
	JarFile      = "understudy-plugin.jar"
	DaemonFile   = "daemon.xml"
	OneJobFile   = "one-job.xml"
	ClientsFile  = "clients.xml"
	RollBackFile = "roll-back.xml"
)

// ClasspathKey is read by the submitting client, so it travels with the plugin's class.
const ClasspathKey = "mapreduce.application.classpath"

const (
	frameworkKey     = "mapreduce.application.framework.path"
	defaultClasspath = "$HADOOP_MAPRED_HOME/share/hadoop/mapreduce/*,$HADOOP_MAPRED_HOME/share/hadoop/mapreduce/lib/*"
	stockSpeculator  = "org.apache.hadoop.mapreduce.v2.app.speculate.DefaultSpeculator"
)

// Options say where things go.
type Options struct {
	Dir     string // for the files
	Jar     string // the built plugin
	NodeJar string // where the operator will put it on every node
	Host    string // by which the nodes reach the daemon; this host's name if empty
}

// A Result says what was written.
type Result struct {
	Dir         string   `json:"dir"`
	NodeJar     string   `json:"node_jar"`
	Daemons     []string `json:"daemons"`
	Certificate string   `json:"certificate"`
	Fingerprint string   `json:"fingerprint"`
	// RollBackTo is the file on the nodes that RollBackFile's setting goes in.
	RollBackTo string `json:"roll_back_to"`
}

type property struct {
	Name  string `xml:"name"`
	Value string `xml:"value"`
	Final bool   `xml:"final,omitempty"`
}

type siteFile struct {
	XMLName    xml.Name   `xml:"configuration"`
	Comment    string     `xml:",comment"`
	Properties []property `xml:"property"`
}

// Write makes the files, and the link's certificate if there is none yet.
func Write(site *conf.Config, settings conf.Settings, options Options) (Result, error) {
	if !path.IsAbs(options.NodeJar) || path.Ext(options.NodeJar) != ".jar" || strings.ContainsAny(options.NodeJar, ",:$\"` \t\n") {
		return Result{}, fmt.Errorf("%q cannot go on a class path: expected an absolute path that ends in .jar, with no space, comma, colon, quote or $", options.NodeJar)
	}
	result := Result{NodeJar: options.NodeJar, RollBackTo: "mapred-site.xml"}
	var err error
	if result.Dir, err = filepath.Abs(options.Dir); err != nil {
		return Result{}, err
	}
	listen, address, err := addresses(site, settings, options.Host)
	if err != nil {
		return Result{}, err
	}
	certificate, err := daemon.Certificate(settings)
	if err != nil {
		return Result{}, err
	}
	result.Certificate, _ = settings.CertificatePath() // Certificate has found it
	result.Fingerprint = link.Fingerprint(certificate)
	// Daemons that the clients already know stay, so a second one is set up like the first.
	result.Daemons = []string{address}
	if site.Written(conf.DaemonsKey) != "" {
		result.Daemons = including(settings.Job.Daemons, address)
	}
	classpath := including(strings.Split(cmp.Or(site.Written(ClasspathKey), defaultClasspath), ","), options.NodeJar)
	if site.Written(frameworkKey) != "" {
		// A tarball's AM may read no site file of the node, so it is given a folder to find one in.
		folder := path.Dir(options.NodeJar)
		classpath, result.RollBackTo = including(classpath, folder), path.Join(folder, "mapred-site.xml")
	}
	plugin := []property{
		{Name: conf.SpeculatorClassKey, Value: conf.PluginClass},
		{Name: conf.DaemonsKey, Value: strings.Join(result.Daemons, ",")},
		{Name: conf.FingerprintsKey, Value: strings.Join(including(settings.Job.Fingerprints, result.Fingerprint), ",")},
	}
	return result, writeFiles(result.Dir, options.Jar, map[string]siteFile{
		DaemonFile: {
			Comment:    " For understudy-site.xml on the daemon's host. ",
			Properties: []property{{Name: "understudy.link.listen", Value: listen}, {Name: "understudy.state-dir", Value: stateDir(settings)}},
		},
		OneJobFile: {
			Comment:    " For one job: -conf one-job.xml. A job that passes -libjars replaces tmpjars, and must list the plugin's jar there too. ",
			Properties: append(slices.Clip(plugin), property{Name: "tmpjars", Value: fileURL(filepath.Join(result.Dir, JarFile))}),
		},
		ClientsFile: {
			Comment: " For mapred-site.xml on the hosts that submit jobs, once the jar is on every node. Keep these together, and out of" +
				" the NodeManagers' own files: a job that gets the class without the class path cannot start. ",
			Properties: append(slices.Clip(plugin), property{Name: ClasspathKey, Value: strings.Join(classpath, ",")}),
		},
		RollBackFile: {
			Comment:    " For every node. New jobs then use Hadoop's speculator, whatever their clients say. ",
			Properties: []property{{Name: conf.SpeculatorClassKey, Value: stockSpeculator, Final: true}},
		},
	})
}

// addresses returns where the daemon must listen for the nodes, and how they reach it.
func addresses(site *conf.Config, settings conf.Settings, host string) (listen, address string, err error) {
	listenHost, port, _ := net.SplitHostPort(settings.Link.Listen) // the settings have checked it
	if port == "0" {
		return "", "", errors.New("understudy.link.listen has port 0, but jobs need a fixed port")
	}
	if site.Written("understudy.link.listen") == "" {
		listenHost = "0.0.0.0"
	}
	if host == "" && listenHost != "" && !net.ParseIP(listenHost).IsUnspecified() {
		host = listenHost
	}
	if host == "" {
		if host, err = os.Hostname(); err != nil {
			return "", "", fmt.Errorf("pass --host: %w", err)
		}
	}
	if net.ParseIP(host) == nil && strings.ContainsAny(host, ":/, \t\n$") {
		return "", "", fmt.Errorf("%q is not a host: expected a name or an address, with no port", host)
	}
	return net.JoinHostPort(listenHost, port), net.JoinHostPort(host, port), nil
}

// stateDir is written out so that the daemon finds the same certificate, whoever starts it.
func stateDir(settings conf.Settings) string {
	dir, _ := settings.StatePath("") // empty, and so the default, if there is no home
	return dir
}

func fileURL(name string) string { return (&url.URL{Scheme: "file", Path: name}).String() }

// including returns a trimmed list that has the entry, last if it is new.
func including(list []string, entry string) []string {
	var trimmed []string
	for _, each := range list {
		if each = strings.TrimSpace(each); each != "" {
			trimmed = append(trimmed, each)
		}
	}
	if slices.Contains(trimmed, entry) {
		return trimmed
	}
	return append(trimmed, entry)
}

func writeFiles(dir, jar string, files map[string]siteFile) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for name, file := range files {
		text, err := xml.MarshalIndent(file, "", "  ")
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, name), []byte(xml.Header+string(text)+"\n"), 0o644); err != nil {
			return err
		}
	}
	content, err := os.ReadFile(jar)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, JarFile), content, 0o644)
}
