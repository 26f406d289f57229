package eks

import (
	"fmt"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/autoscaling"
)

// A managed group has an Auto Scaling group of its own, with the cluster's tag. EKS's drains are
// not simulated: the nodes are swapped when an update ends.

func (c *Cluster) launchSpec(g *nodegroup) autoscaling.Spec {
	spec := autoscaling.Spec{Image: g.release}
	if i := c.releaseIndex(g.amiType, g.version, g.release); i >= 0 {
		spec.Image = c.service.Images.Releases(g.amiType, g.version)[i].ID
	}
	return spec
}

func (c *Cluster) startMachines(name string, g *nodegroup, settled bool) (err error) {
	spec := c.launchSpec(g)
	spec.Size, spec.Subnets, spec.Suspended = &g.size, c.subnets, []string{"AZRebalance"}
	spec.Tags, spec.Labels = map[string]string{"eks:nodegroup-name": name}, map[string]string{"eks.amazonaws.com/nodegroup": name}
	g.machines, err = c.service.Scaling.Create(c.name, fmt.Sprintf("eks-%s-%s", name, c.service.newID()), spec, settled)
	return err
}

func (c *Cluster) swapMachines(name string, g *nodegroup) {
	old := g.machines
	if err := c.startMachines(name, g, true); err != nil {
		panic(err) // The name is new, and the image was found before.
	}
	old.Delete()
}
