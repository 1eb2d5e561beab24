package conf

// hadoopDefaults are the entries of Hadoop's *-default.xml, which live inside
// its jars, that Understudy reads or that site files commonly refer to.
var hadoopDefaults = map[string]string{
	"fs.defaultFS":                    "file:///",
	"hadoop.tmp.dir":                  "/tmp/hadoop-${user.name}",
	"hadoop.security.authentication":  "simple",
	"hadoop.http.authentication.type": "simple",
	"hadoop.rpc.protection":           "authentication",

	"yarn.http.policy":                          "HTTP_ONLY",
	"yarn.resourcemanager.ha.enabled":           "false",
	"yarn.resourcemanager.hostname":             "0.0.0.0",
	"yarn.resourcemanager.webapp.address":       "${yarn.resourcemanager.hostname}:8088",
	"yarn.resourcemanager.webapp.https.address": "${yarn.resourcemanager.hostname}:8090",
	"yarn.nodemanager.hostname":                 "0.0.0.0",
	"yarn.timeline-service.hostname":            "0.0.0.0",

	"yarn.app.mapreduce.am.staging-dir":            "/tmp/hadoop-yarn/staging",
	"mapreduce.jobhistory.intermediate-done-dir":   "${yarn.app.mapreduce.am.staging-dir}/history/done_intermediate",
	"mapreduce.jobhistory.done-dir":                "${yarn.app.mapreduce.am.staging-dir}/history/done",
	"mapreduce.jobhistory.webapp.address":          "0.0.0.0:19888",
	"mapreduce.job.queuename":                      "default",
	"mapreduce.job.reduces":                        "1",
	"mapreduce.job.reduce.slowstart.completedmaps": "0.05",
	"mapreduce.job.speculative.slowtaskthreshold":  "1.0",

	keyMapSpeculative:    "true",
	keyReduceSpeculative: "true",
	keyMinimumAllowed:    "10",
	keyTotalCap:          "0.01",
	keyRunningCap:        "0.1",
	keyRetryAfterLaunch:  "15000",
	keyRetryAfterNothing: "1000",
	keyTaskTimeout:       "600000",
}

// renamedKeys maps deprecated names to current ones, for the keys that bear on
// speculation, on what a job is and how it is sized, and on its files.
var renamedKeys = map[string]string{
	"mapred.map.tasks.speculative.execution":         keyMapSpeculative,
	"mapred.reduce.tasks.speculative.execution":      keyReduceSpeculative,
	"mapred.speculative.execution.speculativeCap":    keyRunningCap,
	"mapred.speculative.execution.slowTaskThreshold": "mapreduce.job.speculative.slowtaskthreshold",
	"mapred.task.timeout":                            keyTaskTimeout,
	"mapred.map.max.attempts":                        "mapreduce.map.maxattempts",
	"mapred.reduce.max.attempts":                     "mapreduce.reduce.maxattempts",
	"mapred.max.tracker.failures":                    "mapreduce.job.maxtaskfailures.per.tracker",

	"user.name":                              "mapreduce.job.user.name",
	"mapred.job.name":                        "mapreduce.job.name",
	"mapred.job.queue.name":                  "mapreduce.job.queuename",
	"mapred.job.priority":                    "mapreduce.job.priority",
	"mapred.job.tracker":                     "mapreduce.jobtracker.address",
	"mapred.map.tasks":                       "mapreduce.job.maps",
	"mapred.job.map.memory.mb":               "mapreduce.map.memory.mb",
	"mapred.reduce.tasks":                    "mapreduce.job.reduces",
	"mapred.job.reduce.memory.mb":            "mapreduce.reduce.memory.mb",
	"mapred.reduce.slowstart.completed.maps": "mapreduce.job.reduce.slowstart.completedmaps",
	"mapred.reduce.parallel.copies":          "mapreduce.reduce.shuffle.parallelcopies",
	"mapred.max.reduce.failures.percent":     "mapreduce.reduce.failures.maxpercent",

	"io.sort.mb":                              "mapreduce.task.io.sort.mb",
	"io.sort.factor":                          "mapreduce.task.io.sort.factor",
	"io.sort.spill.percent":                   "mapreduce.map.sort.spill.percent",
	"mapred.map.child.java.opts":              "mapreduce.map.java.opts",
	"mapred.reduce.child.java.opts":           "mapreduce.reduce.java.opts",
	"mapred.reduce.child.env":                 "mapreduce.reduce.env",
	"mapred.map.child.env":                    "mapreduce.map.env",
	"mapred.compress.map.output":              "mapreduce.map.output.compress",
	"mapred.output.compress":                  "mapreduce.output.fileoutputformat.compress",
	"mapred.min.split.size":                   "mapreduce.input.fileinputformat.split.minsize",
	"mapred.max.split.size":                   "mapreduce.input.fileinputformat.split.maxsize",
	"mapred.inmem.merge.threshold":            "mapreduce.reduce.merge.inmem.threshold",
	"mapred.job.reduce.input.buffer.percent":  "mapreduce.reduce.input.buffer.percent",
	"mapred.job.shuffle.input.buffer.percent": "mapreduce.reduce.shuffle.input.buffer.percent",
	"mapred.job.shuffle.merge.percent":        "mapreduce.reduce.shuffle.merge.percent",

	"mapreduce.map.class":          "mapreduce.job.map.class",
	"mapreduce.combine.class":      "mapreduce.job.combine.class",
	"mapreduce.reduce.class":       "mapreduce.job.reduce.class",
	"mapreduce.partitioner.class":  "mapreduce.job.partitioner.class",
	"mapreduce.inputformat.class":  "mapreduce.job.inputformat.class",
	"mapreduce.outputformat.class": "mapreduce.job.outputformat.class",
	"mapred.lazy.output.format":    "mapreduce.output.lazyoutputformat.outputformat",
	"hadoop.pipes.executable":      "mapreduce.pipes.executable",

	"fs.default.name":             "fs.defaultFS",
	"dfs.umaskmode":               "fs.permissions.umask-mode",
	"dfs.df.interval":             "fs.df.interval",
	"dfs.federation.nameservices": "dfs.nameservices",
	"dfs.http.address":            "dfs.namenode.http-address",
	"dfs.https.address":           "dfs.namenode.https-address",
	"dfs.block.size":              "dfs.blocksize",
	"mapred.input.dir":            "mapreduce.input.fileinputformat.inputdir",
	"mapred.output.dir":           "mapreduce.output.fileoutputformat.outputdir",
	"mapred.local.dir":            "mapreduce.cluster.local.dir",
	"mapred.temp.dir":             "mapreduce.cluster.temp.dir",
	"mapred.system.dir":           "mapreduce.jobtracker.system.dir",
}

func currentName(key string) string {
	if renamed, ok := renamedKeys[key]; ok {
		return renamed
	}
	return key
}
