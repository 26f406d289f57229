package preflight

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/alarm"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/controlplane"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/roll"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/sibling"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

// offered checks that EKS has the goal, and says how long it is supported.
func (s *Survey) offered(ctx context.Context, found report) error {
	offered, err := s.ControlPlane.Offered(ctx)
	if err != nil {
		return err
	}
	goal := s.Properties.Version
	object := "Version " + goal.String()
	i := slices.IndexFunc(offered, func(o controlplane.Offer) bool { return o.Version == goal })
	if i < 0 {
		names := make([]string, len(offered))
		for i, o := range offered {
			names[i] = o.Version.String()
		}
		found.Add(finding.VersionNotOffered, finding.Blocker, object, "EKS does not offer it", "choose one of "+strings.Join(names, ", "))
		return nil
	}
	switch offer := offered[i]; {
	case offer.Extended && goal < s.Cluster.Version && s.Cluster.StandardOnly:
		found.Add(finding.DowngradeEligibility, finding.Blocker, object, "it is in extended support, which the cluster's upgrade policy rules out", "set the policy to EXTENDED")
	case offer.Extended:
		found.Add(finding.SupportStatus, finding.Warning, object,
			"it is in extended support, which costs more and ends on "+offer.ExtendedEnd.Format(time.DateOnly), "plan the next upgrade")
	default:
		found.Add(finding.SupportStatus, finding.Info, object, "its standard support ends on "+offer.StandardEnd.Format(time.DateOnly), "upgrade again before then")
	}
	found.Add(finding.KubectlVersion, finding.Info, "kubectl", fmt.Sprintf("%s to %s are compatible with the cluster", goal-1, goal+1), "update any other version, also in pipelines")
	return nil
}

// names checks that the properties name only what exists. A misspelt exclusion would
// otherwise roll the group that it was meant to protect.
func (s *Survey) names(_ context.Context, found report) error {
	check := func(property, name string, existing []string) {
		if !slices.Contains(existing, name) {
			found.Add(finding.UnknownName, finding.Blocker, property, fmt.Sprintf("the cluster has no %q%s", name, spec.Suggest(name, existing)), "correct or remove the entry")
		}
	}
	if s.Properties.Scope.ControlPlane() {
		for _, override := range s.Properties.Addons.Overrides {
			check("Addons.Overrides", override.Name, s.AddonNames())
		}
	}
	if !s.Properties.Scope.Nodes() {
		return nil
	}
	groups := s.GroupNames()
	all := slices.Clone(groups)
	for _, pool := range s.Pools {
		all = append(all, pool.Name)
	}
	// Only Kubernetes lists the pools, and the handler may see what the caller of a preview cannot.
	poolsHidden := s.Handler != nil && s.Kube == nil
	checkGroupOrPool := func(property, name string) {
		if poolsHidden && !slices.Contains(all, name) {
			found.Add(finding.UnknownName, finding.NotChecked, property,
				fmt.Sprintf("the cluster has no group %q%s, and its node pools cannot be read with your credentials", name, spec.Suggest(name, all)),
				"check that it is the name of a node pool")
			return
		}
		check(property, name, all)
	}
	for _, name := range s.Properties.Nodes.Exclude {
		checkGroupOrPool("Nodes.Exclude", name)
	}
	for _, name := range s.Properties.Nodes.First {
		check("Nodes.First", name, groups)
	}
	for _, group := range s.Properties.Nodes.Groups {
		check("Nodes.Groups", group.Name, groups)
	}
	for _, pair := range s.Properties.Nodes.BlueGreen {
		check("Nodes.BlueGreen", pair.New, groups)
	}
	if s.Only.Group != "" {
		checkGroupOrPool("--group", s.Only.Group)
	}
	return nil
}

