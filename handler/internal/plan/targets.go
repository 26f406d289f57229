package plan

import (
	"github.com/eks-upgrade/eks-upgrade/handler/internal/addon"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/asg"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/nodegroup"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

// Targets are the add-on versions and images chosen for one Version and NodeRefresh value.
// They outlive the run, so that a redeploy finishes the same work instead of chasing newer.
type Targets struct {
	Version     minor.Version                `json:"version"`
	NodeRefresh string                       `json:"nodeRefresh,omitempty"`
	Addons      map[string]*AddonTarget      `json:"addons"`
	Groups      map[string]*nodegroup.Target `json:"groups"`
	Scaling     map[string]*asg.Target       `json:"scaling"`
	// Finished holds the keys of the steps that ended without leaving a sign of it in the cluster.
	Finished map[string]bool `json:"finished"`
}

// AddonTarget is the version chosen for one add-on at one Kubernetes version.
type AddonTarget struct {
	Rule    spec.AddonRule `json:"rule"`
	Version addon.Version  `json:"version"`
	Done    bool           `json:"done,omitempty"`
}

// Key names an object's target at a Kubernetes version.
func Key(name string, kubernetes minor.Version) string { return name + "@" + kubernetes.String() }

// Key names the step in Targets.Finished.
func (s Step) Key() string { return Key(s.Object.String(), s.Kubernetes) }

// Retain forgets the targets that were chosen for other properties.
func (t *Targets) Retain(p spec.Properties) {
	if t.Version != p.Version || t.Addons == nil {
		t.Addons = map[string]*AddonTarget{}
	}
	if t.Version != p.Version || t.NodeRefresh != p.NodeRefresh || t.Groups == nil {
		t.Groups, t.Scaling = map[string]*nodegroup.Target{}, nil
	}
	if t.Scaling == nil {
		t.Scaling = map[string]*asg.Target{}
	}
	if t.Finished == nil {
		t.Finished = map[string]bool{}
	}
	t.Version, t.NodeRefresh = p.Version, p.NodeRefresh
}

// Group is the group's target at a Kubernetes version, or nil if it has none that still applies.
func (t *Targets) Group(g nodegroup.Group, kubernetes minor.Version, nodes spec.Nodes) *nodegroup.Target {
	if target := t.Groups[Key(g.Name, kubernetes)]; target != nil && target.Holds(g, nodes.Source(g.Name)) {
		return target
	}
	return nil
}

// ScalingGroup is Group for a self-managed one.
func (t *Targets) ScalingGroup(g *asg.Group, kubernetes minor.Version, nodes spec.Nodes) *asg.Target {
	if target := t.Scaling[Key(g.Name, kubernetes)]; target != nil && target.Holds(g, nodes.Source(g.Name)) {
		return target
	}
	return nil
}

// versionOf is the minor of a group's nodes. EKS cannot see inside a custom AMI, so there
// the last target that the group was rolled to counts as well.
func (t *Targets) versionOf(g nodegroup.Group, nodes spec.Nodes) minor.Version {
	for v := t.Version; g.Custom() && v >= min(g.Version+1, t.Version) && v > 0; v-- {
		if target := t.Group(g, v, nodes); target != nil && target.Done && target.ImageID != "" && (v > g.Version || target.Back()) {
			return v
		}
	}
	return g.Version
}

// Settle marks the targets that a finished run has met, so that no later run puts an object
// back to one of them after someone moved it on purpose.
func (t *Targets) Settle(s Snapshot, nodes spec.Nodes) {
	for _, a := range s.Addons {
		if target := t.Addons[Key(a.Name, t.Version)]; target != nil && !a.Unfinished() && target.met(a.Version) {
			target.Done = true
		}
	}
	for _, g := range s.Groups {
		if target := t.Group(g, t.Version, nodes); target != nil && target.Reached(g) {
			target.Done = true
		}
	}
	for _, g := range s.Scaling {
		if target := t.ScalingGroup(g, t.Version, nodes); target != nil && target.Reached(g) {
			target.Done = true
		}
	}
	t.Finished = nil // A later run may find more to do for them.
}

func (t AddonTarget) met(installed addon.Version) bool {
	return installed == t.Version || !t.Rule.Pinned() && t.Version.Before(installed)
}
