package engine

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/addon"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/controlplane"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
)

// maxRefusals is how often EKS may refuse a step before the run believes it. A refusal can come
// from a stale view on either side, and the next look at the cluster then makes the step moot.
const maxRefusals = 4

// start makes the call with which EKS begins an operation, or notes what that has to wait for.
func (s *shift) start(ctx context.Context, op *store.Operation) error {
	if !op.Ended.IsZero() {
		if s.Now().Sub(op.Ended) > visibleWithin {
			return failure(NotStabilized, "update %s succeeded, but its result does not show; something else may be changing it back", op.UpdateID)
		}
		s.wait.add(soon, fmt.Sprintf("EKS to show %s at %s", op.Object, op.To))
		return nil
	}

	call, err := s.call(ctx, op)
	if err != nil {
		return err
	}
	// Only after a clear no to the first try is it sure that nothing started under this token.
	firstTry := op.Called.IsZero()
	op.Called = s.Now()
	if err := s.lease.Save(ctx); err != nil {
		return err
	}
	op.UpdateID, err = call(digest(s.run.ID, op.String(), op.To, strconv.Itoa(op.Attempt)))
	if err == nil {
		if op.Began.IsZero() {
			s.started(op)
		}
		return nil
	}
	if firstTry && !cloud.Transient(err) {
		op.Called = time.Time{}
		op.Attempt++
	}

	if cloud.Busy(err) {
		return s.conflict(ctx, op, err)
	}
	if !cloud.Refused(err) {
		return err
	}
	if op.Refusals++; op.Refusals < maxRefusals {
		s.wait.add(later, fmt.Sprintf("EKS to accept the update of %s (%s)", op.Object, cloud.Explain(err)))
		return nil
	}
	return s.refused(op, err)
}

// call returns the call that starts an operation under a request token.
func (s *shift) call(ctx context.Context, op *store.Operation) (func(token string) (string, error), error) {
	switch op.Kind {
	case plan.Addon:
		return func(token string) (string, error) {
			return s.addons.Update(ctx, s.Addon(op.Name), addon.Version(op.To), token)
		}, nil
	case plan.ManagedGroup:
		g := s.Group(op.Name)
		target := s.record.Targets.Group(g, op.Kubernetes, s.properties.Nodes)
		err := s.groups.Prepare(ctx, g, target, digest(s.run.ID, g.Template.ID, g.Template.Version, target.ImageID))
		return func(token string) (string, error) {
			return s.groups.Roll(ctx, g, *target, s.properties.Nodes.Force, token)
		}, err
	case plan.Move:
		return func(token string) (string, error) { return s.groups.Empty(ctx, op.Name, token) }, nil
	default:
		force := s.insightsCode().In(s.properties.Preflight.Waive)
		return func(token string) (string, error) { return s.controlPlane.Hop(ctx, op.Kubernetes, force, token) }, nil
	}
}

func (s *shift) insightsCode() finding.Code {
	if s.run.Work.Downgrade {
		return finding.RollbackInsights
	}
	return finding.UpgradeInsights
}

// refused deals with EKS's lasting no. It may want all nodes level with the control plane
// before a hop, so if any that we may replace are behind, the plan now brings them up.
func (s *shift) refused(op *store.Operation, err error) error {
	live := s.Cluster.Version
	switch {
	case op.Kind == plan.ManagedGroup && op.Kubernetes < live:
		return fmt.Errorf("%w; if EKS takes no group back, create one on %s and pair the two in Nodes.BlueGreen", err, op.Kubernetes)
	case op.Kind != plan.ControlPlane:
		return err
	case controlplane.BlockedByInsights(err):
		return fmt.Errorf("%w; mend what the cluster's insights report, or add %s to Preflight.Waive", err, s.insightsCode())
	}
	behind := slices.DeleteFunc(s.input(s.Snapshot).NodeSets(), func(set plan.NodeSet) bool {
		return set.Lowest >= live || set.Kind != plan.ManagedGroup && set.Kind != plan.Fargate || op.Kubernetes < live
	})
	switch {
	case slices.ContainsFunc(behind, func(set plan.NodeSet) bool { return set.Left == "" }) && s.run.LevelAt != live:
		s.run.LevelAt, op.Refusals = live, 0
		s.wait.add(atOnce, fmt.Sprintf("the nodes to reach %s, since EKS refuses the hop while they lag", live))
		return nil
	case len(behind) > 0:
		return fmt.Errorf("%w; EKS may want %s brought from %s to %s first", err, behind[0].Object, behind[0].Lowest, live)
	default:
		return err
	}
}
