// Package capture reads what an upgrade of a cluster depends on, and keeps it in one file.
//
// The types of this package are the allow-list. Nothing is copied from an API's reply but into
// a named field, so what has no field here cannot be in a capture.
package capture

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/stackcopy"
)

// Capture is a cluster at one moment. Its JSON is a stored format.
type Capture struct {
	Header
	CapturedAt time.Time `json:"capturedAt"`
	// Unread has a sentence for each thing that could not be read.
	Unread []string `json:"unread,omitempty"`

	Cluster         Cluster          `json:"cluster"`
	Versions        []Version        `json:"versions,omitempty"`
	Subnets         []Subnet         `json:"subnets,omitempty"`
	Addons          []Addon          `json:"addons,omitempty"`
	Nodegroups      []Nodegroup      `json:"nodegroups,omitempty"`
	ScalingGroups   []ScalingGroup   `json:"scalingGroups,omitempty"`
	LaunchTemplates []LaunchTemplate `json:"launchTemplates,omitempty"`
	Images          []Image          `json:"images,omitempty"`
	// Aliases gives the AMI behind each SSM parameter that a launch template names.
	Aliases map[string]string `json:"aliases,omitempty"`
	// Releases has EKS's newest image of each AMI type in use, for each minor that the cluster can go to.
	Releases []Release `json:"releases,omitempty"`
	// Catalog has the versions of the cluster's add-ons, and of those that it may run as workloads.
	Catalog map[string][]AddonVersion `json:"catalog,omitempty"`

	Stack *stackcopy.Stack `json:"stack,omitempty"`
	// Kubernetes is nil if it could not be read.
	Kubernetes *Kubernetes `json:"kubernetes,omitempty"`
}

// Cluster is the control plane.
type Cluster struct {
	Name           string        `json:"name"`
	Region         string        `json:"region"`
	Version        minor.Version `json:"version"`
	UpgradePolicy  string        `json:"upgradePolicy,omitempty"`
	Authentication string        `json:"authentication,omitempty"`
	Subnets        []string      `json:"subnets"`
	// Issue is the code of its first health issue.
	Issue    string    `json:"issue,omitempty"`
	Insights []Insight `json:"insights,omitempty"`
}

// Insight is an upgrade insight that does not pass, or one API of such an insight.
type Insight struct {
	Name       string        `json:"name"`
	Status     string        `json:"status"`
	API        string        `json:"api,omitempty"`
	Successor  string        `json:"successor,omitempty"`
	RemovedIn  minor.Version `json:"removedIn,omitzero"`
	Caller     string        `json:"caller,omitempty"`
	LastCalled time.Time     `json:"lastCalled,omitzero"`
}

// Version is a minor on EKS's calendar.
type Version struct {
	Version     minor.Version `json:"version"`
	Released    time.Time     `json:"released"`
	StandardEnd time.Time     `json:"standardEnd"`
	ExtendedEnd time.Time     `json:"extendedEnd"`
}

// Subnet is one of the cluster or of a group.
type Subnet struct {
	ID            string `json:"id"`
	Zone          string `json:"zone"`
	FreeAddresses int    `json:"freeAddresses"`
}

// Addon is an installed EKS add-on.
type Addon struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Role is the name of its service account's role.
	Role string `json:"role,omitempty"`
	// Configured says that it has configuration values, which are not captured.
	Configured bool   `json:"configured,omitempty"`
	Issue      string `json:"issue,omitempty"`
}

// AddonVersion is one in AWS's catalog.
type AddonVersion struct {
	Version    string          `json:"version"`
	RunsOn     []minor.Version `json:"runsOn"`
	DefaultFor []minor.Version `json:"defaultFor,omitempty"`
}

