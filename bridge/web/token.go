package web

import (
	"cmp"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"understudy/conf"
)

// shortestToken makes guessing hopeless, so that attempts need no limit.
const shortestToken = 20

// A tokenFile is read at each use, so that a new token needs no restart.
type tokenFile string

// newTokenFile makes one in the state folder unless the settings name one.
func newTokenFile(settings conf.Settings) (tokenFile, error) {
	path := settings.Web.TokenFile
	if path == "" {
		var err error
		if path, err = settings.StatePath("web-token"); err != nil {
			return "", err
		}
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			if err := os.WriteFile(path, []byte(rand.Text()+"\n"), 0o600); err != nil {
				return "", fmt.Errorf("cannot make the dashboard's token: %w", err)
			}
		}
	}
	_, err := tokenFile(path).read()
	return tokenFile(path), err
}

func (f tokenFile) read() (string, error) {
	const anyoneMayUse = 0o006
	info, statErr := os.Stat(string(f))
	data, err := os.ReadFile(string(f))
	if err != nil || statErr != nil {
		return "", fmt.Errorf("understudy.web.token-file: %w", cmp.Or(err, statErr))
	}
	if info.Mode()&anyoneMayUse != 0 {
		return "", fmt.Errorf("every user of this host can read or change the dashboard's token: run chmod o-rw %s", f)
	}
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), string(data)) // what it cannot decode is too short
	words := strings.Fields(text)
	if len(words) != 1 || len(words[0]) < shortestToken {
		return "", fmt.Errorf("%s must hold only the dashboard's token: one word of %d characters or more", f, shortestToken)
	}
	return words[0], nil
}

func (f tokenFile) matches(offered string) (bool, error) {
	token, err := f.read()
	return err == nil && subtle.ConstantTimeCompare([]byte(token), []byte(strings.TrimSpace(offered))) == 1, err
}
