package preflight

import (
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/addon"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/template"
)

// The types of this project's own resources.
const (
	RegistryType = "Community::EKS::Upgrade"
	CustomType   = "Custom::EKSUpgrade"
)

// PinnedAddons lists the cluster's add-ons whose version the stack sets.
func PinnedAddons(stack template.Stack, cluster string) (names []string) {
	for _, r := range stack.Resources("AWS::EKS::Addon") {
		if version, err := stack.Evaluate(r.At("Properties", "AddonVersion")); about(stack, r.At("Properties", "ClusterName"), cluster) && (version.Given() || err != nil) {
			names = append(names, text(stack, r.At("Properties", "AddonName")))
		}
	}
	return names
}

// text is empty for what cannot be evaluated.
func text(stack template.Stack, v template.Value) string {
	v, _ = stack.Evaluate(v)
	return v.String()
}

// about takes a name that cannot be evaluated to be the cluster's.
func about(stack template.Stack, name template.Value, cluster string) bool {
	return text(stack, name) == "" || text(stack, name) == cluster
}

// stack finds the resources beside ours that have a version of their own, or roll a group themselves.
func (s *Survey) stack(_ context.Context, found report) error {
	if s.NoStack != nil {
		return s.NoStack
	}
	for _, r := range s.Stack.Resources("AWS::EKS::Cluster", "Custom::AWSCDK-EKS-Cluster") {
		if about(s.Stack, reference(r.ID), s.Cluster.Name) {
			s.judgeMinor(found, r, r.At("Properties", "Version"), s.Cluster.Version)
			s.judgeMinor(found, r, r.At("Properties", "Config", "version"), s.Cluster.Version)
		}
	}
	for _, r := range s.Stack.Resources("AWS::EKS::Nodegroup") {
		if g := s.Group(path.Base(text(s.Stack, reference(r.ID)))); g.Name != "" && about(s.Stack, r.At("Properties", "ClusterName"), s.Cluster.Name) {
			s.judgeMinor(found, r, r.At("Properties", "Version"), g.Version)
			if release := text(s.Stack, r.At("Properties", "ReleaseVersion")); release != "" {
				judgePin(found, r, release, false)
			}
		}
	}
	for _, r := range s.Stack.Resources("AWS::EKS::Addon") {
		a, pin := s.Addon(text(s.Stack, r.At("Properties", "AddonName"))), text(s.Stack, r.At("Properties", "AddonVersion"))
		if slices.Contains(s.Pinned, a.Name) && pin != "" {
			judgePin(found, r, pin, a.Version.Before(addon.Version(pin)) && !a.Catalog[s.Cluster.Version].Fits(addon.Version(pin)))
		}
	}
	s.rollingGroups(found)
	return nil
}

func reference(id string) template.Value {
	return template.Value{Members: map[string]template.Value{"Ref": template.Text(id)}}
}

func (s *Survey) judgeMinor(found report, r template.Resource, pin template.Value, running minor.Version) {
	if v, err := minor.Parse(text(s.Stack, pin)); err == nil {
		judgePin(found, r, v.String(), v > running)
	}
}

// judgePin blocks only a change that is still to come. After it, failing would cause the very rollback that wedges.
func judgePin(found report, r template.Resource, pin string, ahead bool) {
	if ahead {
		found.Add(finding.StackChangesVersion, finding.Blocker, "resource "+r.ID,
			"it moves to "+pin+" by itself, which a rollback cannot take back", "freeze its version, as docs/adopting.md shows")
	} else {
		found.Add(finding.StackPinsVersion, finding.Warning, "resource "+r.ID, "it pins "+pin, "never change that value")
	}
}

// rollingGroups finds the UpdatePolicy that terminates instances without draining them.
func (s *Survey) rollingGroups(found report) {
	var moving []string // What changes with Version.
	for _, r := range s.Stack.Resources(RegistryType, CustomType) {
		moving = append(append(moving, r.ID), template.Mentions(r.At("Properties", "Version"))...)
	}
	for _, r := range s.Stack.Resources("AWS::AutoScaling::AutoScalingGroup") {
		policy := r.At("UpdatePolicy")
		rolls := policy.At("AutoScalingRollingUpdate").Given() || text(s.Stack, policy.At("AutoScalingReplacingUpdate", "WillReplace")) == "true"
		if !rolls || s.ScalingGroup(text(s.Stack, reference(r.ID))) == nil {
			continue
		}
		follows := false
		for _, id := range template.Mentions(r.At("Properties")) {
			launch := s.Stack.Body.At("Resources", id, "Properties")
			follows = follows || hasAny(slices.Concat(template.Mentions(launch.At("LaunchTemplateData")), template.Mentions(launch.At("ImageId"))), moving...)
		}
		found.Add(finding.StackRollsGroup, finding.BlockerIf(follows && s.Properties.Version > s.Cluster.Version), "resource "+r.ID,
			fmt.Sprintf("its UpdatePolicy terminates the nodes of %s undrained when its template changes", text(s.Stack, reference(r.ID))), "remove the UpdatePolicy")
	}
}
