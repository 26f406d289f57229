// Package store keeps what cannot be read back from AWS: one DynamoDB item for each cluster,
// and through Update those of fleets and of requests.
package store

import (
	"maps"
	"slices"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/asg"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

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

	// NoAccess is why the Kubernetes API was closed when last tried. A Read then does not wait for it.
	NoAccess string `json:"noAccess,omitempty"`
	// Marked is set while Kubernetes objects may have temporary changes, and is the way to them.
	Marked *Connection `json:"marked,omitempty"`
	// NotUndone is why the last undo did not finish, and Surplus what it had to leave, by group.
	NotUndone string                 `json:"notUndone,omitempty"`
	Surplus   map[string]asg.Surplus `json:"surplus,omitempty"`

	Records map[spec.Scope]*Record `json:"records"`
	// Manual is the CLI's own record, which owns nothing.
	Manual *Record `json:"manual,omitempty"`
}

// Record is one resource.
type Record struct {
	// StackID is the owner. It is empty for a resource created outside a stack.
	StackID string `json:"stackId,omitempty"`
	// Resources holds the properties of each of the owner's logical IDs that use the record.
	Resources map[string]spec.Document `json:"resources"`
	// LastRequest recognises a rollback when the stack's state cannot be read.
	LastRequest Change `json:"lastRequest,omitzero"`

	Run     *Run         `json:"run,omitempty"`
	Targets plan.Targets `json:"targets,omitzero"`
	// Complete is the last observation that found nothing lagging.
	Complete *Inventory `json:"complete,omitempty"`
}

// Change is an update's previous and desired Version.
type Change struct {
	From minor.Version `json:"from"`
	To   minor.Version `json:"to"`
}

// Inventory is what a cluster consisted of at one time.
type Inventory struct {
	At      time.Time     `json:"at"`
	Version minor.Version `json:"version"`
	Names   []string      `json:"names"`
}

// Connection is a way to the Kubernetes API.
type Connection struct {
	Endpoint string `json:"endpoint"`
	CA       string `json:"ca"`
	Relay    string `json:"relay,omitempty"`
}

// NewState is the state of a cluster about which nothing is stored.
func NewState() *State {
	return &State{Records: map[spec.Scope]*Record{}, Surplus: map[string]asg.Surplus{}}
}

// All lists the records, the CLI's last.
func (s *State) All() (records []*Record) {
	for _, scope := range slices.Sorted(maps.Keys(s.Records)) {
		records = append(records, s.Records[scope])
	}
	if s.Manual != nil {
		records = append(records, s.Manual)
	}
	return records
}

// CompleteAt reports whether the resources that overlap a scope were last found Complete at a
// version, or with orLater past it.
func (s *State) CompleteAt(v minor.Version, orLater bool, scope spec.Scope) (complete bool) {
	for own, r := range s.Records {
		if !own.Overlaps(scope) {
			continue
		}
		if complete = r.Complete != nil && (r.Complete.Version == v || orLater && r.Complete.Version > v); !complete {
			break
		}
	}
	return complete
}

// Leftovers describes the temporary changes that are still there, a sentence for each.
func (s *State) Leftovers() (texts []string) {
	for _, name := range slices.Sorted(maps.Keys(s.Surplus)) {
		texts = append(texts, s.Surplus[name].Describe(name))
	}
	if s.NotUndone != "" {
		texts = append(texts, "Temporary changes may be left, for the next deploy or `eks-upgrade cleanup` to undo: "+s.NotUndone)
	}
	return texts
}
