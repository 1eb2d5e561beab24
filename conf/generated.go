package conf

import (
	"encoding/xml"
	"strings"
)

// scanGenerated reads a file in exactly the layout that Configuration.writeXml
// gives a job's, many times faster than the XML decoder: an audit reads one for
// every job. On any other text it returns false, and the parser decides.
func scanGenerated(text, file string) (*Config, bool) {
	s := scanner{rest: text, line: 1}
	s.space()
	if !s.take("<configuration>") {
		return nil, false
	}
	const bytesPerProperty, mostExpected = 150, 4096
	c := &Config{values: make(map[string]value, min(len(text)/bytesPerProperty, mostExpected))}
	for s.space(); s.take("<property>"); s.space() {
		property := value{origin: Origin{file, s.line}}
		key := trim(s.element("<name>", "</name>"))
		if !s.take("<value/>") {
			property.text = s.element("<value>", "</value>")
			property.set = property.text != ""
		}
		property.final = s.element("<final>", "</final>") == "true"
		for strings.HasPrefix(s.rest, "<source>") {
			s.element("<source>", "</source>")
		}
		if s.failed || key == "" || !s.take("</property>") {
			return nil, false
		}
		c.add(key, property)
	}
	return c, s.take("</configuration>") && strings.Trim(s.rest, " \t\r\n") == ""
}

type scanner struct {
	rest   string
	line   int
	failed bool
}

func (s *scanner) take(literal string) (ok bool) {
	s.rest, ok = strings.CutPrefix(s.rest, literal)
	return ok
}

func (s *scanner) space() {
	for s.take("\n") {
		s.line++
	}
}

// element returns the text of the next element, or "" if another comes next.
func (s *scanner) element(open, end string) string {
	if !s.take(open) {
		return ""
	}
	length, plain := 0, true
	for ; length < len(s.rest) && s.rest[length] != '<'; length++ {
		if b := s.rest[length]; b < ' ' || b > '~' || b == '&' || b == '>' {
			plain = false
		}
	}
	text := s.rest[:length]
	s.rest = s.rest[length:]
	s.failed = s.failed || !s.take(end)
	if plain {
		return text
	}
	s.line += strings.Count(text, "\n")
	token, err := xml.NewDecoder(strings.NewReader(text)).RawToken()
	decoded, _ := token.(xml.CharData)
	s.failed = s.failed || err != nil
	return string(decoded)
}
