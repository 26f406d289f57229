package status

import (
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

// The states that are not simply the last run's status.
const (
	Queued     = "queued"
	Abandoned  = "abandoned"
	Complete   = "complete"
	Incomplete = "incomplete"
)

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

func describe(clusterName string, state *run.State, record *run.Record, now time.Time) (_ Resource, inFleet string) {
	r := Resource{Cluster: clusterName, Stack: cloud.StackName(record.StackID), CurrentVersion: state.Version, State: Incomplete}
	doc := record.PropertiesOf("")
	switch last := record.Run; {
	case last.Open():
		doc = last.Properties
		r.describeOpenRun(last, now)
	case endedUnfinished(record):
		doc = last.Properties
		r.State = string(last.Status)
		r.Since = last.Seen
		r.Reason = last.Reason
	case record.Complete != nil:
		r.State = Complete
		r.Since = record.Complete.At
	}
	r.Scope = doc.Identifier().Scope
	r.Version = doc.Version()
	properties, _ := spec.Parse(doc) // Invalid properties are in no fleet.
	return r, properties.Fleet.Name
}

func (r *Resource) describeOpenRun(open *run.Run, now time.Time) {
	r.State = string(open.Status)
	r.Stage = open.Stage
	r.Since = open.StageSince
	r.Waiting = open.Waiting
	switch {
	case !open.Live(now):
		r.State = Abandoned
		r.Since = open.Seen
	case open.Queued:
		r.State = Queued
	}
}

// endedUnfinished reports whether the last run failed or was stopped, and the cluster has not reached its version since.
func endedUnfinished(record *run.Record) bool {
	last := record.Run
	if last == nil || last.Status == run.Succeeded {
		return false
	}
	return record.Complete == nil || record.Complete.Version != last.Properties.Version()
}
