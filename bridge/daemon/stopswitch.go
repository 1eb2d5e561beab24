package daemon

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"understudy/conf"
)

// A StopSwitch is the path of a file. While it exists the daemon leaves every
// job to Hadoop's speculator, across restarts too.
type StopSwitch string

// NewStopSwitch returns the switch of the daemon that has these settings.
func NewStopSwitch(settings conf.Settings) (StopSwitch, error) {
	path, err := settings.StatePath("paused")
	return StopSwitch(path), err
}

func (s StopSwitch) makeFolder() error {
	if err := os.MkdirAll(filepath.Dir(string(s)), 0o700); err != nil {
		return fmt.Errorf("understudy.state-dir: %w", err)
	}
	return nil
}

// IsOn is also true if it cannot tell, since not acting is the safe side.
func (s StopSwitch) IsOn() bool {
	_, err := os.Lstat(string(s))
	return !errors.Is(err, fs.ErrNotExist)
}

// Set turns the switch on or off.
func (s StopSwitch) Set(on bool) error {
	if !on {
		return os.RemoveAll(string(s))
	}
	// A daemon makes its folder at start, so a missing one means another user's daemon.
	if _, err := os.Stat(filepath.Dir(string(s))); err != nil {
		return fmt.Errorf("no daemon keeps its state there; run as its user, or set understudy.state-dir: %w", err)
	}
	return os.WriteFile(string(s), nil, 0o600)
}
