// Package drain carries out the simulated EKS's drains on a real API server.
package drain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/autoscaling"
)

// callTimeout bounds a request, which holds the clock's lock. An admission webhook may take 30 s.
const callTimeout = 45 * time.Second

// Drainer implements [eks.Kubernetes].
type Drainer struct {
	client kubernetes.Interface
	report func(error)
}

// New returns a drainer that calls report with each request that fails. A refused eviction is no
// failure, and neither is a node or a pod that is gone. The client's credentials must be ones that
// the API server can check without the clock's lock.
func New(client kubernetes.Interface, report func(error)) *Drainer {
	return &Drainer{client: client, report: report}
}

// call reports whether the request succeeded.
func (d *Drainer) call(what string, request func(context.Context) error) bool {
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	err := request(ctx)
	// A conflict means that the name already belongs to a pod's successor.
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		d.report(fmt.Errorf("%s: %w", what, err))
	}
	return err == nil
}

// Ready also asks for the not-ready taint to be gone, which keeps pods away a moment longer.
func (d *Drainer) Ready(n autoscaling.Node) bool {
	var node *corev1.Node
	found := d.call("reading node "+n.Hostname, func(ctx context.Context) (err error) {
		node, err = d.client.CoreV1().Nodes().Get(ctx, n.Hostname, metav1.GetOptions{})
		return err
	})
	isReady := func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	}
	notReady := func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeNotReady }
	return found && slices.ContainsFunc(node.Status.Conditions, isReady) && !slices.ContainsFunc(node.Spec.Taints, notReady)
}

// Cordon makes a node unschedulable.
func (d *Drainer) Cordon(n autoscaling.Node) { d.setUnschedulable("cordoning", n, true) }

// Uncordon makes a node schedulable.
func (d *Drainer) Uncordon(n autoscaling.Node) { d.setUnschedulable("uncordoning", n, false) }

func (d *Drainer) setUnschedulable(verb string, n autoscaling.Node, unschedulable bool) {
	patch := fmt.Appendf(nil, `{"spec":{"unschedulable":%t}}`, unschedulable)
	d.call(verb+" node "+n.Hostname, func(ctx context.Context) error {
		_, err := d.client.CoreV1().Nodes().Patch(ctx, n.Hostname, types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	})
}

// Evict costs one list, and one request for each pod that is not stopping yet.
func (d *Drainer) Evict(n autoscaling.Node) (empty bool) {
	pods, listed := d.podsToMove(n)
	for _, pod := range pods {
		if pod.DeletionTimestamp == nil {
			d.call("evicting pod "+pod.Namespace+"/"+pod.Name, func(ctx context.Context) error { return d.evict(ctx, pod) })
		}
	}
	return listed && len(pods) == 0
}

func (d *Drainer) evict(ctx context.Context, pod *corev1.Pod) error {
	eviction := &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}, DeleteOptions: only(pod)}
	// The typed client would obey a refusal's Retry-After, and sleep.
	err := d.client.CoreV1().RESTClient().Post().MaxRetries(0).
		Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").Body(eviction).Do(ctx).Error()
	// A PodDisruptionBudget refuses with 429, two with 500, and a webhook with any status.
	if _, refused := errors.AsType[*apierrors.StatusError](err); refused {
		return nil
	}
	return err
}

// DeletePods deletes the pods that Evict would evict.
func (d *Drainer) DeletePods(n autoscaling.Node) {
	pods, _ := d.podsToMove(n)
	for _, pod := range pods {
		d.call("deleting pod "+pod.Namespace+"/"+pod.Name, func(ctx context.Context) error {
			return d.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *only(pod))
		})
	}
}

// only spares a StatefulSet's next pod of the same name.
func only(pod *corev1.Pod) *metav1.DeleteOptions {
	return &metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID))}
}

func (d *Drainer) podsToMove(n autoscaling.Node) (pods []*corev1.Pod, listed bool) {
	onNode := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("spec.nodeName", n.Hostname).String()}
	listed = d.call("listing the pods of node "+n.Hostname, func(ctx context.Context) error {
		list, err := d.client.CoreV1().Pods(metav1.NamespaceAll).List(ctx, onNode)
		if err != nil {
			return err
		}
		for i := range list.Items {
			if pod := &list.Items[i]; moves(pod) {
				pods = append(pods, pod)
			}
		}
		return nil
	})
	return pods, listed
}

// moves is false for the pods that end with their node, and for those that have ended.
func moves(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOf(pod)
	ofDaemonSet := owner != nil && owner.Kind == "DaemonSet"
	_, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]
	ended := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	return !ofDaemonSet && !mirror && !ended
}
