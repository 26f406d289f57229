package preflight

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/addon"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
)

// configurationChecks has one check for each add-on, so that a missing schema hides no other's result.
func (s *Survey) configurationChecks() []check {
	var checks []check
	for _, a := range s.Addons {
		run := func(ctx context.Context, found report) error { return s.addonConfiguration(ctx, a, found) }
		checks = append(checks, check{finding.AddonConfiguration, "add-on " + a.Name, a.Configuration != "", run})
	}
	return checks
}

// addonConfiguration reports each key at the first of the add-on's planned versions that refuses it.
func (s *Survey) addonConfiguration(ctx context.Context, a addon.Addon, found report) error {
	var (
		reported []string
		unknown  error
	)
	for _, version := range s.route(a.Name) {
		keys, err := s.Catalogs.RefusedKeys(ctx, a.Name, version, a.Configuration)
		if cloud.Transient(err) {
			return err
		}
		unknown = cmp.Or(unknown, err)
		keys = without(keys, func(key string) bool { return slices.Contains(reported, key) })
		if len(keys) > 0 {
			reported = append(reported, keys...)
			found.Add(finding.AddonConfiguration, finding.Blocker, "add-on "+a.Name,
				fmt.Sprintf("the schema of %s refuses its configuration at %s", version, finding.FirstOf(keys, maxNames)),
				"change the add-on's configuration values in a deploy of its own, or choose another version in Addons.Overrides")
		}
	}
	return unknown
}

// route lists the versions that the plan takes an add-on through.
func (s *Survey) route(name string) (versions []addon.Version) {
	for _, step := range s.Plan.Steps(plan.Addon) {
		if step.Name == name {
			versions = append(versions, addon.Version(step.To))
		}
	}
	return versions
}
