package watch

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"understudy/bridge/levels"
	"understudy/bridge/plugin"
	"understudy/bridge/recurrence"
	"understudy/bridge/yarn"
	"understudy/conf"
)

// These bound the work on one job's configuration, whose ${} can multiply its size.
const (
	maxKeysRead  = 2000
	maxBytesRead = 64 << 20
)

var sharedKeys = strings.Fields(plugin.SharedKeys)

// jobSettings are all that is kept of a job's configuration, which may hold passwords.
type jobSettings struct {
	shared    map[string]string // as a plugin would send them
	levels    [2]levels.Decision
	hasPlugin bool
}

// decodeSettings reads /jobs/{job}/conf.
func decodeSettings(body []byte, hasReduces bool) (jobSettings, error) {
	properties, err := yarn.DecodeList[struct{ Name, Value string }](body, "conf", "property")
	if err != nil {
		return jobSettings{}, err
	}
	if len(properties) == 0 {
		// Taken as all defaults, it would make any output look safe.
		return jobSettings{}, errors.New("the job's configuration is empty")
	}
	raw := make(map[string]string, len(properties))
	for _, property := range properties {
		raw[property.Name] = property.Value
	}
	return settingsOf(conf.JobFromMap(raw, "job.xml"), hasReduces)
}

func settingsOf(config *conf.Config, hasReduces bool) (jobSettings, error) {
	settings, forLevels := jobSettings{shared: map[string]string{}}, map[string]string{}
	keysRead, bytesRead := 0, 0
	for key := range config.Keys() {
		shared := slices.Contains(sharedKeys, key)
		if !shared && !levels.Reads(key) {
			continue
		}
		value, _ := config.Lookup(key)
		if key == conf.ViewACLKey {
			value, _ = config.Untrimmed(key)
		}
		if keysRead, bytesRead = keysRead+1, bytesRead+len(value); keysRead > maxKeysRead || bytesRead > maxBytesRead {
			return jobSettings{}, fmt.Errorf("the settings that bear on speculation pass the limit of %d keys or %d MiB", maxKeysRead, maxBytesRead>>20)
		}
		forLevels[key] = value
		if shared {
			settings.shared[key] = strings.Clone(value[:min(len(value), recurrence.MaxValueBytes)])
		}
	}
	settings.levels = levels.Of(forLevels, hasReduces)
	class, _ := config.Lookup(conf.SpeculatorClassKey)
	settings.hasPlugin = class == conf.PluginClass
	return settings, nil
}

// speculation leaves a bad value to the registry, which warns of it.
func (s *jobSettings) speculation() conf.Speculation {
	speculation, _ := conf.ReadSpeculation(func(key string) (string, bool) {
		value, ok := s.shared[key]
		return value, ok
	})
	return speculation
}
