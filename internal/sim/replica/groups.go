package replica

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/autoscaling"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/capture"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/eks"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
)

// maxTags is AWS's limit for one group.
const maxTags = 50

// A group that was shrinking keeps its instances, or the copy would lose pods that no upgrade has touched.

func nodegroups(c *capture.Capture) map[string]eks.NodegroupSpec {
	nodes := nodesByInstance(c)
	specs := map[string]eks.NodegroupSpec{}
	for _, g := range c.Nodegroups {
		spec := eks.NodegroupSpec{
			Version:                  g.Version,
			AMIType:                  g.AMIType,
			Release:                  g.Release,
			Size:                     new(max(g.Size, len(g.Instances))),
			MaxUnavailable:           g.MaxUnavailable,
			MaxUnavailablePercentage: g.MaxUnavailablePercentage,
			UpdateStrategy:           g.UpdateStrategy,
			InstanceTypes:            g.InstanceTypes,
			Issue:                    g.Issue,
			Role:                     roleARN(g.Role),
			Subnets:                  g.Subnets,
			Labels:                   g.Labels,
		}
		if t := c.Template(g.Template.ID); t != nil {
			spec.LaunchTemplate = t.Name
			spec.LaunchTemplateVersion = g.Template.Version
		}
		for _, t := range g.Taints {
			if !removedAtStart(t, g, nodes) {
				spec.Taints = append(spec.Taints, autoscaling.Taint{Key: t.Key, Value: t.Value, Effect: string(t.Effect)})
			}
		}
		for _, i := range g.Instances {
			i.Template = capture.TemplateRef{} // It is EKS's own copy.
			spec.Instances = append(spec.Instances, instance(c, i, nodes[i.ID], g.Version))
		}
		specs[g.Name] = spec
	}
	return specs
}

// removedAtStart reports whether an agent, such as Cilium's, takes a group's taint off each new node. No agent runs in the copy.
func removedAtStart(taint corev1.Taint, g capture.Nodegroup, nodes map[string]capture.Node) bool {
	lacksIt := func(i capture.Instance) bool {
		node, joined := nodes[i.ID]
		return joined && !slices.ContainsFunc(node.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&taint) })
	}
	return strings.HasSuffix(taint.Key, "not-ready") || slices.ContainsFunc(g.Instances, lacksIt)
}

func scalingGroups(c *capture.Capture) map[string]autoscaling.Spec {
	nodes := nodesByInstance(c)
	specs := map[string]autoscaling.Spec{}
	for _, g := range c.ScalingGroups {
		spec := autoscaling.Spec{
			Declared:      launches(g),
			OverrideImage: g.OverrideImage,
			Protected:     g.Protected,
			Suspended:     g.Suspended,
			Operator:      g.Operator,
			OtherTags:     min(g.OtherTags, maxTags),
			Stack:         g.Stack,
			Subnets:       g.Subnets,
		}
		setCapacity(&spec, g)
		if g.WarmPool {
			spec.WarmPool = 1
		}
		for _, i := range g.Instances {
			spec.Instances = append(spec.Instances, instance(c, i, nodes[i.ID], c.Cluster.Version))
		}
		specs[g.Name] = spec
	}
	return specs
}

// setCapacity counts instances where their weights differ, since a simulated group has one weight.
func setCapacity(spec *autoscaling.Spec, g capture.ScalingGroup) {
	desired := len(g.Instances)
	if len(g.Weights) <= 1 {
		spec.Weight = g.Weight()
		desired = max(g.Desired, (len(g.Instances)-1)*spec.Weight+1)
	}
	spec.Size = &desired
	spec.Min = min(g.Min, desired)
	spec.Max = max(g.Max, desired)
}

func launches(g capture.ScalingGroup) *autoscaling.Declared {
	if g.Configuration != nil {
		return &autoscaling.Declared{Configuration: g.Configuration.Name}
	}
	d := &autoscaling.Declared{Mixed: g.Mixed}
	for _, ref := range g.Templates {
		d.Templates = append(d.Templates, autoscaling.TemplateVersion{ID: ref.ID, Version: ref.Version})
	}
	return d
}

func nodesByInstance(c *capture.Capture) map[string]capture.Node {
	nodes := map[string]capture.Node{}
	if c.Kubernetes != nil {
		for _, n := range c.Kubernetes.Nodes {
			nodes[n.Instance] = n
		}
	}
	delete(nodes, "")
	return nodes
}

// instance takes its kubelet from its node, or else from its AMI's name.
func instance(c *capture.Capture, i capture.Instance, node capture.Node, otherwise minor.Version) autoscaling.Instance {
	version, _ := strconv.Atoi(i.Template.Version) // An instance has a number, or no template.
	return autoscaling.Instance{
		ID:              i.ID,
		Hostname:        cmp.Or(node.Name, i.Hostname, i.ID),
		Zone:            i.Zone,
		Image:           i.Image,
		Kubelet:         cmp.Or(minor.Find(node.Kubelet), minor.Find(c.Image(i.Image).Name), otherwise),
		Template:        i.Template.ID,
		TemplateVersion: version,
		Configuration:   i.Configuration,
		NotJoined:       c.Kubernetes != nil && node.Name == "",
	}
}
