package preflight

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/smithy-go"
	corev1 "k8s.io/api/core/v1"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/image"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
)

// dryRunTime keeps the dry runs of a cluster with very many groups inside one invocation.
const dryRunTime = 15 * time.Second

const dryRunYourself = "check with `aws ec2 run-instances --dry-run` that the role which upgrades may launch the template"

// launch is a launch template version that the plan gives to a group. EKS and Auto Scaling accept one
// only from a caller that could launch it, and they would say so after the control plane has moved.
type launch struct {
	group plan.Object
	run   image.DryRun
	// eksImage is the AMI that EKS adds. It is zero if the template names the AMI.
	eksImage eksImage
	// typeFromGroup means that the group can choose the instance type in place of the template.
	typeFromGroup bool
	// followsAlias means that the group follows $Latest or $Default, for which AWS checks no permission.
	followsAlias bool
}

// eksImage names the newest AMI that EKS has of a type.
type eksImage struct {
	amiType    types.AMITypes
	kubernetes minor.Version
}

// key is the same for two launches that need the same permissions. It is short, since it may be stored.
func (l launch) key() string {
	sum := sha256.Sum256(fmt.Append(nil, l.run, l.eksImage))
	return hex.EncodeToString(sum[:8])
}

// launchPermissions checks by dry runs that the caller may launch what the plan gives to each group.
// If there are too many for one invocation, a Patient survey asks for a retry, which continues with the rest.
func (s *Survey) launchPermissions(ctx context.Context, found report) error {
	runner := newDryRunner(s.Images)
	limited, cancel := context.WithTimeout(ctx, timeForDryRuns(ctx))
	defer cancel()
	var skipped []string
	for _, l := range s.launches() {
		if s.AllowedLaunches[l.key()] {
			continue
		}
		err := s.judgeLaunch(limited, found, runner, l)
		outOfTime := limited.Err() != nil
		switch {
		case err == nil:
		case outOfTime || errors.Is(err, errNotReached):
			skipped = append(skipped, l.group.String())
		case s.retries(err):
			return err
		default:
			found.Add(finding.LaunchPermission, finding.NotChecked, l.group.String(), cloud.Explain(err), dryRunYourself)
		}
	}
	if len(skipped) == 0 {
		return nil
	}
	// A denied dry run is made again at each retry, so the retries might never reach the rest.
	if s.Patient && !found.Blocks(finding.LaunchPermission) {
		return cloud.MarkTransient(errNotReached)
	}
	skipped = slices.Compact(skipped)
	problem := "EC2 limits the rate of dry runs, and there was no time for the one of this group"
	if len(skipped) > 1 {
		problem += ", nor for those of " + finding.FirstOf(skipped[1:], maxNames)
	}
	found.Add(finding.LaunchPermission, finding.NotChecked, skipped[0], problem, dryRunYourself)
	return nil
}

// timeForDryRuns leaves half of an invocation's remaining time for what follows preflight.
func timeForDryRuns(ctx context.Context) time.Duration {
	if deadline, limited := ctx.Deadline(); limited {
		return min(dryRunTime, time.Until(deadline)/2)
	}
	return dryRunTime
}

// judgeLaunch returns an error if EC2 neither allowed nor denied the launch.
func (s *Survey) judgeLaunch(ctx context.Context, found report, runner *dryRunner, l launch) error {
	key := l.key()
	version, err := s.Images.TemplateVersion(ctx, l.run.Template)
	if err != nil {
		return err
	}
	if l.eksImage != (eksImage{}) {
		l.run.ImageID, err = s.Images.Successor(ctx, "", l.eksImage.amiType, l.eksImage.kubernetes)
		if err != nil {
			return err
		}
	}
	err = runner.dryRun(ctx, version, l.run)
	switch {
	case cloud.Denied(err):
		s.reportDenial(found, l, version, err)
		return nil
	case err != nil:
		return err
	}
	s.AllowedLaunches[key] = true
	if s.Preview && s.StackID != "" {
		found.Add(finding.LaunchPermission, finding.Info, "launch templates",
			"their dry runs used your credentials, not the handler's role", "the resource repeats them before it changes anything")
	}
	return nil
}

