package capture

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

type workloadKey struct{ kind, namespace, name string }

func (k *kubeReader) add(w Workload) {
	k.workloads[workloadKey{w.Kind, w.Namespace, w.Name}] = len(k.seen.Workloads)
	k.seen.Workloads = append(k.seen.Workloads, w)
}

func newWorkload(kind string, meta metav1.ObjectMeta, selector *metav1.LabelSelector, pod *corev1.PodTemplateSpec) Workload {
	return Workload{Kind: kind, Meta: newMeta(meta), Selector: selector, Template: newTemplate(pod.ObjectMeta, &pod.Spec)}
}

func (k *kubeReader) readDeployments(ctx context.Context) error {
	return each(ctx, k.client.AppsV1().Deployments("").List, func(from *appsv1.Deployment) {
		w := newWorkload(Deployment, from.ObjectMeta, from.Spec.Selector, &from.Spec.Template)
		w.Replicas = ptr.Deref(from.Spec.Replicas, 1)
		w.RollingOut = from.Status.UpdatedReplicas < from.Status.Replicas
		k.add(w)
	})
}

func (k *kubeReader) readStatefulSets(ctx context.Context) error {
	return each(ctx, k.client.AppsV1().StatefulSets("").List, func(from *appsv1.StatefulSet) {
		w := newWorkload(StatefulSet, from.ObjectMeta, from.Spec.Selector, &from.Spec.Template)
		w.Replicas = ptr.Deref(from.Spec.Replicas, 1)
		w.RollingOut = from.Status.UpdatedReplicas < from.Status.Replicas
		w.Parallel = from.Spec.PodManagementPolicy == appsv1.ParallelPodManagement
		w.FirstOrdinal = ptr.Deref(from.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start
		for _, claim := range from.Spec.VolumeClaimTemplates {
			w.ClaimTemplates = append(w.ClaimTemplates, claim.Name)
		}
		k.add(w)
	})
}

func (k *kubeReader) readDaemonSets(ctx context.Context) error {
	return each(ctx, k.client.AppsV1().DaemonSets("").List, func(from *appsv1.DaemonSet) {
		w := newWorkload(DaemonSet, from.ObjectMeta, from.Spec.Selector, &from.Spec.Template)
		w.OnDelete = from.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType
		k.add(w)
	})
}

func (k *kubeReader) readPods(ctx context.Context) error {
	err := each(ctx, k.client.CoreV1().Pods("").List, func(p *corev1.Pod) {
		finished := p.Status.Phase == corev1.PodSucceeded || p.Status.Phase == corev1.PodFailed
		_, static := p.Annotations[corev1.MirrorPodAnnotationKey]
		onUnknownNode := p.Spec.NodeName != "" && !k.nodes[p.Spec.NodeName]
		if finished || static || onUnknownNode || p.DeletionTimestamp != nil {
			return
		}
		k.addPriority(&p.Spec)
		if place, known := k.workloads[controllerOf(p)]; known {
			k.addMember(place, p)
		} else {
			k.seen.OtherPods = append(k.seen.OtherPods, newOtherPod(p))
		}
	})
	for place, seconds := range k.starts {
		slices.Sort(seconds)
		k.seen.Workloads[place].Template.StartSeconds = seconds[(len(seconds)-1)/2]
	}
	return err
}

// controllerOf knows a Deployment by the name of its ReplicaSet, so that those need not be listed.
func controllerOf(p *corev1.Pod) workloadKey {
	owner := metav1.GetControllerOfNoCopy(p)
	if owner == nil || owner.APIVersion != appsv1.SchemeGroupVersion.String() {
		return workloadKey{}
	}
	if owner.Kind == "ReplicaSet" {
		name, hashed := strings.CutSuffix(owner.Name, "-"+p.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
		if hashed {
			return workloadKey{Deployment, p.Namespace, name}
		}
	}
	return workloadKey{owner.Kind, p.Namespace, owner.Name}
}

func (k *kubeReader) addMember(place int, from *corev1.Pod) {
	w := &k.seen.Workloads[place]
	if len(w.Pods) == 0 {
		w.Template.takeAdmitted(&from.Spec)
	}
	pod := newPod(from)
	if w.Kind != DaemonSet {
		pod.Labels = maps.Clone(from.Labels)
		maps.DeleteFunc(pod.Labels, func(key, value string) bool {
			same, has := w.Template.Labels[key]
			return (has && same == value) || key == appsv1.DefaultDeploymentUniqueLabelKey
		})
	}
	w.Pods = append(w.Pods, pod)
	if seconds := startSeconds(from); seconds > 0 {
		k.starts[place] = append(k.starts[place], seconds)
	}
}

func (k *kubeReader) addPriority(spec *corev1.PodSpec) {
	name := spec.PriorityClassName
	builtIn := strings.HasPrefix(name, "system-")
	if name == "" || builtIn || slices.ContainsFunc(k.seen.Priorities, func(p Priority) bool { return p.Name == name }) {
		return
	}
	k.seen.Priorities = append(k.seen.Priorities, Priority{
		Name: name, Value: ptr.Deref(spec.Priority, 0), NeverPreempts: ptr.Deref(spec.PreemptionPolicy, "") == corev1.PreemptNever,
	})
}

func newPod(from *corev1.Pod) Pod {
	return Pod{Name: from.Name, Node: from.Spec.NodeName, NotReady: condition(from, corev1.PodReady).Status != corev1.ConditionTrue}
}

func newOtherPod(from *corev1.Pod) OtherPod {
	p := OtherPod{Namespace: from.Namespace, Pod: newPod(from), Template: newTemplate(from.ObjectMeta, &from.Spec)}
	p.Template.StartSeconds = startSeconds(from)
	p.Template.dropMergedKeys()
	if owner := metav1.GetControllerOfNoCopy(from); owner != nil {
		p.Owner = &Owner{APIVersion: owner.APIVersion, Kind: owner.Kind, Name: owner.Name}
	}
	// The scheduler's binding leaves no such entry.
	p.NamesNode = slices.ContainsFunc(from.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.FieldsV1 != nil && strings.Contains(entry.FieldsV1.GetRawString(), `"f:nodeName"`)
	})
	return p
}

func condition(p *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	i := slices.IndexFunc(p.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
	if i < 0 {
		return corev1.PodCondition{}
	}
	return p.Status.Conditions[i]
}

// startSeconds is zero if it is not known. A pod that was Ready only much later has been unready in between.
func startSeconds(p *corev1.Pod) int {
	const longest = 600
	ready := condition(p, corev1.PodReady)
	scheduled := cmp.Or(condition(p, corev1.PodScheduled).LastTransitionTime, p.CreationTimestamp)
	seconds := int(ready.LastTransitionTime.Sub(scheduled.Time).Seconds())
	if ready.Status != corev1.ConditionTrue || seconds > longest {
		return 0
	}
	return max(seconds, 1)
}
