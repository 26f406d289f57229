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

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/parallel"
)

// Change alters a node and its marks. It may be called again on a newer copy.
type Change func(*corev1.Node, *cluster.Marks)

// Taint keeps new pods off a node: all of them, or with PreferNoSchedule those that fit elsewhere.
func Taint(effect corev1.TaintEffect) Change {
	return func(n *corev1.Node, _ *cluster.Marks) {
		taint := corev1.Taint{Key: cluster.OutdatedTaint, Effect: effect}
		if !slices.Contains(n.Spec.Taints, taint) {
			n.Spec.Taints = append(slices.DeleteFunc(n.Spec.Taints, cluster.IsOutdatedTaint), taint)
		}
	}
}

// DisableScaleDown keeps cluster-autoscaler from removing a node.
func DisableScaleDown(n *corev1.Node, m *cluster.Marks) {
	if _, set := n.Annotations[cluster.ScaleDownDisabled]; !set {
		metav1.SetMetaDataAnnotation(&n.ObjectMeta, cluster.ScaleDownDisabled, "true")
		m.ScaleDownDisabled = true
	}
}

// Cordon stops new pods from coming.
func Cordon(n *corev1.Node, m *cluster.Marks) {
	m.Cordoned, n.Spec.Unschedulable = m.Cordoned || !n.Spec.Unschedulable, true
}

// BeginDrain cordons a node and takes it out of load balancers. A person's drain only cordons:
// its nodes stay, and may be all the targets that a load balancer has.
func BeginDrain(now time.Time, manual bool) Change {
	return func(n *corev1.Node, m *cluster.Marks) {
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

// MarkTerminating notes that a drained node is about to go.
func MarkTerminating(_ *corev1.Node, m *cluster.Marks) { m.Terminating = true }

// Restore undoes every change.
func Restore(n *corev1.Node, m *cluster.Marks) {
	n.Spec.Taints = slices.DeleteFunc(n.Spec.Taints, cluster.IsOutdatedTaint)
	n.Spec.Unschedulable = n.Spec.Unschedulable && !m.Cordoned
	if m.Excluded {
		delete(n.Labels, corev1.LabelNodeExcludeBalancers)
	}
	if m.ScaleDownDisabled {
		delete(n.Annotations, cluster.ScaleDownDisabled)
	}
	*m = cluster.Marks{}
}

// Edit makes a change to nodes, and updates them in place. It sends nothing for a node that has it already.
func (c *Client) Edit(ctx context.Context, change Change, nodes ...*cluster.Node) error {
	return parallel.Each(ctx, nodes, func(ctx context.Context, n *cluster.Node) error {
		const attempts = 5
		err := c.edit(ctx, change, n)
		for i := 1; i < attempts && apierrors.IsConflict(err); i++ {
			var fresh *corev1.Node
			if fresh, err = c.CoreV1().Nodes().Get(ctx, n.Name, metav1.GetOptions{}); err == nil {
				n.Node = *fresh
				err = c.edit(ctx, change, n)
			}
		}
		if IgnoreNotFound(err) != nil {
			return fmt.Errorf("changing node %s: %w", n.Name, err)
		}
		return nil
	})
}

func (c *Client) edit(ctx context.Context, change Change, n *cluster.Node) error {
	before, after, marks := n.DeepCopy(), n.DeepCopy(), n.Marks()
	change(after, &marks)
	delete(after.Annotations, cluster.UndoAnnotation)
	if marks.Format = 0; marks != (cluster.Marks{}) {
		marks.Format = cluster.MarksFormat
		text, err := json.Marshal(marks)
		if err != nil {
			return err
		}
		metav1.SetMetaDataAnnotation(&after.ObjectMeta, cluster.UndoAnnotation, string(text))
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