func (s *Survey) reportDenial(found report, l launch, version cluster.TemplateVersion, err error) {
	denial := fmt.Sprintf("a dry run of ec2:RunInstances with version %s of launch template %s was denied (%s)", version.Version, version.ID, denialReason(err))
	const allowIt = "allow that launch for the role which upgrades, in its own policies and in service control policies"
	switch unknown := l.unknown(version); {
	case s.Preview:
		found.Add(finding.LaunchPermission, finding.NotChecked, l.group.String(), "with your credentials, "+denial, "the upgrade repeats it with its own role before it changes anything")
	case unknown != "":
		// EC2 put in a default of its own, and a policy may have denied just that.
		found.Add(finding.LaunchPermission, finding.NotChecked, l.group.String(), "its "+unknown+" is not known, and without that "+denial, dryRunYourself)
	default:
		found.Add(finding.LaunchPermission, finding.BlockerIf(!l.followsAlias), l.group.String(), denial, allowIt)
	}
}

// unknown names what a real launch would have and the dry run lacks, or is empty.
func (l launch) unknown(version cluster.TemplateVersion) string {
	switch {
	case l.run.ImageID == "" && version.ImageID == "":
		return "AMI"
	case l.typeFromGroup && l.run.Type(version) == "":
		return "instance type"
	case l.run.Subnet == "":
		return "subnet"
	default:
		return ""
	}
}

// denialReason leaves out the long encoded message with which EC2 ends a denial.
func denialReason(err error) string {
	api, ok := errors.AsType[smithy.APIError](err)
	if !ok {
		return err.Error()
	}
	reason, _, _ := strings.Cut(api.ErrorMessage(), " Encoded authorization failure message")
	return strings.TrimSuffix(reason, ".")
}

func (s *Survey) launches() []launch {
	var launches []launch
	for _, step := range s.Plan.Steps(plan.ManagedGroup) {
		launches = append(launches, s.managedLaunches(step)...)
	}
	for _, step := range s.Plan.Steps(plan.ScalingGroup) {
		launches = append(launches, s.selfManagedLaunches(step)...)
	}
	// CloudFormation gives these their launch template versions, with the stack's own role.
	return without(launches, func(l launch) bool { return slices.Contains(s.anticipated, l.group.Name) })
}

func (s *Survey) managedLaunches(step plan.Step) []launch {
	g := s.Group(step.Name)
	target := s.Targets.Group(g, step.Kubernetes, s.Properties.Nodes)
	if target == nil || cmp.Or(target.TemplateVersion, target.ImageID) == "" {
		return nil
	}
	l := launch{group: step.Object, typeFromGroup: true, run: image.DryRun{
		Template: cluster.Template{ID: g.Template.ID, Version: cmp.Or(target.TemplateVersion, g.Template.Version)},
		Subnet:   cmp.Or(g.Subnets...),
	}}
	if target.TemplateVersion == "" { // The version is still to be added, as a copy with this AMI.
		l.run.ImageID = target.ImageID
	}
	l.run.FallbackType = cmp.Or(cmp.Or(g.InstanceTypes...), s.runningType(step.Name))
	if !g.Custom() {
		l.eksImage = eksImage{amiType: g.AMIType, kubernetes: step.Kubernetes}
	}
	return []launch{l}
}

func (s *Survey) selfManagedLaunches(step plan.Step) []launch {
	g := s.ScalingGroup(step.Name)
	target := s.Targets.ScalingGroup(g, step.Kubernetes, s.Properties.Nodes)
	if target == nil {
		return nil
	}
	// Naming one version sends a mixed instances policy back whole, with all of its templates.
	namesVersion := slices.ContainsFunc(g.Launches, func(l *cluster.Launch) bool {
		isAlias := l.Ref == cluster.Latest || l.Ref == cluster.Default
		return !target.LaunchedBy(l) && (target.TemplateVersion != "" || !isAlias)
	})
	var launches []launch
	for _, current := range g.Launches {
		if !namesVersion && target.LaunchedBy(current) {
			continue
		}
		l := launch{group: step.Object, followsAlias: !namesVersion, run: image.DryRun{
			Template: cluster.Template{ID: current.ID, Version: cmp.Or(target.TemplateVersion, current.Version)},
			ImageID:  target.Images[current.ID],
			Subnet:   cmp.Or(g.Subnets...),
		}}
		l.run.InstanceType, l.typeFromGroup = g.OverrideType(current.ID)
		if l.typeFromGroup && len(g.Launches) == 1 {
			l.run.FallbackType = s.runningType(step.Name)
		}
		launches = append(launches, l)
	}
	return launches
}

// runningType is the instance type of one of a group's nodes, or empty.
func (s *Survey) runningType(group string) string {
	for _, n := range plan.GroupSet(s.sets, group).Nodes {
		if instanceType := n.Labels[corev1.LabelInstanceTypeStable]; instanceType != "" {
			return instanceType
		}
	}
	return ""
}
