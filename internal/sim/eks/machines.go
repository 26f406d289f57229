package eks

import (
	"fmt"
	"maps"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/autoscaling"
)

// A managed group has an Auto Scaling group of its own, with the cluster's tag.

const nodegroupLabel = "eks.amazonaws.com/nodegroup"

func (c *Cluster) image(amiType string, n nodes) autoscaling.Image {
	image := autoscaling.Image{ID: n.release, Kubelet: n.kubelet}
	if i := c.releaseIndex(amiType, n.version, n.release); i >= 0 {
		image.ID = c.service.Images.Releases(amiType, n.version)[i].ID
	}
	return image
}

func (c *Cluster) startMachines(name string, g *nodegroup, given NodegroupSpec) (err error) {
	spec := autoscaling.Spec{
		Image:     c.image(g.amiType, g.nodes).ID,
		Size:      &g.size,
		Subnets:   given.Subnets,
		Suspended: []string{"AZRebalance"},
		Tags:      map[string]string{autoscaling.NodegroupTag: name},
		Labels:    map[string]string{nodegroupLabel: name},
		Taints:    given.Taints,
		Instances: given.Instances,
	}
	maps.Copy(spec.Labels, given.Labels)
	if len(spec.Subnets) == 0 {
		spec.Subnets = c.subnets
	}
	settled := given.CreatingFor == 0
	g.machines, err = c.service.Scaling.Create(c.name, fmt.Sprintf("eks-%s-%s", name, c.service.newID()), spec, settled)
	return err
}
