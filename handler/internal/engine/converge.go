package engine

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/controlplane"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/image"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/preflight"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
)

// converge advances a run: see how its updates went, observe, plan, start what can start.
func (j *job) converge(ctx context.Context, cluster controlplane.Cluster) (Outcome, error) {
	if cluster.Doomed() {
		return Outcome{}, failure(ResourceConflict, "cluster %s is %s, so it cannot be upgraded", cluster.Name, cluster.Status)
	}
	ended, err := j.poll(ctx)
	if err != nil {
		return Outcome{}, err
	}
	if j.Cursor.Polling && !ended && len(j.inFlight()) > 0 {
		return j.wait(nil)
	}

	cluster.Version = j.lease.Version // A hop may just have ended.
	snapshot, err := j.snapshot(ctx, cluster)
	if err != nil {
		return Outcome{}, err
	}
	var next plan.Plan
	if cluster.Version <= j.properties.Version { // Otherwise someone overtook the run, and it is held.
		if next, err = j.plan(ctx, snapshot); err != nil {
			return Outcome{}, err
		}
	}

	switch {
	case len(next.Stages) > 0:
		blocked, err := j.advance(ctx, next.Stages[0], snapshot)
		if err != nil {
			return Outcome{}, err
		}
		return j.wait(blocked)
	case len(j.inFlight()) > 0:
		return j.wait(nil)
	default:
		j.record.Targets.Settle(snapshot, j.properties.Nodes)
		return j.succeed(j.assess(snapshot, j.properties, j.record)), nil
	}
}

// plan finds the images that the plan needs, builds it, and refuses one that is known to fail.
func (j *job) plan(ctx context.Context, s plan.Snapshot) (plan.Plan, error) {
	in := plan.Input{Snapshot: s, Properties: j.properties, Work: j.run.Work, Targets: &j.record.Targets, LevelAt: j.run.LevelAt}
	var findings preflight.Findings
	if !j.run.Checked {
		var err error
		if findings, err = j.preflight(ctx, s); err != nil {
			return plan.Plan{}, err
		}
	}
	// A version that does not exist has no images or add-ons either, which is not worth saying.
	if !slices.ContainsFunc(findings, func(f preflight.Finding) bool { return f.Code == preflight.VersionNotOffered }) {
		missing, err := j.resolveImages(ctx, in)
		if err != nil {
			return plan.Plan{}, err
		}
		p := plan.Build(in)
		if findings = slices.Concat(findings, missing, p.Findings); findings.Blocking(j.properties.Preflight.Waive) == nil {
			j.logPlan(p)
			j.run.Checked = true
			return p, nil
		}
	}
	return plan.Plan{}, findings.Blocking(j.properties.Preflight.Waive)
}

// preflight makes the checks that are worth making only once, before the first change.
func (j *job) preflight(ctx context.Context, s plan.Snapshot) (preflight.Findings, error) {
	findings := preflight.Names(j.properties, s.AddonNames(), s.GroupNames())
	if s.Cluster.Version == j.properties.Version {
		return findings, nil
	}
	offered, err := j.controlPlane.Offered(ctx)
	if err != nil {
		return nil, err
	}
	free, err := j.controlPlane.FreeAddresses(ctx, s.Cluster.SubnetIDs)
	return slices.Concat(preflight.Offered(j.properties.Version, offered), preflight.Addresses(s.Cluster.Name, free), findings), err
}

// resolveImages records a target for each group that needs one and has none yet.
func (j *job) resolveImages(ctx context.Context, in plan.Input) (missing preflight.Findings, _ error) {
	nodes := j.properties.Nodes
	for _, roll := range plan.Rolls(in) {
		g := roll.Group
		if in.Targets.Group(g, roll.To, nodes) != nil {
			continue
		}
		source := nodes.Source(g.Name)
		target, err := j.groups.Resolve(ctx, g, roll.To, source, in.Work.Refresh)
		if err == nil && roll.To < j.properties.Version && g.Custom() && source.ImageParameter == "" {
			err = &image.Problem{
				Reason: "it has to stop at " + roll.To.String() + " on the way, and only its last image is given",
				Fix:    "give an ImageParameter with {version}, or raise Version in smaller steps",
			}
		}
		if problem, ok := errors.AsType[*image.Problem](err); ok {
			object := plan.Object{Kind: plan.ManagedGroup, Name: g.Name}
			missing = append(missing, preflight.Finding{Code: preflight.NodeImage, Object: object.String(), Problem: problem.Reason, Fix: problem.Fix})
			continue
		}
		if err != nil {
			return nil, err
		}
		in.Targets.Groups[plan.Key(g.Name, roll.To)] = &target
	}
	return missing, nil
}

func (j *job) logPlan(p plan.Plan) {
	if j.run.Checked {
		return
	}
	for _, stage := range p.Stages {
		for _, step := range stage.Steps {
			j.log.Info("planned", "stage", stage.Name, "step", step.String())
		}
	}
}

// wait asks to be called again, unless the run is out of time.
// Blocked lists what could not start and is worth another try.
func (j *job) wait(blocked []string) (Outcome, error) {
	waiting, delay := blocked, 20*time.Second
	for _, op := range j.inFlight() {
		waiting = append(waiting, op.String()+" to reach "+op.To)
		delay = min(delay, pollInterval(op))
	}
	text := strings.Join(waiting, "; ")
	if j.now().Sub(j.run.Started) > j.properties.Timeout() {
		return Outcome{}, failure(NotStabilized, "TimeoutMinutes (%d) passed while waiting for %s: deploy again to go on, with a longer timeout if need be",
			j.properties.TimeoutMinutes, text)
	}
	j.Cursor.Polling = len(blocked) == 0
	return j.again(delay, text), nil
}

func pollInterval(op *store.Operation) time.Duration {
	if op.Kind == plan.Addon {
		return 6 * time.Second
	}
	return 20 * time.Second
}
