package conf

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
)

// maxNesting bounds the XML decoder's stack; real files nest five deep.
const maxNesting = 100

var internalEntity = regexp.MustCompile(`<!ENTITY\s+([^\s%]+)\s+(?:"([^"<&]*)"|'([^'<&]*)')`)

// A parser reads one file as Configuration.Parser does: elements are known by
// their local name, at any depth, and the others are ignored.
type parser struct {
	config   *Config
	decoder  *xml.Decoder
	file     string
	includes *includer // nil in a job's file

	depth   int
	sawRoot bool
	text    []byte // since the last name, value or final began

	key      string
	property value

	missingInclude string // href of the open include, if its file is absent
	inFallback     bool
}

func parse(c *Config, text, file string, includes *includer) error {
	p := parser{config: c, decoder: xml.NewDecoder(strings.NewReader(text)), file: file, includes: includes}
	p.decoder.Entity = map[string]string{}
	// readText took the real declaration; a stray one is refused by name below.
	p.decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	for {
		err := p.next()
		if errors.Is(err, io.EOF) {
			if p.sawRoot {
				return nil
			}
			err = errors.New("the file holds no XML: expected <configuration>")
		}
		if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
			return fmt.Errorf("%s: not well-formed XML: %.300s", Origin{file, syntax.Line}, explain(syntax))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", p.here(), err)
		}
	}
}

func explain(syntax *xml.SyntaxError) string {
	switch {
	case syntax.Msg == "invalid UTF-8":
		return "invalid UTF-8: save the file as UTF-8, or name its encoding in <?xml ...?>"
	case syntax.Msg == "unexpected EOF":
		return "the file ends before its elements are closed"
	case strings.HasPrefix(syntax.Msg, "invalid character entity"):
		// The decoder quotes the text after the ampersand, which may be part of a password.
		return "an & that starts no known entity: write it as &amp;"
	}
	return syntax.Msg
}

func (p *parser) here() Origin {
	line, _ := p.decoder.InputPos()
	return Origin{p.file, line}
}

func (p *parser) next() error {
	token, err := p.decoder.Token()
	if err != nil {
		return err
	}
	switch token := token.(type) {
	case xml.StartElement:
		return p.start(token)
	case xml.EndElement:
		return p.end(token.Name.Local)
	case xml.CharData:
		if p.depth == 0 && trim(string(token)) != "" {
			return errors.New("text outside <configuration>: expected a Hadoop XML file")
		}
		p.text = append(p.text, token...)
	case xml.ProcInst:
		if strings.EqualFold(token.Target, "xml") {
			return errors.New(`<?xml version="1.0"?> must be in lower case, with nothing before it, not even a space`)
		}
	case xml.Directive:
		// Entities multiply text, so like Hadoop we allow them in site files only.
		if p.includes != nil {
			for _, entity := range internalEntity.FindAllStringSubmatch(string(token), -1) {
				p.decoder.Entity[entity[1]] = entity[2] + entity[3]
			}
		}
	}
	return nil
}

func (p *parser) start(element xml.StartElement) error {
	if p.depth == 0 && p.sawRoot {
		return fmt.Errorf("<%.40s> stands after the end of the document: move it inside <configuration>", element.Name.Local)
	}
	p.sawRoot = true
	if p.depth++; p.depth > maxNesting {
		return fmt.Errorf("elements nest deeper than the limit of %d", maxNesting)
	}
	switch element.Name.Local {
	case "property":
		p.key, _ = attribute(element, "name")
		final, _ := attribute(element, "final")
		p.property = value{final: final == "true", origin: p.here()}
		p.property.text, p.property.set = attribute(element, "value")
	case "name", "value", "final":
		p.text = p.text[:0]
	case "fallback":
		p.inFallback = true
	case "include":
		if href, ok := attribute(element, "href"); ok {
			return p.include(href)
		}
	}
	return nil
}

func (p *parser) include(href string) error {
	if p.includes == nil {
		return errors.New("a job's configuration may not include other files")
	}
	found, err := p.includes.include(href, p.file)
	if !found {
		p.missingInclude = href
	}
	return err
}

func (p *parser) end(element string) error {
	p.depth--
	switch element {
	case "name":
		if len(p.text) > 0 {
			p.key = trim(string(p.text))
		}
	case "value":
		if len(p.text) > 0 {
			p.property.text, p.property.set = string(p.text), true
		}
	case "final":
		p.property.final = string(p.text) == "true"
	case "property":
		if unusedFallback := p.inFallback && p.missingInclude == ""; p.key != "" && !unusedFallback {
			p.config.add(p.key, p.property)
		}
	case "include":
		if p.missingInclude != "" && !p.inFallback {
			return fmt.Errorf("the included file %q does not exist, and the include has no fallback", p.missingInclude)
		}
		p.missingInclude, p.inFallback = "", false
	}
	return nil
}

func attribute(element xml.StartElement, name string) (string, bool) {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value, true
		}
	}
	return "", false
}
