package engine

import (
	"context"
	"slices"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/controlplane"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/preflight"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/sibling"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

const (
	refreshLimit = 3 * time.Minute
	// checkPatience is how long a check is retried before it is reported as not run.
	checkPatience = 2 * time.Minute
)

// refreshInsights has EKS look again before preflight reads its insights, and says if that is still
// under way. Without a refresh the insights are a day old at worst, and each finding gives its age.
func (j *job) refreshInsights(ctx context.Context, cluster controlplane.Cluster) (waiting string) {
	if j.run.Checked || cluster.Version == j.properties.Version || !j.id.Scope.ControlPlane() {
		return ""
	}
	j.enterStage("preflight")
	var (
		refreshing bool
		err        error
	)
	if j.run.Refreshed.IsZero() {
		j.run.Refreshed, err = j.Now(), j.controlPlane.RefreshInsights(ctx)
		refreshing = err == nil
	} else if j.Now().Sub(j.run.Refreshed) < refreshLimit {
		refreshing, err = j.controlPlane.RefreshingInsights(ctx)
	}
	if err != nil {
		j.Log.Warn("the insights were not refreshed", "error", cloud.Explain(err))
	}
	if refreshing {
		return "EKS to refresh its insights"
	}
	return ""
}

// plan builds the plan, and refuses one that is known to fail.
func (j *job) plan(ctx context.Context, s plan.Snapshot) (plan.Plan, error) {
	if j.run.Checked {
		p, err := j.build(ctx, j.input(s))
		if err != nil {
			return p, err
		}
		return p, p.Findings.Waive(j.properties.Preflight.Waive).Err()
	}

	r, err := j.review(ctx, s)
	if err != nil {
		return plan.Plan{}, err
	}
	found := r.own.Findings.And(r.nodes.Findings)
	for _, f := range found {
		j.Log.Info("finding", "severity", f.Severity, "text", f.String())
	}
	if err := found.Err(); err != nil {
		return r.own, err
	}
	for _, step := range r.own.Steps() {
		j.Log.Info("planned", "step", step.String())
	}
	j.run.Checked = true
	j.run.NoAccess = s.NoAccess
	j.noteUnchecked(found)
	return r.own, nil
}

// noteUnchecked has Message say what preflight could not check. The log has the reasons.
func (j *job) noteUnchecked(found finding.List) {
	const most = 5
	objects := preflight.Unchecked(found)
	if len(objects) == 0 {
		return
	}
	note := oneLine("Not everything was checked for " + finding.FirstOf(objects, most) + " (see the log)")
	if !slices.Contains(j.run.Notes, note) {
		j.run.Notes = append(j.run.Notes, note)
	}
}

// reviewed is the plans that a request is judged by, with all of preflight's findings.
type reviewed struct {
	own plan.Plan
	// nodes is that of the stack's resource with Scope Nodes, beside one with Scope ControlPlane.
	nodes plan.Plan
	// nodesFirst means that it comes first, as in a downgrade.
	nodesFirst bool
}

// review is what happens before the first change.
func (j *job) review(ctx context.Context, s plan.Snapshot) (reviewed, error) {
	stackCtx, cancel := context.WithTimeout(ctx, j.stackBudget())
	defer cancel()
	view, err := j.readStack(stackCtx, s)
	if err != nil {
		return reviewed{}, err
	}
	j.run.Pinned = view.operation.PinnedAddons()

	survey := j.survey(s, view, view.operation.Self)
	if j.held(s) {
		found, err := survey.RunHeld(ctx)
		return reviewed{own: plan.Plan{Findings: found.Waive(j.properties.Preflight.Waive)}}, err
	}
	own, err := j.check(ctx, survey, view.omitted)
	if err != nil {
		return reviewed{}, err
	}
	return j.reviewNodes(ctx, s, view, own)
}

// held reports whether someone overtook the run.
func (j *job) held(s plan.Snapshot) bool {
	return s.Cluster.Version > j.properties.Version && !j.run.Work.Downgrade
}

func (j *job) survey(s plan.Snapshot, view stackView, self *sibling.Upgrade) *preflight.Survey {
	survey := &preflight.Survey{
		Input: j.input(s), Operation: view.operation, NoStack: view.err, Self: self, StackNodes: j.properties.Nodes,
		ControlPlane: j.controlPlane, Catalogs: j.addons, Images: j.scaling.Images, Network: j.network, Health: j.health, AccessFix: accessFix(s.NoAccess),
		Since: j.stack.RootSince, Now: j.Now(), Patient: j.Manual == nil && seconds(j.Cursor.Trouble) < checkPatience,
	}
	if view.nodes != nil {
		nodes, _ := spec.Parse(view.nodes.Document) // Invalid ones are reported with that resource.
		survey.StackNodes = nodes.Nodes
		survey.NodesWork = j.nodesChanges(nodes)
	}
	if s.NoAccess == "" {
		survey.Kube = j.kube
	}
	if j.Manual != nil {
		survey.Manifests = j.Manual.Manifests
		survey.Preview = j.Manual.Preview
		survey.ByHand = !j.Manual.Preview
	}
	return survey
}

// check builds a survey's plan, and makes every check of it.
func (j *job) check(ctx context.Context, survey *preflight.Survey, omitted []sibling.Omission) (plan.Plan, error) {
	var anticipated finding.List
	if turnToCome := survey.Preview || survey.Second; turnToCome && !survey.ByHand {
		anticipated = survey.Anticipate(ctx, omitted)
	}
	p, err := j.build(ctx, survey.Input)
	if err != nil {
		return p, err
	}
	p.Findings = append(p.Findings, anticipated...)
	survey.Plan = p
	found, err := survey.Run(ctx)
	if err != nil {
		return p, err
	}
	// A version that does not exist has no images or add-ons either, which is not worth saying.
	if found.Blocks(finding.VersionNotOffered) {
		p.Findings = nil
	}
	p.Findings = append(p.Findings, found...).Waive(j.properties.Preflight.Waive)
	return p, nil
}

// build is the plan, with the findings of choosing its images and versions.
func (j *job) build(ctx context.Context, in plan.Input) (plan.Plan, error) {
	if j.held(in.Snapshot) {
		return plan.Plan{}, nil
	}
	missing, err := j.resolveImages(ctx, in)
	if err != nil {
		return plan.Plan{}, err
	}
	p := plan.Build(in)
	p.Findings = append(p.Findings, missing...)
	return p, nil
}

func (j *job) input(s plan.Snapshot) plan.Input {
	in := plan.Input{
		Snapshot: s, Properties: j.properties, Work: j.run.Work, StackID: j.ownStack(), Pinned: j.run.Pinned,
		Targets: &j.record.Targets, LevelAt: j.run.LevelAt,
	}
	if j.Manual != nil {
		in.Only = j.Manual.Only
	}
	return in
}
