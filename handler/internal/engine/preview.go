package engine

import (
	"context"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/failure"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/observe"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
)

// Preview is what a request would do.
type Preview struct {
	plan.Plan
	Live, Goal minor.Version
	// Held means that Goal is below Live, and no downgrade was asked for.
	Held bool
	// NodesFirst means that the resource with Scope Nodes comes before the one with Scope ControlPlane.
	NodesFirst bool
	// DowngradeUntil is when the window for a downgrade closes. It is zero if none is open.
	DowngradeUntil time.Time
}

// Plan works out what Apply would do for a person's request. It writes nothing.
func Plan(ctx context.Context, cfg Config, req Request) (Preview, error) {
	ctx, in, end := begin(ctx, cfg, req, manualBudget)
	defer end()
	properties, err := spec.Parse(req.Desired)
	if err != nil {
		return Preview{}, failure.New(failure.InvalidRequest, "%s", err)
	}
	state, _ := in.peek(ctx) // It needs nothing installed.
	controlPlane, err := in.controlPlane(ctx, state)
	if err != nil {
		return Preview{}, err
	}
	r := &runner{invocation: in, properties: properties, lease: &store.Lease{State: state}, record: in.manualRecord(state)}
	work, err := r.work(ctx, controlPlane)
	if err != nil {
		return Preview{}, err
	}
	live := controlPlane.Version
	p := Preview{Live: live, Goal: properties.Version, Held: properties.Version < live && !work.Downgrade}
	if until, err := in.clients.ControlPlane.DowngradeUntil(ctx, live); err == nil && until.After(in.Now()) {
		p.DowngradeUntil = until
	}

	r.record.SeeProperties(r.previous(), properties)
	r.beginRun(work, controlPlane)
	view, err := in.observer.Observe(ctx, controlPlane, observe.Access{Relay: properties.KubernetesRelay})
	if err != nil {
		return p, err
	}
	reviewed, err := r.reviewer().Review(ctx, view)
	if !req.Manual.PlansBoth() {
		reviewed.Nodes = plan.Plan{Findings: reviewed.Nodes.Findings}
	}
	p.NodesFirst = reviewed.NodesFirst
	p.Plan = reviewed.Own.Then(reviewed.Nodes)
	if p.NodesFirst {
		p.Plan = reviewed.Nodes.Then(reviewed.Own)
	}
	p.Findings = p.Findings.And(r.unchangedVersion(live))
	return p, err
}

// unchangedVersion warns of a plan that only apply would carry out: a deploy upgrades only when Version changes (row 5).
func (r *runner) unchangedVersion(live minor.Version) (found finding.List) {
	want := r.properties.Version
	record := r.lease.Covering(r.id.Scope)
	if !r.Manual.Preview || record == nil || record.StackID != r.Manual.StackID || live >= want {
		return nil
	}
	resumes := record.Run != nil && record.Run.Work.Upgrade && record.Run.Status == run.Failed
	if !resumes && r.baseline(r.lease.State).Version() == want {
		found.Add(finding.StackTemplate, finding.Warning, "Version "+want.String(),
			"the stack has it already, so a deploy starts none of these steps", upgradeAgain(live, want))
	}
	return found
}
