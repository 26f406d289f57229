package preflight

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/controlplane"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
)

const (
	// An update of the control plane needs addressesPerHop in a subnet of each of zonesPerHop zones.
	addressesPerHop = 5
	zonesPerHop     = 2
	// addressesPerNode is for a node and its first pods.
	addressesPerNode = 10
)

// addresses checks that the subnets have room for an update of the control plane, and for each group's extra nodes.
func (s *Survey) addresses(ctx context.Context, found report) error {
	surges := s.Plan.Steps(plan.ManagedGroup, plan.ScalingGroup)
	all := slices.Clone(s.Cluster.SubnetIDs)
	for _, step := range surges {
		all = append(all, s.surgeSubnets(step)...)
	}
	slices.Sort(all)
	subnets, err := s.ControlPlane.Subnets(ctx, slices.Compact(all))
	if err != nil {
		return err
	}
	if len(s.Plan.Steps(plan.ControlPlane)) > 0 {
		checkClusterSubnets(s.Cluster, subnets, found)
	}
	for _, step := range surges {
		ids := s.surgeSubnets(step)
		free := 0
		for _, id := range ids {
			free += subnets[id].FreeAddresses
		}
		if len(ids) > 0 && free < step.Extra*addressesPerNode {
			found.Add(finding.SurgeAddresses, finding.BlockerIf(free < step.Extra), step.Object.String(),
				fmt.Sprintf("its subnets (%s) have %d free addresses, for %d extra nodes and their pods", strings.Join(ids, ", "), free, step.Extra),
				"free some addresses, add a subnet, or add fewer nodes at a time")
		}
	}
	return nil
}

func (s *Survey) surgeSubnets(step plan.Step) []string {
	if step.Kind == plan.ScalingGroup {
		return s.ScalingGroup(step.Name).Subnets
	}
	return s.Group(step.Name).Subnets
}

// checkClusterSubnets also warns when enough zones have room: EKS may pick any subnet of the cluster.
func checkClusterSubnets(cluster cluster.ControlPlane, subnets map[string]controlplane.Subnet, found report) {
	var states, unusable []string
	usableZones := map[string]bool{}
	for _, id := range cluster.SubnetIDs {
		subnet, exists := subnets[id]
		state := fmt.Sprintf("%s in %s has %d free addresses", id, subnet.Zone, subnet.FreeAddresses)
		if !exists {
			state = id + " does not exist"
		}
		states = append(states, state)
		if subnet.FreeAddresses >= addressesPerHop {
			usableZones[subnet.Zone] = true
		} else {
			unusable = append(unusable, state)
		}
	}
	const fix = "free some addresses, or change the cluster's subnets"
	object := "cluster " + cluster.Name
	switch {
	case len(usableZones) < min(zonesPerHop, len(cluster.SubnetIDs)): // On an Outpost, one subnet may be all.
		found.Add(finding.FreeAddresses, finding.Blocker, object,
			fmt.Sprintf("an update needs a subnet with %d free addresses in each of two zones, but %s", addressesPerHop, strings.Join(states, ", ")), fix)
	case len(unusable) > 0:
		found.Add(finding.FreeAddresses, finding.Warning, object,
			fmt.Sprintf("an update can fail if any of its subnets lacks %d free addresses, and %s", addressesPerHop, strings.Join(unusable, ", ")), fix)
	}
}
