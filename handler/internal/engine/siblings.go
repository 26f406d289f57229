package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/stack"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/sibling"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/template"
)

// Template is the one that a person's request is taken from.
type Template struct {
	// Next is the stack as the next deploy would leave it. Deployed is nil if the stack is not known.
	Next, Deployed *template.Tree
	// Own is the resource that the request stands for.
	Own Declared
	// Nodes is the resource with Scope Nodes beside one with Scope ControlPlane, or nil.
	Nodes *Declared
	// Both means that the request's plan goes on with the steps of Nodes.
	Both bool
}

// Declared is an upgrade resource and what it will ask for.
type Declared struct {
	Resource *template.Resource
	sibling.Request
}

// stackView is what a request knows of its stack. The zero value is that of one from no stack.
type stackView struct {
	operation sibling.Operation
	// err is why the stack could not be read.
	err error
	// omitted is what the request's own properties lack.
	omitted []sibling.Omission
	nodes   *Declared
}

// stackBudget keeps a tree of many nested stacks from using up the invocation.
func (j *job) stackBudget() time.Duration {
	if j.Manual != nil {
		return manualBudget
	}
	return workBudget / 2
}

func (j *job) readStack(ctx context.Context, s plan.Snapshot) (stackView, error) {
	in := sibling.Input{Cluster: j.id.ClusterName, Goal: j.goal(s), Groups: s.GroupNames(), Addons: s.AddonNames()}
	switch {
	case j.Manual != nil && j.Manual.Template != nil:
		return j.Manual.Template.view(in, s.Cluster.Version), nil
	case j.Manual != nil || j.StackID == "":
		return stackView{}, nil
	}
	account := stack.NewHandlerAccount(ctx, j.AWS)
	view := j.operationUnderWay(account, in)
	if j.retryable(account.Transient, checkPatience) {
		return view, account.Transient
	}
	return view, nil
}

// goal is the version that the control plane runs after the request.
func (j *job) goal(s plan.Snapshot) minor.Version {
	if j.properties.Scope.ControlPlane() && !j.held(s) {
		return j.properties.Version
	}
	return s.Cluster.Version
}

func (t *Template) view(in sibling.Input, running minor.Version) stackView {
	in.Tree = t.Next
	in.Self = t.Own.Resource
	if t.Deployed != nil {
		t.Deployed.CurrentVersion = running.String()
		in.History = sibling.Before{Tree: t.Deployed}
	}
	return stackView{operation: sibling.Read(in), omitted: t.Own.Omitted, nodes: t.Nodes}
}

// operationUnderWay reads the whole tree of stacks that the resource is in, since they roll back together.
func (j *job) operationUnderWay(account *stack.Account, in sibling.Input) stackView {
	own, err := account.Stack(j.StackID)
	if err != nil {
		return stackView{err: err}
	}
	root := own
	if own.RootID != own.ID {
		if root, err = account.Stack(own.RootID); err != nil {
			return stackView{err: err}
		}
	}
	in.Since = cmp.Or(j.stack.RootSince, root.Since)
	in.History = account.Before(in.Since)
	in.Tree, err = template.Load(template.Source{Region: j.AWS.Region, Account: account, Deployed: root, AsDeployed: true, Since: in.Since})
	if err != nil {
		return stackView{err: err}
	}
	isSelf := func(r *template.Resource) bool { return r.StackID == own.ID && r.LogicalID == j.LogicalID }
	if i := slices.IndexFunc(in.Tree.Resources, isSelf); i >= 0 {
		in.Self = in.Tree.Resources[i]
	}

	view := stackView{operation: sibling.Read(in)}
	if nodes := sibling.WithScope(view.operation.Upgrades, spec.ScopeNodes); nodes != nil && j.id.Scope == spec.ScopeControlPlane {
		properties := nodes.Properties().With(template.Text(j.id.ClusterName), "ClusterName")
		view.nodes = &Declared{Resource: nodes.Resource.Resource, Request: sibling.NewRequest(properties)}
	}
	return view
}
