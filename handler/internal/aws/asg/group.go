// Package asg reads a cluster's self-managed Auto Scaling groups, and replaces their instances in place.
//
// roll.go has the order of a roll. Every temporary change is first noted in a tag on the group,
// so that undo.go needs nothing else.
package asg

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/image"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
)

type option = func(*autoscaling.Options)

// API is the part of Auto Scaling that this package calls.
type API interface {
	autoscaling.DescribeAutoScalingGroupsAPIClient
	autoscaling.DescribeLaunchConfigurationsAPIClient
	autoscaling.DescribeScalingActivitiesAPIClient
	autoscaling.DescribeWarmPoolAPIClient
	UpdateAutoScalingGroup(context.Context, *autoscaling.UpdateAutoScalingGroupInput, ...option) (*autoscaling.UpdateAutoScalingGroupOutput, error)
	TerminateInstanceInAutoScalingGroup(context.Context, *autoscaling.TerminateInstanceInAutoScalingGroupInput, ...option) (*autoscaling.TerminateInstanceInAutoScalingGroupOutput, error)
	SuspendProcesses(context.Context, *autoscaling.SuspendProcessesInput, ...option) (*autoscaling.SuspendProcessesOutput, error)
	ResumeProcesses(context.Context, *autoscaling.ResumeProcessesInput, ...option) (*autoscaling.ResumeProcessesOutput, error)
	CreateOrUpdateTags(context.Context, *autoscaling.CreateOrUpdateTagsInput, ...option) (*autoscaling.CreateOrUpdateTagsOutput, error)
	DeleteTags(context.Context, *autoscaling.DeleteTagsInput, ...option) (*autoscaling.DeleteTagsOutput, error)
}

// EC2 is the part of EC2 that this package calls.
type EC2 interface {
	ec2.DescribeInstancesAPIClient
	TerminateInstances(context.Context, *ec2.TerminateInstancesInput, ...func(*ec2.Options)) (*ec2.TerminateInstancesOutput, error)
}

// Client acts on one cluster's groups.
type Client struct {
	API     API
	EC2     EC2
	Images  image.Client
	Cluster string
}

// Group is an Auto Scaling group.
type Group struct {
	Name      string
	CreatedAt time.Time
	// StackID is the stack that created the group, if one did.
	StackID string
	// Sizes are in the units of Instance.Weight.
	Min, Max, Desired int
	Zones, Subnets    []string
	Suspended         []string
	// Launches is how it starts instances: one way, or several in a mixed instances policy.
	Launches []*Launch
	// Instances leaves out those that are on their way out.
	Instances []*Instance

	tags     map[string]string
	mixed    *types.MixedInstancesPolicy
	warmPool bool
	// filled is the capacity that had instances at the last refresh.
	filled int
}

// Launch is a launch template, or else a launch configuration.
type Launch struct {
	// Ref is the template's version as the group names it, and TemplateVersion what that means now.
	Ref string
	image.TemplateVersion
	Configuration string
	Image         image.Image
}

// Instance is a member of a group.
type Instance struct {
	ID, Zone string
	Weight   int
	// Standby instances were set aside by the user. They are reported, never touched.
	Standby bool
	// Protected instances outlive a group that is scaled to zero.
	Protected bool
	Machine
	Image image.Image
	// Node is nil if the instance has not joined, or Kubernetes cannot be read.
	Node *kube.Node

	template      image.Template
	configuration string
}

// Version is the instance's minor, or zero if neither its kubelet nor its AMI says.
func (i *Instance) Version() minor.Version {
	if i.Node != nil {
		return cmp.Or(i.Node.Version(), i.Image.Version)
	}
	return i.Image.Version
}

func (i *Instance) ready() bool    { return i.Node != nil && i.Node.Ready() }
func (i *Instance) draining() bool { return i.Node != nil && i.Node.Draining() }

// Versions is the lowest and the highest minor that the group runs or would launch, as far as known.
func (g *Group) Versions() (lowest, highest minor.Version) {
	var known []minor.Version
	for _, i := range g.Instances {
		known = append(known, i.Version())
	}
	for _, l := range g.Launches {
		known = append(known, l.Image.Version)
	}
	if known = slices.DeleteFunc(known, func(v minor.Version) bool { return v == 0 }); len(known) == 0 {
		return 0, 0
	}
	return slices.Min(known), slices.Max(known)
}

// Nodes lists the group's nodes.
func (g *Group) Nodes() []*kube.Node { return nodesOf(g.Instances) }

func (g *Group) serving() []*Instance {
	return where(g.Instances, func(*Instance) bool { return true })
}

// Serving counts the instances that are not in standby, and lists their nodes.
func (g *Group) Serving() (int, []*kube.Node) { return len(g.serving()), nodesOf(g.serving()) }

// Changed reports whether the group has a temporary change.
func (g *Group) Changed() bool {
	for key := range g.tags {
		if strings.HasPrefix(key, tagPrefix) {
			return true
		}
	}
	return false
}

// current reports whether the group would launch the same instance again.
func (g *Group) current(i *Instance) bool {
	return slices.ContainsFunc(g.Launches, func(l *Launch) bool {
		_, err := strconv.Atoi(i.template.Version)
		sameVersion := err != nil || i.template.Version == l.Version
		sameImage := i.ImageID == "" || l.Image.ID == "" || i.ImageID == l.Image.ID
		return i.configuration == l.Configuration && i.template.ID == l.ID && sameVersion && sameImage
	})
}

func where(instances []*Instance, keep func(*Instance) bool) []*Instance {
	return slices.DeleteFunc(slices.Clone(instances), func(i *Instance) bool { return i.Standby || !keep(i) })
}

func weight(instances []*Instance) (sum int) {
	for _, i := range instances {
		sum += i.Weight
	}
	return sum
}

func nodesOf(instances []*Instance) (nodes []*kube.Node) {
	for _, i := range instances {
		if i.Node != nil {
			nodes = append(nodes, i.Node)
		}
	}
	return nodes
}
