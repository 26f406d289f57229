package live

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	corelisters "k8s.io/client-go/listers/core/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"
)

// due is something that one of Kubernetes' controllers has yet to do.
type due struct{ what, object string }

const roomForPod = "room for pod"

// scene is the cluster as the watches show it.
type scene struct {
	// inNamespace and owned have the pods that are not being deleted.
	inNamespace map[string][]*corev1.Pod
	owned       map[types.UID][]*corev1.Pod
	due         []due
}

func (s *scene) expect(done bool, what string, o metav1.Object) {
	if !done {
		s.due = append(s.due, due{what, o.GetNamespace() + "/" + o.GetName()})
	}
}

func all[T any](list func(labels.Selector) ([]T, error)) []T {
	objects, _ := list(labels.Everything()) // A lister fails only for an object without metadata.
	return objects
}

// due leaves out what waits for simulated time, such as a pod that is starting.
func (c *Cluster) due() []due {
	s := &scene{inNamespace: map[string][]*corev1.Pod{}, owned: map[types.UID][]*corev1.Pod{}}
	for _, pod := range c.pods {
		s.addPod(pod, c.starts.pending[pod.UID])
	}
	core, apps := c.informers.Core().V1(), c.informers.Apps().V1()
	nodes := all(core.Nodes().Lister().List)
	for name := range c.nodes.group {
		_, err := core.Nodes().Lister().Get(name)
		s.expect(err == nil, "node", &metav1.ObjectMeta{Name: name})
	}
	for _, d := range all(apps.Deployments().Lister().List) {
		s.expect(d.Status.ObservedGeneration == d.Generation, "Deployment", d)
	}
	for _, set := range all(apps.ReplicaSets().Lister().List) {
		s.expect(len(s.owned[set.UID]) == int(*set.Spec.Replicas), "the pods of ReplicaSet", set)
	}
	for _, set := range all(apps.StatefulSets().Lister().List) {
		waitsForOne := slices.ContainsFunc(s.owned[set.UID], func(pod *corev1.Pod) bool { return !healthy(pod) })
		s.expect(len(s.owned[set.UID]) >= int(*set.Spec.Replicas) || waitsForOne, "the pods of StatefulSet", set)
	}
	for _, set := range all(apps.DaemonSets().Lister().List) {
		s.checkDaemonSet(set, nodes)
	}
	for _, budget := range all(c.informers.Policy().V1().PodDisruptionBudgets().Lister().List) {
		s.checkBudget(budget)
	}
	for _, v := range all(core.PersistentVolumes().Lister().List) {
		s.expect(v.Status.Phase != corev1.VolumePending && !awaitsClaim(v, core.PersistentVolumeClaims().Lister()), "PersistentVolume", v)
	}
	s.checkServices(all(core.Services().Lister().List), all(c.informers.Discovery().V1().EndpointSlices().Lister().List))
	return s.due
}

func (s *scene) addPod(pod *corev1.Pod, starting *start) {
	if pod.DeletionTimestamp != nil {
		s.expect(stopped(pod) && len(pod.Finalizers) > 0, "the end of pod", pod)
		return
	}
	s.inNamespace[pod.Namespace] = append(s.inNamespace[pod.Namespace], pod)
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		s.owned[owner.UID] = append(s.owned[owner.UID], pod)
	}
	s.expect(starting == nil || !starting.reported, "the start of pod", pod)
	if condition(pod, corev1.PodScheduled).Status == corev1.ConditionFalse {
		s.expect(false, roomForPod, pod)
		return
	}
	forAnotherScheduler := pod.Spec.SchedulerName != corev1.DefaultSchedulerName && !onFargate(pod)
	s.expect(pod.Spec.NodeName != "" || forAnotherScheduler, "the scheduler to see pod", pod)
}

// awaitsClaim is true for a volume that is reserved for a claim, is not bound yet, and can be.
func awaitsClaim(v *corev1.PersistentVolume, claims corelisters.PersistentVolumeClaimLister) bool {
	if v.Status.Phase != corev1.VolumeAvailable || v.Spec.ClaimRef == nil {
		return false
	}
	claim, err := claims.PersistentVolumeClaims(v.Spec.ClaimRef.Namespace).Get(v.Spec.ClaimRef.Name)
	return err == nil && claim.Spec.VolumeName == v.Name
}

// checkDaemonSet may count too few nodes, since its controller adds tolerations. It never counts too many.
func (s *scene) checkDaemonSet(set *appsv1.DaemonSet, nodes []*corev1.Node) {
	spec := set.Spec.Template.Spec
	affinity := nodeaffinity.NewRequiredNodeAffinity(spec.NodeSelector, spec.Affinity)
	repels := func(t *corev1.Taint) bool { return t.Effect != corev1.TaintEffectPreferNoSchedule }
	wanted := 0
	for _, node := range nodes {
		selected, _ := affinity.Match(node) // An invalid selector matches no node.
		_, repelled := scheduling.FindMatchingUntoleratedTaint(klog.Logger{}, node.Spec.Taints, spec.Tolerations, repels, true)
		if selected && !repelled {
			wanted++
		}
	}
	s.expect(set.Status.ObservedGeneration == set.Generation && len(s.owned[set.UID]) >= wanted, "the pods of DaemonSet", set)
}

func (s *scene) checkBudget(budget *policyv1.PodDisruptionBudget) {
	allowed := meta.FindStatusCondition(budget.Status.Conditions, policyv1.DisruptionAllowedCondition)
	selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
	if err != nil || (allowed != nil && allowed.Reason == policyv1.SyncFailedReason) {
		return
	}
	counted := int(budget.Status.CurrentHealthy) == s.countHealthy(budget.Namespace, selector)
	s.expect(counted && budget.Status.ObservedGeneration == budget.Generation, "the status of PodDisruptionBudget", budget)
}

func (s *scene) checkServices(services []*corev1.Service, endpointSlices []*discoveryv1.EndpointSlice) {
	served := map[types.NamespacedName]bool{}
	for _, slice := range endpointSlices {
		if slices.ContainsFunc(slice.Endpoints, func(e discoveryv1.Endpoint) bool { return ptr.Deref(e.Conditions.Ready, true) }) {
			served[types.NamespacedName{Namespace: slice.Namespace, Name: slice.Labels[discoveryv1.LabelServiceName]}] = true
		}
	}
	for _, service := range services {
		hasPods := len(service.Spec.Selector) > 0 && s.countHealthy(service.Namespace, labels.SelectorFromSet(service.Spec.Selector)) > 0
		s.expect(!hasPods || served[types.NamespacedName{Namespace: service.Namespace, Name: service.Name}], "the endpoints of Service", service)
	}
}

func (s *scene) countHealthy(namespace string, selector labels.Selector) (count int) {
	for _, pod := range s.inNamespace[namespace] {
		if selector.Matches(labels.Set(pod.Labels)) && healthy(pod) {
			count++
		}
	}
	return count
}
