package conf

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

type files map[string]string

func property(key, value string) string {
	return "<property><name>" + key + "</name><value>" + value + "</value></property>\n"
}

// site puts its first element on line 2.
func site(elements ...string) string {
	return "<configuration>\n" + strings.Join(elements, "") + "</configuration>\n"
}

func include(href, inside string) string {
	return `<xi:include xmlns:xi="http://www.w3.org/2001/XInclude" href="` + href + `">` + inside + "</xi:include>\n"
}

func core(elements ...string) files { return files{"core-site.xml": site(elements...)} }

// load writes the files, with DIR standing for their folder, and loads them.
func load(t *testing.T, contents files) (*Config, error) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range contents {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(strings.ReplaceAll(text, "DIR", dir)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Load(dir)
}

func mustLoad(t *testing.T, contents files) *Config {
	t.Helper()
	c, err := load(t, contents)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("error = %v, want %s", err, want)
	}
}

func TestKeysResolveByHadoopsRules(t *testing.T) {
	t.Setenv("CONF_SET", "set")
	t.Setenv("CONF_EMPTY", "")
	const unset = "(unset)"
	one, two := property("k", "1"), property("k", "2")
	for name, test := range map[string]struct {
		files files
		want  string
	}{
		"later file wins":        {files{"mapred-site.xml": site(one), "understudy-site.xml": site(two), "yarn-site.xml": site(one)}, "2"},
		"trimmed":                {core(property(" k\n", "\n a b\u00a0\t")), "a b\u00a0"},
		"empty keeps":            {core(one, property("k", "")), "1"},
		"blank overrides":        {core(one, property("k", " ")), ""},
		"empty attribute sets":   {core(one, `<property name="k" value=""/>`), ""},
		"final blocks":           {core(`<property name="k" value="1" final="true"/>`, two), "1"},
		"final with no value":    {core("<property><name>k</name><final>true</final></property>", two), unset},
		"final must be exact":    {core("<property><name>k</name><value>1</value><final>TRUE</final></property>", two), "2"},
		"comments and CDATA":     {core(property("k", "a<!-- x --><![CDATA[<b>]]>&amp;&#65;")), "a<b>&A"},
		"nested configuration":   {core(site(one)), "1"},
		"entity":                 {files{"core-site.xml": `<!DOCTYPE configuration [<!ENTITY e "x">]>` + site(property("k", "&e;y"))}, "xy"},
		"XML 1.1":                {files{"core-site.xml": `<?xml version='1.1'?>` + site(one)}, "1"},
		"old name, then new":     {core(property("k", "${fs.default.name}"), property("fs.default.name", "1"), property("fs.defaultFS", "2")), "2"},
		"new name, then old":     {core(property("k", "${fs.defaultFS}"), property("fs.defaultFS", "2"), property("fs.default.name", "1")), "1"},
		"variable from default":  {core(property("k", "${mapreduce.task.timeout}")), "600000"},
		"variables nest":         {core(property("k", "${a${b}}"), property("b", "1"), property("a1", "x")), "x"},
		"variable is untrimmed":  {core(property("k", "[${a}]"), property("a", " x ")), "[ x ]"},
		"unbound stops":          {core(property("k", "${a}${no}${a}"), property("a", "x")), "x${no}${a}"},
		"not a variable":         {core(property("k", "${}${a b}$${a}"), property("a", "x")), "${}${a b}$x"},
		"self-reference":         {core(property("k", "${a}${k}"), property("a", "x")), "${a}${k}"},
		"environment":            {core(property("k", "${env.CONF_SET}|${env.CONF_EMPTY:-a-b}|${env.CONF_EMPTY-c}|${env.CONF_NO-d}|${env.CONF_NO}")), "set|a-b||d|${env.CONF_NO}"},
		"include in order":       {files{"core-site.xml": site(one, include("a.xml", "")), "a.xml": site(two)}, "2"},
		"include beside":         {files{"core-site.xml": site(include("d/a.xml", "")), "d/a.xml": site(include("b.xml", "")), "d/b.xml": two}, "2"},
		"include absolute":       {files{"core-site.xml": site(include("DIR/a.xml", "")), "a.xml": site(two)}, "2"},
		"include file URL":       {files{"core-site.xml": site(include("file://DIR/a%20b.xml", "")), "a b.xml": site(two)}, "2"},
		"fallback taken":         {core(include("no.xml", "<xi:fallback>"+one+"</xi:fallback>")), "1"},
		"fallback left":          {files{"core-site.xml": site(include("a.xml", "<xi:fallback>"+one+"</xi:fallback>")), "a.xml": site(two)}, "2"},
		"other files are unread": {files{"hbase-site.xml": site(one)}, unset},
	} {
		t.Run(name, func(t *testing.T) {
			got, ok, err := mustLoad(t, test.files).Get("k")
			if !ok {
				got = unset
			}
			if got != test.want || err != nil {
				t.Errorf("k = %q, %v; want %q", got, err, test.want)
			}
		})
	}
}

