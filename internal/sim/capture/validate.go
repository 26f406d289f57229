package capture

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// These are the most that Kubernetes supports in one cluster.
const (
	maxNodes = 5_000
	maxPods  = 150_000
)

// validate finds what would make a copy of the cluster wrong, or endless. Kubernetes judges its own objects when they are loaded.
func (c *Capture) validate() error {
	if err := c.checkSize(); err != nil {
		return err
	}
	if err := cmp.Or(c.checkCluster(), c.checkGroups(), c.Kubernetes.check(), c.checkStack()); err != nil {
		return fmt.Errorf("it is damaged: %w", err)
	}
	return nil
}

func (c *Capture) checkSize() error {
	nodes, pods := 0, 0
	for _, g := range c.Nodegroups {
		nodes += min(max(g.Size, len(g.Instances)), maxNodes+1)
	}
	for _, g := range c.ScalingGroups {
		nodes += min(max(g.Desired/g.Weight(), len(g.Instances)), maxNodes+1)
	}
	if k := c.Kubernetes; k != nil {
		nodes = max(nodes, len(k.Nodes))
		pods = len(k.OtherPods)
		for _, w := range k.Workloads {
			pods += max(int(w.Replicas), len(w.Pods))
		}
	}
	switch {
	case nodes > maxNodes:
		return fmt.Errorf("it is over the limit of %d nodes", maxNodes)
	case pods > maxPods:
		return fmt.Errorf("it is over the limit of %d pods", maxPods)
	}
	return nil
}

func (c *Capture) checkCluster() error {
	switch {
	case c.CapturedAt.IsZero():
		return errors.New("it has no capturedAt")
	case c.Cluster.Name == "", c.Cluster.Version == 0:
		return errors.New("the cluster has no name or no version")
	}
	for _, t := range c.LaunchTemplates {
		if !slices.ContainsFunc(t.Versions, func(v TemplateVersion) bool { return v.Number == t.Default }) {
			return fmt.Errorf("launch template %s lacks its default version", t.ID)
		}
	}
	return cmp.Or(
		unique("add-on", c.Addons, func(a Addon) string { return a.Name }),
		unique("launch template", c.LaunchTemplates, func(t LaunchTemplate) string { return t.ID }),
	)
}

func (c *Capture) checkGroups() error {
	var instances []Instance
	for _, g := range c.Nodegroups {
		instances = append(instances, g.Instances...)
		switch {
		case g.Version == 0, g.Size < 0:
			return fmt.Errorf("node group %s has no version, or a size below zero", g.Name)
		case g.Template.ID != "" && c.TemplateVersion(g.Template) == nil:
			return fmt.Errorf("node group %s uses version %s of launch template %s, which is missing", g.Name, g.Template.Version, g.Template.ID)
		}
	}
	for _, g := range c.ScalingGroups {
		instances = append(instances, g.Instances...)
		if g.Min < 0 || g.Desired < g.Min || g.Max < g.Desired {
			return fmt.Errorf("the sizes of Auto Scaling group %s are not in order", g.Name)
		}
		if len(g.Templates) == 0 && g.Configuration == nil {
			return fmt.Errorf("there is no launch template or configuration for Auto Scaling group %s", g.Name)
		}
		for _, ref := range g.Templates {
			if c.TemplateVersion(ref) == nil {
				return fmt.Errorf("version %s of launch template %s, which Auto Scaling group %s uses, is missing", ref.Version, ref.ID, g.Name)
			}
		}
	}
	return cmp.Or(
		unique("node group", c.Nodegroups, func(g Nodegroup) string { return g.Name }),
		unique("Auto Scaling group", c.ScalingGroups, func(g ScalingGroup) string { return g.Name }),
		unique("instance", instances, func(i Instance) string { return i.ID }),
	)
}

func (k *Kubernetes) check() error {
	if k == nil {
		return nil
	}
	nodes := map[string]bool{"": true}
	for _, n := range k.Nodes {
		nodes[n.Name] = true
	}
	for _, w := range k.Workloads {
		if !slices.Contains([]string{Deployment, StatefulSet, DaemonSet}, w.Kind) || w.Selector == nil || w.Replicas < 0 {
			return fmt.Errorf("workload %s/%s has an unknown kind, no selector, or replicas below zero", w.Namespace, w.Name)
		}
	}
	for _, p := range k.pods() {
		if !nodes[p.Node] {
			return fmt.Errorf("pod %s is on node %s, which is missing", p.Name, p.Node)
		}
	}
	return cmp.Or(
		unique("node", k.Nodes, func(n Node) string { return n.Name }),
		unique("workload", k.Workloads, func(w Workload) string { return w.Kind + " " + w.Namespace + "/" + w.Name }),
	)
}

func (c *Capture) checkStack() error {
	if c.Stack == nil {
		return nil
	}
	return c.Stack.Validate()
}

func unique[T any](kind string, all []T, name func(T) string) error {
	seen := map[string]bool{}
	for _, item := range all {
		switch key := name(item); {
		case key == "":
			return fmt.Errorf("one %s has no name", kind)
		case seen[key]:
			return fmt.Errorf("%s %s is there twice", kind, key)
		default:
			seen[key] = true
		}
	}
	return nil
}
