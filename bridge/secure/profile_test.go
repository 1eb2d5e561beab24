package secure

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/jcmturner/gokrb5/v8/config"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

// shippedProfile has the lines of real systems on which gokrb5's parser fails.
const shippedProfile = `# Managed by hand.
[libdefaults]
 dns_canonicalize_hostname = fallback
 permitted_enctypes = DEFAULT, -rc4
 dns_lookup_kdc = off
 default_ccache_name = KEYRING:persistent:%{uid}
 default_ccache_name = FILE:/second

[realms]
 A.TEST = {
  kdc = one.a.test
  auth_to_local_names = {
   kdc = nobody
  }
  auth_to_local = RULE:[2:$1@$0](n{2}@.*)s/.*/hdfs/
  kdc = tcp/[::1]:750 # the spare
 }

[domain_realm]
 .a.test = A.TEST
`

func checkShipped(t rapid.TB, p *profile, err error) {
	if err != nil {
		t.Fatalf("%v", err)
	}
	if diff := cmp.Diff([]config.Realm{{Realm: "A.TEST", KDC: []string{"one.a.test:88", "[::1]:750"}}}, p.Realms); diff != "" {
		t.Fatalf("realms: %s", diff)
	}
	if p.LibDefaults.DNSLookupKDC || p.cacheName != "KEYRING:persistent:%{uid}" || p.ResolveRealm("rm.a.test") != "A.TEST" {
		t.Fatalf("profile = %+v, %q", p.Config, p.cacheName)
	}
}

func TestAProfileIsReadHoweverItWasSaved(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(shippedProfile)
	must(t, err)
	_, noComment, _ := strings.Cut(shippedProfile, "\n")
	for _, text := range []string{shippedProfile, wide, "\ufeff" + noComment, strings.ReplaceAll(shippedProfile, "= {", "=\n{")} {
		p, err := readProfile(write(t, "krb5.conf", text))
		checkShipped(t, p, err)
	}
}

func TestSpacingAndCommentsChangeNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		space := rapid.StringMatching(`[ \t]{0,3}`)
		var text strings.Builder
		for line := range strings.SplitSeq(shippedProfile, "\n") {
			line = strings.Replace(line, " = ", space.Draw(t, "before")+"="+space.Draw(t, "after"), 1)
			text.WriteString(space.Draw(t, "indent") + line + space.Draw(t, "trail"))
			text.WriteString(rapid.SampledFrom([]string{"\n", "\r\n", "\r", "\n\n", "\n; kdc = }\n"}).Draw(t, "end"))
		}
		p := newProfile()
		err := p.parse(text.String(), "krb5.conf", nil)
		p.applyLibDefaults()
		checkShipped(t, p, err)
	})
}

func TestIncludesAreFollowedAsMITDoes(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "site.conf"), shippedProfile)
	write(t, filepath.Join(dir, "site.conf.rpmsave"), "[realms]\nOLD = {\nkdc = old\n}")
	inner := write(t, "inner", "includedir "+dir)
	p, err := readProfile(write(t, "krb5.conf", "[libdefaults]\ninclude "+inner+"\nrdns = false"))
	checkShipped(t, p, err)

	write(t, inner, "include "+inner)
	_, err = readProfile(inner)
	wantError(t, err, "limit of 200")
	_, err = readProfile(write(t, "krb5.conf", "[realms]\n\nkdc one"))
	wantError(t, err, "krb5.conf:3: expected key = value")
	_, err = readProfile(filepath.Join(dir, "absent"))
	wantError(t, err, "absent: no such file")
}

func FuzzProfile(f *testing.F) {
	f.Add(shippedProfile)
	f.Fuzz(func(t *testing.T, text string) {
		p := newProfile()
		if err := p.parse(text, "krb5.conf", func(string, bool) error { return nil }); err != nil {
			wantError(t, err, "krb5.conf:")
		}
		for _, realm := range p.Realms {
			if len(realm.KDC) == 0 {
				t.Errorf("%q has no KDC", realm.Realm)
			}
		}
	})
}
