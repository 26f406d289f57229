package lab

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func podName(pod *corev1.Pod) string {
	return pod.Namespace + "/" + pod.Name
}

// healthy reports whether a disruption budget counts the pod.
func healthy(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// stopped reports whether nothing of the pod runs, though a finalizer may keep
// the object. A pod within its grace period has not stopped.
func stopped(pod *corev1.Pod) bool {
	grace := pod.DeletionGracePeriodSeconds
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed || (grace != nil && *grace == 0)
}

// belongsToNode reports whether a drain is right to leave the pod.
func belongsToNode(pod *corev1.Pod) bool {
	_, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]
	owner := metav1.GetControllerOf(pod)
	return mirror || (owner != nil && owner.Kind == "DaemonSet")
}

// evicted reports whether the eviction API let the pod go.
func evicted(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.DisruptionTarget && c.Reason == "EvictionByEvictionAPI"
	})
}
