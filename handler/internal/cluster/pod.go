package cluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

// Pod is the small part of a pod that a drain needs, so that tens of thousands fit in memory.
type Pod struct {
	Namespace, Name, Node string
	UID                   types.UID
	Labels                labels.Set
	Created               metav1.Time
	// Deleted is when the grace period ends, if the pod is terminating.
	Deleted *metav1.Time
	// Owner is the controller, or nil.
	Owner *metav1.OwnerReference

	Ready, Mirror, LocalData bool
	// Stopped means that nothing of the pod runs, though a finalizer may keep the object.
	Stopped bool
	Claims  []string

	Requests    corev1.ResourceList
	Tolerations []corev1.Toleration
	Affinity    nodeaffinity.RequiredNodeAffinity
}

func (p *Pod) String() string { return p.Namespace + "/" + p.Name }

// Daemon reports whether the pod belongs to its node, and so never moves.
func (p *Pod) Daemon() bool { return p.Mirror || (p.Owner != nil && p.Owner.Kind == "DaemonSet") }

// Movable reports whether the pod has to leave a node before the node is terminated.
func (p *Pod) Movable() bool { return !p.Daemon() && !p.Stopped }

// IgnoresCordons reports whether the scheduler may put the pod on a cordoned node.
func (p *Pod) IgnoresCordons() bool {
	return slices.ContainsFunc(p.Tolerations, func(t corev1.Toleration) bool {
		matchesEffect := t.Effect == "" || t.Effect == corev1.TaintEffectNoSchedule
		matchesAnyKey := t.Key == "" && t.Operator == corev1.TolerationOpExists
		return matchesEffect && (matchesAnyKey || t.Key == corev1.TaintNodeUnschedulable)
	})
}

// NewPod keeps what matters of a pod.
func NewPod(p *corev1.Pod) *Pod {
	pod := &Pod{
		Namespace:   p.Namespace,
		Name:        p.Name,
		Node:        p.Spec.NodeName,
		UID:         p.UID,
		Labels:      p.Labels,
		Created:     p.CreationTimestamp,
		Deleted:     p.DeletionTimestamp,
		Owner:       metav1.GetControllerOf(p),
		Requests:    resourcehelper.PodRequests(p, resourcehelper.PodResourcesOptions{}),
		Tolerations: p.Spec.Tolerations,
		Affinity:    nodeaffinity.GetRequiredNodeAffinity(p),
	}
	_, pod.Mirror = p.Annotations[corev1.MirrorPodAnnotationKey]
	finished := p.Status.Phase == corev1.PodSucceeded || p.Status.Phase == corev1.PodFailed
	// The kubelet ends the grace period once it has stopped the containers.
	gracePeriodOver := p.DeletionGracePeriodSeconds != nil && *p.DeletionGracePeriodSeconds == 0
	pod.Stopped = finished || gracePeriodOver
	pod.Ready = slices.ContainsFunc(p.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
	for _, v := range p.Spec.Volumes {
		if v.EmptyDir != nil {
			pod.LocalData = true
		}
		if v.PersistentVolumeClaim != nil {
			pod.Claims = append(pod.Claims, v.PersistentVolumeClaim.ClaimName)
		}
	}
	return pod
}
