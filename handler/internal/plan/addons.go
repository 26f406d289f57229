package plan

import (
	"fmt"
	"slices"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/addon"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

// addonsBefore moves the add-ons that would not survive a hop, where a version is compatible with both sides.
func (b *builder) addonsBefore(hop minor.Version) {
	b.moveAddons("before "+hop.String(), true, hop-1, func(a addon.Addon) (addon.Version, bool) {
		goal, ok := b.addonTarget(a, hop)
		if !ok {
			return "", false
		}
		return a.Catalog.Bridge(a.Version, goal, hop)
	})
	b.joinAddonStages("add-ons for "+(hop-1).String(), "add-ons before "+hop.String())
}

// joinAddonStages lets the last two stages run as one, if they have these names. Both move add-ons
// under the same control plane, so only a health gate or an add-on in both keeps them apart.
func (b *builder) joinAddonStages(firstName, secondName string) {
	n := len(b.stages)
	if n < 2 || b.Properties.HealthGate.Given() {
		return
	}
	first, second := b.stages[n-2], b.stages[n-1]
	inFirst := func(s Step) bool {
		return slices.ContainsFunc(first.Steps, func(other Step) bool { return other.Object == s.Object })
	}
	if first.Name != firstName || second.Name != secondName || slices.ContainsFunc(second.Steps, inFirst) {
		return
	}
	b.stages = b.stages[:n-2]
	b.stage(Stage{Name: firstName, Limit: first.Limit + second.Limit, Steps: slices.Concat(first.Steps, second.Steps)})
}

// addonsFor moves the add-ons to their targets at one Kubernetes version.
func (b *builder) addonsFor(kubernetes minor.Version) {
	b.moveAddons("for "+kubernetes.String(), false, kubernetes, func(a addon.Addon) (addon.Version, bool) {
		return b.addonTarget(a, kubernetes)
	})
}

// moveAddons adds two stages: the add-ons that every pod needs, then the others.
func (b *builder) moveAddons(when string, gated bool, kubernetes minor.Version, goalOf func(addon.Addon) (addon.Version, bool)) {
	var foundation, rest []Step
	for i := range b.addons {
		a := &b.addons[i]
		goal, ok := goalOf(*a)
		there := goal == a.Version && !a.Unfinished()
		if !ok || there {
			continue
		}
		b.noteMajor(*a, goal)
		route := a.Route(a.Version, goal, kubernetes)
		steps := &rest
		if a.Foundational() {
			steps = &foundation
		}
		for _, stop := range route {
			if a.Skips(a.Version, stop) {
				b.refuseAddon(*a, fmt.Sprintf("it moves one minor at a time, and EKS has none between %s and %s for %s", a.Version, stop, kubernetes),
					"bring it nearer in an earlier deploy, with an exact Version in Addons.Overrides")
			}
			*steps = append(*steps, Step{
				Object: objectOf(*a), Target: string(stop), From: string(a.Version), To: string(stop),
				Kubernetes: kubernetes, Busy: a.Busy(),
			})
			a.Version = stop
		}
		a.Status = ""
	}
	b.stage(Stage{Name: "network add-ons " + when, Limit: len(foundation), Gated: gated, Steps: foundation})
	b.stage(Stage{Name: "add-ons " + when, Limit: len(rest), Gated: gated, Steps: rest})
}

// noteMajor warns of a move to another major version, whichever rule or direction leads there.
func (b *builder) noteMajor(a addon.Addon, to addon.Version) {
	if a.Version.Major() != to.Major() && b.Only.admits(objectOf(a)) {
		b.findings.Add(finding.AddonMajorVersion, finding.Warning, objectOf(a).String(),
			fmt.Sprintf("it goes from %s to %s, another major version", a.Version, to), "read its release notes for breaking changes first")
	}
}

func objectOf(a addon.Addon) Object {
	if a.SelfManaged {
		return Object{Workload, a.Name}
	}
	return Object{Addon, a.Name}
}

// addonsBackTo moves the add-ons that are not compatible with the minor below to a version that suits both.
func (b *builder) addonsBackTo(goal minor.Version) {
	b.moveAddons("back to "+goal.String(), true, goal+1, func(a addon.Addon) (addon.Version, bool) {
		if !a.Incompatible(goal) {
			return "", false
		}
		version, ok := a.Retreat(a.Rule(b.Properties.Addons), goal)
		switch {
		case b.Properties.Addons.Rule(a.Name) == spec.Keep || slices.Contains(b.Pinned, a.Name):
			b.refuseAddon(a, fmt.Sprintf("it is kept at %s, which is not compatible with %s", a.Version, goal), "move it to a compatible version first")
			return "", false
		case !ok:
			b.refuseAddon(a, fmt.Sprintf("EKS has no version that is compatible with both %s and %s", goal, goal+1), "remove the add-on for the downgrade")
		}
		return version, ok
	})
}

// addonTarget is where an add-on should be at a Kubernetes version, if this work moves it at all.
func (b *builder) addonTarget(a addon.Addon, kubernetes minor.Version) (addon.Version, bool) {
	rule := a.Rule(b.Properties.Addons)
	last := kubernetes == b.Properties.Version
	named := last && b.Work.NamesAddon(a.Name, b.Properties.Addons)
	if slices.Contains(b.Pinned, a.Name) {
		return "", false // Preflight judges a pin, with what the stack does to it.
	}
	asked := named || b.Work.Converges()
	if rule == spec.Keep || !asked {
		return "", false
	}
	offer := a.Catalog[kubernetes]
	if last && rule.Pinned() && !offer.Fits(addon.Version(rule)) && (named || !addon.Version(rule).Before(a.Version)) {
		b.refuseAddon(a, fmt.Sprintf("the pinned version %s is not compatible with %s", rule, kubernetes), "pin one that is"+newest(offer))
		return "", false
	}
	if rule.Pinned() && named {
		return addon.Version(rule), true // The one way to downgrade an add-on.
	}

	key := Key(a.Name, kubernetes)
	t := b.Targets.Addons[key]
	if t != nil && t.Rule == rule {
		switch behind := !t.Version.Before(a.Version); {
		case behind && !t.Done && offer.Fits(t.Version):
			return t.Version, true
		case (t.Done || !behind) && offer.Fits(a.Version):
			return "", false
		}
	}
	upgraded := kubernetes > b.Cluster.Version || (last && b.Work.Upgrade)
	// An update that began under another rule, such as an earlier release's default, still has to end well.
	interrupted := t != nil && !t.Done && a.Unfinished()
	lags := a.Incompatible(kubernetes) || rule.Pinned() || interrupted
	if !upgraded && !named && (!last || !lags) {
		return "", false
	}

	version, ok := b.chooseAddon(a, rule, kubernetes)
	if last && rule.Pinned() && !addon.Version(rule).Before(a.Version) {
		version = addon.Version(rule)
		ok = true
	}
	if !ok {
		b.refuseAddon(a, fmt.Sprintf("EKS has no version for %s that follows %s under the rule %s", kubernetes, a.Version, b.Properties.Addons.Rule(a.Name)),
			"remove the add-on, or give it another Version, such as Keep, in Addons.Overrides")
		return "", false
	}
	if rule == spec.Compatible && version == a.Version && !a.Unfinished() {
		// To stay is no target: it would undo someone's later move to an older, compatible version.
		delete(b.Targets.Addons, key)
		return version, true
	}
	b.Targets.Addons[key] = &AddonTarget{Rule: rule, Version: version}
	return version, true
}

// refuseAddon keeps only the first finding about an add-on: the later hops repeat it.
func (b *builder) refuseAddon(a addon.Addon, problem, fix string) {
	object := objectOf(a).String()
	if !slices.ContainsFunc(b.findings, func(f finding.Finding) bool { return f.Code == finding.AddonVersion && f.Object == object }) {
		b.findings.Add(finding.AddonVersion, finding.Blocker, object, problem, fix)
	}
}

func newest(offer addon.Offer) string {
	if len(offer.Versions) == 0 {
		return ""
	}
	return ", such as " + string(offer.Versions[len(offer.Versions)-1])
}
