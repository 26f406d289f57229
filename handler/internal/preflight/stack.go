package preflight

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/sibling"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

// siblingCheck judges what the stack operation does to the resources beside ours.
type siblingCheck struct {
	survey *Survey
	found  report
	// irreversible lists the siblings on which a change that no rollback can undo has begun.
	irreversible []string
	// retry is the first failed call for which the survey is tried again.
	retry error
}

// stack checks the stack's other resources.
func (s *Survey) stack(ctx context.Context, found report) error {
	if s.NoStack != nil {
		return s.NoStack
	}
	c := &siblingCheck{survey: s, found: found}
	for _, gap := range s.Operation.Gaps {
		found.Add(finding.StackTemplate, finding.NotChecked, gap.Object, gap.Problem, gap.Fix)
	}
	mayPinVersions := len(s.Operation.Nodegroups)+len(s.Operation.Addons) > 0
	if s.Operation.NoHistory && mayPinVersions {
		found.Add(finding.StackTemplate, finding.Info, "the template",
			"without --stack it is compared with what runs, so an edit that only removes a version is not seen", "give --stack")
	}
	if others := s.Operation.Elsewhere; len(others) > 0 {
		found.Add(finding.StackTemplate, finding.Info, "the template",
			fmt.Sprintf("these resources are not those of cluster %s, so they were not checked: %.500s", s.Cluster.Name, strings.Join(others, ", ")),
			"if one is, give the parameters that it is deployed with")
	}
	for _, cluster := range s.Operation.Clusters {
		c.cluster(ctx, cluster)
	}
	for _, g := range s.Operation.Nodegroups {
		c.nodegroup(ctx, g)
	}
	for _, g := range s.Operation.ScalingGroups {
		c.scalingGroup(ctx, g)
	}
	for _, a := range s.Operation.Addons {
		c.addon(ctx, a)
	}
	c.withdrawRefusals()
	return cmp.Or(c.retry, ctx.Err())
}

// add reports on a sibling. It does not block for one that may not exist, or not concern the cluster.
func (c *siblingCheck) add(r sibling.Resource, code finding.Code, severity finding.Severity, problem, fix string) {
	if r.Doubt != nil && severity == finding.Blocker {
		severity = finding.NotChecked
		problem = fmt.Sprintf("%s; but that is not certain, since %s", problem, r.Doubt)
	}
	c.found.Add(code, severity, "resource "+r.ID, problem, fix)
}

// unknown reports a part of a sibling that could not be judged.
func (c *siblingCheck) unknown(r sibling.Resource, code finding.Code, subject string, cause error) {
	c.add(r, code, finding.NotChecked, fmt.Sprintf("its %s is not known: %s", subject, cause), "give `eks-upgrade plan` that value, or check this yourself")
}

// noteFailure keeps the error of a call if the survey is tried again for it.
func (c *siblingCheck) noteFailure(err error) {
	if c.retry == nil && c.survey.retries(err) {
		c.retry = err
	}
}

// unread reports a part of a sibling that could not be judged because a call failed.
func (c *siblingCheck) unread(r sibling.Resource, code finding.Code, subject string, err error) {
	c.noteFailure(err)
	c.add(r, code, finding.NotChecked, fmt.Sprintf("its %s is not known: %s", subject, cloud.Explain(err)), "fix that, or check this yourself")
}

// edit is a change to a sibling that no rollback could undo.
type edit struct {
	problem, fix string
	// happened means that a rollback would fail already, whatever this resource does.
	happened bool
	// fineAlone means that it is safe in a deploy that upgrades nothing.
	fineAlone bool
}

func (c *siblingCheck) refuse(r sibling.Resource, e edit) {
	switch {
	case e.happened:
		c.irreversible = append(c.irreversible, r.ID)
		c.add(r, finding.StackChangesVersion, finding.Warning, e.problem+"; it has begun, so a refusal would not let the stack roll back",
			"if a rollback fails, continue it without this resource, as docs/adopting.md shows")
	case e.fineAlone && !c.upgrades():
		c.add(r, finding.StackChangesVersion, finding.Warning, e.problem, "let this deploy change nothing else")
	default:
		c.add(r, finding.StackChangesVersion, finding.Blocker, e.problem, e.fix)
	}
}

// withdrawRefusals turns the refusals into warnings if the rollback that they would cause could not succeed.
func (c *siblingCheck) withdrawRefusals() {
	if len(c.irreversible) == 0 {
		return
	}
	slices.Sort(c.irreversible)
	causes := strings.Join(slices.Compact(c.irreversible), ", ")
	for i, f := range *c.found {
		if f.Code == finding.StackChangesVersion && f.Severity == finding.Blocker {
			f.Severity = finding.Warning
			f.Problem += "; a refusal could not be rolled back either, because of " + causes
			(*c.found)[i] = f
		}
	}
}

// upgrades reports whether the operation has our resources change anything.
func (c *siblingCheck) upgrades() bool {
	return len(c.survey.Plan.Stages) > 0 || !c.survey.NodesWork.None()
}

// nodesResource is the resource that rolls the nodes in this operation, or nil.
func (c *siblingCheck) nodesResource() *sibling.Upgrade {
	if c.survey.Properties.Scope.Nodes() {
		return c.survey.Self
	}
	return sibling.WithScope(c.survey.Operation.Upgrades, spec.ScopeNodes)
}
