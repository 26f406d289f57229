// Package step carries out the steps of a plan. Each kind has an Executor in a file of its own.
package step

import (
	"context"
	"slices"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/clients"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
)

// Executor carries out one kind of step. It is called again and again, until the plan no longer has
// the step, so each call must be idempotent. It never sleeps.
type Executor interface {
	// Permissions lists what the step needs in Kubernetes. A step with none can do without the API.
	Permissions(plan.Input, plan.Step) []kube.Permission
	// Reconcile takes the step as far as it can go without waiting.
	Reconcile(context.Context, Input, *run.Operation) (Result, error)
	// AfterDrain gets those nodes of Result.Drain that are now empty.
	AfterDrain(context.Context, Input, *run.Operation, []*cluster.Node) (Result, error)
}

// Distruster is an Executor whose new nodes an undo would otherwise take to be good, since they are Ready.
type Distruster interface {
	// Distrust is called when the run fails because workloads are not Ready again.
	Distrust(context.Context, Input) error
}

// Raiser is an Executor whose steps may first raise a group's maxUnavailable.
type Raiser interface {
	// RaiseAhead asks for that before the step is due. Reconcile finds out what came of it.
	RaiseAhead(context.Context, Input, *run.Operation) error
}

// Executors has the executor of each kind of step.
type Executors map[plan.Kind]Executor

// New makes the executors of one invocation.
func New(c clients.Set) Executors {
	return Executors{
		plan.ControlPlane: controlPlaneHop{api: c.ControlPlane, starter: starter{c.Updates}},
		plan.Addon:        addonUpdate{api: c.Addons, starter: starter{c.Updates}},
		plan.Workload:     workloadUpdate{},
		plan.ManagedGroup: managedRoll{api: c.Groups, images: c.Images, raiser: raiser{c.Groups, c.Updates}, starter: starter{c.Updates}},
		plan.ScalingGroup: &scalingRoll{api: c.Scaling},
		plan.Move:         move{groups: c.Groups, scaling: c.Scaling, starter: starter{c.Updates}},
		plan.Role:         roleRemoval{api: c.Roles},
		plan.Pool:         poolDrift{},
		plan.Fargate:      fargateEviction{},
	}
}

// Input is one step, and what it is carried out with.
type Input struct {
	*Session
	Step plan.Step
}

// Result is what a step needs next.
type Result struct {
	Waits run.Waits
	// Drain lists the nodes to drain. The nodes of all steps are drained together.
	Drain []*cluster.Node
}

func waitFor(reason run.Reason, after time.Duration, format string, args ...any) Result {
	return Result{Waits: run.Waits{run.NewWait(reason, after, format, args...)}}
}

// awaitGate is the result of a step that has begun, has nothing under way, and is paused.
func awaitGate(op *run.Operation) Result {
	return waitFor(run.ForGate, run.Soon, "%s to be allowed to go on", op.Object)
}

// withoutDrain is embedded by the executors that drain no node.
type withoutDrain struct{}

func (withoutDrain) AfterDrain(context.Context, Input, *run.Operation, []*cluster.Node) (Result, error) {
	return Result{}, nil
}

// withoutKubernetes is embedded by the executors that only call EKS.
type withoutKubernetes struct{ withoutDrain }

func (withoutKubernetes) Permissions(plan.Input, plan.Step) []kube.Permission { return nil }

// Permissions lists what a plan's steps and temporary changes need in Kubernetes, and the first step that needs any.
func (e Executors) Permissions(in plan.Input, p plan.Plan) (all []kube.Permission, first *plan.Step) {
	add := func(permissions []kube.Permission) {
		for _, permission := range permissions {
			if !slices.Contains(all, permission) {
				all = append(all, permission)
			}
		}
	}
	for _, stage := range p.Stages {
		for _, step := range stage.Steps {
			permissions := e[step.Kind].Permissions(in, step)
			if first == nil && len(permissions) > 0 {
				first = &step
			}
			add(permissions)
		}
		add(temporaryPermissions(in, stage))
	}
	return all, first
}
