package preflight

import (
	"context"
	"fmt"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/network"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

// nodesLeft warns of the nodes that stay on an older minor.
func (s *Survey) nodesLeft(_ context.Context, found report) error {
	if !s.Properties.Scope.Nodes() {
		return nil
	}
	for _, set := range s.sets {
		staysBehind := set.Left != "" && set.Lowest < s.Properties.Version
		if staysBehind && !s.Properties.Nodes.Retires(set.Name) {
			found.Add(finding.NodesLeft, finding.Warning, set.String(),
				fmt.Sprintf("it stays on %s (%s)", set.Lowest, set.Left), "replace those nodes yourself; until then Status is Partial")
		}
	}
	return nil
}

// pools checks what Karpenter will do by itself once the control plane has moved.
func (s *Survey) pools(ctx context.Context, found report) error {
	for _, pool := range s.Pools {
		object := "node pool " + pool.Name
		if pool.CanBlockDrift() && s.Properties.Nodes.Excludes(pool.Name) {
			found.Add(finding.NodesLeft, finding.Blocker, object,
				"Nodes.Exclude cannot keep Karpenter from replacing its nodes after the control plane is updated",
				`add an entry with nodes "0" and the reason Drifted to its spec.disruption.budgets`)
		}
		for hop := s.Cluster.Version + 1; hop <= s.Properties.Version; hop++ {
			lacks, err := s.Images.AliasLacks(ctx, pool.Alias, hop)
			if err != nil {
				return err
			}
			if lacks {
				found.Add(finding.NodeImage, finding.BlockerIf(hop == s.Properties.Version), object,
					fmt.Sprintf("its alias %s has no image for %s, so Karpenter could launch no node", pool.Alias, hop), "move its EC2NodeClass to an alias that has one")
			}
		}
	}
	return nil
}

// The finding about a pair whose new group comes with the same operation.
const (
	createdTogether = "this stack operation created it, so a rollback would delete it and leave the pods no nodes"
	pairLater       = "create it in one deploy, and name the pair in the next"
)

// pairs checks the entries of Nodes.BlueGreen.
func (s *Survey) pairs(ctx context.Context, found report) error {
	for _, pair := range s.Properties.Nodes.BlueGreen {
		oldIsGone := plan.GroupSet(s.sets, pair.Old).Name == ""
		if oldIsGone && pair.RemoveRole == "" && s.Properties.Scope.Nodes() {
			found.Add(finding.BlueGreen, finding.Warning, "Nodes.BlueGreen",
				fmt.Sprintf("the cluster has no %q%s", pair.Old, spec.Suggest(pair.Old, s.GroupNames())), "remove the entry if that group was deleted")
		}
	}
	for _, step := range s.Plan.Steps(plan.Move) {
		old := plan.GroupSet(s.sets, step.From)
		next := plan.GroupSet(s.sets, step.To)
		if s.createdByOperation(next) && !s.createdByOperation(old) {
			found.Add(finding.BlueGreen, finding.Blocker, next.String(), createdTogether, pairLater)
		}
		blocked, err := s.Network.Blocked(ctx, network.Group{Name: old.Name, Nodes: old.Nodes}, network.Group{Name: next.Name, Nodes: next.Nodes})
		if err != nil {
			return err
		}
		if blocked != "" {
			found.Add(finding.SecurityGroups, finding.Blocker, next.String(), blocked, "allow all traffic between the two groups' security groups")
		}
	}
	return nil
}

func (s *Survey) createdByOperation(group plan.NodeSet) bool {
	return !s.Since.IsZero() && !group.Created.Before(s.Since)
}
