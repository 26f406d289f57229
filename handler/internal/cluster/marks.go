package cluster

import (
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const (
	// UndoAnnotation is on every object that has a temporary change, and is written in the same request.
	UndoAnnotation    = "eks-upgrade/undo"
	OutdatedTaint     = "eks-upgrade/outdated"
	ScaleDownDisabled = "cluster-autoscaler.kubernetes.io/scale-down-disabled"
	MarksFormat       = 1
)

// Marks is what was done to a node. A flag is set only for a change that was ours to make.
type Marks struct {
	Format int `json:"format"`
	// Manual marks are a person's `eks-upgrade drain`, which only `eks-upgrade cleanup` undoes.
	Manual            bool `json:"manual,omitempty"`
	Cordoned          bool `json:"cordoned,omitempty"`
	Excluded          bool `json:"excluded,omitempty"`
	ScaleDownDisabled bool `json:"shielded,omitempty"`
	// Terminating is set just before the node's instance is terminated.
	Terminating bool `json:"leaving,omitempty"`

	// Draining is when the drain began, and Moved when it last got anywhere.
	Draining time.Time `json:"draining,omitzero"`
	Moved    time.Time `json:"moved,omitzero"`
	// Cutoff is, by the cluster's clock, the creation of the newest pod that the drain found.
	Cutoff time.Time `json:"cutoff,omitzero"`
}

// Marks reads the node's.
func (n *Node) Marks() (m Marks) {
	_ = json.Unmarshal([]byte(n.Annotations[UndoAnnotation]), &m) // Unreadable marks undo nothing.
	return m
}

// Draining reports whether a drain of the node has begun, and nobody has uncordoned it since.
func (n *Node) Draining() bool { return !n.Marks().Draining.IsZero() && n.Spec.Unschedulable }

// Outdated reports whether pods are being steered away from the node.
func (n *Node) Outdated() bool { return slices.ContainsFunc(n.Spec.Taints, IsOutdatedTaint) }

// Changed reports whether there is anything to undo.
func (n *Node) Changed() bool { return n.Outdated() || n.Annotations[UndoAnnotation] != "" }

func IsOutdatedTaint(t corev1.Taint) bool { return t.Key == OutdatedTaint }
