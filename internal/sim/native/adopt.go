package native

import (
	"cmp"
	"maps"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/cloudformation"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/wire"
)

// The methods in this file implement [cloudformation.Adopter]. Each finds its object by the
// recorded ID, or else by the name that the template gives it.

type adoption = cloudformation.Adoption

// standIn is a resource for which the simulator has no object.
func standIn(r *request, id string) adoption {
	return adoption{Result: describeOther(r, id), StandIn: true}
}

// Adopt creates a resource that has no recorded ID.
func (i instant) Adopt(_ *clock.Process, r *request) (adoption, error) {
	if r.ID == "" {
		created, err := i.put(r)
		return adoption{Result: created}, err
	}
	return standIn(r, r.ID), nil
}

// Adopt leaves alone a value that the store has.
func (p parameter) Adopt(process *clock.Process, r *request) (adoption, error) {
	r.GeneratedName = cmp.Or(r.ID, r.GeneratedName)
	if _, err := p.store.Get(name(r, "Name")); err == nil {
		return adoption{Result: describeParameter(r), Name: r.ID}, nil
	}
	created, err := p.Create(process, r)
	return adoption{Result: created, Name: r.ID}, err
}

func (c cluster) Adopt(_ *clock.Process, r *request) (adoption, error) {
	return c.adoptCluster(r, name(r, "Name")), nil
}

func (c cdkCluster) Adopt(_ *clock.Process, r *request) (adoption, error) {
	return c.adoptCluster(r, cmp.Or(r.Desired.Map("Config").Text("name"), r.GeneratedName)), nil
}

func (t *Types) adoptCluster(r *request, declared string) adoption {
	id := cmp.Or(r.ID, declared)
	live, err := t.describeCluster(id, r.Type)
	if err != nil {
		absent := standIn(r, id)
		absent.Attributes["Name"] = template.Text(id)
		return absent
	}
	return adoption{Result: live}
}

// contents is what runs in the cluster that a resource names. It is empty if there is no such cluster.
func (t *Types) contents(r *request) *journal.Cluster {
	c, err := t.EKS.Cluster(r.Desired.Text("ClusterName"))
	if err != nil {
		return &journal.Cluster{}
	}
	return c.Snapshot()
}

func (n nodegroup) Adopt(_ *clock.Process, r *request) (adoption, error) {
	group := cmp.Or(r.ID[strings.LastIndex(r.ID, "/")+1:], name(r, "NodegroupName"))
	_, exists := n.contents(r).Nodegroups[group]
	r.GeneratedName = group
	return adoption{Result: n.result(r), Name: group, StandIn: !exists}, nil
}

func (a addon) Adopt(_ *clock.Process, r *request) (adoption, error) {
	_, exists := a.contents(r).Addons[r.Desired.Text("AddonName")]
	return adoption{Result: a.result(r), StandIn: !exists}, nil
}

// Adopt gives the group the ID that its stack has in the simulator, by which the handler knows it for its own.
func (s scalingGroup) Adopt(_ *clock.Process, r *request) (adoption, error) {
	group := cmp.Or(r.ID, name(r, "AutoScalingGroupName"))
	r.GeneratedName = group
	live := s.Scaling.Group(group)
	if live != nil {
		maps.Copy(live.Tags, stackTags(r))
	}
	return adoption{Result: s.result(r), Name: group, StandIn: live == nil}, nil
}

// Adopt creates a launch template that EC2 lacks, under a new ID, since a later deploy may give it to a group.
func (l launchTemplate) Adopt(p *clock.Process, r *request) (adoption, error) {
	t, err := l.EC2.LaunchTemplate(r.ID, "")
	if err != nil {
		t, err = l.EC2.LaunchTemplate("", name(r, "LaunchTemplateName"))
	}
	if err != nil {
		created, err := l.Create(p, r)
		return adoption{Result: created}, err
	}
	return adoption{Result: l.result(t)}, nil
}

// Adopt creates a launch configuration that Auto Scaling lacks.
func (l launchConfiguration) Adopt(_ *clock.Process, r *request) (adoption, error) {
	id := cmp.Or(r.ID, name(r, "LaunchConfigurationName"))
	if !l.scaling.HasConfiguration(id) {
		l.scaling.CreateConfiguration(id, flatten(r.Desired))
	}
	return adoption{Result: result{ID: id}}, nil
}

// Adopt gives nobody access: who has it at the start is a matter of the cluster.
func (accessEntry) Adopt(_ *clock.Process, r *request) (adoption, error) {
	return standIn(r, cmp.Or(r.ID, r.GeneratedName)), nil
}

// arnOf makes up the ARN of a resource that the simulator does not model. A role's has the real form, since EKS gets it.
func arnOf(r *request, kind, id string) string {
	if r.Type == "AWS::IAM::Role" {
		return roleARN(id)
	}
	return wire.ARN("simulated", strings.ToLower(kind)+"/"+id)
}
