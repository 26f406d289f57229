package preflight

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/update"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/sibling"
)

// The advice for a version on a cluster or a managed group.
const (
	keepFrozen = "keep the value that is deployed, as docs/adopting.md shows"
	editAlone  = "make that edit in a deploy of its own, before you raise Version"
	unpinGroup = "remove the group's Version and ReleaseVersion in a deploy of their own, as docs/adopting.md shows"
)

// oneWay is a property whose value EKS moves only forward. A rollback sends the previous value again.
type oneWay struct {
	property string
	setting  sibling.Setting
	// ahead and behind compare a value with the one that runs.
	ahead, behind func(value string) bool
	// moves means that the upgrade takes the running value further.
	moves bool
	// resendFails means that sending the running value again fails too.
	resendFails bool
	// fineAlone means that raising it is routine in a deploy that upgrades nothing.
	fineAlone bool
}

// judge checks an edit of such a property, and reports whether it added a finding.
func (c *siblingCheck) judge(r sibling.Resource, v oneWay) bool {
	setting := v.setting
	changed := setting.Changed && setting.NoPrevious == nil
	mayHavePrevious := setting.Previous != "" || setting.NoPrevious != nil
	alreadyRaised := r.Begun && changed && setting.Given() && v.behind(setting.Previous)
	previousFallsBehind := v.moves || v.behind(setting.Previous)
	previousTooOld := setting.Previous != "" && !v.ahead(setting.Previous) && previousFallsBehind
	switch {
	case r.New || r.Skipped():
		return false
	case setting.Unresolved != nil && setting.Changed && mayHavePrevious:
		c.refuse(r, edit{
			problem: fmt.Sprintf("its %s changes, which a rollback may not be able to undo: %s", v.property, setting.Unresolved),
			fix:     keepFrozen, happened: r.Begun, fineAlone: true,
		})
	case setting.Unresolved != nil:
		c.unknown(r, finding.StackChangesVersion, v.property, setting.Unresolved)
	case v.ahead(setting.Value) || alreadyRaised:
		c.refuse(r, edit{
			problem: fmt.Sprintf("it moves to %.100s by itself, which a rollback cannot undo", setting.Value),
			fix:     keepFrozen, happened: r.Begun, fineAlone: v.fineAlone,
		})
	case changed && previousTooOld:
		c.refuse(r, edit{
			problem: fmt.Sprintf("its %s changes, and a rollback would ask EKS for %.100s again", v.property, setting.Previous),
			fix:     editAlone, happened: r.Begun && (v.resendFails || v.behind(setting.Previous)), fineAlone: true,
		})
	case setting.Unreadable():
		c.unknown(r, finding.StackChangesVersion, "previous "+v.property, setting.NoPrevious)
	default:
		return false
	}
	return true
}

// minorOf compares a Version property with the minor that runs.
func (c *siblingCheck) minorOf(version sibling.Setting, running minor.Version) oneWay {
	if _, err := minor.Parse(version.Value); err != nil && version.Value != "" {
		version.Unresolved = fmt.Errorf("%.200w", err)
	}
	order := func(value string) int {
		v, _ := minor.Parse(value)
		return cmp.Compare(cmp.Or(v, running), running)
	}
	return oneWay{
		property: "Version", setting: version, moves: c.survey.Properties.Version > running,
		ahead:  func(value string) bool { return order(value) > 0 },
		behind: func(value string) bool { return order(value) < 0 },
	}
}

func (c *siblingCheck) pin(r sibling.Resource, setting sibling.Setting, fix string) {
	if setting.Value != "" {
		c.add(r, finding.StackPinsVersion, finding.Warning, fmt.Sprintf("it pins %.100s", setting.Value), fix)
	}
}

func (c *siblingCheck) cluster(ctx context.Context, cluster sibling.Cluster) {
	version := c.minorOf(cluster.Version, c.survey.Cluster.Version)
	version.resendFails = true
	reported := c.judge(cluster.Resource, version)
	if !reported {
		c.pin(cluster.Resource, cluster.Version, keepFrozen)
	}
	c.authenticationMode(ctx, cluster)
}

// authenticationMode is not a version, but EKS moves it only forward too.
func (c *siblingCheck) authenticationMode(ctx context.Context, cluster sibling.Cluster) {
	modes := []types.AuthenticationMode{types.AuthenticationModeConfigMap, types.AuthenticationModeApiAndConfigMap, types.AuthenticationModeApi}
	rank := func(mode string) int { return slices.Index(modes, types.AuthenticationMode(mode)) }
	mode := cluster.AuthenticationMode
	pending := rank(mode.Value) > rank(string(c.survey.Cluster.Authentication)) && !cluster.Done
	begun := cluster.Begun && mode.Changed && rank(mode.Value) > rank(mode.Previous)
	if begun && mode.Previous == "" { // It may only spell out what the cluster had.
		begun = c.accessWasUpdated(ctx)
	}
	switch {
	case cluster.New:
	case mode.Unresolved != nil && !mode.Unchanged:
		c.unknown(cluster.Resource, finding.StackChangesVersion, "AuthenticationMode", mode.Unresolved)
	case pending || begun:
		c.refuse(cluster.Resource, edit{
			problem: fmt.Sprintf("its AuthenticationMode becomes %s, which a rollback cannot undo", mode.Value),
			fix:     editAlone, happened: cluster.Begun, fineAlone: true,
		})
	}
}

