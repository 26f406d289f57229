package preflight

import (
	"context"
	"fmt"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/network"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

func (s *Survey) nodesLeft(_ context.Context, found report) error {
	for _, set := range s.sets {
		if set.Left != "" && set.Lowest < s.Properties.Version && s.Properties.Scope.Nodes() && !s.Properties.Nodes.Retires(set.Name) {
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
				"Nodes.Exclude cannot keep Karpenter from replacing its nodes after a hop", `give it a disruption budget of "0" for the reason Drifted`)
		}
		for hop := s.Cluster.Version + 1; hop <= s.Properties.Version; hop++ {
			lacks, err := s.Images.AliasLacks(ctx, pool.Alias, hop)
			if err != nil {
				return err
			}
			if lacks {
				found.Add(finding.NodeImage, finding.BlockerIf(hop == s.Properties.Version), object,
					fmt.Sprintf("its alias %s has no image for %s, so Karpenter could launch no node", pool.Alias, hop), "move its EC2NodeClass to an alias that has")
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

func (s *Survey) pairs(ctx context.Context, found report) error {
	for _, pair := range s.Properties.Nodes.BlueGreen {
		if plan.GroupSet(s.sets, pair.Old).Name == "" && pair.RemoveRole == "" && s.Properties.Scope.Nodes() {
			found.Add(finding.BlueGreen, finding.Warning, "Nodes.BlueGreen",
				fmt.Sprintf("the cluster has no %q%s", pair.Old, spec.Suggest(pair.Old, s.GroupNames())), "remove the entry if that group was deleted")
		}
	}
	for _, step := range s.Plan.Steps(plan.Move) {
		old, next := plan.GroupSet(s.sets, step.From), plan.GroupSet(s.sets, step.To)
		if !s.Since.IsZero() && !next.Created.Before(s.Since) && old.Created.Before(s.Since) {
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

// access checks that we may do in the cluster what this plan needs.
func (s *Survey) access(ctx context.Context, found report) error {
	const object = "the Kubernetes API"
	if s.Kube == nil {
		problem, severity := s.NoAccess+", so only what EKS manages is upgraded and checked", finding.BlockerIf(s.Properties.KubernetesRelay != "")
		if s.NeedsAccess != nil {
			problem, severity = fmt.Sprintf("%s, and %s needs it", s.NoAccess, s.NeedsAccess.Object), finding.Blocker
		}
		found.Add(finding.KubernetesAccess, severity, object, problem, s.AccessFix)
		return nil
	}
	lacking, err := s.Kube.MissingPermissions(ctx, s.Permissions)
	if len(lacking) > 0 {
		names := make([]string, len(lacking))
		for i, right := range lacking {
			names[i] = right.String()
		}
		found.Add(finding.KubernetesAccess, finding.Blocker, object, "this plan needs the rights to "+strings.Join(names, ", "), "apply template/kubernetes/rbac.yaml, or add them to it")
	}
	return err
}
