package nodegroup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/image"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

// Target is what a group should run. It is recorded, so that a redeploy does not chase a newer image.
type Target struct {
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

// Holds reports whether the target still applies. It does not to a new group of the same name,
// nor after someone moved the group to another template version, whose edits it would undo.
func (t Target) Holds(g Group, source spec.Source) bool {
	sameTemplate := t.Done || t.TemplateVersion == "" || g.Template.Version == t.FromTemplate || g.Template.Version == t.TemplateVersion
	return t.Source == source && t.GroupCreated.Equal(g.CreatedAt) && sameTemplate
}

// Back reports whether the target is part of a downgrade.
func (t Target) Back() bool { return t.Version < t.FromVersion }

// Reached reports whether the group runs the target, or something newer.
func (t Target) Reached(g Group) bool {
	switch {
	case t.TemplateVersion != "" && t.TemplateVersion != g.Template.Version:
		return false
	case g.Custom():
		return t.ImageID == "" || t.TemplateVersion != ""
	case g.Version != t.Version:
		return g.Version > t.Version && !t.Back()
	case t.Release == "":
		// Only the update itself can tell whether EKS has a newer image.
		return t.Done || !t.Newest || t.FromVersion != t.Version
	default:
		return CompareReleases(g.Release, t.Release) >= 0
	}
}

// String names the target in logs and plans.
func (t Target) String() string {
	detail := cmp.Or(t.Release, t.ImageID, "newest AMI")
	if t.Source.LaunchTemplateVersion != "" {
		detail += ", launch template version " + t.TemplateVersion
	}
	return t.Version.String() + " (" + detail + ")"
}

// Resolve works out what a group should run at a Kubernetes version. A group that stays on
// its minor keeps its AMI unless newest is set. What only the user can mend is an *image.Problem.
func (c Client) Resolve(ctx context.Context, g Group, to minor.Version, source spec.Source, newest bool) (Target, error) {
	t := Target{Version: to, Source: source, GroupCreated: g.CreatedAt, FromVersion: g.Version, FromTemplate: g.Template.Version, Newest: newest}
	if source.LaunchTemplateVersion != "" && g.Template.ID == "" {
		return t, &image.Problem{
			Reason: "it has no launch template",
			Fix:    "remove its entry from Nodes.Groups",
		}
	}
	if g.Custom() {
		return t, c.resolveCustom(ctx, g, &t)
	}
	if source.ImageID != "" || source.ImageParameter != "" {
		return t, &image.Problem{
			Reason: "it runs an EKS image, and EKS cannot switch a group to a custom AMI",
			Fix:    "remove its entry from Nodes.Groups",
		}
	}
	if source.LaunchTemplateVersion != "" {
		next, err := c.Images.TemplateVersion(ctx, image.Template{ID: g.Template.ID, Version: source.LaunchTemplateVersion})
		if err != nil {
			return t, err
		}
		if err := usable(g, next); err != nil {
			return t, err
		}
		t.TemplateVersion = next.Version
	}
	if g.Version == to && !newest {
		t.Release = g.Release
		return t, nil
	}
	release, err := c.Images.Release(ctx, g.AMIType, to)
	if errors.Is(err, image.ErrNoRelease) {
		return t, nil
	}
	t.Release = release
	if g.Version == to && CompareReleases(g.Release, release) > 0 {
		t.Release = g.Release // EKS takes no group back to an older release.
	}
	return t, err
}

func (c Client) resolveCustom(ctx context.Context, g Group, t *Target) error {
	lags := g.Version != t.Version
	if t.Source == (spec.Source{}) {
		if lags {
			return &image.Problem{
				Reason: fmt.Sprintf("it runs a custom AMI, and none is given for %s", t.Version),
				Fix:    "give its ImageId, ImageParameter or LaunchTemplateVersion in Nodes.Groups, or list it in Nodes.Exclude",
			}
		}
		return nil
	}
	now, err := c.Images.TemplateVersion(ctx, g.Template)
	if err != nil {
		return err
	}
	next, err := c.Images.FromSource(ctx, now, t.Source, t.Version)
	if err != nil {
		return err
	}
	t.ImageID, t.TemplateVersion = next.ImageID, next.Version
	if lags && next.ImageID == now.ImageID {
		return &image.Problem{
			Reason: fmt.Sprintf("its entry in Nodes.Groups leads to %s, the AMI that it runs for %s", now.ImageID, g.Version),
			Fix:    "give an AMI built for the new version",
		}
	}
	if next.Version == now.Version {
		return nil // It runs that already.
	}
	if err := usable(g, next); err != nil {
		return err
	}
	return c.Images.Verify(ctx, now, next, t.Version)
}

// usable returns an *image.Problem if EKS would refuse a launch template version for the group.
func usable(g Group, next image.TemplateVersion) error {
	name := fmt.Sprintf("version %s of launch template %s", next.Version, g.Template.ID)
	switch {
	case next.ImageID != "" && !g.Custom():
		return &image.Problem{Reason: name + " names an AMI, and EKS cannot switch a group to a custom AMI", Fix: "give a version without an ImageId"}
	case len(next.NotForEKS) > 0 && next.Version != g.Template.Version && next.Version != "":
		return &image.Problem{
			Reason: fmt.Sprintf("%s has %s, which EKS refuses for a managed group", name, strings.Join(next.NotForEKS, " and ")),
			Fix:    "give a version without that",
		}
	default:
		return nil
	}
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
