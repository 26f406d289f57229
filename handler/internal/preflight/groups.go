package preflight

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/parallel"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
)

// maxTags is how many tags a group of either kind may have, besides AWS's own.
const maxTags = 50

// groupSettings checks what would work against the plan in each group and pool that it changes.
func (s *Survey) groupSettings(_ context.Context, found report) error {
	s.checkUnavailable(found)
	for _, step := range s.Plan.Steps(plan.ScalingGroup) {
		g := s.ScalingGroup(step.Name)
		checkOperator(found, g)
		checkLifetime(found, g)
		if target := s.Targets.ScalingGroup(g, step.Kubernetes, s.Properties.Nodes); target != nil {
			s.checkRoomForTags(found, g, step, target)
			checkKeptImages(found, g, step, target)
		}
	}
	hasAutoscaler := len(s.Components.All(cluster.Autoscaler)) > 0
	for _, step := range s.Plan.Steps(plan.Move) {
		if g := s.ScalingGroup(step.Name); g != nil {
			checkOperator(found, g)
		} else if hasAutoscaler {
			found.Add(finding.BlueGreen, finding.Warning, plan.GroupSet(s.sets, step.Name).String(),
				"EKS allows no maximum size below 1, so cluster-autoscaler can add one node to it after it is emptied", "delete the group in the next deploy")
		}
	}
	blocksDrift := slices.ContainsFunc(s.Plan.Stages, func(stage plan.Stage) bool { return stage.Makes(plan.BlockDrift) })
	for _, pool := range s.Pools {
		if blocksDrift && pool.CanBlockDrift() && pool.GitOps != "" {
			found.Add(finding.NodeGroupState, finding.Warning, plan.Object{Kind: plan.Pool, Name: pool.Name}.String(),
				pool.GitOps+" applies it and may remove the disruption budget that blocks drift, so Karpenter may replace its nodes after every hop",
				"make "+pool.GitOps+" ignore spec.disruption.budgets during the upgrade")
		}
	}
	return nil
}

func scalingObject(name string) string {
	return plan.Object{Kind: plan.ScalingGroup, Name: name}.String()
}

func checkOperator(found report, g *cluster.ScalingGroup) {
	if g.Operator != "" {
		found.Add(finding.NodeGroupState, finding.Blocker, scalingObject(g.Name),
			"only its operator, "+g.Operator+", may change it", "list it in Nodes.Exclude, and replace its nodes through that service")
	}
}

// checkLifetime does not block: Auto Scaling replaces those instances with or without an upgrade.
func checkLifetime(found report, g *cluster.ScalingGroup) {
	if g.MaxLifetime > 0 && len(g.Instances) > 0 {
		found.Add(finding.NodeGroupState, finding.Warning, scalingObject(g.Name),
			fmt.Sprintf("its maximum instance lifetime is %.0f hours, so Auto Scaling may terminate a node without a drain during the roll", g.MaxLifetime.Hours()),
			"set MaxInstanceLifetime to 0 for the upgrade, unless a lifecycle hook drains its nodes")
	}
}

// checkRoomForTags counts the tags in which a roll notes what to undo.
func (s *Survey) checkRoomForTags(found report, g *cluster.ScalingGroup, step plan.Step, target *plan.ScalingTarget) {
	free := maxTags
	for key := range g.Tags {
		if !strings.HasPrefix(key, "aws:") && !slices.Contains(g.NoteKeys(), key) {
			free--
		}
	}
	changedByStack := slices.Contains(s.anticipated, g.Name)
	certain := 1
	for _, l := range g.Launches {
		if !target.LaunchedBy(l) && !changedByStack {
			certain++
		}
	}
	possible := certain
	if step.Extra > 0 { // The maximum size is noted only if it has to be raised.
		possible++
	}
	if g.Desired+step.Extra > g.Max {
		certain = possible
	}
	if possible > free {
		found.Add(finding.NodeGroupState, finding.BlockerIf(certain > free), scalingObject(g.Name),
			fmt.Sprintf("a roll needs up to %d tags on it, and it has room for %d (%d at most)", possible, free, maxTags),
			fmt.Sprintf("remove %d of its tags, or list the group in Nodes.Exclude", possible-free))
	}
}

// checkKeptImages finds an AMI that the roll would leave in place, and that can no longer be launched.
func checkKeptImages(found report, g *cluster.ScalingGroup, step plan.Step, target *plan.ScalingTarget) {
	kept := slices.Clone(g.OverrideImages)
	for _, l := range g.Launches {
		if target.LaunchedBy(l) {
			kept = append(kept, l.Image)
		}
	}
	for _, ami := range kept {
		if ami.Unavailable && step.Nodes > 0 {
			found.Add(finding.NodeImage, finding.Blocker, scalingObject(g.Name),
				"its new nodes would need "+ami.ID+", which this account cannot launch", "give the group another AMI, or list it in Nodes.Exclude")
		}
	}
}

// instanceRefreshes reads the self-managed groups that roll, and those that pods move from or to.
func (s *Survey) instanceRefreshes(ctx context.Context, found report) error {
	var names []string
	for _, step := range s.Plan.Steps(plan.ScalingGroup, plan.Move) {
		names = append(names, step.Name)
		if step.Kind == plan.Move {
			names = append(names, step.To)
		}
	}
	slices.Sort(names)
	names = slices.DeleteFunc(slices.Compact(names), func(name string) bool { return s.ScalingGroup(name) == nil })
	refreshes, err := parallel.Map(ctx, names, s.Network.Scaling.ActiveRefresh)
	for i, id := range refreshes {
		if id != "" {
			found.Add(finding.NodeGroupState, finding.Blocker, scalingObject(names[i]),
				"its instance refresh "+id+" has not ended, and terminates nodes without a drain", "wait for it or cancel it, then deploy again")
		}
	}
	return err
}
