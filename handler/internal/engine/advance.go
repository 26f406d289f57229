package engine

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/addon"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/controlplane"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/nodegroup"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/preflight"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
)

// maxRefusals is how often EKS may refuse a step before the run believes it. A refusal can come
// from a stale view on either side, and the next look at the cluster then makes the step moot.
const maxRefusals = 4

// advance starts as many of the stage's steps as may run, and says which are blocked.
func (j *job) advance(ctx context.Context, stage plan.Stage, s plan.Snapshot) (blocked []string, _ error) {
	occupied := map[plan.Object]bool{}
	for _, op := range j.inFlight() {
		if op.Stage != stage.Name {
			return nil, nil // EKS shows a result before the update has ended.
		}
		occupied[op.Object] = true
	}
	// Of an object's steps, only the first is due. Others' updates count against the limit too.
	var due []plan.Step
	for _, step := range slices.CompactFunc(slices.Clone(stage.Steps), func(a, b plan.Step) bool { return a.Object == b.Object }) {
		switch {
		case occupied[step.Object]:
		case step.Busy:
			occupied[step.Object] = true
			blocked = append(blocked, "EKS to finish its work on "+step.Object.String())
		default:
			due = append(due, step)
		}
	}

	for _, step := range due[:max(0, min(len(due), stage.Limit-len(occupied)))] {
		reason, err := j.start(ctx, j.operation(stage, step), s)
		if err != nil {
			return nil, fmt.Errorf("updating %s to %s: %w", step.Object, step.To, err)
		}
		if reason != "" {
			blocked = append(blocked, reason)
		}
	}
	return blocked, nil
}

// start makes the call that begins an operation. If it did not begin, start says what to wait for.
func (j *job) start(ctx context.Context, op *store.Operation, s plan.Snapshot) (waiting string, _ error) {
	if !op.Ended.IsZero() {
		if j.now().Sub(op.Ended) > visibleWithin {
			return "", failure(NotStabilized, "update %s succeeded, but its result does not show; something else may be changing it back", op.UpdateID)
		}
		return fmt.Sprintf("EKS to show %s at %s", op.Object, op.To), nil
	}

	call, err := j.prepare(ctx, op, s)
	if err != nil {
		return "", err
	}
	// Only after a clear no to the first try is it sure that nothing started under this token.
	firstTry := op.Called.IsZero()
	op.Called = j.now()
	if err := j.lease.Save(ctx); err != nil {
		return "", err
	}
	op.UpdateID, err = call(digest(j.run.ID, op.String(), op.To, strconv.Itoa(op.Attempt)))
	if err == nil {
		j.log.Info("updating", "object", op.String(), "to", op.To, "update", op.UpdateID)
		return "", nil
	}
	if firstTry && !cloud.Transient(err) {
		op.Called = time.Time{}
		op.Attempt++
	}

	switch {
	case cloud.Busy(err):
		op.Refusals = 0
		return fmt.Sprintf("another update to make way for %s (%s)", op.Object, cloud.Explain(err)), nil
	case !cloud.Refused(err):
		return "", err
	}
	if op.Refusals++; op.Refusals < maxRefusals {
		return fmt.Sprintf("EKS to accept the update of %s (%s)", op.Object, cloud.Explain(err)), nil
	}
	if op.Kind == plan.ControlPlane {
		return j.hopRefused(op, s, err)
	}
	return "", err
}

// prepare returns the call that starts an operation under a request token.
func (j *job) prepare(ctx context.Context, op *store.Operation, s plan.Snapshot) (func(token string) (string, error), error) {
	switch op.Kind {
	case plan.Addon:
		a := s.Addons[slices.IndexFunc(s.Addons, func(a addon.Addon) bool { return a.Name == op.Name })]
		return func(token string) (string, error) { return j.addons.Update(ctx, a, addon.Version(op.To), token) }, nil
	case plan.ManagedGroup:
		g := s.Groups[slices.IndexFunc(s.Groups, func(g nodegroup.Group) bool { return g.Name == op.Name })]
		target := j.record.Targets.Group(g, op.Kubernetes, j.properties.Nodes)
		err := j.groups.Prepare(ctx, g, target, digest(j.run.ID, g.Template.ID, g.Template.Version, target.ImageID))
		return func(token string) (string, error) {
			return j.groups.Roll(ctx, g, *target, j.properties.Nodes.Force, token)
		}, err
	default:
		ignoreInsights := preflight.Waived(j.properties.Preflight.Waive, preflight.UpgradeInsights)
		return func(token string) (string, error) {
			return j.controlPlane.Hop(ctx, op.Kubernetes, ignoreInsights, token)
		}, nil
	}
}

// hopRefused deals with EKS's lasting no to a hop. EKS may want all groups level with the
// control plane first, so if any that we may roll is behind, the plan now brings them up.
func (j *job) hopRefused(op *store.Operation, s plan.Snapshot, err error) (waiting string, _ error) {
	if controlplane.BlockedByInsights(err) {
		return "", fmt.Errorf("%w; mend what the cluster's upgrade insights report, or add %s to Preflight.Waive", err, preflight.UpgradeInsights)
	}
	live := s.Cluster.Version
	behind := slices.DeleteFunc(slices.Clone(s.Groups), func(g nodegroup.Group) bool { return g.Version >= live })
	ours := func(g nodegroup.Group) bool { return j.id.Scope.Nodes() && !j.properties.Nodes.Excludes(g.Name) }
	switch {
	case slices.ContainsFunc(behind, ours) && j.run.LevelAt != live:
		j.run.LevelAt, op.Refusals = live, 0
		return fmt.Sprintf("the node groups to reach %s, since EKS refuses the hop while they lag", live), nil
	case len(behind) > 0:
		return "", fmt.Errorf("%w; EKS may want node group %s brought from %s to %s first", err, behind[0].Name, behind[0].Version, live)
	default:
		return "", err
	}
}
