package step

import (
	"context"
	"errors"
	"slices"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/controlplane"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
)

// controlPlaneHop moves the control plane one minor.
type controlPlaneHop struct {
	withoutKubernetes
	api     controlplane.Client
	starter starter
}

func (h controlPlaneHop) Reconcile(ctx context.Context, in Input, op *run.Operation) (Result, error) {
	insights := finding.UpgradeInsights
	if in.Plan.Work.Downgrade {
		insights = finding.RollbackInsights
	}
	ignoreInsights := insights.In(in.Plan.Properties.Preflight.Waive)
	result, err := h.starter.start(ctx, in, op, func(token string) (string, error) {
		return h.api.Hop(ctx, op.Kubernetes, ignoreInsights, token)
	})
	switch {
	case !errors.As(err, new(rejected)):
		return result, err
	case controlplane.BlockedByInsights(err):
		return result, withFix(err, "fix what the cluster's insights report, or add %s to Preflight.Waive", insights)
	default:
		return levelNodes(in, op, err)
	}
}

// levelNodes deals with a rejected hop. EKS may want all nodes on the control plane's minor first,
// so if any that this resource may replace are behind, the plan now brings them up.
func levelNodes(in Input, op *run.Operation, rejection error) (Result, error) {
	live := in.Plan.Cluster.Version
	var behind []plan.NodeSet
	for _, set := range in.Plan.NodeSets() {
		knownToEKS := set.Kind == plan.ManagedGroup || set.Kind == plan.Fargate
		if knownToEKS && set.Lowest < live && op.Kubernetes > live {
			behind = append(behind, set)
		}
	}
	replaceable := slices.ContainsFunc(behind, func(set plan.NodeSet) bool { return set.Left == "" })
	switch {
	case replaceable && in.Record.Run.LevelAt != live:
		in.Record.Run.RequireNodesAt(live)
		op.ForgetRefusals()
		return waitFor(run.ForNextStep, run.AtOnce, "the nodes to reach %s, since EKS refuses the hop while they lag", live), nil
	case len(behind) > 0:
		return Result{}, withFix(rejection, "EKS may refuse while nodes lag, so bring %s from %s to %s first", behind[0].Object, behind[0].Lowest, live)
	default:
		return Result{}, withFix(rejection, "fix what EKS names, then deploy again")
	}
}
