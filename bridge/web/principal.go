package web

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

const nameRulesKey = "hadoop.security.auth_to_local"

// nameRules turn a Kerberos principal into a user name, as Hadoop's KerberosName does.
type nameRules []nameRule

// A nameRule is DEFAULT, or RULE:[parts:format](match)s/from/to/g/L.
type nameRule struct {
	isDefault   bool
	parts       int
	format, to  string
	match, from *regexp.Regexp // nil if left out
	all, lower  bool
}

var (
	ruleSyntax = regexp.MustCompile(`^\s*(?:(DEFAULT)|RULE:\[(\d+):([^\]]*)](\(([^)]*)\))?(s/([^/]*)/([^/]*)/(g)?)?)/?(L)?`)
	reference  = regexp.MustCompile(`\$(\d+)`)
)

func parseNameRules(text string) (rules nameRules, err error) {
	for text = cmp.Or(text, "DEFAULT"); strings.TrimSpace(text) != ""; {
		m := ruleSyntax.FindStringSubmatch(text)
		if m == nil {
			return nil, fmt.Errorf("%s: cannot read the rule at %.60q", nameRulesKey, strings.TrimSpace(text))
		}
		// Java ends a group's number at the first letter, and Go needs braces for that.
		rule := nameRule{isDefault: m[1] != "", format: m[3], to: reference.ReplaceAllString(m[8], "$${$1}"), all: m[9] != "", lower: m[10] != ""}
		rule.parts, _ = strconv.Atoi(m[2]) // none, or too many, matches no principal
		if m[4] != "" {
			rule.match, err = regexp.Compile("^(?:" + m[5] + ")$")
		}
		if m[6] != "" && err == nil {
			rule.from, err = regexp.Compile(m[7])
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", nameRulesKey, err)
		}
		rules, text = append(rules, rule), text[len(m[0]):]
	}
	return rules, nil
}

// userOf returns "" for a principal that no rule names.
func (rules nameRules) userOf(name, realm, defaultRealm string) string {
	parts := append([]string{realm}, strings.Split(name, "/")...)
	for _, rule := range rules {
		user, applies := parts[1], realm == defaultRealm
		if !rule.isDefault {
			user, applies = rule.apply(parts)
		}
		switch {
		case !applies:
		case strings.ContainsAny(user, "/@"):
			return ""
		case rule.lower:
			return strings.ToLower(user)
		default:
			return user
		}
	}
	return ""
}

func (rule *nameRule) apply(parts []string) (user string, applies bool) {
	applies = len(parts)-1 == rule.parts
	user = reference.ReplaceAllStringFunc(rule.format, func(number string) string {
		if i, err := strconv.Atoi(number[1:]); err == nil && i < len(parts) {
			return parts[i]
		}
		return "@" // which no user's name has
	})
	if !applies || rule.match != nil && !rule.match.MatchString(user) {
		return "", false
	}
	switch {
	case rule.from == nil:
	case rule.all:
		user = rule.from.ReplaceAllString(user, rule.to)
	default:
		if at := rule.from.FindStringSubmatchIndex(user); at != nil {
			user = user[:at[0]] + string(rule.from.ExpandString(nil, rule.to, user, at)) + user[at[1]:]
		}
	}
	return user, true
}
