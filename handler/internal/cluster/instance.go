package cluster

import (
	"cmp"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
)

// Instance is a member of a group.
type Instance struct {
	ID, Zone string
	Weight   int
	// Standby instances were set aside by the user. They are reported, never touched.
	Standby bool
	// Protected instances outlive a group that is scaled to zero.
	Protected bool
	Machine
	Image Image
	// Node is nil if the instance has not joined, or Kubernetes cannot be read.
	Node *Node

	Template      Template
	Configuration string
}

// Machine is an instance as EC2 describes it.
type Machine struct {
	ImageID, Hostname, Address, Profile string
	SecurityGroups                      []string
	Launched                            time.Time
}

// Version is the instance's minor, or zero if neither its kubelet nor its AMI says.
func (i *Instance) Version() minor.Version {
	if i.Node != nil {
		return cmp.Or(i.Node.Version(), i.Image.Version)
	}
	return i.Image.Version
}

// Ready reports whether the instance has a node that is Ready.
func (i *Instance) Ready() bool { return i.Node != nil && i.Node.Ready() }

// Draining reports whether the instance has a node that is being drained.
func (i *Instance) Draining() bool { return i.Node != nil && i.Node.Draining() }

// Select lists the instances for which keep is true. It never lists one in standby.
func Select(instances []*Instance, keep func(*Instance) bool) (selected []*Instance) {
	for _, i := range instances {
		if !i.Standby && keep(i) {
			selected = append(selected, i)
		}
	}
	return selected
}

// Capacity is the sum of the instances' weights.
func Capacity(instances []*Instance) (sum int) {
	for _, i := range instances {
		sum += i.Weight
	}
	return sum
}

// NodesOf lists the nodes of those instances that have one.
func NodesOf(instances []*Instance) (nodes []*Node) {
	for _, i := range instances {
		if i.Node != nil {
			nodes = append(nodes, i.Node)
		}
	}
	return nodes
}
