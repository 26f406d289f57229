package journal

import (
	"fmt"

	"github.com/eks-upgrade/eks-upgrade/test/internal/minor"
)

// Cluster is the truth about a cluster at one moment, without EKS's eventual consistency.
type Cluster struct {
	Version minor.Version
	// Stale is the version that DescribeCluster may still report after a hop, or zero.
	Stale      minor.Version
	Fargate    minor.Version
	Addons     map[string]AddonState
	Nodegroups map[string]NodegroupState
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
	Rolls           int // how often its nodes have been replaced
}

// Line is, for example, "1.33 rolled 1 release 1.33.10-20260120 template 0 map[]".
func (g NodegroupState) Line() string {
	return fmt.Sprintf("%s rolled %d release %s template %d %v", g.Kubelet, g.Rolls, g.Release, g.TemplateVersion, g.TemplateData)
}
