package web

import (
	"slices"
	"strings"

	"understudy/bridge/jobs"
	"understudy/conf"
)

const yarnACLsKey = "yarn.acl.enable"

// viewRules follow Hadoop's JobACLsManager, or YARN's rules where only those are on.
type viewRules struct {
	mapReduce       bool // the site turns MapReduce's ACLs on
	mapReduceAdmins acl
	admins          acl // who may see any job that keeps the site's setting
}

// An acl is Hadoop's: users with commas between them, a space, and groups likewise.
type acl string

const everyone acl = "*"

func isOn(config *conf.Config, key string) bool {
	text, _ := config.Lookup(key)
	return strings.EqualFold(text, "true")
}

// hidesJobs reports whether Hadoop's own pages may keep anything from a stranger.
func hidesJobs(site *conf.Config) bool {
	return isOn(site, conf.ACLsEnabledKey) || isOn(site, yarnACLsKey) ||
		slices.ContainsFunc([]string{"hadoop.security.authentication", "hadoop.http.authentication.type"}, func(key string) bool {
			kind, _ := site.Lookup(key)
			return !strings.EqualFold(kind, "simple")
		})
}

func newViewRules(site *conf.Config) viewRules {
	mapReduceAdmins, _ := site.Untrimmed("mapreduce.cluster.administrators")
	rules := viewRules{isOn(site, conf.ACLsEnabledKey), acl(mapReduceAdmins), everyone}
	if rules.mapReduce {
		rules.admins = rules.mapReduceAdmins
	} else if yarnAdmins, set := site.Untrimmed("yarn.admin.acl"); set && isOn(site, yarnACLsKey) {
		rules.admins = acl(yarnAdmins)
	}
	return rules
}

func (r viewRules) isAdmin(who viewer) bool { return who.operator || r.admins.allows(who) }

func (r viewRules) mayView(who viewer, job *jobs.Summary) bool {
	admins := r.admins
	if job.ACL.Enabled {
		admins = r.mapReduceAdmins
	}
	return who.operator || admins.allows(who) || who.user != "" && who.user == job.User || acl(job.ACL.List).allows(who)
}

func (a acl) allows(who viewer) bool {
	users, groups, _ := strings.Cut(string(a), " ")
	if acl(strings.TrimSpace(users)) == everyone || acl(strings.TrimSpace(groups)) == everyone {
		return true
	}
	return who.user != "" && (lists(users, who.user) || slices.ContainsFunc(who.groups, func(group string) bool { return lists(groups, group) }))
}

func lists(names, wanted string) bool {
	for name := range strings.FieldsFuncSeq(names, func(r rune) bool { return r == ',' || r == '\n' }) {
		if strings.TrimSpace(name) == wanted {
			return true
		}
	}
	return false
}
