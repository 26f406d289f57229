// Package addon is an EKS add-on as plain data, and the rules that choose its next version.
package addon

import "github.com/aws/aws-sdk-go-v2/service/eks/types"

// Addon is an installed add-on, with the versions that EKS has of it.
type Addon struct {
	Name    string
	Version Version
	Status  types.AddonStatus
	Catalog Catalog `json:"-"`
	// Issues are the health issues that EKS reports.
	Issues []string
	// SelfManaged marks a workload that runs an add-on's image without being one.
	SelfManaged bool

	// Role is that of its service account. An update sends it back unchanged.
	Role string
	// Configuration is its values, in JSON or YAML. They may contain secrets, so they are never stored.
	Configuration string `json:"-"`
}

// RollingOut is the status of a self-managed one that still has pods of an earlier version.
const RollingOut types.AddonStatus = "still rolling out"

// Busy reports whether EKS is creating or updating the add-on.
func (a Addon) Busy() bool {
	return a.Status == types.AddonStatusCreating || a.Status == types.AddonStatusUpdating
}

// Unfinished reports whether Version may name a version that does not run yet.
func (a Addon) Unfinished() bool {
	return a.Busy() || a.Status == types.AddonStatusUpdateFailed || a.Status == RollingOut
}
