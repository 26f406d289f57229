package cluster

import (
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
)

// ManagedGroup is a managed node group as EKS describes it.
type ManagedGroup struct {
	Name      string
	ARN       string
	Status    types.NodegroupStatus
	CreatedAt time.Time
	Version   minor.Version
	AMIType   types.AMITypes
	Release   string
	// Template is zero for a group without a launch template of the user's.
	Template Template
	Role     string
	Subnets  []string
	// InstanceTypes is empty if the launch template has the type.
	InstanceTypes []string
	// Size is the desired number of nodes, of which EKS replaces MaxUnavailable at a time.
	Size, MaxUnavailable int
	Issues               []Issue

	// MinimalSurge is the update strategy in which EKS adds no nodes.
	MinimalSurge bool
	// Unavailable is the setting that MaxUnavailable comes from.
	Unavailable Unavailable
	// RaiseTag is the value of MaxUnavailableTag, and OtherTags counts the other tags, apart from AWS's own.
	RaiseTag  string
	OtherTags int
}

// Issue is a health issue that EKS reports for a group.
type Issue struct {
	Text string
	// Temporary issues do not keep EKS from starting an update.
	Temporary bool
}

// Surge is how many nodes EKS adds while it rolls the group, so many at a time. It counts a subnet as a zone.
func (g ManagedGroup) Surge(batch int) int {
	if g.MinimalSurge {
		return 0
	}
	return max(2*len(g.Subnets), batch)
}

// Custom reports whether the group's launch template names the AMI.
func (g ManagedGroup) Custom() bool { return g.AMIType == types.AMITypesCustom }

// Busy reports whether EKS is creating or updating the group.
func (g ManagedGroup) Busy() bool {
	return g.Status == types.NodegroupStatusCreating || g.Status == types.NodegroupStatusUpdating
}

// Broken reports whether the group is in a state from which EKS updates none.
func (g ManagedGroup) Broken() bool {
	return g.Status == types.NodegroupStatusCreateFailed || g.Status == types.NodegroupStatusDeleteFailed
}

// CompareReleases orders "1.31.2-20241121" (Amazon Linux) and "1.20.3-5d9ac849" (Bottlerocket).
func CompareReleases(a, b string) int {
	first, errA := version.ParseGeneric(a)
	second, errB := version.ParseGeneric(b)
	switch {
	case errA != nil || errB != nil || first.EqualTo(second):
		return strings.Compare(a, b)
	case first.LessThan(second):
		return -1
	default:
		return 1
	}
}
