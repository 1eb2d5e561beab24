package conf

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
)

// StatePath returns the path of a file in the daemon's state folder, which may not exist yet.
func (s Settings) StatePath(name string) (string, error) {
	if dir := cmp.Or(s.StateDir, os.Getenv("STATE_DIRECTORY")); dir != "" {
		return filepath.Join(dir, name), nil
	}
	if dir := os.Getenv("XDG_STATE_HOME"); dir != "" {
		return filepath.Join(dir, "understudy", name), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("no state folder: set understudy.state-dir (%w)", err)
	}
	return filepath.Join(home, ".local", "state", "understudy", name), nil
}

// CertificatePath returns the path of the link's certificate and key.
func (s Settings) CertificatePath() (string, error) {
	if s.Link.Certificate != "" {
		return s.Link.Certificate, nil
	}
	return s.StatePath("link.pem")
}
