package capture

import (
	"fmt"
	"slices"
	"strconv"
)

// Weight is the least capacity that one of the group's instances counts for.
func (g ScalingGroup) Weight() int {
	if len(g.Weights) == 0 {
		return 1
	}
	return max(slices.Min(g.Weights), 1)
}

// Template finds a launch template, or returns nil.
func (c *Capture) Template(id string) *LaunchTemplate {
	i := slices.IndexFunc(c.LaunchTemplates, func(t LaunchTemplate) bool { return t.ID == id })
	if i < 0 {
		return nil
	}
	return &c.LaunchTemplates[i]
}

// TemplateVersion finds a version of a launch template, or returns nil.
func (c *Capture) TemplateVersion(ref TemplateRef) *TemplateVersion {
	t := c.Template(ref.ID)
	if t == nil {
		return nil
	}
	var found *TemplateVersion
	for i, v := range t.Versions {
		isLatestYet := ref.Version == "$Latest" && (found == nil || v.Number > found.Number)
		isDefault := ref.Version == "$Default" && v.Number == t.Default
		if isLatestYet || isDefault || ref.Version == strconv.Itoa(v.Number) {
			found = &t.Versions[i]
		}
	}
	return found
}

// Instances lists those of all groups.
func (c *Capture) Instances() (all []*Instance) {
	add := func(instances []Instance) {
		for i := range instances {
			all = append(all, &instances[i])
		}
	}
	for _, g := range c.Nodegroups {
		add(g.Instances)
	}
	for _, g := range c.ScalingGroups {
		add(g.Instances)
	}
	return all
}

// Image finds an AMI, or returns the zero value.
func (c *Capture) Image(id string) Image {
	i := slices.IndexFunc(c.Images, func(image Image) bool { return image.ID == id })
	if i < 0 {
		return Image{}
	}
	return c.Images[i]
}

// Summary counts what it has.
func (c *Capture) Summary() string {
	text := fmt.Sprintf("cluster %s on %s; add-ons: %d, groups: %d", c.Cluster.Name, c.Cluster.Version, len(c.Addons), len(c.Nodegroups)+len(c.ScalingGroups))
	if c.Kubernetes == nil {
		return fmt.Sprintf("%s, instances: %d, and nothing of Kubernetes", text, len(c.Instances()))
	}
	return fmt.Sprintf("%s, nodes: %d, pods: %d", text, len(c.Kubernetes.Nodes), len(c.Kubernetes.pods()))
}

func (k *Kubernetes) pods() (all []Pod) {
	for _, w := range k.Workloads {
		all = append(all, w.Pods...)
	}
	for _, p := range k.OtherPods {
		all = append(all, p.Pod)
	}
	return all
}
