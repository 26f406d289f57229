package step

import (
	"context"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/image"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/nodegroup"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
)

// managedRoll has EKS replace the nodes of a managed group.
type managedRoll struct {
	withoutKubernetes
	api     nodegroup.Client
	images  image.Client
	raiser  raiser
	starter starter
}

func (m managedRoll) Reconcile(ctx context.Context, in Input, op *run.Operation) (Result, error) {
	if in.Kube != nil && op.Phase() == run.Pending {
		if result, err := awaitProtectedPods(ctx, in, op); err != nil || len(result.Waits) > 0 {
			return result, err
		}
		if err := in.Workloads.GuardVolumes(ctx, in.Plan.Replaced(in.Step)); err != nil {
			return Result{}, err
		}
	}
	if op.Phase() == run.Pending {
		if result, err := m.raiser.prepare(ctx, in, op); err != nil || len(result.Waits) > 0 {
			return result, err
		}
	}
	g := in.Plan.Group(op.Name)
	nodes := in.Plan.Properties.Nodes
	target := in.Record.Targets.Group(g, op.Kubernetes, nodes)
	// A target that has only an AMI needs a launch template version.
	if target.ImageID != "" && target.TemplateVersion == "" {
		token := run.Token(in.Record.Run.ID, g.Template.ID, g.Template.Version, target.ImageID)
		version, err := m.images.AddVersion(ctx, g.Template, target.ImageID, token)
		if err != nil {
			return Result{}, err
		}
		target.TemplateVersion = version
	}

	result, err := m.starter.start(ctx, in, op, func(token string) (string, error) {
		to := nodegroup.Update{Version: target.Version, Release: target.Release, TemplateVersion: target.TemplateVersion, Force: nodes.Force}
		return m.api.Roll(ctx, g, to, token)
	})
	if op.Kubernetes < in.Plan.Cluster.Version {
		return result, withFix(err, "if EKS does not downgrade groups, create one on %s and pair the two in Nodes.BlueGreen", op.Kubernetes)
	}
	return result, withFix(err, "fix what EKS names, or list the group in Nodes.Exclude, then deploy again")
}

// RaiseAhead leaves a group that has an earlier raise's tag to Reconcile.
func (m managedRoll) RaiseAhead(ctx context.Context, in Input, op *run.Operation) error {
	leftEarlier := op.Raise == nil && in.Plan.Group(op.Name).RaiseTag != ""
	if op.Phase() != run.Pending || leftEarlier {
		return nil
	}
	_, err := m.raiser.prepare(ctx, in, op)
	return err
}

// awaitProtectedPods delays the roll while a pod that asks not to be disrupted may yet finish. EKS ignores that request.
func awaitProtectedPods(ctx context.Context, in Input, op *run.Operation) (Result, error) {
	layout, err := in.Workloads.Layout(ctx)
	if err != nil {
		return Result{}, err
	}
	for _, n := range in.Plan.Replaced(in.Step) {
		for _, p := range layout.Movable(n) {
			protected := p.DoNotDisrupt && p.RunsToCompletion && p.Live()
			if protected && op.Stall(in.Now()) < in.Plan.Properties.Nodes.Drain.DoNotDisrupt() {
				return waitFor(run.ForWorkloads, run.Later, "%s: pod %s to finish, since it asks not to be disrupted", op.Object, p), nil
			}
		}
	}
	return Result{}, nil
}
