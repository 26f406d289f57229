package preflight

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube/karpenter"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
)

// This file has the traps that keep a new node's kubelet from starting.

// cgroupV1Systems matches the operating systems that boot with cgroup v1 unless told otherwise.
var cgroupV1Systems = regexp.MustCompile(`^(Amazon Linux 2$|Ubuntu (18|20)\.|Debian GNU/Linux (9|10)\b|(CentOS|Red Hat|Rocky|AlmaLinux|Oracle)\D*[78]\b)`)

// nextBoot is what a group's new instances will start from.
type nextBoot struct {
	// template is zero without a launch template of the user's.
	template cluster.Template
	// amiType is set if EKS chooses the AMI, and otherwise imageID may be.
	amiType types.AMITypes
	imageID string
}

// kubeletChecks has one check for each roll that takes a group past a trap.
func (s *Survey) kubeletChecks() []check {
	var checks []check
	for _, step := range s.Plan.Steps(plan.ManagedGroup, plan.ScalingGroup) {
		set := s.nodeSetOf(step)
		move := kubeletMove{object: step.Object.String(), from: set.Lowest, to: step.Kubernetes}
		checks = append(checks, check{finding.VersionTrap, move.object, move.crossesTrap(), func(ctx context.Context, found report) error {
			for _, boot := range s.nextBoots(step) {
				if err := s.checkBoot(ctx, boot, move, set.Nodes, found); err != nil {
					return err
				}
			}
			return nil
		}})
	}
	return checks
}

func (s *Survey) nextBoots(step plan.Step) []nextBoot {
	if step.Kind == plan.ManagedGroup {
		g := s.Group(step.Name)
		boot := nextBoot{template: g.Template}
		if !g.Custom() {
			boot.amiType = g.AMIType
		}
		if target := s.Targets.Group(g, step.Kubernetes, s.Properties.Nodes); target != nil {
			boot.template.Version = cmp.Or(target.TemplateVersion, g.Template.Version)
			boot.imageID = target.ImageID
		}
		return []nextBoot{boot}
	}
	g := s.ScalingGroup(step.Name)
	target := s.Targets.ScalingGroup(g, step.Kubernetes, s.Properties.Nodes)
	var boots []nextBoot
	for _, l := range g.Launches {
		boot := nextBoot{template: l.Template}
		if target != nil {
			boot.template.Version = cmp.Or(target.TemplateVersion, l.Version)
			boot.imageID = target.Images[l.ID]
		}
		boots = append(boots, boot)
	}
	return boots
}

func (s *Survey) checkBoot(ctx context.Context, boot nextBoot, move kubeletMove, nodes []*cluster.Node, found report) error {
	amiType, err := s.amiTypeOf(ctx, boot)
	if err != nil {
		return err
	}
	if amiType == "" {
		move.checkNodes(nodes, found)
		found.Add(finding.VersionTrap, finding.NotChecked, move.object,
			"the contents of its next AMI cannot be seen", "check that it gives the new kubelet "+move.needs())
	}
	if boot.template.ID == "" {
		return nil
	}
	userData, err := s.Images.UserData(ctx, boot.template)
	move.checkUserData(userData, strings.HasPrefix(string(amiType), "BOTTLEROCKET"), finding.Blocker, found)
	return err
}

// amiTypeOf is empty for an image that Amazon does not publish, and for a launch configuration's.
func (s *Survey) amiTypeOf(ctx context.Context, boot nextBoot) (types.AMITypes, error) {
	if boot.amiType != "" || boot.template.ID == "" {
		return boot.amiType, nil
	}
	if boot.imageID == "" {
		version, err := s.Images.TemplateVersion(ctx, boot.template)
		if err != nil {
			return "", err
		}
		boot.imageID = version.ImageID
	}
	id, err := s.Images.ID(ctx, boot.imageID)
	if err != nil {
		return "", err
	}
	images, err := s.Images.Describe(ctx, []string{id})
	return images[id].Type, err
}

// checkNodes only warns: someone else builds the next image, and the present nodes are only a sign of what it has.
func (m kubeletMove) checkNodes(nodes []*cluster.Node, found report) {
	for _, n := range nodes {
		info := n.Status.NodeInfo
		if m.crosses(noCgroupV1) && cgroupV1Systems.MatchString(info.OSImage) {
			found.Add(finding.VersionTrap, finding.Warning, m.object,
				fmt.Sprintf("it runs %s, whose default is cgroup v1, on which a kubelet from %s on does not start", info.OSImage, noCgroupV1),
				"give its next image cgroup v2")
		}
		if m.crosses(noContainerd1) && strings.HasPrefix(info.ContainerRuntimeVersion, "containerd://1.") {
			found.Add(finding.VersionTrap, finding.Warning, m.object,
				fmt.Sprintf("it runs containerd 1.x, which EKS does not support from %s on", noContainerd1), "give its next image containerd 2")
		}
	}
}

// nodesOfOthers checks the nodes whose next image neither AWS nor this plan chooses.
func (s *Survey) nodesOfOthers(_ context.Context, found report) error {
	for _, set := range s.sets {
		stays := set.Left != "" && !s.Properties.Nodes.Retires(set.Name)
		if stays && s.bringsOwnImage(set) {
			kubeletMove{object: set.String(), from: set.Lowest, to: s.Properties.Version}.checkNodes(set.Nodes, found)
		}
	}
	return nil
}

func (s *Survey) bringsOwnImage(set plan.NodeSet) bool {
	switch set.Kind {
	case plan.ManagedGroup:
		return s.Group(set.Name).Custom()
	case plan.ScalingGroup:
		launches := s.ScalingGroup(set.Name).Launches
		return len(launches) == 0 || launches[0].Image.Type == ""
	case plan.Pool:
		followsAWS := func(p cluster.Pool) bool { return p.Name == set.Name && (p.AutoMode || p.Alias != "") }
		return !slices.ContainsFunc(s.Pools, followsAWS)
	default:
		return set.Kind != plan.Fargate
	}
}

// poolUserData blocks for a pool with an alias, whose new nodes follow the control plane at once.
func (s *Survey) poolUserData(ctx context.Context, found report) error {
	if !slices.ContainsFunc(s.Pools, func(p cluster.Pool) bool { return !p.AutoMode }) {
		return nil
	}
	userData, err := karpenter.UserData(ctx, s.Kube)
	if err != nil {
		return err
	}
	for _, pool := range s.Pools {
		if pool.AutoMode {
			continue
		}
		move := kubeletMove{object: "EC2NodeClass " + pool.Class, from: s.Cluster.Version, to: s.Properties.Version}
		move.checkUserData(userData[pool.Class], strings.HasPrefix(pool.Alias, "bottlerocket@"), finding.BlockerIf(pool.Alias != ""), found)
	}
	return nil
}
