package autoscaling

import (
	"cmp"
	"strconv"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/ec2"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
)

// Instance is a member that a group has from the start.
type Instance struct {
	ID       string        `yaml:"id"`
	Hostname string        `yaml:"hostname"`
	Zone     string        `yaml:"zone"`
	Image    string        `yaml:"image,omitempty"`
	Kubelet  minor.Version `yaml:"kubelet"`
	// Template is an ID. Without it and Configuration, the instance is from what the group launches now.
	Template        string `yaml:"template,omitempty"`
	TemplateVersion int    `yaml:"templateVersion,omitempty"`
	Configuration   string `yaml:"configuration,omitempty"`
	// NotJoined is an instance that is no node.
	NotJoined bool `yaml:"notJoined,omitempty"`
}

// Taint is one that a group's nodes register with.
type Taint struct {
	Key    string `yaml:"key"`
	Value  string `yaml:"value,omitempty"`
	Effect string `yaml:"effect"`
}

func (g *Group) restore(i Instance) error {
	if i.ID == "" || i.Hostname == "" || i.Zone == "" || i.Kubelet == 0 {
		return invalid("An instance needs an id, a hostname, a zone and a kubelet")
	}
	s := g.service
	l := g.launchOf(i)
	l.image = cmp.Or(i.Image, l.image)
	m := &member{launch: l, state: inService, joined: !i.NotJoined}
	m.Node = Node{
		Instance: s.EC2.RestoreInstance(i.ID, i.Hostname, i.Zone, l.image, l.data),
		Cluster:  g.cluster, Kubelet: i.Kubelet, Labels: g.Labels, Nodegroup: g.Tags[NodegroupTag],
	}
	g.add(m)
	if m.joined {
		s.Kubernetes.Join(m.Node)
	}
	return nil
}

// launchOf has no data if the instance's template, or its version, no longer exists.
func (g *Group) launchOf(i Instance) launch {
	if i.Configuration != "" {
		return launch{configuration: i.Configuration, data: g.service.configurations[i.Configuration]}
	}
	var from *reference
	switch t, err := g.service.EC2.LaunchTemplate(i.Template, ""); {
	case err == nil:
		from = &reference{t, strconv.Itoa(i.TemplateVersion)}
	case i.Template != "":
		return launch{template: &reference{LaunchTemplate: &ec2.LaunchTemplate{ID: i.Template}}, version: i.TemplateVersion}
	case len(g.templates) > 0:
		from = g.templates[0]
	}
	l, _ := g.launchData(from)
	l.version = cmp.Or(l.version, i.TemplateVersion)
	return l
}
