package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/parallel"
)

const (
	// UndoAnnotation is on every object that has a temporary change, and is written in the same request.
	UndoAnnotation = "eks-upgrade/undo"
	outdatedTaint  = "eks-upgrade/outdated"
	noScaleDown    = "cluster-autoscaler.kubernetes.io/scale-down-disabled"
	marksFormat    = 1
)

// Marks is what was done to a node. A flag is set only for a change that was ours to make.
type Marks struct {
	Format int `json:"format"`
	// Manual marks are a person's `eks-upgrade drain`, which only `eks-upgrade cleanup` undoes.
	Manual   bool `json:"manual,omitempty"`
	Cordoned bool `json:"cordoned,omitempty"`
	Excluded bool `json:"excluded,omitempty"`
	Shielded bool `json:"shielded,omitempty"`
	// Leaving is set just before the node's instance is terminated.
	Leaving bool `json:"leaving,omitempty"`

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
func (n *Node) Outdated() bool { return slices.ContainsFunc(n.Spec.Taints, isOurs) }

// Changed reports whether there is anything to undo.
func (n *Node) Changed() bool { return n.Outdated() || n.Annotations[UndoAnnotation] != "" }

func isOurs(t corev1.Taint) bool { return t.Key == outdatedTaint }

// Change alters a node and its marks. It may be called again on a newer copy.
type Change func(*corev1.Node, *Marks)

// Steer keeps new pods off a node: firmly, or only where they have somewhere else to go.
func Steer(firmly bool) Change {
	return func(n *corev1.Node, _ *Marks) {
		taint := corev1.Taint{Key: outdatedTaint, Effect: corev1.TaintEffectPreferNoSchedule}
		if firmly {
			taint.Effect = corev1.TaintEffectNoSchedule
		}
		if !slices.Contains(n.Spec.Taints, taint) {
			n.Spec.Taints = append(slices.DeleteFunc(n.Spec.Taints, isOurs), taint)
		}
	}
}

// Shield keeps cluster-autoscaler from removing a node.
func Shield(n *corev1.Node, m *Marks) {
	if _, set := n.Annotations[noScaleDown]; !set {
		metav1.SetMetaDataAnnotation(&n.ObjectMeta, noScaleDown, "true")
		m.Shielded = true
	}
}

// Cordon stops new pods from coming.
func Cordon(n *corev1.Node, m *Marks) {
	m.Cordoned, n.Spec.Unschedulable = m.Cordoned || !n.Spec.Unschedulable, true
}

// BeginDrain cordons a node and takes it out of load balancers. A person's drain only cordons:
// its nodes stay, and may be all the targets that a load balancer has.
func BeginDrain(now time.Time, manual bool) Change {
	return func(n *corev1.Node, m *Marks) {
		fresh := m.Draining.IsZero() || !n.Spec.Unschedulable
		m.Manual = manual || m.Manual && !fresh
		Cordon(n, m)
		if _, set := n.Labels[corev1.LabelNodeExcludeBalancers]; !set && !manual {
			metav1.SetMetaDataLabel(&n.ObjectMeta, corev1.LabelNodeExcludeBalancers, "true")
			m.Excluded, fresh = true, true
		}
		if fresh {
			m.Draining, m.Moved, m.Cutoff = now, now, time.Time{}
		}
	}
}

// Leave notes that a drained node is about to go.
func Leave(_ *corev1.Node, m *Marks) { m.Leaving = true }

// Restore undoes every change.
func Restore(n *corev1.Node, m *Marks) {
	n.Spec.Taints = slices.DeleteFunc(n.Spec.Taints, isOurs)
	n.Spec.Unschedulable = n.Spec.Unschedulable && !m.Cordoned
	if m.Excluded {
		delete(n.Labels, corev1.LabelNodeExcludeBalancers)
	}
	if m.Shielded {
		delete(n.Annotations, noScaleDown)
	}
	*m = Marks{}
}

// Edit makes a change to nodes, and updates them in place. It sends nothing for a node that has it already.
func (c *Client) Edit(ctx context.Context, change Change, nodes ...*Node) error {
	return parallel.Each(ctx, nodes, func(ctx context.Context, n *Node) error {
		const attempts = 5
		err := c.edit(ctx, change, n)
		for i := 1; i < attempts && apierrors.IsConflict(err); i++ {
			var fresh *corev1.Node
			if fresh, err = c.CoreV1().Nodes().Get(ctx, n.Name, metav1.GetOptions{}); err == nil {
				n.Node = *fresh
				err = c.edit(ctx, change, n)
			}
		}
		if Gone(err) != nil {
			return fmt.Errorf("changing node %s: %w", n.Name, err)
		}
		return nil
	})
}

func (c *Client) edit(ctx context.Context, change Change, n *Node) error {
	before, after, marks := n.DeepCopy(), n.DeepCopy(), n.Marks()
	change(after, &marks)
	delete(after.Annotations, UndoAnnotation)
	if marks.Format = 0; marks != (Marks{}) {
		marks.Format = marksFormat
		text, err := json.Marshal(marks)
		if err != nil {
			return err
		}
		metav1.SetMetaDataAnnotation(&after.ObjectMeta, UndoAnnotation, string(text))
	}
	if equality.Semantic.DeepEqual(before, after) {
		return nil
	}
	// This puts the resource version into the patch: taints are replaced as a whole.
	before.ResourceVersion = ""
	from, err := json.Marshal(before)
	if err != nil {
		return err
	}
	to, err := json.Marshal(after)
	if err != nil {
		return err
	}
	patch, err := strategicpatch.CreateTwoWayMergePatch(from, to, corev1.Node{})
	if err != nil {
		return err
	}
	patched, err := c.CoreV1().Nodes().Patch(ctx, n.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{})
	if err == nil {
		n.Node = *patched
	}
	return err
}
