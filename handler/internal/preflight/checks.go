package preflight

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

// Offered checks that EKS has the version.
func Offered(version minor.Version, offered []minor.Version) Findings {
	if slices.Contains(offered, version) {
		return nil
	}
	names := make([]string, len(offered))
	for i, v := range offered {
		names[i] = v.String()
	}
	return Findings{{
		Code: VersionNotOffered, Object: "Version " + version.String(),
		Problem: "EKS does not offer it", Fix: "it offers " + strings.Join(names, ", "),
	}}
}

// Addresses checks that EKS has room for the network interfaces of a new control plane.
func Addresses(cluster string, freeBySubnet map[string]int) Findings {
	const needed = 5
	free := 0
	for _, n := range freeBySubnet {
		free += n
	}
	if free >= needed {
		return nil
	}
	return Findings{{
		Code: FreeAddresses, Object: "cluster " + cluster,
		Problem: fmt.Sprintf("its subnets (%s) have %d free addresses, and an update needs up to %d",
			strings.Join(slices.Sorted(maps.Keys(freeBySubnet)), ", "), free, needed),
		Fix: "free some, or add a subnet",
	}}
}

// Names checks that the properties name only what exists. A misspelt exclusion would
// otherwise roll the very group that it was meant to protect.
func Names(p spec.Properties, addons, groups []string) Findings {
	var found Findings
	check := func(property, name string, existing []string) {
		if !slices.Contains(existing, name) {
			found = append(found, Finding{
				Code: UnknownName, Object: property,
				Problem: fmt.Sprintf("the cluster has no %q%s", name, spec.Suggest(name, existing)),
				Fix:     "correct or remove the entry",
			})
		}
	}
	if p.Scope.ControlPlane() {
		for _, override := range p.Addons.Overrides {
			check("Addons.Overrides", override.Name, addons)
		}
	}
	if p.Scope.Nodes() {
		for _, name := range p.Nodes.Exclude {
			check("Nodes.Exclude", name, groups)
		}
		for _, group := range p.Nodes.Groups {
			check("Nodes.Groups", group.Name, groups)
		}
	}
	return found
}
