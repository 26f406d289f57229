package plan

import (
	"cmp"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

// ManagedTarget is what a managed group should run.
type ManagedTarget struct {
	Version minor.Version `json:"version"`
	// Release is the release of an EKS image. Windows publishes none, so EKS chooses.
	Release string `json:"release,omitempty"`
	// ImageID is a custom AMI.
	ImageID string `json:"imageId,omitempty"`
	// TemplateVersion is the launch template version to use, if it changes.
	TemplateVersion string `json:"templateVersion,omitempty"`
	// Done is set once an update to this target succeeded, or none was needed.
	Done bool `json:"done,omitempty"`

	// What the target was worked out from.
	Source       spec.Source   `json:"source,omitzero"`
	GroupCreated time.Time     `json:"groupCreated"`
	FromVersion  minor.Version `json:"fromVersion"`
	FromTemplate string        `json:"fromTemplate,omitempty"`
	Newest       bool          `json:"newest,omitempty"`
}

// AppliesTo reports whether the target still applies. It does not to a new group of the same name,
// nor after someone moved the group to another template version, whose edits it would undo.
func (t ManagedTarget) AppliesTo(g cluster.ManagedGroup, source spec.Source) bool {
	sameTemplate := t.Done || t.TemplateVersion == "" || g.Template.Version == t.FromTemplate || g.Template.Version == t.TemplateVersion
	return t.Source == source && t.GroupCreated.Equal(g.CreatedAt) && sameTemplate
}

// Downgrades reports whether the target is part of a downgrade.
func (t ManagedTarget) Downgrades() bool { return t.Version < t.FromVersion }

// Reached reports whether the group runs the target, or something newer.
func (t ManagedTarget) Reached(g cluster.ManagedGroup) bool {
	switch {
	case t.TemplateVersion != "" && t.TemplateVersion != g.Template.Version:
		return false
	case g.Custom():
		return t.ImageID == "" || t.TemplateVersion != ""
	case g.Version != t.Version:
		return g.Version > t.Version && !t.Downgrades()
	case t.Release == "":
		// Only the update itself can tell whether EKS has a newer image.
		return t.Done || !t.Newest || t.FromVersion != t.Version
	default:
		return cluster.CompareReleases(g.Release, t.Release) >= 0
	}
}

// Key names the target in operations and request tokens, so it is the same in every release.
func (t ManagedTarget) Key() string {
	detail := cmp.Or(t.Release, t.ImageID, "newest AMI")
	if t.Source.LaunchTemplateVersion != "" {
		detail += ", launch template version " + t.TemplateVersion
	}
	return t.Version.String() + " (" + detail + ")"
}