func TestBrokenFilesAreNamedWithTheirLine(t *testing.T) {
	fanOut := files{"core-site.xml": site(strings.Repeat(include("a.xml", ""), 40)), "a.xml": site(strings.Repeat(include("b.xml", ""), 40)), "b.xml": site()}
	for want, contents := range map[string]files{
		"core-site.xml:1: the file holds no XML":                  {"core-site.xml": ""},
		"core-site.xml:3: not well-formed XML: element <value>":   core("\n<property><value></property>"),
		"core-site.xml:3: not well-formed XML: the file ends":     {"core-site.xml": "<?xml version='1.0'\n?>\n<configuration>"},
		"core-site.xml:2: not well-formed XML: an & that starts":  core(property("k", "a&secret")),
		"core-site.xml:2: not well-formed XML: invalid UTF-8":     core(property("k", "caf\xe9")),
		"core-site.xml:3: <property> stands after the end":        {"core-site.xml": site() + property("k", "1")},
		"core-site.xml:1: text outside <configuration>":           {"core-site.xml": "k=1"},
		"with nothing before it":                                  {"core-site.xml": "\n<?xml version='1.0'?>" + site()},
		`core-site.xml: line 1 declares the unknown encoding "x"`: {"core-site.xml": "<?xml version='1.0' encoding='x'?>" + site()},
		`core-site.xml:2: the included file "no.xml" does not`:    core(include("no.xml", "")),
		"a.xml:2: not well-formed":                                {"core-site.xml": site(include("a.xml", "")), "a.xml": site("<")},
		"core-site.xml includes itself":                           {"core-site.xml": site(include("a.xml", "")), "a.xml": site(include("core-site.xml", ""))},
		"only local files":                                        core(include("http://example.invalid/a.xml", "<xi:fallback/>")),
		"is not a regular file":                                   {"core-site.xml/x": ""},
		"limit of 1000 includes":                                  fanOut,
		"deeper than the limit":                                   core(strings.Repeat("<a>", 200)),
	} {
		_, err := load(t, contents)
		wantError(t, err, want)
	}
	_, err := Load(filepath.Join(t.TempDir(), "absent"))
	wantError(t, err, "absent: no such file")
}

func TestEndlessExpansionFailsOnlyItsKey(t *testing.T) {
	c := mustLoad(t, core(property("a", "${b}"), property("b", "${a}"), property("x", "x"),
		property("19", strings.Repeat("${x}", 19)), property("20", strings.Repeat("${x}", 20))))
	for _, key := range []string{"a", "20"} {
		_, _, err := c.Get(key)
		wantError(t, err, key+": needs 20 or more")
	}
	if all := c.Map(); all["a"] != "${b}" || all["19"] != strings.Repeat("x", 19) || all["fs.defaultFS"] != "file:///" {
		t.Errorf("a = %q, 19 = %q, fs.defaultFS = %q", all["a"], all["19"], all["fs.defaultFS"])
	}
}

func TestEveryEncodingGivesTheSameText(t *testing.T) {
	for _, test := range []struct {
		label    string
		encoding encoding.Encoding
		text     string
	}{
		{"UTF-8", unicode.UTF8BOM, "é𝄞"},
		{"utf8", unicode.UTF8, "é𝄞"},
		{"UTF-16", unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "é𝄞"},
		{"UTF-16", unicode.UTF16(unicode.BigEndian, unicode.UseBOM), "é𝄞"},
		{"UTF-16LE", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "é𝄞"},
		{"UTF-16BE", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), "é𝄞"},
		{"UTF-32", utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), "é𝄞"},
		{"UTF-32", utf32.UTF32(utf32.BigEndian, utf32.UseBOM), "é𝄞"},
		{"UTF-32LE", utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), "é𝄞"},
		{"US-ASCII", unicode.UTF8, "e"},
		{"ISO-8859-1", charmap.ISO8859_1, "é\u0080"},
		{"Cp1252", charmap.Windows1252, "é€"},
		{"KOI8-R", charmap.KOI8R, "я"},
		{"Shift_JIS", japanese.ShiftJIS, "表"},
		{"GB2312", simplifiedchinese.GBK, "中"},
		{"IBM037", charmap.CodePage037, "é["},
	} {
		data, err := test.encoding.NewEncoder().String(`<?xml version="1.0" encoding="` + test.label + "\"?>\r\n" + site(property("k", test.text)))
		if err != nil {
			t.Fatal(err)
		}
		c := mustLoad(t, files{"core-site.xml": data})
		if got, _ := c.Lookup("k"); got != test.text || c.Origin("k").Line != 3 {
			t.Errorf("%s: %q at %s, want %q at line 3", test.label, got, c.Origin("k"), test.text)
		}
	}
}

func TestAJobsFileReachesNothingOfTheDaemons(t *testing.T) {
	t.Setenv("CONF_SECRET", "secret")
	c, err := ReadJob(strings.NewReader(site(property("user.name", "ann"),
		property("k", "${user.name} ${env.CONF_SECRET-none} ${env.CONF_SECRET}"), property("home", "${user.home}"))), "job.xml")
	if err != nil {
		t.Fatal(err)
	}
	if all := c.Map(); all["k"] != "ann none ${env.CONF_SECRET}" || all["home"] != "${user.home}" || len(all) != 3 {
		t.Errorf("job = %q", all)
	}
	for want, file := range map[string]io.Reader{
		"job.xml:2: a job's configuration may not include": strings.NewReader(site(include("a.xml", ""))),
		"no known entity":                strings.NewReader(`<!DOCTYPE c [<!ENTITY e "x">]>` + site(property("k", "&e;"))),
		"job.xml: larger than the limit": strings.NewReader(strings.Repeat(" ", maxFileBytes+1)),
	} {
		_, err := ReadJob(file, "job.xml")
		wantError(t, err, want)
	}
}

func TestJobFromMapPrefersCurrentNames(t *testing.T) {
	all := JobFromMap(map[string]string{"mapred.reduce.tasks": "1", "mapreduce.job.reduces": "2", "mapred.job.name": " n${mapred.reduce.tasks}"}, "job").Map()
	if len(all) != 2 || all["mapreduce.job.name"] != "n2" {
		t.Errorf("job = %q", all)
	}
}
