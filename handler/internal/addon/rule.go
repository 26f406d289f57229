package addon

import (
	"slices"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

// Rule is what the properties' rule means for this add-on. EKS chooses the default with care for
// four add-ons, so Compatible follows it there. For the others the default is just the newest version.
func (a Addon) Rule(properties spec.Addons) spec.AddonRule {
	rule := properties.Rule(a.Name)
	if rule == spec.Compatible && (a.Foundational() || a.Name == coreDNS) {
		return spec.Default
	}
	return rule
}

// Choose picks the version that a rule leads to at a Kubernetes version, never one older than the
// installed one. A pinned version is only an upper limit here: before the last hop it may be incompatible.
func (a Addon) Choose(rule spec.AddonRule, kubernetes minor.Version) (Version, bool) {
	offer := a.Catalog[kubernetes]
	candidates := where(offer.Versions, func(v Version) bool {
		abovePin := rule.Pinned() && Version(rule).Before(v) && v != a.Version
		return !v.Before(a.Version) && !abovePin
	})
	switch {
	case len(candidates) == 0:
		return "", false
	case rule == spec.Compatible:
		return a.nearest(candidates, kubernetes), true
	case rule == spec.Latest:
		return candidates[len(candidates)-1], true
	case slices.Contains(candidates, offer.Default):
		return offer.Default, true
	case rule.Pinned():
		return candidates[len(candidates)-1], true
	default:
		return candidates[0], true
	}
}

// nearest is the installed version if it is a candidate, and otherwise the oldest. One of the same
// major that also runs on the minor below comes first, since it can be installed before the hop.
func (a Addon) nearest(candidates []Version, kubernetes minor.Version) Version {
	if slices.Contains(candidates, a.Version) {
		return a.Version
	}
	for _, v := range candidates {
		if v.Major() == candidates[0].Major() && a.Catalog[kubernetes-1].Fits(v) {
			return v
		}
	}
	return candidates[0]
}

// Retreat finds the version to install before a downgrade, among those compatible with both minors.
// Under Compatible it is the nearest. Otherwise it is the goal's default, or else the newest older one.
func (a Addon) Retreat(rule spec.AddonRule, goal minor.Version) (Version, bool) {
	candidates := where(a.Catalog[goal].Versions, a.Catalog[goal+1].Fits)
	if rule != spec.Compatible && slices.Contains(candidates, a.Catalog[goal].Default) {
		return a.Catalog[goal].Default, true
	}
	sameMajor := where(candidates, func(v Version) bool { return v.Major() == a.Version.Major() })
	if rule == spec.Compatible && len(sameMajor) > 0 {
		candidates = sameMajor
	}
	older := where(candidates, func(v Version) bool { return v.Before(a.Version) })
	switch {
	case len(older) > 0:
		return older[len(older)-1], true
	case rule == spec.Compatible && len(candidates) > 0:
		return candidates[0], true
	default:
		return "", false
	}
}

func where(versions []Version, keep func(Version) bool) []Version {
	var kept []Version
	for _, v := range versions {
		if keep(v) {
			kept = append(kept, v)
		}
	}
	return kept
}