// Nodegroup is a managed node group.
type Nodegroup struct {
	Name                     string            `json:"name"`
	Version                  minor.Version     `json:"version"`
	AMIType                  string            `json:"amiType"`
	Release                  string            `json:"release"`
	Size                     int               `json:"size"`
	MaxUnavailable           int               `json:"maxUnavailable,omitempty"`
	MaxUnavailablePercentage int               `json:"maxUnavailablePercentage,omitempty"`
	UpdateStrategy           string            `json:"updateStrategy,omitempty"`
	InstanceTypes            []string          `json:"instanceTypes,omitempty"`
	Subnets                  []string          `json:"subnets"`
	Role                     string            `json:"role,omitempty"`
	Issue                    string            `json:"issue,omitempty"`
	Template                 TemplateRef       `json:"launchTemplate,omitzero"`
	Labels                   map[string]string `json:"labels,omitempty"`
	Taints                   []corev1.Taint    `json:"taints,omitempty"`
	Instances                []Instance        `json:"instances,omitempty"`
}

// ScalingGroup is a self-managed Auto Scaling group.
type ScalingGroup struct {
	Name    string   `json:"name"`
	Min     int      `json:"min"`
	Max     int      `json:"max"`
	Desired int      `json:"desired"`
	Subnets []string `json:"subnets"`
	// Templates has its own launch template first, and then those of a mixed instances policy's overrides.
	Templates     []TemplateRef `json:"launchTemplates,omitempty"`
	Mixed         bool          `json:"mixed,omitempty"`
	OverrideImage string        `json:"overrideImage,omitempty"`
	// Weights lists the different weights of its instance types.
	Weights       []int          `json:"weights,omitempty"`
	Configuration *Configuration `json:"launchConfiguration,omitempty"`
	WarmPool      bool           `json:"warmPool,omitempty"`
	Protected     bool           `json:"protected,omitempty"`
	Suspended     []string       `json:"suspended,omitempty"`
	Operator      string         `json:"operator,omitempty"`
	// Stack and LogicalID say which stack declares it. Of its other tags there is only the number.
	Stack     string     `json:"stack,omitempty"`
	LogicalID string     `json:"logicalId,omitempty"`
	OtherTags int        `json:"otherTags,omitempty"`
	Instances []Instance `json:"instances,omitempty"`
}

// Configuration is a launch configuration.
type Configuration struct {
	Name  string `json:"name"`
	Image string `json:"image"`
}

// TemplateRef names a version of a launch template: a number, $Latest or $Default.
type TemplateRef struct {
	ID      string `json:"id"`
	Version string `json:"version"`
}

// Instance is a member of a group.
type Instance struct {
	ID            string      `json:"id"`
	Hostname      string      `json:"hostname,omitempty"`
	Zone          string      `json:"zone"`
	Image         string      `json:"image,omitempty"`
	Template      TemplateRef `json:"launchTemplate,omitzero"`
	Configuration string      `json:"launchConfiguration,omitempty"`
}

// LaunchTemplate has the versions that are in use, and the newest ones.
type LaunchTemplate struct {
	ID       string            `json:"id"`
	Name     string            `json:"name"`
	Default  int               `json:"default"`
	Versions []TemplateVersion `json:"versions"`
}

// TemplateVersion is one version of a launch template.
type TemplateVersion struct {
	Number       int    `json:"number"`
	Image        string `json:"image,omitempty"`
	InstanceType string `json:"instanceType,omitempty"`
	// Profile is the name of its instance profile.
	Profile string `json:"profile,omitempty"`
	// HasUserData says that it has some, which is not captured.
	HasUserData bool `json:"hasUserData,omitempty"`
}

// Image is an AMI. One without a name does not exist, as far as the account can see.
type Image struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Amazon bool   `json:"amazon,omitempty"`
	// Private is one that instances run, and that can no longer be launched.
	Private bool `json:"private,omitempty"`
}

// Release is the newest image of an AMI type for a minor. Image is empty if EKS publishes none.
type Release struct {
	AMIType string        `json:"amiType"`
	Version minor.Version `json:"version"`
	Image   string        `json:"image,omitempty"`
	Release string        `json:"release,omitempty"`
}