// health reports the issues that AWS shows for the cluster and for what the plan changes.
func (s *Survey) health(_ context.Context, found report) error {
	for _, issue := range s.Cluster.Issues {
		found.Add(finding.ClusterHealth, finding.BlockerIf(len(s.Plan.Steps(plan.ControlPlane)) > 0), "cluster "+s.Cluster.Name, "EKS reports "+issue, "fix that issue first")
	}
	for _, a := range s.Addons {
		for _, issue := range a.Issues {
			found.Add(finding.AddonHealth, finding.Warning, "add-on "+a.Name, "EKS reports "+issue, "fix that issue, or its update may fail too")
		}
	}
	for _, step := range s.Plan.Steps(plan.ManagedGroup) {
		g := s.Group(step.Name)
		if g.Broken() {
			found.Add(finding.NodeGroupState, finding.Blocker, step.Object.String(), fmt.Sprintf("EKS does not update a group that is %s", g.Status), "delete it, or list it in Nodes.Exclude")
		}
		for _, issue := range g.Issues {
			found.Add(finding.NodeGroupState, finding.BlockerIf(!issue.Temporary), step.Object.String(), "EKS reports "+issue.Text, "fix that issue, or list the group in Nodes.Exclude")
		}
	}
	for _, step := range s.Plan.Steps(plan.Move) {
		if g := s.Group(step.Name); g.Broken() {
			found.Add(finding.NodeGroupState, finding.Blocker, "node group "+g.Name,
				fmt.Sprintf("EKS does not scale a group that is %s, so it cannot be emptied", g.Status), "drain it with `eks-upgrade drain`, then delete it")
		}
	}
	for _, step := range s.Plan.Steps(plan.ScalingGroup) {
		for _, process := range []string{"Launch", "Terminate"} {
			if slices.Contains(s.ScalingGroup(step.Name).Suspended, process) && step.Nodes > 0 {
				found.Add(finding.NodeGroupState, finding.Blocker, step.Object.String(), "its process "+process+" is suspended", "resume it, or list the group in Nodes.Exclude")
			}
		}
	}
	return nil
}

// undoNotes finds the tags and annotations that would stop a roll, since this release cannot read them.
func (s *Survey) undoNotes(_ context.Context, found report) error {
	var errs []error
	for _, step := range s.Plan.Steps(plan.ManagedGroup) {
		_, err := s.Group(step.Name).ReadRaise()
		errs = append(errs, err)
	}
	for _, step := range s.Plan.Steps(plan.ScalingGroup, plan.Move) {
		if g := s.ScalingGroup(step.Name); g != nil {
			errs = append(errs, roll.CheckNotes(g))
		}
		for _, n := range plan.GroupSet(s.sets, step.Name).Nodes {
			_, err := n.ReadMarks()
			errs = append(errs, err)
		}
	}
	for _, err := range errs {
		if note, unreadable := errors.AsType[cluster.UnreadableNote](err); unreadable {
			found.Add(finding.NodeGroupState, finding.Blocker, note.Place.Object, note.Problem(), note.Fix())
		}
	}
	return nil
}

// alarms checks that the health gate could open.
func (s *Survey) alarms(ctx context.Context, found report) error {
	states, err := s.Health.Read(ctx, s.Properties.HealthGate.Alarms)
	for _, state := range states {
		createsIt := func(other sibling.Other) bool {
			isAlarm := other.Type == sibling.Alarm || other.Type == sibling.CompositeAlarm
			return isAlarm && other.Name == state.Name && !state.Exists
		}
		for _, f := range (alarm.States{state}).Findings() {
			s.blockUnlessCreated(found, createsIt, f)
		}
	}
	return err
}

// downgrade checks that EKS would accept one.
func (s *Survey) downgrade(ctx context.Context, found report) error {
	live := s.Cluster.Version
	object := "cluster " + s.Cluster.Name
	if s.Properties.Version != live-1 {
		found.Add(finding.DowngradeEligibility, finding.Blocker, object, "EKS downgrades by one minor only", fmt.Sprintf("set Version to %s or %s", live-1, live))
		return nil
	}
	takes := plan.NewTimetable(s.Properties).Takes(s.Plan, s.Now)
	until, err := s.ControlPlane.DowngradeUntil(ctx, live)
	switch {
	case err != nil:
		return err
	case until.IsZero():
		found.Add(finding.DowngradeEligibility, finding.Blocker, object, fmt.Sprintf("no in-place upgrade led to %s, so there is none to undo", live), "set Version to "+live.String())
	case until.Before(s.Now):
		found.Add(finding.DowngradeEligibility, finding.Blocker, object, "the seven days for a downgrade ended at "+until.Format(time.RFC3339), "set Version to "+live.String())
	case until.Before(s.Now.Add(takes - s.Plan.Takes())):
		found.Add(finding.DowngradeEligibility, finding.Blocker, object,
			"the time for a downgrade ends at "+until.Format(time.RFC3339)+", while the run would still wait for its schedule", "add an earlier window to Schedule, or remove that for this deploy")
	case until.Before(s.Now.Add(takes)):
		found.Add(finding.DowngradeEligibility, finding.Warning, object,
			"the time for a downgrade ends at "+until.Format(time.RFC3339)+", perhaps before the nodes are downgraded", "raise Nodes.MaxParallelGroups")
	}
	return nil
}
