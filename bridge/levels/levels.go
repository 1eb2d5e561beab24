// Package levels says, from a job's configuration, how far each of its phases
// can bear running twice. It follows the same rules file as the plugin.
package levels

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"understudy/speculator"
)

// maxValue is how much of a setting is quoted in an explanation.
const maxValue = 300

// A Decision is a phase's level, and why.
type Decision struct {
	Level speculator.Level
	Cause string // a short fixed name, such as "direct-output"
	Text  string // may quote the job's settings
}

// Of returns a job's decisions, by speculator.Kind. It reads only the keys for
// which Reads is true, under their current names and with ${} expanded.
func Of(properties map[string]string, hasReduces bool) [2]Decision {
	mapRole := "output"
	if hasReduces {
		mapRole = "shuffle"
	}
	return [2]Decision{
		decide(properties, map[string]string{"phase": "map", "role": mapRole}),
		decide(properties, map[string]string{"phase": "reduce", "role": "output"}),
	}
}

// Reads reports whether Of can depend on a key.
func Reads(key string) bool { return rules().keys.MatchString(key) }

func decide(properties, variables map[string]string) Decision {
	job := evaluation{properties, variables}
	for _, rule := range rules().list {
		if !job.all(rule.conditions) {
			continue
		}
		if rule.variable == "" {
			return Decision{rule.level, rule.cause, job.fill(rule.text)}
		}
		variables[rule.variable] = variables["match"]
	}
	panic("levels.rules must end with a rule that has no condition")
}

type evaluation struct{ properties, variables map[string]string }

func (e evaluation) all(conditions []condition) bool {
	for _, c := range conditions {
		if !slices.ContainsFunc(e.values(c.subject), func(value string) bool { return e.holds(c, value) }) {
			return false
		}
	}
	return true
}

func (e evaluation) holds(c condition, value string) bool {
	value = strings.TrimFunc(value, func(r rune) bool { return r <= ' ' }) // Java's trim
	groups := c.pattern.FindStringSubmatch(value)
	if len(groups) > 1 {
		value = groups[1]
	}
	e.variables["match"] = value
	return (groups != nil) != c.negated
}

func (e evaluation) values(subject string) []string {
	if name, ok := strings.CutPrefix(subject, "$"); ok {
		return []string{e.variables[name]}
	}
	prefix, suffix, wild := strings.Cut(subject, "*")
	if !wild {
		return []string{e.properties[e.fill(subject)]}
	}
	found := map[string]string{}
	for key, value := range e.properties {
		if rest, ok := strings.CutPrefix(key, prefix); ok && strings.HasSuffix(rest, suffix) {
			found[key] = value
		}
	}
	var values []string
	for _, key := range slices.Sorted(maps.Keys(found)) {
		values = append(values, found[key])
	}
	return values
}

var placeholder = regexp.MustCompile(`\{[a-z]+\}`)

func (e evaluation) fill(text string) string {
	return placeholder.ReplaceAllStringFunc(text, func(name string) string {
		value := []rune(e.variables[strings.Trim(name, "{}")])
		return string(value[:min(len(value), maxValue)])
	})
}
