package secure

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxProfileFiles ends a loop of includes.
const maxProfileFiles = 200

// aesTypes are the ciphers offered, in the order that old JDKs can follow.
var aesTypes = []int32{
	etypeID.AES256_CTS_HMAC_SHA1_96, etypeID.AES128_CTS_HMAC_SHA1_96,
	etypeID.AES256_CTS_HMAC_SHA384_192, etypeID.AES128_CTS_HMAC_SHA256_128,
}

// includable is MIT's rule for the files of an includedir, which skips editors' backups.
var includable = regexp.MustCompile(`^([\w-]+|[^.].*\.conf)$`)

var lineEnd = regexp.MustCompile(`\r\n?|\n`)

// A profile is the little that a login needs of krb5.conf. gokrb5's own parser
// skips includes, and fails or panics on lines that common systems ship.
type profile struct {
	*config.Config
	cacheName string

	libDefaults map[string]string
	filesRead   int
}

// readProfile reads the named file, or else those that MIT's tools would.
func readProfile(path string) (*profile, error) {
	p := newProfile()
	for _, file := range filepath.SplitList(cmp.Or(path, os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf")) {
		if _, err := os.Stat(file); path == "" && errors.Is(err, fs.ErrNotExist) {
			continue // DNS may know the KDC
		}
		if err := p.readFile(file); err != nil {
			return nil, fmt.Errorf("cannot read the Kerberos configuration: %w", err)
		}
	}
	p.applyLibDefaults()
	return p, nil
}

func newProfile() *profile { return &profile{Config: config.New(), libDefaults: map[string]string{}} }

func (p *profile) readFile(path string) error {
	if p.filesRead++; p.filesRead > maxProfileFiles {
		return fmt.Errorf("%s: more than the limit of %d included files", path, maxProfileFiles)
	}
	data, err := os.ReadFile(path)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err != nil {
		return err
	}
	return p.parse(string(data), path, p.include)
}

func (p *profile) include(path string, isDir bool) error {
	if !isDir {
		return p.readFile(path)
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if err == nil && !entry.IsDir() && includable.MatchString(entry.Name()) {
			err = p.readFile(filepath.Join(path, entry.Name()))
		}
	}
	return err
}

func (p *profile) parse(text, path string, include func(path string, isDir bool) error) error {
	var place []string // the section, then each open brace's name
	for number, line := range lineEnd.Split(text, -1) {
		line = strings.TrimSpace(line)
		key, value, isRelation := strings.Cut(line, "=")
		key, value = strings.TrimRight(key, "* \t"), strings.TrimSpace(value)
		switch words := strings.Fields(line); {
		case line == "" || line[0] == '#' || line[0] == ';' || line == "{":
		case !isRelation && (words[0] == "include" || words[0] == "includedir"):
			if err := include(strings.TrimSpace(line[len(words[0]):]), words[0] == "includedir"); err != nil {
				return err
			}
		case line[0] == '[':
			section, _, _ := strings.Cut(line[1:], "]")
			place = []string{strings.ToLower(strings.TrimSpace(section))}
		case place == nil: // MIT ignores all that precedes the first section
		case line[0] == '}' && len(place) > 1:
			place = place[:len(place)-1]
		case !isRelation:
			// The line is not quoted: the file may be a keytab, named by mistake.
			return fmt.Errorf("%s:%d: expected key = value", path, number+1)
		case value == "" || value[0] == '{':
			place = append(place, key)
		default:
			p.set(place, strings.ToLower(key), strings.Trim(strings.Fields(value)[0], `"`))
		}
	}
	return nil
}

// set follows MIT: a key's first value wins, and KDCs add up.
func (p *profile) set(place []string, key, value string) {
	switch {
	case len(place) == 1 && place[0] == "libdefaults":
		p.libDefaults[key] = cmp.Or(p.libDefaults[key], value)
	case len(place) == 1 && place[0] == "domain_realm":
		p.DomainRealm[key] = cmp.Or(p.DomainRealm[key], value)
	case len(place) == 2 && place[0] == "realms" && key == "kdc":
		p.addKDC(place[1], value)
	}
}

func (p *profile) addKDC(realm, address string) {
	address = strings.TrimPrefix(strings.TrimPrefix(address, "tcp/"), "udp/")
	if _, _, err := net.SplitHostPort(address); err != nil {
		address = net.JoinHostPort(strings.Trim(address, "[]"), "88")
	}
	i := slices.IndexFunc(p.Realms, func(r config.Realm) bool { return r.Realm == realm })
	if i < 0 {
		i, p.Realms = len(p.Realms), append(p.Realms, config.Realm{Realm: realm})
	}
	p.Realms[i].KDC = append(p.Realms[i].KDC, address)
}

func (p *profile) applyLibDefaults() {
	p.cacheName = p.libDefaults["default_ccache_name"]
	defaults := &p.LibDefaults
	defaults.DefaultTGSEnctypeIDs = aesTypes
	defaults.DNSLookupKDC = !slices.Contains([]string{"false", "no", "n", "nil", "off", "0"}, strings.ToLower(p.libDefaults["dns_lookup_kdc"]))
	if limit, err := strconv.Atoi(p.libDefaults["udp_preference_limit"]); err == nil {
		defaults.UDPPreferenceLimit = max(limit, 1) // to gokrb5 only 1 means TCP alone
	}
	if seconds, err := strconv.Atoi(p.libDefaults["clockskew"]); err == nil {
		defaults.Clockskew = time.Duration(seconds) * time.Second
	}
}