// accessWasUpdated reports whether EKS shows a change of the authentication mode in this operation.
func (c *siblingCheck) accessWasUpdated(ctx context.Context) bool {
	history, err := c.survey.ControlPlane.Updates.History(ctx, update.Subject{})
	c.noteFailure(err) // Without the history, the refusals stay.
	return slices.ContainsFunc(history, func(u update.Update) bool {
		return u.Type == types.UpdateTypeAccessConfigUpdate && u.Failure == "" && !u.Created.Before(c.survey.Since)
	})
}

func (c *siblingCheck) nodegroup(ctx context.Context, g sibling.Nodegroup) {
	live := c.survey.Group(g.Name)
	// A dynamic reference can give another launch template version without an edit.
	named := g.Launch.Version
	otherVersion := named.NoPrevious == nil && named.Value != "" && named.Value != live.Template.Version
	if otherVersion && !g.Launch.Unchanged {
		g.Launch.Changed = true
	}
	running := cmp.Or(live.Version, c.survey.Cluster.Version)
	versions := []oneWay{c.minorOf(g.Version, running), c.releaseOf(g, live, running)}
	rolled := c.nodesResource() != nil && !c.survey.StackNodes.Excludes(g.Name)
	reported := false
	for _, v := range versions {
		v.moves = v.moves && rolled
		v.fineAlone = true
		added := c.judge(g.Resource, v)
		if !added {
			added = c.resent(g, v)
		}
		reported = reported || added
	}
	fix := keepFrozen
	if g.Launch.Declared != nil {
		fix = unpinGroup
	}
	for _, v := range versions {
		if !reported {
			c.pin(g.Resource, v.setting, fix)
		}
	}
	c.managedImage(ctx, g, live)
}

// releaseOf compares ReleaseVersion with the release that runs or, if the group is not known, with its minor.
func (c *siblingCheck) releaseOf(g sibling.Nodegroup, live cluster.ManagedGroup, running minor.Version) oneWay {
	release := c.minorOf(g.ReleaseVersion, running)
	release.property = "ReleaseVersion"
	release.setting = g.ReleaseVersion
	if live.Name != "" {
		release.ahead = func(value string) bool { return value != "" && cluster.CompareReleases(value, live.Release) > 0 }
		release.behind = func(value string) bool { return value != "" && cluster.CompareReleases(value, live.Release) < 0 }
		release.moves = release.moves || c.survey.Work.Refresh || c.survey.NodesWork.Refresh
		return release
	}
	// A release of Bottlerocket does not begin with the Kubernetes minor.
	ahead := release.ahead(release.setting.Value) && !strings.HasPrefix(g.AMIType, "BOTTLEROCKET")
	if release.setting.Value != "" && !ahead {
		release.setting.Unresolved = errors.New("the template does not name the group, so it cannot be compared with the release that runs; --stack would find it")
	}
	return release
}

// resent judges a version that stays while the group gets another launch template version. CloudFormation
// sends the two together, in the update and in its rollback.
func (c *siblingCheck) resent(g sibling.Nodegroup, v oneWay) bool {
	tooOldToResend := v.setting.Value != "" && (v.moves || v.behind(v.setting.Value))
	switch {
	case g.New || g.Skipped() || !tooOldToResend:
		return false
	case !g.Launch.Changed:
		return c.mayResend(g, v)
	case v.behind(v.setting.Value) && !g.Begun:
		c.add(g.Resource, finding.StackRevertsImage, finding.Blocker,
			fmt.Sprintf("its launch template changes, which asks EKS for its old %s %.100s again", v.property, v.setting.Value), unpinGroup)
	case v.moves:
		c.refuse(g.Resource, edit{
			problem: fmt.Sprintf("its launch template changes, and a rollback of that would ask EKS for %s %.100s again", v.property, v.setting.Value),
			fix:     unpinGroup, happened: g.Begun && v.behind(v.setting.Value), fineAlone: true,
		})
	default:
		return false
	}
	return true
}

// mayResend reports an edit for which it is not known whether it sends a group's version again.
func (c *siblingCheck) mayResend(g sibling.Nodegroup, v oneWay) bool {
	hasTemplate := g.Launch.Declared != nil || g.Launch.Version.Given()
	switch {
	case hasTemplate && !g.Launch.Unchanged:
		c.add(g.Resource, finding.StackChangesVersion, finding.NotChecked,
			fmt.Sprintf("it is not known whether its launch template changes, which would ask EKS for %s %.100s again", v.property, v.setting.Value), unpinGroup)
	case g.Edited:
		c.add(g.Resource, finding.StackChangesVersion, finding.Warning,
			fmt.Sprintf("it is edited, and CloudFormation may ask EKS for %s %.100s again with that or its rollback", v.property, v.setting.Value), unpinGroup)
	default:
		return false
	}
	return true
}
