package conf

import (
	"fmt"
	"regexp"
	"strings"
)

// maxSubstitutions is Hadoop's limit for one value.
const maxSubstitutions = 20

// variable matches the innermost ${name}, so that ${a${b}} expands b first.
var variable = regexp.MustCompile(`\$\{[^}$ ]+\}`)

// expand follows Configuration.substituteVars: left to right, stopping at the
// first unbound name, and giving up on a value that refers to itself.
func (c *Config) expand(original string) (string, error) {
	text := original
	for range maxSubstitutions {
		at := variable.FindStringIndex(text)
		if at == nil {
			return text, nil
		}
		reference := text[at[0]:at[1]]
		replacement, ok := c.resolve(reference[2 : len(reference)-1])
		if !ok {
			return text, nil
		}
		if strings.Contains(replacement, reference) {
			return original, nil
		}
		if len(text)+len(replacement) > maxFileBytes {
			return "", fmt.Errorf("expands to more than %d MiB", maxFileBytes>>20)
		}
		text = text[:at[0]] + replacement + text[at[1]:]
	}
	return "", fmt.Errorf("needs %d or more ${} substitutions, which Hadoop refuses: look for variables that refer to each other", maxSubstitutions)
}

func (c *Config) resolve(name string) (string, bool) {
	if reference, ok := strings.CutPrefix(name, "env."); ok && reference != "" {
		if text, ok := c.resolveEnvironment(reference); ok {
			return text, true
		}
	}
	if text, ok := c.systemProperties[name]; ok {
		return text, true
	}
	v := c.values[currentName(trim(name))]
	return v.text, v.set
}

// resolveEnvironment reads NAME, NAME-default or NAME:-default, as a shell does.
func (c *Config) resolveEnvironment(reference string) (text string, ok bool) {
	name, fallback, hasFallback := strings.Cut(reference, "-")
	emptyIsUnset := false
	if hasFallback {
		name, emptyIsUnset = strings.CutSuffix(name, ":")
	}
	if c.environment != nil {
		text, ok = c.environment(name)
	}
	if hasFallback && (!ok || emptyIsUnset && text == "") {
		return fallback, true
	}
	return text, ok
}
