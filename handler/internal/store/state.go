// Package store keeps what cannot be read back from AWS: one DynamoDB item for each cluster.
package store

import (
	"time"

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

	Records map[spec.Scope]*Record `json:"records"`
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

// Run is one attempt at the work of one request.
type Run struct {
	ID string `json:"id"`
	// Request is the same for every invocation of one request.
	Request   string `json:"request"`
	LogicalID string `json:"logicalId,omitempty"`
	// Properties is a digest of those that the run works towards.
	Properties string    `json:"properties"`
	Work       spec.Work `json:"work"`
	Started    time.Time `json:"started"`

	Status RunStatus `json:"status"`
	// Code and Reason say why a run failed, so that a repeated invocation says the same.
	Code   string `json:"code,omitempty"`
	Reason string `json:"reason,omitempty"`

	// Checked is set once preflight has passed.
	Checked bool `json:"checked,omitempty"`
	// LevelAt is a version from which EKS refused to hop while groups lagged behind it.
	LevelAt    minor.Version `json:"levelAt,omitempty"`
	Operations []*Operation  `json:"operations,omitempty"`
}

// RunStatus is how a run stands.
type RunStatus string

// The statuses of a run.
const (
	Running   RunStatus = "running"
	Succeeded RunStatus = "succeeded"
	Failed    RunStatus = "failed"
	// Stopped is a run, under way or failed, whose stack turned back.
	Stopped RunStatus = "stopped"
)

// Operation is one EKS update. It is written before the call that starts it,
// so that a rollback knows what to wait for even if that call's answer was lost.
type Operation struct {
	plan.Object
	To         string        `json:"to"`
	Kubernetes minor.Version `json:"kubernetes"`
	Stage      string        `json:"stage"`
	// Attempt goes into the request token. It grows only after a call that surely started nothing.
	Attempt int `json:"attempt,omitempty"`
	// Refusals counts the times in a row that EKS said no.
	Refusals int    `json:"refusals,omitempty"`
	UpdateID string `json:"updateId,omitempty"`
	// Called is when the call was last made. It is zero if that call surely started nothing.
	Called time.Time `json:"called,omitzero"`
	Ended  time.Time `json:"ended,omitzero"`
}

// InFlight reports whether EKS accepted the update and it has not been seen to end.
func (o *Operation) InFlight() bool { return o.UpdateID != "" && o.Ended.IsZero() }
