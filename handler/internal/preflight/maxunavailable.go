package preflight

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
)

const (
	suggestedUnavailable = "25%"
	// A suggestion must save leastSaving, and one part in leastSavingShare of the whole plan.
	leastSaving      = 30 * time.Minute
	leastSavingShare = 5
)

func raisingSteps(p plan.Plan) (steps []plan.Step) {
	for _, step := range p.Steps(plan.ManagedGroup) {
		if step.Raises {
			steps = append(steps, step)
		}
	}
	return steps
}

// checkUnavailable finds the groups for which MaxUnavailable is given, and cannot be applied.
func (s *Survey) checkUnavailable(found report) {
	for _, step := range s.Plan.Steps(plan.ManagedGroup) {
		g := s.Group(step.Name)
		asked := s.AskedBatch(g)
		if g.MinimalSurge && asked > step.Batch {
			found.Add(finding.MaxUnavailable, finding.Warning, step.Object.String(),
				fmt.Sprintf("its maxUnavailable stays %s and is not raised to %d, since under the update strategy MINIMAL nodes go before their replacements come", g.OwnUnavailable(), asked),
				"set its update strategy to DEFAULT, or give it MaxUnavailable 1 in Nodes.Groups")
		}
		if step.Raises && g.OtherTags >= maxTags {
			found.Add(finding.MaxUnavailable, finding.Blocker, step.Object.String(),
				fmt.Sprintf("its own maxUnavailable is saved in a tag, and it has no room for one (%d at most)", maxTags),
				"remove one of its tags, or give it MaxUnavailable 1 in Nodes.Groups")
		}
	}
	for _, entry := range s.Properties.Nodes.Groups {
		if entry.MaxUnavailable != "" && s.Properties.Scope.Nodes() && s.ScalingGroup(entry.Name) != nil {
			found.Add(finding.MaxUnavailable, finding.Warning, scalingObject(entry.Name),
				"its MaxUnavailable has no effect, since that is for managed groups", "give it Surge instead")
		}
	}
}

// tagPermission removes a tag that no group has, since EKS has no dry run. One group stands for all.
func (s *Survey) tagPermission(ctx context.Context, found report) error {
	step := raisingSteps(s.Plan)[0]
	err := s.Nodegroups.Untag(ctx, s.Group(step.Name), cluster.ProbeTag)
	if !cloud.Denied(err) {
		return err
	}
	found.Add(finding.MaxUnavailable, finding.Blocker, step.Object.String(),
		"its own maxUnavailable is saved in a tag, and eks:UntagResource is denied",
		"allow eks:TagResource, eks:UntagResource and eks:UpdateNodegroupConfig, as template/provider.yaml does, or remove MaxUnavailable")
	return nil
}

// suggestUnavailable plans again with Nodes.MaxUnavailable, and says so if that saves much time.
func (s *Survey) suggestUnavailable(_ context.Context, found report) error {
	in := s.Input
	in.Properties.Nodes.MaxUnavailable = suggestedUnavailable
	faster := plan.Build(in)
	saving := s.Plan.Takes() - faster.Takes()
	if saving < max(leastSaving, s.Plan.Takes()/leastSavingShare) {
		return nil
	}
	suggestion := fmt.Sprintf("a Nodes.MaxUnavailable of %s would save roughly %.0f of %.0f minutes", suggestedUnavailable, saving.Minutes(), s.Plan.Takes().Minutes())
	if risks := s.describeRisks(faster); risks != "" {
		suggestion += ", " + risks
	}
	found.Add(finding.SlowRoll, finding.Info, "the managed groups", suggestion, "set it to replace more nodes at a time, or to 1 to keep the pace")
	return nil
}

// describeRisks continues the suggestion of a plan. It is empty if no workload would be at risk.
func (s *Survey) describeRisks(suggested plan.Plan) string {
	const unknown = "but its risk to workloads was not checked"
	if s.Kube == nil {
		return unknown
	}
	risks, err := s.risksOf(suggested)
	if err != nil {
		return unknown
	}
	var objects []string
	for _, f := range risks {
		objects = append(objects, f.Object)
	}
	if len(objects) == 0 {
		return ""
	}
	slices.Sort(objects)
	const mostNames = 5
	return "but put at risk " + finding.FirstOf(slices.Compact(objects), mostNames)
}
