package levels

import (
	"regexp"
	"strings"
	"sync"

	"understudy/bridge/plugin"
	"understudy/speculator"
)

type ruleSet struct {
	list []rule
	keys *regexp.Regexp // of the configuration, that any rule reads
}

// A rule sets a variable, or else gives a level.
type rule struct {
	conditions []condition
	variable   string

	level       speculator.Level
	cause, text string
}

type condition struct {
	subject string
	pattern *regexp.Regexp
	negated bool
}

// The file is part of the program, so a mistake in it panics in every test.
var rules = sync.OnceValue(func() ruleSet { return parseRules(plugin.LevelRules) })

var (
	continuation = regexp.MustCompile(`\r?\n[ \t]+`)
	listName     = regexp.MustCompile(`@[a-z-]+`)
	keyWildcard  = regexp.MustCompile(`\\\*|\\\{[a-z]+\\\}`)
)

func parseRules(file string) ruleSet {
	var set ruleSet
	var keys []string
	lists := map[string]string{}
	expand := func(pattern string) string {
		return listName.ReplaceAllStringFunc(pattern, func(name string) string { return lists[name[1:]] })
	}
	for line := range strings.Lines(continuation.ReplaceAllString(file, " ")) {
		head, text, _ := strings.Cut(strings.TrimSpace(line), " : ")
		words := strings.Fields(head)
		if len(words) == 0 || words[0][0] == '#' {
			continue
		}
		var r rule
		switch words[0] {
		case "list":
			lists[words[1]] = "(?:" + expand(strings.Join(words[2:], "|")) + ")"
			continue
		case "let":
			r.variable = words[1]
		default:
			r.level, r.cause, r.text = levelNamed(words[0]), words[1], text
		}
		for _, word := range words[2:] {
			subject, pattern, _ := strings.Cut(word, "~")
			subject, negated := strings.CutSuffix(subject, "!")
			r.conditions = append(r.conditions, condition{subject, regexp.MustCompile("(?is)^(?:" + expand(pattern) + ")$"), negated})
			if subject[0] != '$' {
				keys = append(keys, keyWildcard.ReplaceAllString(regexp.QuoteMeta(subject), ".*"))
			}
		}
		set.list = append(set.list, r)
	}
	set.keys = regexp.MustCompile("^(?:" + strings.Join(keys, "|") + ")$")
	return set
}

func levelNamed(name string) speculator.Level {
	for level := speculator.LevelNone; level <= speculator.LevelFull; level++ {
		if level.String() == name {
			return level
		}
	}
	panic("levels.rules names the unknown level " + name)
}
