package rehearsal

import (
	"fmt"
	"slices"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/capture"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/live"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/manifest"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/report"
)

// firstKubeletTrap is the first minor whose kubelet refuses flags or cgroups that user data can set. It also deprecates IPVS.
const firstKubeletTrap minor.Version = 35

// notChecked lists the checks that pass on a copy only because it lacks what they read.
func (s *stage) notChecked() (findings []report.Finding) {
	add := func(code, object, problem string) {
		findings = append(findings, report.Finding{
			Code: code, Severity: "not-checked", Object: object, Problem: problem, Fix: "run `eks-upgrade plan` against the cluster itself",
		})
	}
	c := s.capture
	cluster := "cluster " + c.Cluster.Name
	if s.kubernetes == 0 {
		add("WorkloadHealth", cluster, "its workloads, PodDisruptionBudgets, volumes and webhooks were not rehearsed")
	} else {
		findings = append(findings, notCopied(c.Kubernetes)...)
	}
	for _, name := range s.openedBudgets() {
		findings = append(findings, report.Finding{
			Code: "BlockingBudget", Severity: "not-checked", Object: "budget " + name,
			Problem: "it allows no eviction until an operator opens it, and the copy has no operator, so it was left out",
			Fix:     "drain one of its nodes, to see that the operator does",
		})
	}
	for _, a := range c.Addons {
		if a.Configured {
			add("AddonConfiguration", "add-on "+a.Name, "its configuration values are not captured, and its next version may refuse them")
		}
	}
	if s.goal >= firstKubeletTrap {
		for _, group := range groupsWithUserData(c) {
			add("VersionTrap", group, "its user data is not captured, and may give the new kubelet a setting that it refuses")
		}
	}
	if c.Cluster.Version < firstKubeletTrap && s.goal >= firstKubeletTrap {
		add("VersionTrap", "kube-proxy", "its configuration is not captured, and may select IPVS")
	}
	add("RemovedAPI", cluster, "only EKS's insights are captured, and not the objects and Helm releases that use an API")
	add("KubernetesAccess", cluster, "the handler's access entry, its RBAC and the endpoint's reach are not captured")
	if len(c.LaunchTemplates) > 0 {
		add("LaunchPermission", cluster, "IAM policies, security groups and most of each launch template are not captured")
	}
	return findings
}

func groupsWithUserData(c *capture.Capture) (groups []string) {
	has := func(ref capture.TemplateRef) bool {
		t := c.Template(ref.ID)
		return t != nil && slices.ContainsFunc(t.Versions, func(v capture.TemplateVersion) bool { return v.HasUserData })
	}
	for _, g := range c.Nodegroups {
		if has(g.Template) {
			groups = append(groups, "node group "+g.Name)
		}
	}
	for _, g := range c.ScalingGroups {
		if slices.ContainsFunc(g.Templates, has) {
			groups = append(groups, "Auto Scaling group "+g.Name)
		}
	}
	return groups
}

// caveats are the limits that a reader of a pass must not miss.
func (s *stage) caveats() (notes sentences) {
	if s.kubernetes == 0 {
		notes.add("No workload was rehearsed.")
		return notes
	}
	if opened := s.openedBudgets(); len(opened) > 0 {
		notes.add("That holds only if operators open these PodDisruptionBudgets: %s.", firstOf(opened))
	}
	if pools := nodePools(s.capture.Kubernetes); len(pools) > 0 {
		notes.add("What happens to the nodes and pods of these node pools was not rehearsed: %s.", firstOf(pools))
	}
	return notes
}

// sentences says what a rehearsal cannot show.
type sentences []string

func (s *sentences) add(format string, args ...any) { *s = append(*s, fmt.Sprintf(format, args...)) }

