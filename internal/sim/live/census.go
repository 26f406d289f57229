package live

import (
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/manifest"
)

// Workload is a controller, or a pod that has none.
type Workload struct{ Kind, Namespace, Name string }

// Count is how a workload's pods have fared.
type Count struct {
	Pods, ReadyBefore, FewestReady, Ready int
	// Moves counts the pods that left a node.
	Moves int

	down      time.Duration
	downSince time.Time
}

// Down is how long it has had no Ready pod.
func (c *Count) Down(now time.Time) time.Duration {
	if c.Ready == 0 && c.ReadyBefore > 0 {
		return c.down + now.Sub(c.downSince)
	}
	return c.down
}

// Census follows the workloads that had pods when it began. It sees every change of a pod, in order.
type Census struct {
	Workloads map[Workload]*Count
}

// BeginCensus replaces any earlier one.
func (c *Cluster) BeginCensus() *Census {
	c.census = &Census{Workloads: map[Workload]*Count{}}
	for _, pod := range c.pods {
		if ofDaemonSet(pod) || pod.Annotations[manifest.StandIn] == manifest.WithNode {
			continue
		}
		w := workloadOf(pod)
		if c.census.Workloads[w] == nil {
			c.census.Workloads[w] = &Count{}
		}
		count := c.census.Workloads[w]
		count.Pods++
		if healthy(pod) {
			count.ReadyBefore++
			count.FewestReady++
			count.Ready++
		}
	}
	return c.census
}

// observe is told of one change. Either pod is nil if it did not exist.
func (c *Census) observe(before, after *corev1.Pod, now time.Time) {
	pod := after
	if pod == nil {
		pod = before
	}
	count := c.Workloads[workloadOf(pod)]
	if count == nil {
		return
	}
	wasRunning := before != nil && before.Spec.NodeName != "" && before.DeletionTimestamp == nil
	if wasRunning && (after == nil || after.DeletionTimestamp != nil) {
		count.Moves++
	}
	switch {
	case healthy(after) && !healthy(before):
		count.down = count.Down(now)
		count.Ready++
	case healthy(before) && !healthy(after):
		count.Ready--
		count.FewestReady = min(count.FewestReady, count.Ready)
		count.downSince = now
	}
}

func workloadOf(pod *corev1.Pod) Workload {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil {
		return Workload{"Pod", pod.Namespace, pod.Name}
	}
	for kind, hashLabel := range map[string]string{"Deployment": appsv1.DefaultDeploymentUniqueLabelKey, "Rollout": "rollouts-pod-template-hash"} {
		if name, hashed := strings.CutSuffix(owner.Name, "-"+pod.Labels[hashLabel]); hashed && owner.Kind == "ReplicaSet" {
			return Workload{kind, pod.Namespace, name}
		}
	}
	return Workload{owner.Kind, pod.Namespace, owner.Name}
}
