package eks

import (
	"fmt"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/autoscaling"
)

// A managed group has an Auto Scaling group of its own, with the cluster's tag.

func (c *Cluster) image(amiType string, n nodes) autoscaling.Image {
	image := autoscaling.Image{ID: n.release, Kubelet: n.kubelet}
	if i := c.releaseIndex(amiType, n.version, n.release); i >= 0 {
		image.ID = c.service.Images.Releases(amiType, n.version)[i].ID
	}
	return image
}

func (c *Cluster) startMachines(name string, g *nodegroup, settled bool) (err error) {
	spec := autoscaling.Spec{Image: c.image(g.amiType, g.nodes).ID}
	spec.Size, spec.Subnets, spec.Suspended = &g.size, c.subnets, []string{"AZRebalance"}
	spec.Tags, spec.Labels = map[string]string{autoscaling.NodegroupTag: name}, map[string]string{"eks.amazonaws.com/nodegroup": name}
	g.machines, err = c.service.Scaling.Create(c.name, fmt.Sprintf("eks-%s-%s", name, c.service.newID()), spec, settled)
	return err
}
