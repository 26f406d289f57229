package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/asg"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/controlplane"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
)

// Report is the resource's attributes.
type Report struct {
	CurrentVersion minor.Version
	Status         Status
	Message        string
	// Untidy means that some temporary change is still there. Message says which.
	Untidy bool

	handedOver bool
}

// Status is how a cluster stands against the resource's Version.
type Status string

// The statuses.
const (
	Complete Status = "Complete"
	Partial  Status = "Partial"
	Held     Status = "Held"
	Unknown  Status = "Unknown"
)

// assess reports on a snapshot, and notes in the record if it found nothing lagging.
func (in *invocation) assess(s plan.Snapshot, p spec.Properties, state *store.State, record *store.Record) Report {
	live := s.Cluster.Version
	r := Report{CurrentVersion: live, Status: Partial}
	lags := strings.Join(plan.Lagging(plan.Input{Snapshot: s, Properties: p, StackID: cmp.Or(in.ownStack(), record.StackID), Targets: &record.Targets}), "; ")
	record.Complete, state.NoAccess = nil, s.NoAccess
	switch {
	case record.Run != nil && record.Run.Status == store.HandedOver:
		r.handedOver = true
		r.Message = "The next resource of the chain goes on. This one ran out of time while waiting for " + record.Run.Waiting + "."
	case live > p.Version:
		r.Status, r.Message = Held, fmt.Sprintf("The cluster runs %s, above Version %s, and stays there. Set Version to %[1]s.", live, p.Version)
		if lags != "" {
			r.Message += " That also finishes what lags: " + lags + "."
		}
	case live < p.Version:
		r.Message = fmt.Sprintf("The control plane runs %s, below Version %s.", live, p.Version)
		if !record.Run.Open() {
			r.Message += " " + upgradeAgain(live, p.Version) + "."
		}
	case lags != "":
		r.Message = fmt.Sprintf("The control plane runs %s, but %s. A new NodeRefresh value brings groups up, and an entry in Addons.Overrides an add-on.", live, lags)
	default:
		r.Status, r.Message = Complete, fmt.Sprintf("The cluster runs %s and nothing lags.", live)
		if s.NoAccess != "" {
			r.Message = fmt.Sprintf("The cluster runs %s and nothing lags that AWS shows; the Kubernetes API was not read.", live)
		}
		managed := slices.DeleteFunc(s.AddonNames(), func(name string) bool { return s.Addon(name).SelfManaged })
		record.Complete = &store.Inventory{At: in.Now(), Version: live, Names: slices.Concat(managed, s.GroupNames())}
	}
	if record.Run != nil {
		r.Message += sentences(record.Run.Notes)
	}
	return r.with(state)
}

// with adds what is left of temporary changes.
func (r Report) with(state *store.State) Report {
	r.Message, r.Untidy = r.Message+sentences(state.Leftovers()), len(state.Leftovers()) > 0
	return r
}

func sentences(texts []string) (joined string) {
	for _, text := range texts {
		joined += " " + text + "."
	}
	return joined
}

// quickReport serves an update that asks for no work. While the cluster has the parts that it
// had when last found complete, it does not read each of them again, and says so.
func (j *job) quickReport(ctx context.Context, cluster controlplane.Cluster, scaling []*asg.Group) (Report, error) {
	if last := j.record.Complete; last != nil && last.Version == cluster.Version && last.Version == j.properties.Version && !j.Create {
		var addons []string
		groups, err := j.groups.Names(ctx)
		if err == nil && j.id.Scope.ControlPlane() {
			addons, err = j.addons.Names(ctx)
		}
		if err != nil {
			return Report{}, err
		}
		if slices.Equal(last.Names, slices.Concat(addons, groups, plan.Snapshot{Scaling: scaling}.GroupNames())) {
			message := fmt.Sprintf("The cluster runs %s and nothing lagged when its parts were read at %s.", cluster.Version, last.At.Format(time.RFC3339))
			return Report{CurrentVersion: cluster.Version, Status: Complete, Message: message}.with(j.lease.State), nil
		}
	}
	return j.fullReport(ctx, cluster)
}

func (j *job) fullReport(ctx context.Context, cluster controlplane.Cluster) (Report, error) {
	s, err := j.snapshot(ctx, cluster, access{properties: j.properties})
	if err != nil {
		return Report{}, err
	}
	return j.assess(s, j.properties, j.lease.State, j.record), nil
}

// bestReport reports on a document that may be invalid, in a world that may be down.
// The error only says why the status is Unknown.
func (in *invocation) bestReport(ctx context.Context, doc spec.Document, state *store.State, record *store.Record) (r Report, _ error) {
	err := in.guard(func() error {
		cluster, err := in.cluster(ctx, state)
		if err != nil {
			return err
		}
		p, err := spec.Parse(doc)
		if err != nil {
			return fmt.Errorf("the properties are invalid: %w", err)
		}
		s, err := in.snapshot(ctx, cluster, access{properties: p, none: state.NoAccess})
		if err == nil {
			r = in.assess(s, p, state, cmp.Or(record, &store.Record{}))
		}
		return err
	})
	if err == nil {
		return r, nil
	}
	r = Report{CurrentVersion: state.Version, Status: Unknown, Message: "The cluster's state is not known: " + cloud.Explain(err) + "."}
	if r.CurrentVersion == 0 && doc.Version() != 0 {
		// Templates build SSM names from CurrentVersion, and their rollback must find one that exists.
		r.CurrentVersion = doc.Version()
		r.Message += " CurrentVersion only repeats Version."
	}
	return r.with(state), err
}