func (s *stage) notShown(upgrade *result) []string {
	var notes sentences
	switch {
	case s.capture.Kubernetes == nil:
		notes.add("No workload was rehearsed, since the capture has no Kubernetes objects.")
	case s.kubernetes == 0:
		notes.add("No workload was rehearsed, since the lab's programs did not run. This gets them: %s", live.Install)
	default:
		s.describeKubernetes(&notes)
		if groups := filledFromEmpty(upgrade.Nodes); len(groups) > 0 {
			notes.add("These groups had no node to copy, so their new nodes are Linux m5.xlarge, without the labels and taints of any user data: %s.", firstOf(groups))
		}
	}
	notes = slices.Concat(notes, s.capture.Unread, s.change.NotShown)
	if s.plan.failure != nil {
		notes.add("The findings of `eks-upgrade plan` are missing: %v", s.plan.failure)
	}
	if upgrade.movedFirst {
		notes.add("The deployed stack asks for more than the cluster has reached. The copy got there first, and that is not in this report.")
	}
	if len(upgrade.assumed) > 0 {
		notes.add("These are not in the capture, and were taken to exist and to be built for %s: %s.", s.goal, strings.Join(upgrade.assumed, ", "))
	}
	for _, g := range s.capture.ScalingGroups {
		if len(g.Weights) > 1 {
			notes.add("The instance types of Auto Scaling group %s have different weights. In the copy each instance counts as one.", g.Name)
		}
	}
	notes.add("AWS is simulated. Its times are typical ones, it has capacity unless --fail takes that away, and it has no quotas and no network.")
	return notes
}

func (s *stage) describeKubernetes(notes *sentences) {
	k := s.capture.Kubernetes
	if s.kubernetes == s.goal {
		notes.add("The local API server is %s from the start, and does not change with the control plane.", s.kubernetes)
	} else {
		notes.add("The local API server does not have %s. It is %s throughout, so what differs between them in Kubernetes is not shown.", s.goal, s.kubernetes)
	}
	notes.add("No container runs. A pod stops at once, and is Ready after the time that its workload's pods took in the cluster, whatever the new kubelet or add-ons would do to it.")
	if len(s.capture.ScalingGroups) > 0 {
		notes.add("While the handler itself drains nodes, a pod starts as soon as the drain waits for it. Such a drain will take longer, and may leave fewer pods Ready.")
	}
	if len(k.Webhooks) > 0 {
		notes.add("Admission webhooks are checked, but never called. The cluster has %d.", len(k.Webhooks))
	}
	if kinds := standIns(k); len(kinds) > 0 {
		notes.add("The controllers of these kinds do not run, and a pod of theirs is simply made again: %s.", strings.Join(kinds, ", "))
	}
	if n := nodesOfNoGroup(s.capture); n > 0 {
		notes.add("Nodes of no group, such as Karpenter's and Auto Mode's, are not replaced, and their pods do not move. The cluster has %d.", n)
	}
	if names := withFeatures(k); len(names) > 0 {
		notes.add("The copy places and starts these without the fields that are named: %s.", firstOf(names))
	}
	notes.add("A new node gets the labels and taints that its group's nodes share, even those that were set by hand. It can attach any number of volumes.")
	notes.add("No autoscaler runs, for nodes or for pods.")
}

// filledFromEmpty lists the groups that got nodes, and had none at the start.
func filledFromEmpty(nodes []report.Node) (groups []string) {
	hadOne := map[string]bool{}
	for _, n := range nodes {
		hadOne[n.Group] = hadOne[n.Group] || n.Launched == nil
	}
	for group, had := range hadOne {
		if !had {
			groups = append(groups, group)
		}
	}
	slices.Sort(groups)
	return groups
}

func standIns(k *capture.Kubernetes) (kinds []string) {
	for _, p := range k.OtherPods {
		if p.Owner != nil && !slices.Contains(kinds, p.Owner.Kind) {
			kinds = append(kinds, p.Owner.Kind)
		}
	}
	slices.Sort(kinds)
	return kinds
}

func nodesOfNoGroup(c *capture.Capture) (count int) {
	members := map[string]bool{}
	for _, i := range c.Instances() {
		members[i.ID] = true
	}
	for _, n := range c.Kubernetes.Nodes {
		if !members[n.Instance] && n.Labels[manifest.ComputeType] != manifest.Fargate {
			count++
		}
	}
	return count
}
