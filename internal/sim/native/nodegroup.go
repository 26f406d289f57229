package native

import (
	"strconv"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/eks"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/wire"
)

type nodegroup struct{ *Types }

// Replaces implements [cloudformation.Replacer].
func (nodegroup) Replaces(previous, desired template.Map) bool {
	return differ(previous, desired, "ClusterName", "NodegroupName", "AmiType", "CapacityType", "DiskSize", "InstanceTypes", "NodeRole", "RemoteAccess", "Subnets")
}

func (n nodegroup) Create(p *clock.Process, r *request) (result, error) {
	if err := checkReplacement(r, n.result(r).ID); err != nil {
		return result{}, err
	}
	c, err := n.EKS.Cluster(r.Desired.Text("ClusterName"))
	if err != nil {
		return result{}, err
	}
	spec := eks.NodegroupSpec{AMIType: r.Desired.Text("AmiType"), Release: r.Desired.Text("ReleaseVersion"), Role: r.Desired.Text("NodeRole"), CreatingFor: nodegroupTime}
	if spec.Version, err = optionalVersion(r.Desired.Text("Version")); err != nil {
		return result{}, err
	}
	if size, err := strconv.Atoi(r.Desired.Map("ScalingConfig").Text("DesiredSize")); err == nil {
		spec.Size = &size
	}
	if ref := r.Desired.Map("LaunchTemplate"); ref != nil {
		t, err := n.EC2.LaunchTemplate(ref.Text("Id"), ref.Text("Name"))
		if err != nil {
			return result{}, err
		}
		spec.LaunchTemplate, spec.LaunchTemplateVersion = t.Name, ref.Text("Version")
	}
	if err := c.CreateNodegroup(name(r, "NodegroupName"), spec); err != nil {
		return result{}, err
	}
	p.Sleep(nodegroupTime)
	return n.result(r), nil
}

func (nodegroup) result(r *request) result {
	group := name(r, "NodegroupName")
	id := r.Desired.Text("ClusterName") + "/" + group
	return result{ID: id, Attributes: template.Map{
		"Id": template.Text(id), "Arn": template.Text(wire.ARN("eks", "nodegroup/"+id)),
		"ClusterName": r.Desired["ClusterName"], "NodegroupName": template.Text(group),
	}}
}

func (n nodegroup) Update(p *clock.Process, r *request) (result, error) {
	c, err := n.EKS.Cluster(r.Desired.Text("ClusterName"))
	newTemplate := !template.Equal(r.Desired["LaunchTemplate"], r.Previous["LaunchTemplate"])
	if err != nil || !n.sends(r, "Version") && !n.sends(r, "ReleaseVersion") && !newTemplate {
		return n.result(r), err
	}
	in := eks.NodegroupUpdate{Version: r.Desired.Text("Version"), ReleaseVersion: r.Desired.Text("ReleaseVersion")}
	if ref := r.Desired.Map("LaunchTemplate"); ref != nil {
		in.LaunchTemplate = &eks.TemplateRef{ID: ref.Text("Id"), Name: ref.Text("Name"), Version: ref.Text("Version")}
	}
	u, err := c.UpdateNodegroup(name(r, "NodegroupName"), in, nil)
	return n.result(r), follow(p, r, u, err)
}

func (n nodegroup) Delete(p *clock.Process, r *request) error {
	clusterName, group, _ := strings.Cut(r.ID, "/")
	if c, err := n.EKS.Cluster(clusterName); err == nil && c.DeleteNodegroup(group, nodegroupTime) == nil {
		p.Sleep(nodegroupTime)
	}
	return nil
}
