// Package replica turns a capture into a scenario that starts with a copy of the cluster.
package replica

import (
	"cmp"
	"slices"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/capture"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/eks"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/scenario"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/wire"
)

// Scenario has no steps yet, and no manifests: see [Manifests].
func Scenario(c *capture.Capture) *scenario.Scenario {
	s := &scenario.Scenario{Name: c.Cluster.Name, StartTime: c.CapturedAt, AddonCatalog: catalog(c)}
	for _, v := range c.Versions {
		s.Versions = append(s.Versions, eks.Release(v))
	}
	addSubnets(s, c)
	addImages(s, c)
	addLaunches(s, c)
	s.Cluster = &eks.ClusterSpec{
		Version:        c.Cluster.Version,
		UpgradePolicy:  c.Cluster.UpgradePolicy,
		Authentication: c.Cluster.Authentication,
		Issue:          c.Cluster.Issue,
		Subnets:        c.Cluster.Subnets,
		Insights:       insights(c),
		Access:         true,
		OtherNodes:     true,
		Addons:         addons(c),
		Nodegroups:     nodegroups(c),
		ScalingGroups:  scalingGroups(c),
	}
	return s
}

func addSubnets(s *scenario.Scenario, c *capture.Capture) {
	s.Zones = map[string]string{}
	s.Subnets = map[string]int{}
	for _, subnet := range c.Subnets {
		s.Zones[subnet.ID] = subnet.Zone
		s.Subnets[subnet.ID] = subnet.FreeAddresses
	}
	for _, id := range c.Cluster.Subnets {
		if s.Zones[id] == "" {
			s.DeleteSubnets = append(s.DeleteSubnets, id)
		}
	}
}

func insights(c *capture.Capture) (all []eks.Insight) {
	for _, i := range c.Cluster.Insights {
		all = append(all, eks.Insight{
			Name: i.Name, Status: i.Status, API: i.API, RemovedIn: i.RemovedIn, Successor: i.Successor, Caller: i.Caller,
			Ago: c.CapturedAt.Sub(cmp.Or(i.LastCalled, c.CapturedAt)).Truncate(time.Second),
		})
	}
	return all
}

func addons(c *capture.Capture) map[string]eks.AddonSpec {
	specs := map[string]eks.AddonSpec{}
	for _, a := range c.Addons {
		offered := slices.ContainsFunc(c.Catalog[a.Name], func(v capture.AddonVersion) bool {
			return v.Version == a.Version && slices.ContainsFunc(v.RunsOn, func(on minor.Version) bool { return on <= c.Cluster.Version })
		})
		specs[a.Name] = eks.AddonSpec{Version: a.Version, Role: roleARN(a.Role), Issue: a.Issue, Withdrawn: !offered}
	}
	return specs
}

// catalog gives a version one entry for each unbroken run of minors.
func catalog(c *capture.Capture) eks.Catalog {
	all := eks.Catalog{}
	for name, versions := range c.Catalog {
		var releases []eks.AddonRelease
		for _, version := range versions {
			for i, v := range version.RunsOn {
				if i == 0 || v != version.RunsOn[i-1]+1 {
					releases = append(releases, eks.AddonRelease{Version: version.Version, From: v})
				}
				last := &releases[len(releases)-1]
				last.To = v
				if slices.Contains(version.DefaultFor, v) {
					last.DefaultFor = append(last.DefaultFor, v)
				}
			}
		}
		all[name] = releases
	}
	return all
}

func roleARN(name string) string {
	if name == "" {
		return ""
	}
	return "arn:aws:iam::" + wire.Account + ":role/" + name
}
