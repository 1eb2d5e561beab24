package history

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"understudy/bridge/levels"
	"understudy/bridge/recurrence"
	"understudy/bridge/storage"
	"understudy/conf"
)

// A job's whole configuration takes several times as long to read as its history.
var speculationKeys = conf.NewJobFilter(func(key string) bool {
	return levels.Reads(key) || strings.HasPrefix(key, "understudy.") || key == conf.SpeculatorClassKey ||
		slices.Contains(conf.SpeculationKeys, key) || slices.Contains(recurrence.ConfKeys(), key)
})

// ReadConf reads the job's _conf.xml, gzipped or not, from beside its history
// file: only the keys that bear on speculation, levels and recurrence. If there
// is none, the error wraps fs.ErrNotExist.
func ReadConf(client *storage.Client, historyFile storage.Path, jobID string) (*conf.Config, error) {
	// In a running job's staging folder, both names end in the master's attempt number.
	stem, _, _ := strings.Cut(historyFile.Base(), ".jhist")
	for _, name := range []string{jobID + "_conf.xml", jobID + "_conf.xml.gz", stem + "_conf.xml"} {
		if !strings.HasPrefix(name, jobID+"_") {
			continue
		}
		config, err := DecodeFile(client, historyFile.Sibling(name), func(r io.Reader) (*conf.Config, error) {
			return speculationKeys.Read(r, name)
		})
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil && !strings.HasPrefix(err.Error(), name):
			return nil, fmt.Errorf("%s: %w", name, err)
		default:
			return config, err
		}
	}
	return nil, fmt.Errorf("%s_conf.xml: %w", jobID, fs.ErrNotExist)
}
