package review

import (
	"cmp"
	"context"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/stack"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/sibling"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/template"
)

// stackOperation is what a request knows of its stack. The zero value is that of one from no stack.
type stackOperation struct {
	siblings sibling.Operation
	// err is why the stack could not be read.
	err error
	// omitted is what the request's own properties lack.
	omitted []sibling.Omission
	// nodes is the resource with Scope Nodes beside one with Scope ControlPlane, or nil.
	nodes *Declared
}

func (r *Reviewer) readStack(ctx context.Context, s cluster.Snapshot) (stackOperation, error) {
	in := sibling.Input{Cluster: s.Cluster.Name, Goal: r.goal(s), Groups: s.GroupNames(), Addons: s.AddonNames()}
	manual := r.Request.Manual
	switch {
	case manual != nil && manual.Template != nil:
		return manual.Template.operation(in, s.Cluster.Version), nil
	case manual != nil || r.Request.StackID == "":
		return stackOperation{}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, r.StackBudget)
	defer cancel()
	account := stack.NewHandlerAccount(ctx, r.Config)
	operation := r.operationUnderWay(account, in)
	if r.Patient && account.Transient != nil {
		return operation, account.Transient
	}
	return operation, nil
}

// goal is the version that the control plane runs after the request.
func (r *Reviewer) goal(s cluster.Snapshot) minor.Version {
	if r.Request.Properties.Scope.ControlPlane() && !r.held(s) {
		return r.Request.Properties.Version
	}
	return s.Cluster.Version
}

func (t *Template) operation(in sibling.Input, running minor.Version) stackOperation {
	in.Tree = t.Next
	in.Self = t.Own.Resource
	if t.Deployed != nil {
		t.Deployed.CurrentVersion = running.String()
		in.History = sibling.Before{Tree: t.Deployed}
	}
	return stackOperation{siblings: sibling.Read(in), omitted: t.Own.Omitted, nodes: t.Nodes}
}

// operationUnderWay reads the whole tree of stacks that the resource is in, since they roll back together.
func (r *Reviewer) operationUnderWay(account *stack.Account, in sibling.Input) stackOperation {
	own, err := account.Stack(r.Request.StackID)
	if err != nil {
		return stackOperation{err: err}
	}
	root := own
	if own.RootID != own.ID {
		root, err = account.Stack(own.RootID)
		if err != nil {
			return stackOperation{err: err}
		}
	}
	in.Since = cmp.Or(r.Request.RootSince, root.Since)
	in.History = account.Before(in.Since)
	in.Tree, err = template.Load(template.Source{Region: r.Config.Region, Account: account, Deployed: root, AsDeployed: true, Since: in.Since})
	if err != nil {
		return stackOperation{err: err}
	}
	for _, resource := range in.Tree.Resources {
		if resource.StackID == own.ID && resource.LogicalID == r.Request.LogicalID {
			in.Self = resource
		}
	}

	operation := stackOperation{siblings: sibling.Read(in)}
	nodes := sibling.WithScope(operation.siblings.Upgrades, spec.ScopeNodes)
	if nodes != nil && r.Request.Properties.Scope == spec.ScopeControlPlane {
		properties := nodes.Properties().With(template.Text(in.Cluster), "ClusterName")
		operation.nodes = &Declared{Resource: nodes.Resource.Resource, Request: sibling.NewRequest(properties)}
	}
	return operation
}
