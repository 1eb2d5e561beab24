package cluster

import (
	"encoding/xml"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const log4j = `log4j.rootLogger=INFO,console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.target=System.err
log4j.appender.console.layout=org.apache.log4j.PatternLayout
log4j.appender.console.layout.ConversionPattern=%d{ISO8601} %p %c{2}: %m%n
`

// anyPort is for the addresses that Hadoop passes around by itself.
const anyPort = "127.0.0.1:0"

// configure chooses the cluster's addresses and fills ConfDir.
func (c *Cluster) configure() error {
	properties, err := c.chooseAddresses()
	if err != nil {
		return err
	}
	for _, more := range []map[string]string{c.hdfsProperties(), c.yarnProperties(), c.mapReduceProperties(), c.security.properties} {
		maps.Copy(properties, more)
	}
	if c.options.HighAvailability {
		maps.Copy(properties, c.failoverProperties())
	}
	maps.Copy(properties, c.options.Properties)
	machine, err := os.Hostname()
	if err != nil {
		return err
	}
	// With this file no JVM asks DNS, and a node's name is its address, which resolves anywhere.
	hosts := "127.0.0.1 localhost\n127.0.0.1 " + machine + "\n"
	return errors.Join(c.writeConf("hosts", hosts), c.writeConf("log4j.properties", log4j), WriteSiteFiles(c.ConfDir, properties))
}

func (c *Cluster) writeConf(name, text string) error {
	return os.WriteFile(filepath.Join(c.ConfDir, name), []byte(text), 0o644)
}

// chooseAddresses sets the cluster's own address fields, and returns the properties that match.
func (c *Cluster) chooseAddresses() (map[string]string, error) {
	const yarn, nameNodeRPC = "yarn.resourcemanager.", "dfs.namenode.rpc-address"
	nameNodeWeb, yarnWeb, historyWeb := "dfs.namenode.http-address", yarn+"webapp.address", "mapreduce.jobhistory.webapp.address"
	if c.options.Secure {
		nameNodeWeb, yarnWeb, historyWeb = "dfs.namenode.https-address", yarn+"webapp.https.address", "mapreduce.jobhistory.webapp.https.address"
	}
	masters := c.masters(NameNode) // the ResourceManagers have the same ids
	keys := []string{"mapreduce.jobhistory.address", historyWeb}
	for _, m := range masters {
		for _, key := range []string{
			nameNodeRPC, nameNodeWeb, yarnWeb,
			yarn + "address", yarn + "admin.address", yarn + "scheduler.address", yarn + "resource-tracker.address",
		} {
			keys = append(keys, m.key(key))
		}
	}
	properties, err := freeAddresses(keys...)
	if err != nil {
		return nil, err
	}
	ofEach := func(key string) (addresses []string) {
		for _, m := range masters {
			addresses = append(addresses, properties[m.key(key)])
		}
		return addresses
	}
	for _, m := range masters {
		properties[m.key("dfs.namenode.name.dir")] = "file://" + c.nameDir(m)
	}
	c.nameNodes = ofEach(nameNodeRPC)
	c.NameNode = c.nameNodes[0]
	var errs [3]error
	c.NameNodeURL, errs[0] = c.webURL(NameNode, ofEach(nameNodeWeb)...)
	c.ResourceManagerURL, errs[1] = c.webURL(ResourceManager, ofEach(yarnWeb)...)
	c.HistoryURL, errs[2] = c.webURL("JobHistoryServer", properties[historyWeb])
	return properties, errors.Join(errs[:]...)
}

func (c *Cluster) hdfsProperties() map[string]string {
	return map[string]string{
		"fs.defaultFS":                      "hdfs://" + c.NameNode,
		"hadoop.tmp.dir":                    filepath.Join(c.Dir, "tmp"),
		"ipc.client.connect.retry.interval": "250",
		"ipc.client.connect.max.retries":    "40",
		"dfs.replication":                   "1",
		"dfs.datanode.hostname":             "127.0.0.1",
		"dfs.datanode.address":              anyPort,
		"dfs.datanode.ipc.address":          anyPort,
		"dfs.datanode.http.address":         anyPort,

		"dfs.namenode.redundancy.considerLoad":                         "false", // there is no other DataNode to prefer
		"dfs.client.block.write.locateFollowingBlock.initial.delay.ms": "50",
		"dfs.client.block.write.locateFollowingBlock.retries":          "10",
	}
}

func (c *Cluster) yarnProperties() map[string]string {
	return map[string]string{
		"yarn.application.classpath":                              c.ConfDir + "," + c.install.classpath(),
		"yarn.resourcemanager.hostname":                           "127.0.0.1",
		"yarn.resourcemanager.connect.retry-interval.ms":          "500",
		"yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": "200",
		"yarn.scheduler.minimum-allocation-mb":                    "128",

		"yarn.nodemanager.localizer.address":         "${yarn.nodemanager.hostname}:0",
		"yarn.nodemanager.webapp.address":            "${yarn.nodemanager.hostname}:0",
		"yarn.nodemanager.aux-services":              "mapreduce_shuffle",
		"yarn.nodemanager.resource.memory-mb":        "8192", // 16 containers
		"yarn.nodemanager.resource.cpu-vcores":       "16",
		"yarn.nodemanager.container-monitor.enabled": "false",
		"yarn.nodemanager.pmem-check-enabled":        "false",
		"yarn.nodemanager.vmem-check-enabled":        "false",

		"yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage": "100",

		"yarn.scheduler.capacity.root.queues":                 "default",
		"yarn.scheduler.capacity.root.default.capacity":       "100",
		"yarn.scheduler.capacity.maximum-am-resource-percent": "0.5",
		"yarn.scheduler.capacity.node-locality-delay":         "-1",
		// One container a heartbeat spreads a job over the nodes.
		"yarn.scheduler.capacity.per-node-heartbeat.multiple-assignments-enabled": "false",
	}
}

func (c *Cluster) mapReduceProperties() map[string]string {
	// A container's own class path starts with its folder, and class-data
	// sharing needs Hadoop's jars to come first.
	jvm := strings.Join(c.jvmOptions(), " ") + " -cp " + c.install.classpath() + ":$CLASSPATH"
	return map[string]string{
		"mapreduce.framework.name":        "yarn",
		"mapreduce.application.classpath": strings.Join(append([]string{c.install.classpath()}, c.options.Classpath...), ","),
		"mapreduce.shuffle.port":          "0",

		"yarn.app.mapreduce.am.admin-command-opts": jvm,
		"yarn.app.mapreduce.am.command-opts":       "-Xmx384m",
		"yarn.app.mapreduce.am.resource.mb":        "512",
		"mapreduce.admin.map.child.java.opts":      jvm,
		"mapreduce.admin.reduce.child.java.opts":   jvm,
		"mapreduce.map.memory.mb":                  "512",
		"mapreduce.reduce.memory.mb":               "512",
		"mapreduce.task.io.sort.mb":                "8",

		"yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms": "250",
		"mapreduce.task.timeout.check-interval-ms":              "1000",
		"mapreduce.client.completion.pollinterval":              "500",
		"mapreduce.client.submit.file.replication":              "1",

		"mapreduce.jobhistory.admin.address":        anyPort,
		"mapreduce.jobhistory.move.interval-ms":     "2000",
		"mapreduce.jobhistory.always-scan-user-dir": "true",
	}
}

// freeAddresses gives each key a free port. They lie below the range that the
// kernel hands out, so no connection takes one before its daemon has started.
func freeAddresses(keys ...string) (map[string]string, error) {
	const first, count = 20000, 12000
	addresses := map[string]string{}
	for _, offset := range rand.Perm(count) {
		listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", first+offset))
		if err != nil {
			continue
		}
		addresses[keys[len(addresses)]] = listener.Addr().String()
		if err := listener.Close(); err != nil || len(addresses) == len(keys) {
			return addresses, err
		}
	}
	return nil, errors.New("cannot listen on 127.0.0.1 on any port from 20000 to 31999")
}

// WriteSiteFiles puts every property in the file where Hadoop looks for it.
func WriteSiteFiles(dir string, properties map[string]string) error {
	type property struct {
		Name  string `xml:"name"`
		Value string `xml:"value"`
	}
	type configuration struct {
		Properties []property `xml:"property"`
	}
	byFile := map[string][]property{}
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		byFile[siteFile(key)] = append(byFile[siteFile(key)], property{key, properties[key]})
	}
	for name, list := range byFile {
		text, err := xml.MarshalIndent(configuration{list}, "", "  ")
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, name), []byte(xml.Header+string(text)+"\n"), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func siteFile(key string) string {
	switch {
	case strings.HasPrefix(key, "dfs."):
		return "hdfs-site.xml"
	case strings.HasPrefix(key, "yarn.scheduler.capacity."):
		return "capacity-scheduler.xml"
	case strings.HasPrefix(key, "mapreduce."), strings.HasPrefix(key, "yarn.app.mapreduce."):
		return "mapred-site.xml"
	case strings.HasPrefix(key, "yarn."):
		return "yarn-site.xml"
	case strings.HasPrefix(key, "ssl.server."):
		return "ssl-server.xml"
	case strings.HasPrefix(key, "ssl.client."):
		return "ssl-client.xml"
	default:
		return "core-site.xml"
	}
}
