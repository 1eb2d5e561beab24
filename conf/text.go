package conf

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// maxFileBytes is far above the few megabytes of the largest Hive and Pig jobs.
const maxFileBytes = 64 << 20

// wideEncodings are told by a file's first bytes (XML 1.0, appendix F), since
// their declaration is not readable as ASCII.
var wideEncodings = []struct {
	start    string
	encoding encoding.Encoding
}{
	{"\xff\xfe\x00\x00", utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)},
	{"<\x00\x00\x00", utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)},
	{"\x00\x00", utf32.UTF32(utf32.BigEndian, utf32.UseBOM)},
	{"\xff\xfe", unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)},
	{"<\x00", unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)},
	{"\xfe\xff", unicode.UTF16(unicode.BigEndian, unicode.UseBOM)},
	{"\x00<", unicode.UTF16(unicode.BigEndian, unicode.UseBOM)},
	{"\x4c\x6f\xa7\x94", charmap.CodePage037},
}

var declaration = regexp.MustCompile(`^<\?xml\s+version\s*=\s*["']1\.[01]["'](?:\s+encoding\s*=\s*["']([^"']*)["'])?[^<>]*\?>`)

// readText returns a document as UTF-8, without the XML declaration but with
// its lines where they were.
func readText(r io.Reader) (string, error) {
	var buffer bytes.Buffer
	if _, err := buffer.ReadFrom(io.LimitReader(r, maxFileBytes+1)); err != nil {
		return "", err
	}
	if buffer.Len() > maxFileBytes {
		return "", fmt.Errorf("larger than the limit of %d MiB", maxFileBytes>>20)
	}
	data := bytes.TrimPrefix(buffer.Bytes(), []byte("\ufeff"))
	source, err := encodingOf(data)
	if err != nil {
		return "", err
	}
	// UTF-8 is left alone, so that a bad byte is an error with a line number.
	if source != unicode.UTF8 {
		if data, err = source.NewDecoder().Bytes(data); err != nil {
			return "", err
		}
	}
	header := declaration.Find(data)
	return strings.Repeat("\n", bytes.Count(header, []byte("\n"))) + string(data[len(header):]), nil
}

func encodingOf(data []byte) (encoding.Encoding, error) {
	for _, wide := range wideEncodings {
		if bytes.HasPrefix(data, []byte(wide.start)) {
			return wide.encoding, nil
		}
	}
	match := declaration.FindSubmatch(data)
	if match == nil || len(match[1]) == 0 {
		return unicode.UTF8, nil
	}
	// Java knows IANA's names, and aliases such as Cp1252 that only the web's list has.
	label := string(match[1])
	if named, _ := ianaindex.IANA.Encoding(label); named != nil {
		return named, nil
	}
	if named, err := htmlindex.Get(label); err == nil {
		return named, nil
	}
	return nil, fmt.Errorf("line 1 declares the unknown encoding %.40q: save the file as UTF-8", label)
}
