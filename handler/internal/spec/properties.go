// Package spec reads the resource's properties, and says what a change of them asks for.
package spec

import (
	"slices"
	"strings"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
)

// Properties are valid properties, with the schema's defaults filled in.
type Properties struct {
	Identifier
	Version         minor.Version
	OnLowerVersion  LowerPolicy
	NodeRefresh     string
	TimeoutMinutes  int
	Addons          Addons
	Nodes           Nodes
	Preflight       Preflight
	HealthGate      HealthGate
	Schedule        Schedule
	Approvals       []Scope
	Fleet           Fleet
	KubernetesRelay string
	Continues       bool

	// LowerPolicyGiven distinguishes an OnLowerVersion that the user wrote from the default.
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

// JoinScopes names scopes in a sentence.
func JoinScopes(scopes []Scope) string {
	names := make([]string, len(scopes))
	for i, scope := range scopes {
		names[i] = string(scope)
	}
	return strings.Join(names, " and ")
}

// LowerPolicy says what a Version below the running one does.
type LowerPolicy string

// The values of OnLowerVersion.
const (
	Hold      LowerPolicy = "Hold"
	Fail      LowerPolicy = "Fail"
	Downgrade LowerPolicy = "Downgrade"
)

// AddonRule is one of the constants below, or an exact add-on version.
type AddonRule string

// The rules that name no version.
const (
	Compatible AddonRule = "Compatible"
	Default    AddonRule = "Default"
	Latest     AddonRule = "Latest"
	Keep       AddonRule = "Keep"
)

// Pinned reports whether the rule is an exact version.
func (r AddonRule) Pinned() bool { return r != Compatible && r != Default && r != Latest && r != Keep }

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

// Preflight is the property group of that name.
type Preflight struct {
	Waive        []string
	HelmReleases bool
}

// HealthGate is the property group of that name.
type HealthGate struct {
	BakeMinutes int
	Alarms      []string
}

// Bake is how long to wait after a change before the next.
func (h HealthGate) Bake() time.Duration { return time.Duration(h.BakeMinutes) * time.Minute }

// Given reports whether there is an alarm to watch or a bake to wait for.
func (h HealthGate) Given() bool { return len(h.Alarms) > 0 || h.BakeMinutes > 0 }

// Fleet is the property group of that name. Without a Name the cluster is in none.
type Fleet struct {
	Name          string
	MaxConcurrent int
	Canary        string
	After         []string
	SoakHours     int
}
