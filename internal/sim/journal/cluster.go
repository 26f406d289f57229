package journal

import (
	"fmt"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
)

// Cluster is the truth about a cluster at one moment, without EKS's eventual consistency.
type Cluster struct {
	Version minor.Version
	// Stale is the version that DescribeCluster may still report after a hop, or zero.
	Stale         minor.Version
	Fargate       minor.Version
	Addons        map[string]AddonState
	Nodegroups    map[string]NodegroupState
	ScalingGroups map[string]ScalingGroupState
}

// AddonState is an installed add-on.
type AddonState struct {
	Version       string
	Status        string
	Compatible    bool
	Role          string
	Configuration string
	PodIdentity   []string
	Edited        bool
}

// Line is, for example, "v1.12.1-eksbuild.2 ACTIVE".
func (a AddonState) Line() string { return a.Version + " " + a.Status }

// NodegroupState is a managed node group.
type NodegroupState struct {
	Version minor.Version // as EKS reports it
	Kubelet minor.Version // differs from Version when a custom image was built for another minor
	Status  string
	Release string
	// TemplateVersion is zero, and TemplateData nil, without a launch template.
	TemplateVersion int
	TemplateData    map[string]string
	Size            int
	Rolls           int // how often its nodes have been replaced
	// MaxUnavailable is, for example, "1" or "25%".
	MaxUnavailable string
	// Marks describes the handler's temporary changes: an updateConfig other than the one that others set, and its tags.
	Marks []string
}

// Line is, for example, "1.33 rolled 1 release 1.33.10-20260120 template 0 map[]".
func (g NodegroupState) Line() string {
	return fmt.Sprintf("%s rolled %d release %s template %d %v", g.Kubelet, g.Rolls, g.Release, g.TemplateVersion, g.TemplateData)
}

// ScalingGroupState is a self-managed group.
type ScalingGroupState struct {
	// Lowest and Highest are its instances' kubelets, or zero.
	Lowest, Highest minor.Version
	Desired, Max    int
	// Added and Lifted are how far the handler has moved those two from where others put them.
	Added, Lifted int
	// Joining means that some of its desired capacity is no node yet.
	Joining bool
	// Replaced counts the instances that the handler has terminated.
	Replaced int
	// Launch is its launch configuration, or its template's version and that one's kubelet.
	Launch string
	// Marks describes the handler's other changes.
	Marks []string
}

// Line is, for example, "1.33 size 3 max 6 replaced 3 launches 2 for 1.33". An empty group's starts with "none".
func (g ScalingGroupState) Line() string {
	runs := "none"
	if g.Lowest != 0 {
		runs = g.Lowest.String()
	}
	if g.Highest != g.Lowest {
		runs += "+" + g.Highest.String()
	}
	return fmt.Sprintf("%s size %d max %d replaced %d launches %s", runs, g.Desired, g.Max, g.Replaced, g.Launch)
}
