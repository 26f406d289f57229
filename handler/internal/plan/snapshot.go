package plan

import (
	"slices"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/addon"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/asg"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/controlplane"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/nodegroup"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube/component"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube/karpenter"
)

// Snapshot is a cluster as it was just observed.
type Snapshot struct {
	Cluster controlplane.Cluster
	// Addons includes kube-proxy and CoreDNS where they are ours to update without being EKS add-ons.
	Addons  []addon.Addon
	Groups  []nodegroup.Group
	Scaling []*asg.Group
	Inside
}

// Inside is what the Kubernetes API shows.
type Inside struct {
	// NoAccess is why the API could not be read, or empty. The other fields are then empty too.
	NoAccess   string
	Nodes      []*kube.Node
	Components component.Set
	Pools      []karpenter.Pool
}

// AddonNames lists the add-ons.
func (s Snapshot) AddonNames() (names []string) {
	for _, a := range s.Addons {
		names = append(names, a.Name)
	}
	return names
}

// GroupNames lists the managed groups, then the self-managed ones.
func (s Snapshot) GroupNames() (names []string) {
	for _, g := range s.Groups {
		names = append(names, g.Name)
	}
	for _, g := range s.Scaling {
		names = append(names, g.Name)
	}
	return names
}

// Addon finds an add-on. Its name is empty if there is none.
func (s Snapshot) Addon(name string) addon.Addon {
	return find(s.Addons, func(a addon.Addon) bool { return a.Name == name })
}

// Group finds a managed group. Its name is empty if there is none.
func (s Snapshot) Group(name string) nodegroup.Group {
	return find(s.Groups, func(g nodegroup.Group) bool { return g.Name == name })
}

// ScalingGroup finds a self-managed group, or returns nil.
func (s Snapshot) ScalingGroup(name string) *asg.Group {
	return find(s.Scaling, func(g *asg.Group) bool { return g.Name == name })
}

func find[T any](items []T, match func(T) bool) (found T) {
	if i := slices.IndexFunc(items, match); i >= 0 {
		return items[i]
	}
	return found
}

// NeedsAccess reports whether the step cannot be taken without the Kubernetes API.
func (s Snapshot) NeedsAccess(step Step) bool {
	if step.Kind == ScalingGroup {
		return s.ScalingGroup(step.Name).Desired > 0
	}
	return !step.Kind.ByEKS() // A role too: only Kubernetes shows the nodes outside groups that may use it.
}
