// Package sibling says what one stack operation does to the resources beside the upgrade resource:
// which of them concern its cluster, what changes in them, and how far CloudFormation is with each.
package sibling

import (
	"errors"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/template"
)

// Operation is a stack update that is under way, or that a person is about to start.
// The zero value is that of a request from no stack.
type Operation struct {
	// Self is the upgrade resource that is being checked. It is nil if the template does not show it.
	Self *Upgrade
	// Upgrades has all the upgrade resources of the cluster, Self too.
	Upgrades      []*Upgrade
	Clusters      []Cluster
	Nodegroups    []Nodegroup
	ScalingGroups []ScalingGroup
	Addons        []Addon
	// Others has the resources that an upgrade resource may need to exist.
	Others []Other
	// NoHistory means that the deployed stack is not known, so that no edit can be seen.
	NoHistory bool
	// Elsewhere lists the IDs of the clusters, groups and add-ons that are not this cluster's.
	Elsewhere []string
	Gaps      []template.Gap
}

// Resource is what all siblings have.
type Resource struct {
	*template.Resource
	// Doubt is why it is not known whether the stack has the resource as it was read, or whether that concerns the cluster.
	Doubt error
	// New means that the operation creates it, so that a rollback deletes it.
	New bool
	// Begun means that CloudFormation has started on it in this operation, and Done that it has
	// finished or skipped it.
	Begun, Done bool
}

// Skipped reports whether CloudFormation went past the resource, since nothing in it changes.
func (r Resource) Skipped() bool { return r.Done && !r.Begun }

// Precedes reports whether CloudFormation finishes the resource before it begins an upgrade resource.
func (r Resource) Precedes(u *Upgrade) bool { return u != nil && u.DependsOn(r.Resource) }

// Follows reports whether CloudFormation begins the resource after an upgrade resource has finished.
func (r Resource) Follows(u *Upgrade) bool { return u != nil && r.DependsOn(u.Resource.Resource) }

// Setting is one property of a sibling. An absent one is empty.
type Setting struct {
	Value string
	// Unresolved is why Value is not known.
	Unresolved error
	// Previous is what a rollback would restore, unless NoPrevious says why that is not known.
	Previous   string
	NoPrevious error
	// Changed and Unchanged are both false if that is not known.
	Changed, Unchanged bool
}

// Given reports whether the template sets the property.
func (s Setting) Given() bool { return s.Value != "" || s.Unresolved != nil }

// Unreadable reports whether the stack is known, and the previous value is not.
func (s Setting) Unreadable() bool {
	return s.NoPrevious != nil && !errors.Is(s.NoPrevious, errNoStack)
}

// Cluster is a resource, of any type, that owns the cluster.
type Cluster struct {
	Resource
	Version, AuthenticationMode Setting
}

// Nodegroup is a managed node group. Name is empty if the template does not say which.
type Nodegroup struct {
	Resource
	Name    string
	AMIType string
	// Edited means that some property of it changes.
	Edited                  bool
	Version, ReleaseVersion Setting
	Launch                  Launch
}

// ScalingGroup is a self-managed group. Name is empty if the template does not say which.
type ScalingGroup struct {
	Resource
	Name string
	// Replaces is the UpdatePolicy by which CloudFormation terminates its instances, or empty.
	Replaces string
	// PolicyUnresolved is why that is not known.
	PolicyUnresolved error
	Launch           Launch
}

// Launch is the launch template or launch configuration of a group.
type Launch struct {
	// Declared is set if the stack declares it and the group follows its edits. Image is then its ImageId,
	// in which a dynamic reference is still as it is written.
	Declared *template.Resource
	Image    Setting
	// Version is the launch template version that the group names, if it follows no edits.
	Version Setting
	// Changed and Unchanged say whether the operation gives the group another launch template version
	// or launch configuration. Both are false if that is not known.
	Changed, Unchanged bool
	// FollowsVersion means that it is built from the same parameter as an upgrade resource's Version, or from that resource.
	FollowsVersion bool
}

// Addon is an EKS add-on.
type Addon struct {
	Resource
	Name                   string
	Version, Configuration Setting
}

// Other is an alarm, an access entry, a function or an SSM parameter.
type Other struct {
	Resource
	// Name and Value are empty if they are not known. Only an SSM parameter has a Value.
	Name, Value string
}

// PinnedAddons lists the add-ons whose version the stack sets.
func (o Operation) PinnedAddons() (names []string) {
	for _, a := range o.Addons {
		if a.Version.Given() {
			names = append(names, a.Name)
		}
	}
	return names
}
