package asg

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/image"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

// Target is what a group should run. It is recorded, so that a redeploy does not chase a newer image.
type Target struct {
	Version minor.Version `json:"version"`
	// Images gives the ImageId that each launch template must name. Those left out stay as they are.
	Images map[string]string `json:"images,omitempty"`
	// TemplateVersion is the launch template version that the user chose.
	TemplateVersion string `json:"templateVersion,omitempty"`
	// Exact also replaces the instances of the right minor that the group would not launch again.
	Exact bool `json:"exact,omitempty"`
	Done  bool `json:"done,omitempty"`

	// What the target was worked out from.
	Source       spec.Source `json:"source,omitzero"`
	GroupCreated time.Time   `json:"groupCreated"`
}

// Holds reports whether the target still applies. It does not to a new group of the same name,
// nor to one that has been given another launch template.
func (t Target) Holds(g *Group, source spec.Source) bool {
	for id := range t.Images {
		if g.launch(id) == nil {
			return false
		}
	}
	return t.Source == source && t.GroupCreated.Equal(g.CreatedAt)
}

func (t Target) pointed(l *Launch) bool {
	return (t.Images[l.ID] == "" || t.Images[l.ID] == l.ImageID) && (t.TemplateVersion == "" || t.TemplateVersion == l.Version)
}

func (t Target) allPointed(g *Group) bool {
	return !slices.ContainsFunc(g.Launches, func(l *Launch) bool { return !t.pointed(l) })
}

// Outdated lists the instances that have to go.
func (t Target) Outdated(g *Group) []*Instance {
	pointed := t.allPointed(g)
	return where(g.Instances, func(i *Instance) bool {
		v := i.Version()
		return v != 0 && v != t.Version || (v == 0 || t.Exact) && (!pointed || !g.current(i))
	})
}

// Reached reports whether there is nothing left to do, or to undo.
func (t Target) Reached(g *Group) bool {
	return t.allPointed(g) && len(t.Outdated(g)) == 0 && !g.Changed()
}

// String names the target in logs and plans.
func (t Target) String() string {
	detail := strings.Join(slices.Compact(slices.Sorted(maps.Values(t.Images))), ", ")
	if t.TemplateVersion != "" {
		detail = "launch template version " + t.TemplateVersion
	}
	return fmt.Sprintf("%s (%s)", t.Version, cmp.Or(detail, "as it launches now"))
}

// Wish is what Resolve works from.
type Wish struct {
	Version minor.Version
	Source  spec.Source
	// Newest asks for the newest image, also on the same minor. Exact is as in Target.
	Newest, Exact bool
	// Ahead means that the control plane has yet to reach Version, so no image in use can be for it.
	Ahead bool
	// StackOwns reports whether our own stack declares a launch template.
	StackOwns func(id string) bool
}

// Resolve works out what a group should run. What only the user can mend is an *image.Problem.
func (c Client) Resolve(ctx context.Context, g *Group, w Wish) (Target, error) {
	t := Target{Version: w.Version, Images: map[string]string{}, Exact: w.Exact, Source: w.Source, GroupCreated: g.CreatedAt}
	if len(g.Launches) > 1 && w.Source != (spec.Source{}) {
		return t, &image.Problem{Reason: "it has several launch templates, and Nodes.Groups gives one source", Fix: "remove the source, and update the templates yourself"}
	}
	for _, l := range g.Launches {
		if err := c.resolveLaunch(ctx, g, l, w, &t); err != nil {
			return t, err
		}
	}
	return t, nil
}

func (c Client) resolveLaunch(ctx context.Context, g *Group, l *Launch, w Wish, t *Target) (err error) {
	wrongNodes := where(g.Instances, func(i *Instance) bool {
		return i.ImageID == l.Image.ID && i.Version() != 0 && i.Version() != w.Version
	})
	unfit := w.Ahead || len(wrongNodes) > 0
	if l.Image.Version != 0 {
		unfit = l.Image.Version != w.Version
	}
	given := w.Source != spec.Source{}
	problem := func(reason, fix string) error {
		return &image.Problem{Reason: fmt.Sprintf("%s, and its AMI is not for %s", reason, w.Version), Fix: fix}
	}

	switch {
	case l.Configuration != "" && (unfit || given):
		return &image.Problem{
			Reason: fmt.Sprintf("it uses launch configuration %s, which cannot be given an AMI for %s", l.Configuration, w.Version),
			Fix:    "move it to a launch template; or list it in Nodes.Exclude, then set a new launch configuration and take it off the list",
		}
	case l.Configuration != "":
		return nil
	case w.StackOwns(l.ID) && w.Source.LaunchTemplateVersion == "" && (unfit || given):
		return &image.Problem{
			Reason: fmt.Sprintf("this stack declares its launch template %s, so the AMI for %s has to come from there", l.ID, w.Version),
			Fix:    "use two resources: build ImageId from CurrentVersion of one with Scope ControlPlane, and put one with Scope Nodes after the group",
		}
	case given:
		return c.resolveSource(ctx, l, w, unfit, t)
	case w.StackOwns(l.ID), !unfit && (!w.Newest || l.Image.Type == ""):
		return nil
	case l.Image.Type == "":
		return problem("it runs a custom or deregistered AMI", "give its ImageId, ImageParameter or LaunchTemplateVersion in Nodes.Groups, or list it in Nodes.Exclude")
	}
	t.Images[l.ID], err = c.Images.Successor(ctx, l.ImageID, l.Image.Type, w.Version)
	return err
}

func (c Client) resolveSource(ctx context.Context, l *Launch, w Wish, unfit bool, t *Target) error {
	next, err := c.Images.FromSource(ctx, l.TemplateVersion, w.Source, w.Version)
	if err != nil {
		return err
	}
	if w.Source.LaunchTemplateVersion != "" {
		t.TemplateVersion = next.Version
	} else {
		t.Images[l.ID] = next.ImageID
	}
	id, err := c.Images.ID(ctx, next.ImageID)
	if err != nil {
		return err
	}
	if unfit && id == l.Image.ID {
		return &image.Problem{Reason: fmt.Sprintf("its entry in Nodes.Groups leads to %s, which is not for %s", id, w.Version), Fix: "give an AMI built for that version"}
	}
	return c.Images.Verify(ctx, l.TemplateVersion, next, w.Version)
}
