package preflight

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/controlplane"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

func (s *Survey) offered(ctx context.Context, found report) error {
	offered, err := s.ControlPlane.Offered(ctx)
	if err != nil {
		return err
	}
	goal, object := s.Properties.Version, "Version "+s.Properties.Version.String()
	i := slices.IndexFunc(offered, func(o controlplane.Offer) bool { return o.Version == goal })
	if i < 0 {
		names := make([]string, len(offered))
		for i, o := range offered {
			names[i] = o.Version.String()
		}
		found.Add(finding.VersionNotOffered, finding.Blocker, object, "EKS does not offer it", "it offers "+strings.Join(names, ", "))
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
	found.Add(finding.KubectlVersion, finding.Info, "kubectl", fmt.Sprintf("%s to %s will fit the cluster", goal-1, goal+1), "update any other, also in pipelines")
	return nil
}

// names checks that the properties name only what exists. A misspelt exclusion would
// otherwise roll the very group that it was meant to protect.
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
	for _, name := range s.Properties.Nodes.Exclude {
		check("Nodes.Exclude", name, all)
	}
	for _, group := range s.Properties.Nodes.Groups {
		check("Nodes.Groups", group.Name, groups)
	}
	for _, pair := range s.Properties.Nodes.BlueGreen {
		check("Nodes.BlueGreen", pair.New, groups)
	}
	if s.Only.Group != "" {
		check("--group", s.Only.Group, all)
	}
	return nil
}

func (s *Survey) health(_ context.Context, found report) error {
	for _, issue := range s.Cluster.Issues {
		found.Add(finding.ClusterHealth, finding.BlockerIf(len(s.Plan.Steps(plan.ControlPlane)) > 0), "cluster "+s.Cluster.Name, "EKS reports "+issue, "mend it")
	}
	for _, a := range s.Addons {
		for _, issue := range a.Issues {
			found.Add(finding.AddonHealth, finding.Warning, "add-on "+a.Name, "EKS reports "+issue, "mend it, or its update may fail too")
		}
	}
	for _, step := range s.Plan.Steps(plan.ManagedGroup) {
		g := s.Group(step.Name)
		if g.Broken() {
			found.Add(finding.NodeGroupState, finding.Blocker, step.Object.String(), fmt.Sprintf("EKS does not update a group that is %s", g.Status), "delete it, or list it in Nodes.Exclude")
		}
		for _, issue := range g.Issues {
			found.Add(finding.NodeGroupState, finding.BlockerIf(!issue.Temporary), step.Object.String(), "EKS reports "+issue.Text, "mend it, or list the group in Nodes.Exclude")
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

func (s *Survey) alarms(ctx context.Context, found report) (err error) {
	alarms, err := s.Health.Read(ctx, s.Properties.HealthGate.Alarms)
	*found = alarms.Findings()
	return err
}

func (s *Survey) downgrade(ctx context.Context, found report) error {
	live, object := s.Cluster.Version, "cluster "+s.Cluster.Name
	if s.Properties.Version != live-1 {
		found.Add(finding.DowngradeEligibility, finding.Blocker, object, "EKS goes back one minor only", fmt.Sprintf("set Version to %s or %s", live-1, live))
		return nil
	}
	switch until, err := s.ControlPlane.DowngradeUntil(ctx, live); {
	case err != nil:
		return err
	case until.IsZero():
		found.Add(finding.DowngradeEligibility, finding.Blocker, object, fmt.Sprintf("no in-place upgrade led to %s, so there is none to take back", live), "set Version to "+live.String())
	case until.Before(s.Now):
		found.Add(finding.DowngradeEligibility, finding.Blocker, object, "the seven days for a downgrade ended at "+until.Format(time.RFC3339), "set Version to "+live.String())
	case until.Before(s.Now.Add(s.Plan.Takes())):
		found.Add(finding.DowngradeEligibility, finding.Warning, object,
			"the window closes at "+until.Format(time.RFC3339)+", perhaps before the nodes are back", "roll more groups at once")
	}
	return nil
}
