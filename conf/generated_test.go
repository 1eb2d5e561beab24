package conf

import (
	"encoding/xml"
	"fmt"
	"maps"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// compareReaders returns whether the scanner took the text, and how it then
// differs from the parser.
func compareReaders(text string) (scanned bool, err error) {
	slow := &Config{values: map[string]value{}}
	err = parse(slow, text, "job.xml", nil)
	slow.Map() // expansion must end, whatever the text
	fast, scanned := scanGenerated(text, "job.xml")
	switch {
	case !scanned:
		return false, nil
	case err == nil && !maps.Equal(fast.values, slow.values):
		err = fmt.Errorf("scanner: %v\nparser: %v", fast.values, slow.values)
	}
	return true, err
}

func TestWrittenPropertiesReadBackByBothReaders(t *testing.T) {
	text := rapid.StringOfN(rapid.RuneFrom([]rune("ab <>&'\"]\n\r\té𝄞")), 0, 8, -1)
	rapid.Check(t, func(t *rapid.T) {
		var file strings.Builder
		want, final := map[string]string{}, map[string]bool{}
		for range rapid.IntRange(0, 8).Draw(t, "properties") {
			key := rapid.SampledFrom([]string{"a", "b", "fs.default.name", "fs.defaultFS"}).Draw(t, "key")
			value, isFinal := text.Draw(t, "value"), rapid.Bool().Draw(t, "final")
			fmt.Fprintf(&file, "<property><name>%s</name><value>", key)
			_ = xml.EscapeText(&file, []byte(value))
			fmt.Fprintf(&file, "</value><final>%v</final><source>job.xml</source></property>\n", isFinal)
			if key = currentName(key); !final[key] && value != "" {
				want[key] = trim(value)
			}
			final[key] = final[key] || isFinal
		}
		if scanned, err := compareReaders(site(file.String())); !scanned || err != nil {
			t.Fatalf("scanned = %v: %v", scanned, err)
		}
		if c, err := ReadJob(strings.NewReader(site(file.String())), "job.xml"); err != nil || !maps.Equal(c.Map(), want) {
			t.Fatalf("got %v, %v; want %q", c, err, want)
		}
	})
}

func FuzzReadJob(f *testing.F) {
	f.Add(site(property("a", "${b}&lt;\r\n"), property("b", "${a}é"), "<property><name>c</name><value/><source>x</source></property>"))
	f.Add("<?xml version='1.0' encoding='latin1'?>" + site(`<property name="a" value="${env.A:-b}"/>`, include("a", "<fallback/>")))
	f.Add("\xff\xfe<\x00a\x00/\x00>\x00")
	f.Fuzz(func(t *testing.T, data string) {
		if text, err := readText(strings.NewReader(data)); err == nil {
			if _, err := compareReaders(text); err != nil {
				t.Error(err)
			}
		}
	})
}
