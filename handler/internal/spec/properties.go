// Package spec reads the resource's properties, and says what a change of them asks for.
package spec

import (
	"slices"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
)

// Properties are valid properties, with the schema's defaults filled in.
type Properties struct {
	Identifier
	Version        minor.Version
	OnLowerVersion LowerPolicy
	NodeRefresh    string
	TimeoutMinutes int
	Addons         Addons
	Nodes          Nodes
	Preflight      Preflight

	// LowerPolicyGiven tells an OnLowerVersion that the user wrote from the default.
	LowerPolicyGiven bool `json:"-"`
}

// Timeout bounds the work of one stack operation.
func (p Properties) Timeout() time.Duration { return time.Duration(p.TimeoutMinutes) * time.Minute }

// Identifier names one resource.
type Identifier struct {
	ClusterName string
	Scope       Scope
}

// Scope is the part of a cluster that a resource upgrades.
type Scope string

// The scopes.
const (
	ScopeAll          Scope = "All"
	ScopeControlPlane Scope = "ControlPlane"
	ScopeNodes        Scope = "Nodes"
)

// ControlPlane reports whether the scope covers the control plane and the add-ons.
func (s Scope) ControlPlane() bool { return s != ScopeNodes }

// Nodes reports whether the scope covers the nodes.
func (s Scope) Nodes() bool { return s != ScopeControlPlane }

// Overlaps reports whether two scopes cover something in common.
func (s Scope) Overlaps(other Scope) bool { return s == other || s == ScopeAll || other == ScopeAll }

// LowerPolicy says what a Version below the running one does.
type LowerPolicy string

// The values of OnLowerVersion.
const (
	Hold LowerPolicy = "Hold"
	Fail LowerPolicy = "Fail"
)

// AddonRule is one of the constants below, or an exact add-on version.
type AddonRule string

// The rules that name no version.
const (
	Default AddonRule = "Default"
	Latest  AddonRule = "Latest"
	Keep    AddonRule = "Keep"
)

// Pinned reports whether the rule is an exact version.
func (r AddonRule) Pinned() bool { return r != Default && r != Latest && r != Keep }

// Addons is the property group of that name.
type Addons struct {
	Version   AddonRule
	Overrides []AddonOverride
}

// AddonOverride gives one add-on a rule of its own.
type AddonOverride struct {
	Name    string
	Version AddonRule
}

// Rule is the rule that the named add-on follows.
func (a Addons) Rule(name string) AddonRule {
	if i := slices.IndexFunc(a.Overrides, func(o AddonOverride) bool { return o.Name == name }); i >= 0 {
		return a.Overrides[i].Version
	}
	return a.Version
}

// Nodes is the property group of that name.
type Nodes struct {
	MaxParallelGroups int
	Exclude           []string
	Force             bool
	Groups            []NodeGroup
}

// NodeGroup says where one group's next image comes from.
type NodeGroup struct {
	Name string
	Source
}

// Source is the origin of a group's next image. At most one field is set.
type Source struct {
	LaunchTemplateVersion string `json:",omitempty"`
	ImageID               string `json:"ImageId,omitempty"`
	ImageParameter        string `json:",omitempty"`
}

// Source is what the user gave for the named group, or the zero Source.
func (n Nodes) Source(name string) Source {
	if i := slices.IndexFunc(n.Groups, func(g NodeGroup) bool { return g.Name == name }); i >= 0 {
		return n.Groups[i].Source
	}
	return Source{}
}

// Excludes reports whether the named group must never be rolled.
func (n Nodes) Excludes(name string) bool { return slices.Contains(n.Exclude, name) }

// Preflight is the property group of that name.
type Preflight struct {
	Waive []string
}
