// Package run is the stored model of an upgrade, and the transitions that change it. It makes no calls.
//
// A cluster has one State. That has a Record for each resource, a Record has its last Run, and a Run
// has an Operation for each step that it has worked on. The JSON of these types is format 1: a field
// may be added, but never renamed, and a release that does not know a field drops it.
package run

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

// versionFlapWindow is how long EKS may still report the old version, now and then, after a hop.
const versionFlapWindow = 10 * time.Minute

// State is all that is stored about one cluster.
type State struct {
	// LeasedUntil keeps other invocations out. It expires in case its holder was killed.
	LeasedUntil time.Time `json:"leasedUntil,omitzero"`
	// CreatedAt tells the cluster from an earlier one of the same name.
	CreatedAt time.Time `json:"createdAt,omitzero"`
	// Version is the control plane's last known version, first seen at VersionSince.
	Version      minor.Version `json:"version,omitempty"`
	VersionSince time.Time     `json:"versionSince,omitzero"`
	// Before is the version that a downgrade came from.
	Before minor.Version `json:"before,omitempty"`

	// NoAccess is why the Kubernetes API could not be read at the last try. A Read then does not wait for it.
	NoAccess string `json:"noAccess,omitempty"`
	// Marked is set while Kubernetes objects may have temporary changes, and is the way to them.
	Marked *Connection `json:"marked,omitempty"`
	// NotUndone is why the last undo did not finish.
	NotUndone string `json:"notUndone,omitempty"`
	// Surplus is the surge that had to stay, by Auto Scaling group.
	Surplus map[string]Surplus `json:"surplus,omitempty"`
	// Raised has the managed groups whose maxUnavailable may be raised.
	Raised map[string]Raised `json:"raised,omitempty"`

	Outbox Outbox `json:"outbox,omitzero"`

	Records map[spec.Scope]*Record `json:"records"`
	// Manual is the CLI's own record, which owns nothing.
	Manual *Record `json:"manual,omitempty"`
}

// Connection is a way to the Kubernetes API.
type Connection struct {
	Endpoint string `json:"endpoint"`
	CA       string `json:"ca"`
	Relay    string `json:"relay,omitempty"`
}

// NewConnection is the way to a control plane, through the relay if one is named.
func NewConnection(controlPlane cluster.ControlPlane, relay string) Connection {
	return Connection{Endpoint: controlPlane.Endpoint, CA: controlPlane.CA, Relay: relay}
}

// NewState is the state of a cluster about which nothing is stored.
func NewState() *State {
	return &State{Records: map[spec.Scope]*Record{}, Surplus: map[string]Surplus{}}
}

// All lists the records, the CLI's last.
func (s *State) All() []*Record {
	var records []*Record
	for _, scope := range slices.Sorted(maps.Keys(s.Records)) {
		records = append(records, s.Records[scope])
	}
	if s.Manual != nil {
		records = append(records, s.Manual)
	}
	return records
}

// Covering is the record of the stack resource that covers a scope, or nil.
func (s *State) Covering(scope spec.Scope) *Record {
	return cmp.Or(s.Records[scope], s.Records[spec.ScopeAll])
}

// LiveRecords lists the records with a live run other than this one, which may be nil.
func (s *State) LiveRecords(now time.Time, except *Run) (live []*Record) {
	for _, record := range s.All() {
		if record.Run != except && record.Run.Live(now) {
			live = append(live, record)
		}
	}
	return live
}

// HasLiveRun reports whether any run but this one, which may be nil, is live.
func (s *State) HasLiveRun(now time.Time, except *Run) bool {
	return len(s.LiveRecords(now, except)) > 0
}

// SeeCluster notes the cluster's creation time. If that has changed, it is a new cluster under an
// old name, and all recorded progress is dropped.
func (s *State) SeeCluster(createdAt time.Time) (replaced bool) {
	replaced = !s.CreatedAt.IsZero() && !s.CreatedAt.Equal(createdAt)
	s.CreatedAt = createdAt
	if !replaced {
		return false
	}
	s.Version = 0
	s.Marked = nil
	s.Raised = nil
	s.NoAccess = ""
	for _, record := range s.All() {
		record.Run = nil
		record.Targets = plan.Targets{}
		record.Complete = nil
	}
	return true
}

// SeeVersion notes the version that EKS reports, and returns the one to believe.
func (s *State) SeeVersion(reported minor.Version, now time.Time) minor.Version {
	previous := cmp.Or(s.Before, s.Version-1)
	justChanged := s.Version != 0 && now.Sub(s.VersionSince) < versionFlapWindow
	if reported != previous || !justChanged {
		s.setVersion(reported, now)
	}
	return s.Version
}

func (s *State) setVersion(version minor.Version, now time.Time) {
	if version == s.Version {
		return
	}
	s.Before = 0
	if version < s.Version {
		s.Before = s.Version
	}
	s.Version = version
	s.VersionSince = now
}

// SeeLostInvocation notes that an invocation ended without saving the state. It may have replaced
// nodes, so the bake of a run that was in the middle of a step starts again.
func (s *State) SeeLostInvocation(now time.Time) {
	for _, record := range s.All() {
		if record.Run.Open() && len(record.Run.in(InProgress)) > 0 {
			record.Run.NoteChange(now)
		}
	}
}

// FinishOperation notes that an operation of the record's run has succeeded.
func (s *State) FinishOperation(record *Record, op *Operation, now time.Time) Event {
	op.Ended = now
	record.Run.NoteChange(now)
	record.Targets.MarkDone(op.Key(), op.Kubernetes)
	// Someone else may have taken the control plane further meanwhile.
	isNews := record.Run.Work.Downgrade || op.Kubernetes > s.Version
	if op.Kind == plan.ControlPlane && isNews {
		s.setVersion(op.Kubernetes, now)
	}
	return op.Event(StepFinished)
}

// HasChanges reports whether the state knows of a temporary change in Kubernetes or to a managed group.
func (s *State) HasChanges() bool { return s.Marked != nil || len(s.Raised) > 0 }

// Leftovers describes the temporary changes that are still there, in a sentence for each.
func (s *State) Leftovers() []string {
	var texts []string
	for _, name := range slices.Sorted(maps.Keys(s.Surplus)) {
		texts = append(texts, s.Surplus[name].Describe(name))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Raised)) {
		if raised := s.Raised[name]; raised.To > 0 {
			texts = append(texts, raised.Describe(name))
		}
	}
	if s.NotUndone != "" {
		texts = append(texts, "Temporary changes may be left, for the next deploy or `eks-upgrade cleanup` to undo: "+s.NotUndone)
	}
	return texts
}
