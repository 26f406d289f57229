// Package status tells, from the table, what the resources are doing. It only reads.
package status

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/controlplane"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/update"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/fleet"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
)

// Query narrows a report. The zero value asks for every cluster.
type Query struct{ Cluster, Fleet string }

// Report is the answer. Its JSON is the CLI's, and is documented.
type Report struct {
	Resources []Resource `json:"resources"`
	Leftovers []string   `json:"leftovers,omitempty"`
	Fleet     *Fleet     `json:"fleet,omitempty"`
	// Live and DowngradeUntil are read from EKS, when one cluster is asked for and its window is open.
	Live           minor.Version `json:"-"`
	DowngradeUntil time.Time     `json:"downgradeUntil,omitzero"`
}

// Resource is one stack's resource, or the CLI's last run.
type Resource struct {
	Cluster        string        `json:"cluster"`
	Stack          string        `json:"stack,omitempty"`
	Scope          spec.Scope    `json:"scope"`
	CurrentVersion minor.Version `json:"currentVersion"`
	Version        minor.Version `json:"version"`
	// State is running, queued, abandoned, handed over, failed, stopped, complete or incomplete.
	State   string    `json:"state"`
	Stage   string    `json:"stage,omitempty"`
	Since   time.Time `json:"since,omitzero"`
	Waiting string    `json:"waiting,omitempty"`
	Reason  string    `json:"reason,omitempty"`
}

// Fleet is who has a slot, and who waits for one.
type Fleet struct {
	Name    string      `json:"name"`
	Limit   int         `json:"limit"`
	Holders []string    `json:"holders"`
	Queue   []string    `json:"queue"`
	Halt    *fleet.Halt `json:"halt,omitempty"`
}

// Read answers the query.
func (q Query) Read(ctx context.Context, cfg aws.Config, table store.Table) (Report, error) {
	r := Report{Resources: []Resource{}}
	visit := func(controlPlane string, state *run.State) {
		before := len(r.Resources)
		for _, record := range state.All() {
			if res, inFleet := describe(controlPlane, state, record, table.Now()); res.Version != 0 && (q.Fleet == "" || q.Fleet == inFleet) {
				r.Resources = append(r.Resources, res)
			}
		}
		for _, text := range state.Leftovers() {
			if q.Fleet == "" || len(r.Resources) > before {
				r.Leftovers = append(r.Leftovers, "Cluster "+controlPlane+": "+text)
			}
		}
	}
	if q.Cluster != "" {
		state, err := table.Read(ctx, q.Cluster)
		if err != nil {
			return r, err
		}
		visit(q.Cluster, state)
		q.readWindow(ctx, cfg, table.Now(), &r)
	}
	for token, more := "", q.Cluster == ""; more; more = token != "" {
		var err error
		if token, err = table.Page(ctx, token, visit); err != nil {
			return r, err
		}
	}
	slices.SortStableFunc(r.Resources, func(a, b Resource) int { return cmp.Compare(a.Cluster, b.Cluster) })
	if q.Fleet == "" {
		return r, nil
	}
	s, err := fleet.Client{Table: table, Name: q.Fleet}.Read(ctx)
	r.Fleet = &Fleet{q.Fleet, s.Limit, clusters(s.Holders), clusters(s.Queue), s.Halt}
	return r, err
}

// readWindow adds nothing for someone who may read only the table.
func (q Query) readWindow(ctx context.Context, cfg aws.Config, now time.Time, r *Report) {
	api := eks.NewFromConfig(cfg)
	client := controlplane.Client{EKS: api, Updates: update.Client{API: api, Cluster: q.Cluster}, Cluster: q.Cluster}
	if controlPlane, err := client.Describe(ctx); err == nil {
		if until, err := client.DowngradeUntil(ctx, controlPlane.Version); err == nil && until.After(now) {
			r.Live, r.DowngradeUntil = controlPlane.Version, until
		}
	}
}

func clusters(members []fleet.Member) []string {
	names := make([]string, len(members))
	for i, m := range members {
		names[i] = m.Cluster
	}
	return names
}

func describe(controlPlane string, state *run.State, record *run.Record, now time.Time) (_ Resource, inFleet string) {
	var doc spec.Document
	if ids := slices.Sorted(maps.Keys(record.Resources)); len(ids) > 0 {
		doc = record.Resources[ids[0]]
	}
	res := Resource{Cluster: controlPlane, Stack: cloud.StackName(record.StackID), CurrentVersion: state.Version, State: "incomplete"}
	switch last := record.Run; {
	case last.Open():
		doc, res.State, res.Stage, res.Since, res.Waiting = last.Properties, string(last.Status), last.Stage, last.StageSince, last.Waiting
		if !last.Live(now) {
			res.State, res.Since = "abandoned", last.Seen
		} else if last.Queued {
			res.State = "queued"
		}
	case last != nil && last.Status != run.Succeeded && (record.Complete == nil || record.Complete.Version != last.Properties.Version()):
		doc, res.State, res.Since, res.Reason = last.Properties, string(last.Status), last.Seen, last.Reason
	case record.Complete != nil:
		res.State, res.Since = "complete", record.Complete.At
	}
	res.Scope, res.Version = doc.Identifier().Scope, doc.Version()
	p, _ := spec.Parse(doc) // Invalid properties are in no fleet.
	return res, p.Fleet.Name
}
