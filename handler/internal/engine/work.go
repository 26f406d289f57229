package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

// work gathers what rows 4 to 7 of the decision table depend on, and consults it.
func (r *runner) work(ctx context.Context, controlPlane cluster.ControlPlane) (_ spec.Work, err error) {
	s := situation{create: r.Create, manual: r.Manual != nil, previous: r.previous(), desired: r.properties, live: controlPlane.Version}
	if !s.manual && !s.create {
		s.recorded = r.record.PropertiesOf(r.LogicalID).Version()
	}
	if s.recorded != 0 && s.recorded != s.previous.Version {
		r.Log.Info("the previous Version is not the recorded one", "previous", s.previous.Version, "recorded", s.recorded)
	}
	s.unfinished = r.unfinished(s.previous)
	s.named = spec.Changes(s.previous, s.desired)

	work, refusal := decide(s)
	// The table refuses named work while the cluster is not on Version. A deleted object has none.
	if refusal != nil && len(s.named.Groups)+len(s.named.Addons) > 0 {
		if s.named, err = r.withoutDeleted(ctx, s.named); err != nil {
			return spec.Work{}, err
		}
		work, refusal = decide(s)
	}
	if r.Manual != nil && refusal == nil {
		return narrow(work, r.Manual.Only, s)
	}
	return work, refusal
}

// unfinished is the work of the last run, if this request resumes it.
func (r *runner) unfinished(previous spec.Properties) spec.Work {
	last := r.record.Run
	if last == nil {
		// With a cursor, the record was lost under a run, which a Create's properties do not show.
		return spec.Work{CatchUp: r.Create && r.Cursor.Run != ""}
	}
	// After a rollback the previous properties are no longer the failed run's, so it
	// is not resumed even if that rollback could not reach the table to stop it.
	repeatsCreate := r.Create && last.Properties.Version() == r.properties.Version
	resumes := sameProperties(last.Properties, previous) || repeatsCreate
	if last.Status == run.Succeeded || last.Status == run.Stopped || !resumes {
		return spec.Work{}
	}
	work := last.Work
	if previous.Version != r.properties.Version {
		work.Upgrade = false
		work.Downgrade = false
	}
	return work
}

// previous is the last valid properties. Invalid ones, which a stack keeps after a failure
// with rollback disabled, never matter.
func (r *runner) previous() spec.Properties {
	if r.Create {
		return r.properties
	}
	last := r.record.PropertiesOf(r.LogicalID)
	if r.Manual != nil {
		last = r.baseline(r.lease.State)
	}
	for _, doc := range []spec.Document{r.Previous, last} {
		if p, err := spec.Parse(doc); err == nil {
			return p
		}
	}
	return r.properties
}

// withoutDeleted drops the groups and add-ons that neither the cluster nor the properties have any more.
func (r *runner) withoutDeleted(ctx context.Context, work spec.Work) (spec.Work, error) {
	groups, groupsErr := r.clients.Groups.Names(ctx)
	scaling, scalingErr := r.clients.Scaling.List(ctx)
	addons, addonsErr := r.clients.Addons.Names(ctx)
	groups = append(groups, cluster.Snapshot{Scaling: scaling}.GroupNames()...)

	nodes := r.properties.Nodes
	work.Groups = slices.DeleteFunc(slices.Clone(work.Groups), func(name string) bool {
		return !slices.Contains(groups, name) && !nodes.Names(name) && !nodes.Retires(name)
	})
	work.Addons = slices.DeleteFunc(slices.Clone(work.Addons), func(name string) bool {
		overridden := slices.ContainsFunc(r.properties.Addons.Overrides, func(o spec.AddonOverride) bool { return o.Name == name })
		mayBeWorkload := name == cluster.KubeProxy || name == cluster.CoreDNS
		return !slices.Contains(addons, name) && !overridden && !mayBeWorkload
	})
	return work, cmp.Or(groupsErr, scalingErr, addonsErr)
}
