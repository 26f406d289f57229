package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/util/retry"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/parallel"
)

// Edit makes a change to nodes, and updates them in place. It sends nothing for a node that has it already.
// It skips a node whose marks are unreadable, changes the others, and then returns a cluster.UnreadableNote.
func (c *Client) Edit(ctx context.Context, change Change, nodes ...*cluster.Node) error {
	// An unreadable note is a result and not an error here, since an error cancels the other calls.
	skipped, err := parallel.Map(ctx, nodes, func(ctx context.Context, n *cluster.Node) (unreadable, _ error) {
		err := c.patchWithRetry(ctx, change, n)
		switch {
		case errors.As(err, new(cluster.UnreadableNote)):
			return err, nil
		case IgnoreNotFound(err) != nil:
			return nil, fmt.Errorf("changing node %s: %w", n.Name, err)
		default:
			return nil, nil
		}
	})
	if err != nil {
		return err
	}
	return errors.Join(skipped...)
}

// patchWithRetry first tries the copy of the node that it is given, and reads the node only after a conflict.
func (c *Client) patchWithRetry(ctx context.Context, change Change, n *cluster.Node) error {
	stale := false
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		if stale {
			current, err := c.CoreV1().Nodes().Get(ctx, n.Name, metav1.GetOptions{})
			if err != nil {
				return err
			}
			n.Node = *current
		}
		stale = true
		return c.patch(ctx, change, n)
	})
}

func (c *Client) patch(ctx context.Context, change Change, n *cluster.Node) error {
	marks, err := n.ReadMarks()
	if err != nil {
		return err
	}
	changed := n.DeepCopy()
	change(changed, &marks)
	if err := writeMarks(changed, marks); err != nil {
		return err
	}
	if equality.Semantic.DeepEqual(&n.Node, changed) {
		return nil
	}
	patch, err := conditionalPatch(n.Node, changed)
	if err != nil {
		return err
	}
	patched, err := c.CoreV1().Nodes().Patch(ctx, n.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{})
	if err != nil {
		return err
	}
	n.Node = *patched
	return nil
}

// writeMarks sets the annotation, or removes it if there are no marks.
func writeMarks(n *corev1.Node, marks cluster.Marks) error {
	marks.Format = cluster.NoteFormat
	if marks == (cluster.Marks{Format: cluster.NoteFormat}) {
		delete(n.Annotations, cluster.UndoAnnotation)
		return nil
	}
	text, err := json.Marshal(marks)
	if err != nil {
		return err
	}
	metav1.SetMetaDataAnnotation(&n.ObjectMeta, cluster.UndoAnnotation, string(text))
	return nil
}

// conditionalPatch names the resource version, because a patch replaces the taints as a whole.
func conditionalPatch(before corev1.Node, after *corev1.Node) ([]byte, error) {
	before.ResourceVersion = "" // Only what differs goes into the patch.
	from, err := json.Marshal(before)
	if err != nil {
		return nil, err
	}
	to, err := json.Marshal(after)
	if err != nil {
		return nil, err
	}
	return strategicpatch.CreateTwoWayMergePatch(from, to, corev1.Node{})
}
