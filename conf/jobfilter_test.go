package conf

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestFilteredJobGivesTheSameValuesForWantedKeys(t *testing.T) {
	wants := func(key string) bool { return key == "a" || key == "mapreduce.map.speculative" }
	filter := NewJobFilter(wants)
	property := rapid.Custom(func(t *rapid.T) string {
		pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "part") }
		return "<property><name>" + pick("a", " a ", "&#97;", "b", "c", "mapred.map.tasks.speculative.execution") + "</name>" +
			"<value>" + pick("1", "2", "${b}", "${c}", "two\nlines", "&lt;property&gt;") + "</value>" +
			pick("", "<final>true</final>", "<source>x</source>") + "</property>" + pick("\n", "\n", "\r\n", "")
	})
	rapid.Check(t, func(t *rapid.T) {
		text := "<configuration>\n" + strings.Join(rapid.SliceOfN(property, 0, 8).Draw(t, "properties"), "") + "</configuration>"
		whole, wholeErr := ReadJob(strings.NewReader(text), "job.xml")
		filtered, err := filter.Read(strings.NewReader(text), "job.xml")
		if wholeErr != nil || err != nil {
			t.Fatal(wholeErr, err)
		}
		for _, key := range []string{"a", "mapreduce.map.speculative"} {
			want, _ := whole.Lookup(key)
			if got, _ := filtered.Lookup(key); got != want || filtered.Origin(key) != whole.Origin(key) {
				t.Fatalf("%s = %q from %s, want %q from %s", key, got, filtered.Origin(key), want, whole.Origin(key))
			}
		}
	})
}
