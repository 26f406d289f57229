package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/stack"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/manifest"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
)

// manualBudget bounds a person's read. Nothing else limits it, and a cluster may be large.
const manualBudget = 5 * time.Minute

// Manual is what only a person's request has.
type Manual struct {
	Only plan.Only
	// Preview asks what a deploy of the stack would do. The caller will not carry the plan out.
	Preview bool
	// StackID and Template are the stack that the properties are taken from, as far as they are known.
	StackID  string
	Template *Template
	// Manifests is what was read from the files to check.
	Manifests manifest.Set
}

// ownStack is the stack whose groups and templates count as the resource's own.
func (in *invocation) ownStack() string {
	if in.Manual != nil {
		return in.Manual.StackID
	}
	return in.StackID
}

func (m *Manual) narrow(work spec.Work, s situation) (spec.Work, error) {
	if m.Only.Addons && s.desired.Version != s.live {
		return work, failure(InvalidRequest, "add-ons alone can be brought only to the running %s: use the phase control-plane", s.live)
	}
	work.OtherAddons = work.OtherAddons || m.Only.Addons
	if m.Only.Addons {
		for _, override := range s.desired.Addons.Overrides {
			work.Addons = append(work.Addons, override.Name)
		}
	}
	return work, nil
}

// stackRecord is the record of a stack that covers the request's scope, or nil.
func (in *invocation) stackRecord(state *store.State) *store.Record {
	if record := state.Records[in.id.Scope]; record != nil {
		return record
	}
	return state.Records[spec.ScopeAll]
}

// baseline is what a person's properties count as a change from: the stack's, so that the answer is
// the one that a deploy would get, or else the defaults.
func (in *invocation) baseline(state *store.State) spec.Document {
	if record := in.stackRecord(state); record != nil {
		return record.Resources[in.nameIn(record)]
	}
	return spec.Document{"ClusterName": in.id.ClusterName, "Version": in.Desired.Version().String()}
}

// claimManual returns the CLI's own record, unless a stack is at work on the cluster.
func (in *invocation) claimManual(state *store.State) (*store.Record, error) {
	if err := in.mustBeIdle(state); err != nil {
		return nil, err
	}
	return in.manualRecord(state), nil
}

// Idle fails while a stack is at work on the request's cluster.
func Idle(ctx context.Context, cfg Config, req Request) error {
	ctx, in, end := begin(ctx, cfg, req, readBudget)
	defer end()
	state, err := in.peek(ctx)
	return cmp.Or(err, in.mustBeIdle(state))
}

func (in *invocation) mustBeIdle(state *store.State) error {
	for _, record := range state.Records {
		if record.Run.Live(in.Now()) {
			return failure(ResourceConflict, "stack %s is upgrading cluster %s: wait for it, and watch with `eks-upgrade status`", stack.Name(record.StackID), in.id.ClusterName)
		}
	}
	return nil
}

// manualRecord starts from the stack's targets, so that both go for the same images.
func (in *invocation) manualRecord(state *store.State) *store.Record {
	if state.Manual == nil {
		state.Manual = &store.Record{Resources: map[string]spec.Document{}}
	}
	version := in.Desired.Version()
	if record := in.stackRecord(state); record != nil && record.Targets.Version == version && state.Manual.Targets.Version != version {
		state.Manual.Targets = cloneTargets(record.Targets)
	}
	return state.Manual
}

func cloneTargets(targets plan.Targets) (clone plan.Targets) {
	if data, err := json.Marshal(targets); err == nil {
		_ = json.Unmarshal(data, &clone) // It is what was just written.
	}
	return clone
}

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
		return Preview{}, failure(InvalidRequest, "%s", err)
	}
	state, _ := in.peek(ctx) // It needs nothing installed.
	j := &job{invocation: in, properties: properties, lease: &store.Lease{State: state}}
	cluster, err := j.existingCluster(ctx)
	if err != nil {
		return Preview{}, err
	}
	j.record = in.manualRecord(state)
	work, err := j.work(cluster)
	if err != nil {
		return Preview{}, err
	}
	p := Preview{Live: cluster.Version, Goal: properties.Version, Held: properties.Version < cluster.Version && !work.Downgrade}
	if until, err := in.controlPlane.DowngradeUntil(ctx, cluster.Version); err == nil && until.After(in.Now()) {
		p.DowngradeUntil = until
	}
	j.run = j.newRun(work)
	s, err := j.snapshot(ctx, cluster, j.access())
	if err != nil {
		return p, err
	}
	r, err := j.review(ctx, s)
	if req.Manual.Template == nil || !req.Manual.Template.Both {
		r.nodes = plan.Plan{Findings: r.nodes.Findings}
	}
	p.Plan = r.own.Then(r.nodes)
	if r.nodesFirst {
		p.Plan = r.nodes.Then(r.own)
		p.NodesFirst = true
	}
	p.Findings = p.Findings.And(j.unchangedVersion(cluster.Version))
	return p, err
}

// unchangedVersion warns of a plan that only apply would carry out: a deploy upgrades only when Version changes (row 5).
func (j *job) unchangedVersion(live minor.Version) (found finding.List) {
	record := j.stackRecord(j.lease.State)
	if !j.Manual.Preview || record == nil || record.StackID != j.Manual.StackID || live >= j.properties.Version {
		return nil
	}
	resumes := record.Run != nil && record.Run.Work.Upgrade && record.Run.Status == store.Failed
	if !resumes && j.baseline(j.lease.State).Version() == j.properties.Version {
		found.Add(finding.StackTemplate, finding.Warning, "Version "+j.properties.Version.String(),
			"the stack has it already, so a deploy starts none of these steps", upgradeAgain(live, j.properties.Version))
	}
	return found
}

// Stop ends a request's run and undoes its temporary changes, without waiting for EKS.
func Stop(ctx context.Context, cfg Config, req Request) Outcome {
	ctx, in, end := begin(ctx, cfg, req, workBudget)
	defer end()
	in.Cursor.Stopping = max(in.Cursor.Stopping, int(stopWait.Seconds()))
	return in.announce(ctx, in.stop(ctx))
}
