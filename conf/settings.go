package conf

import "time"

// The keys that make a job load the plugin and find its daemon, and the plugin's class.
const (
	DaemonsKey         = "understudy.plugin.daemons"
	FingerprintsKey    = "understudy.plugin.fingerprints"
	SpeculatorClassKey = "yarn.app.mapreduce.am.job.speculator.class"
	PluginClass        = "understudy.plugin.UnderstudySpeculator"
)

// Settings are Understudy's own keys, parsed and checked.
type Settings struct {
	Policy   string // "adaptive" or "hadoop"
	StateDir string // "" stands for the default: see StatePath
	Link     LinkSettings
	YARN     YARNSettings
	History  HistorySettings
	Watch    WatchSettings
	Web      WebSettings
	Job      JobSettings

	Kerberos KerberosSettings
	CAFile   string
}

// LinkSettings govern the daemon's end of the link to plugins.
type LinkSettings struct {
	Listen      string // host:port
	Lease       time.Duration
	Certificate string // a PEM file; "" for one that the daemon makes in StateDir
	MaxPerHost  int
	CheckHost   bool   // on a cluster without Kerberos
	ProofDir    string // on the default file system of a cluster with Kerberos
}

// YARNSettings govern how the ResourceManager is polled.
type YARNSettings struct {
	PollInterval time.Duration
}

// HistorySettings govern learning from finished jobs.
type HistorySettings struct {
	Enabled      bool
	PollInterval time.Duration
	Window       time.Duration
	MaxJobs      int
}

// WatchSettings govern watching jobs that have no plugin.
type WatchSettings struct {
	Enabled      bool
	PollInterval time.Duration
	// Both budgets are requests in any one minute.
	RequestsPerAM int
	RequestsInAll int
	MaxTasks      int
}

// JobSettings are the site's values of the keys that the plugin reads. Each job
// may set its own.
type JobSettings struct {
	Daemons       []string // host:port
	Fingerprints  []string // lower-case hexadecimal
	BatchInterval time.Duration
	// A level is "auto", "full", "cautious" or "none".
	MapLevel, ReduceLevel string
	SingleTask            bool
}

var levelNames = oneOf("auto", "full", "cautious", "none")

// settingTable drives parsing, defaults, `conf show` and spelling advice. A
// test holds docs/settings.md to it.
var settingTable = []setting{
	define("understudy.policy", "adaptive", oneOf("adaptive", "hadoop"),
		func(s *Settings) *string { return &s.Policy }),
	define("understudy.state-dir", "", absolutePath,
		func(s *Settings) *string { return &s.StateDir }),
	define("understudy.link.listen", "127.0.0.1:8765", listenAddress,
		func(s *Settings) *string { return &s.Link.Listen }),
	define("understudy.link.lease", "5s", durationIn("500ms", "60s"),
		func(s *Settings) *time.Duration { return &s.Link.Lease }),
	define("understudy.link.certificate", "", absolutePath,
		func(s *Settings) *string { return &s.Link.Certificate }),
	define("understudy.link.max-per-host", "500", intIn(1, 20_000),
		func(s *Settings) *int { return &s.Link.MaxPerHost }),
	define("understudy.link.check-host", "true", parseBool,
		func(s *Settings) *bool { return &s.Link.CheckHost }),
	define("understudy.link.proof-dir", "/tmp", absolutePath,
		func(s *Settings) *string { return &s.Link.ProofDir }),
	define("understudy.yarn.poll-interval", "5s", durationIn("100ms", "1h"),
		func(s *Settings) *time.Duration { return &s.YARN.PollInterval }),

	define("understudy.history.enabled", "true", parseBool,
		func(s *Settings) *bool { return &s.History.Enabled }),
	define("understudy.history.poll-interval", "30s", durationIn("100ms", "1d"),
		func(s *Settings) *time.Duration { return &s.History.PollInterval }),
	define("understudy.history.window", "168h", durationIn("1m", "3650d"),
		func(s *Settings) *time.Duration { return &s.History.Window }),
	define("understudy.history.max-jobs", "2000", intIn(0, 1_000_000),
		func(s *Settings) *int { return &s.History.MaxJobs }),

	define("understudy.watch.enabled", "true", parseBool,
		func(s *Settings) *bool { return &s.Watch.Enabled }),
	define("understudy.watch.poll-interval", "10s", durationIn("100ms", "1h"),
		func(s *Settings) *time.Duration { return &s.Watch.PollInterval }),
	define("understudy.watch.requests-per-am", "60", intIn(10, 6000),
		func(s *Settings) *int { return &s.Watch.RequestsPerAM }),
	define("understudy.watch.requests-in-all", "600", intIn(10, 60_000),
		func(s *Settings) *int { return &s.Watch.RequestsInAll }),
	define("understudy.watch.max-tasks", "20000", intIn(1, 200_000),
		func(s *Settings) *int { return &s.Watch.MaxTasks }),

	define(keyKeytab, "", anyText, func(s *Settings) *string { return &s.Kerberos.Keytab }),
	define(keyPrincipal, "", anyText, func(s *Settings) *string { return &s.Kerberos.Principal }),
	define(keyKrb5Conf, "", anyText, func(s *Settings) *string { return &s.Kerberos.Config }),
	define(CAFileKey, "", anyText, func(s *Settings) *string { return &s.CAFile }),

	define("understudy.web.enabled", "true", parseBool, func(s *Settings) *bool { return &s.Web.Enabled }),
	define("understudy.web.listen", "127.0.0.1:8766", listenAddress, func(s *Settings) *string { return &s.Web.Listen }),
	define("understudy.web.sign-in", "auto", oneOf("auto", "always"), func(s *Settings) *string { return &s.Web.SignIn }),
	define("understudy.web.certificate", "", absolutePath, func(s *Settings) *string { return &s.Web.Certificate }),
	define("understudy.web.token-file", "", absolutePath, func(s *Settings) *string { return &s.Web.TokenFile }),
	define("understudy.web.keytab", "", absolutePath, func(s *Settings) *string { return &s.Web.Keytab }),

	define(DaemonsKey, "127.0.0.1:8765", addressList,
		func(s *Settings) *[]string { return &s.Job.Daemons }),
	define(FingerprintsKey, "", fingerprintList,
		func(s *Settings) *[]string { return &s.Job.Fingerprints }),
	define("understudy.plugin.batch-interval", "1s", durationIn("100ms", "60s"),
		func(s *Settings) *time.Duration { return &s.Job.BatchInterval }),
	define("understudy.map.level", "auto", levelNames,
		func(s *Settings) *string { return &s.Job.MapLevel }),
	define("understudy.reduce.level", "auto", levelNames,
		func(s *Settings) *string { return &s.Job.ReduceLevel }),
	define("understudy.single-task", "false", parseBool,
		func(s *Settings) *bool { return &s.Job.SingleTask }),
}
