package eks

import (
	"fmt"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/autoscaling"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/wire"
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

func (call *clusterCall) updateNodegroupConfig() (*wire.Operation, error) {
	var in struct {
		ScalingConfig      struct{ MinSize, MaxSize, DesiredSize *int }
		ClientRequestToken string
	}
	err := call.request.Decode(&in)
	call.group = call.member
	return call.idempotent("UpdateNodegroupConfig", in.ClientRequestToken, func(c *Cluster) (*Update, error) {
		g, err := c.nodegroup(call.group)
		switch size := in.ScalingConfig.DesiredSize; {
		case err != nil:
			return nil, err
		case size == nil:
			return nil, wire.NotSimulated("an update of a node group that leaves its size")
		case in.ScalingConfig.MaxSize != nil && *in.ScalingConfig.MaxSize < max(*size, 1):
			return nil, invalidParameter("maxSize must be at least 1, and not below desiredSize")
		case c.accepting() != nil || g.busy(c.service.Clock.Now()) || g.stuck != "":
			return nil, inUse("Nodegroup %s cannot be updated as it is currently not in Active State", call.group)
		default:
			change := &journal.Change{By: call.request.By, Kind: journal.Nodegroup, Name: call.group, To: fmt.Sprint("size ", *size), Undrained: g.machines.Open()}
			return c.start(&g.lifecycle, &Update{kind: "ConfigUpdate", takes: 30 * time.Second, change: change, apply: func() {
				g.size = *size
				g.machines.SetSize(*size)
			}}), nil
		}
	}), err
}
