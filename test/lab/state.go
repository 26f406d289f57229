package lab

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// clusterState is the cluster at one revision.
type clusterState struct {
	pods        map[types.UID]*corev1.Pod
	budgets     map[types.UID]*policyv1.PodDisruptionBudget
	attachments map[types.UID]*storagev1.VolumeAttachment
	// replicas is how many pods each controller wants.
	replicas map[types.UID]int32
	// deployments is the owner of each ReplicaSet that has one.
	deployments map[types.UID]types.UID
}

func newClusterState(objects []object) *clusterState {
	s := &clusterState{
		pods:        map[types.UID]*corev1.Pod{},
		budgets:     map[types.UID]*policyv1.PodDisruptionBudget{},
		attachments: map[types.UID]*storagev1.VolumeAttachment{},
		replicas:    map[types.UID]int32{},
		deployments: map[types.UID]types.UID{},
	}
	for _, o := range objects {
		s.apply(change{object: o})
	}
	return s
}

func (s *clusterState) apply(c change) {
	switch o := c.object.(type) {
	case *corev1.Pod:
		track(s.pods, c, o)
	case *policyv1.PodDisruptionBudget:
		track(s.budgets, c, o)
	case *storagev1.VolumeAttachment:
		track(s.attachments, c, o)
	case *appsv1.Deployment:
		track(s.replicas, c, *o.Spec.Replicas)
	case *appsv1.StatefulSet:
		track(s.replicas, c, *o.Spec.Replicas)
	case *appsv1.ReplicaSet:
		track(s.replicas, c, *o.Spec.Replicas)
		if owner := metav1.GetControllerOf(o); owner != nil {
			track(s.deployments, c, owner.UID)
		}
	}
}

// workloadOf returns the pod's topmost controller, or "" for a bare pod.
func (s *clusterState) workloadOf(pod *corev1.Pod) types.UID {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil {
		return ""
	}
	if deployment, ok := s.deployments[owner.UID]; ok {
		return deployment
	}
	return owner.UID
}

// measure counts the healthy pods that a budget has and demands. It does not
// use the budget's status, which lags and can skip a short dip altogether.
func (s *clusterState) measure(budget *policyv1.PodDisruptionBudget) (has, demands int) {
	covers := coverage(budget)
	workloads := map[types.UID]bool{}
	for _, pod := range s.pods {
		if covers(pod) {
			workloads[s.workloadOf(pod)] = true
			if healthy(pod) {
				has++
			}
		}
	}
	expected := 0
	for workload := range workloads {
		expected += int(s.replicas[workload])
	}
	// The API server has validated both values, and Kubernetes rounds both up.
	if budget.Spec.MaxUnavailable != nil {
		unavailable, _ := intstr.GetScaledValueFromIntOrPercent(budget.Spec.MaxUnavailable, expected, true)
		return has, max(0, expected-unavailable)
	}
	demands, _ = intstr.GetScaledValueFromIntOrPercent(budget.Spec.MinAvailable, expected, true)
	return has, demands
}

// coverage returns a test for the pods that a budget covers.
func coverage(budget *policyv1.PodDisruptionBudget) func(*corev1.Pod) bool {
	selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
	return func(pod *corev1.Pod) bool {
		return err == nil && pod.Namespace == budget.Namespace && selector.Matches(labels.Set(pod.Labels))
	}
}
