// Package peers holds the published policies that Understudy is measured
// against, at their published defaults, and the bound that none should beat.
package peers

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"understudy/bench/sim"
	"understudy/speculator"
)

// Reference is the policy to which ratios are taken.
const Reference = "hadoop"

// Stock is Hadoop's rule at its defaults.
var Stock = sim.Policy{Name: Reference, New: speculator.Hadoop}

var published = []sim.Policy{
	sim.Off,
	Stock,
	{Name: "hadoop-smoothed", New: HadoopSmoothed},
	{Name: "hadoop-eager", New: speculator.Hadoop, Adjust: func(r *speculator.Rules) { r.PauseAfterLaunch = time.Second }},
	{Name: "late", New: LATE},
	{Name: "mantri", New: Mantri},
	{Name: "spark3", New: Spark3},
	{Name: "spark4", New: Spark4},
	{Name: "flink", New: Flink},
}

// Names lists the peers: every policy but Understudy's own and the bound.
func Names() []string { return names(published) }

// AllNames lists the policies of [All].
func AllNames() []string { return names(All()) }

// All returns the peers, Understudy's own policies, and the bound.
func All() []sim.Policy {
	all := slices.Clone(published)
	for _, name := range speculator.PolicyNames() {
		if policy, err := speculator.PolicyNamed(name); err == nil && name != Reference {
			all = append(all, sim.Policy{Name: name, New: policy, Learns: true})
		}
	}
	return append(all, sim.Policy{Name: "informed", New: Informed})
}

// Named returns the named policies in the order of [All], or all for no names.
func Named(wanted ...string) ([]sim.Policy, error) {
	all := All()
	chosen := map[string]bool{}
	for _, name := range wanted {
		clean := strings.ToLower(strings.TrimSpace(name))
		if !slices.Contains(names(all), clean) {
			return nil, fmt.Errorf("no policy named %q: expected one of %s", name, strings.Join(names(all), ", "))
		}
		chosen[clean] = true
	}
	return slices.DeleteFunc(all, func(p sim.Policy) bool { return len(wanted) > 0 && !chosen[p.Name] }), nil
}

func names(policies []sim.Policy) []string {
	list := make([]string, len(policies))
	for i, policy := range policies {
		list[i] = policy.Name
	}
	return list
}
