package replica

import (
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/capture"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/manifest"
)

// revision stands for the hash in the name of a Deployment's ReplicaSet. All its pods get the same.
const revision = "captured"

type nodesByName map[string]capture.Node

// scheduler is Fargate's if that is where the pods run, and otherwise the default.
func (n nodesByName) scheduler(pods ...capture.Pod) string {
	if slices.ContainsFunc(pods, func(p capture.Pod) bool { return n[p.Node].Labels[manifest.ComputeType] == manifest.Fargate }) {
		return manifest.FargateScheduler
	}
	return ""
}

// failing is true for a pod that would be no better on another node.
func (n nodesByName) failing(p capture.Pod) bool {
	return p.NotReady && p.Node != "" && !n[p.Node].NotReady
}

// workload gives the controller, and the pods for it to take over. A DaemonSet makes its own.
func workload(w capture.Workload, nodes nodesByName) []runtime.Object {
	template := podTemplate(w.Template)
	mayWork := func(p capture.Pod) bool { return !nodes.failing(p) }
	if len(w.Pods) > 0 && !slices.ContainsFunc(w.Pods, mayWork) {
		template.Annotations[manifest.Unready] = "true"
	}
	if w.Kind != capture.DaemonSet {
		template.Spec.SchedulerName = nodes.scheduler(w.Pods...)
	}
	switch w.Kind {
	case capture.Deployment:
		return deployment(w, template)
	case capture.StatefulSet:
		return statefulSet(w, template)
	}
	set := &appsv1.DaemonSet{ObjectMeta: objectMeta(w.Meta), Spec: appsv1.DaemonSetSpec{Selector: w.Selector, Template: template}}
	if w.OnDelete {
		set.Spec.UpdateStrategy.Type = appsv1.OnDeleteDaemonSetStrategyType
	}
	return []runtime.Object{set}
}

func deployment(w capture.Workload, template corev1.PodTemplateSpec) []runtime.Object {
	hash := labels.Set{appsv1.DefaultDeploymentUniqueLabelKey: revision}
	set := &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: w.Namespace, Name: w.Name + "-" + revision, Labels: labels.Merge(template.Labels, hash), OwnerReferences: controlledBy(appsOwner(w.Kind, w.Name)),
		},
		Spec: appsv1.ReplicaSetSpec{Replicas: &w.Replicas, Selector: w.Selector.DeepCopy(), Template: *template.DeepCopy()},
	}
	set.Spec.Selector.MatchLabels = labels.Merge(w.Selector.MatchLabels, hash)
	set.Spec.Template.Labels = set.Labels
	objects := []runtime.Object{
		&appsv1.Deployment{ObjectMeta: objectMeta(w.Meta), Spec: appsv1.DeploymentSpec{Replicas: &w.Replicas, Selector: w.Selector, Template: template}},
		set,
	}
	for _, p := range w.Pods {
		objects = append(objects, pod(w.Namespace, p, set.Spec.Template, appsOwner("ReplicaSet", set.Name)))
	}
	return objects
}

func statefulSet(w capture.Workload, template corev1.PodTemplateSpec) []runtime.Object {
	set := &appsv1.StatefulSet{ObjectMeta: objectMeta(w.Meta), Spec: appsv1.StatefulSetSpec{
		Replicas: &w.Replicas,
		Selector: w.Selector,
		Template: template,
		Ordinals: &appsv1.StatefulSetOrdinals{Start: w.FirstOrdinal},
		// The pods are not of the revision that the lab computes, and must not be replaced for that.
		UpdateStrategy: appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType},
	}}
	if w.Parallel {
		set.Spec.PodManagementPolicy = appsv1.ParallelPodManagement
	}
	for _, name := range w.ClaimTemplates {
		set.Spec.VolumeClaimTemplates = append(set.Spec.VolumeClaimTemplates, corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: claimSpec()})
	}
	objects := []runtime.Object{set}
	for _, p := range w.Pods {
		member := pod(w.Namespace, p, template, appsOwner(w.Kind, w.Name))
		for _, name := range w.ClaimTemplates {
			member.Spec.Volumes = append(member.Spec.Volumes, claimVolume(name, name+"-"+p.Name))
		}
		objects = append(objects, member)
	}
	return objects
}

func otherPod(p capture.OtherPod, nodes nodesByName) *corev1.Pod {
	o := pod(p.Namespace, p.Pod, podTemplate(p.Template), p.Owner)
	o.Spec.SchedulerName = nodes.scheduler(p.Pod)
	standIn := manifest.Recreate
	if p.NamesNode {
		standIn = manifest.WithNode
		o.Spec.NodeName = p.Node
		delete(o.Annotations, manifest.Node)
	}
	if p.Owner != nil {
		o.Annotations[manifest.StandIn] = standIn
	}
	return o
}

func appsOwner(kind, name string) *capture.Owner {
	return &capture.Owner{APIVersion: appsv1.SchemeGroupVersion.String(), Kind: kind, Name: name}
}

func controlledBy(owner *capture.Owner) []metav1.OwnerReference {
	if owner == nil {
		return nil
	}
	return []metav1.OwnerReference{{APIVersion: owner.APIVersion, Kind: owner.Kind, Name: owner.Name, Controller: new(true)}}
}

func pod(namespace string, p capture.Pod, template corev1.PodTemplateSpec, owner *capture.Owner) *corev1.Pod {
	o := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace, Name: p.Name, Labels: labels.Merge(template.Labels, p.Labels), Annotations: maps.Clone(template.Annotations), OwnerReferences: controlledBy(owner),
		},
		Spec: *template.Spec.DeepCopy(),
	}
	if p.Node != "" {
		o.Annotations[manifest.Node] = p.Node
	}
	if p.Node != "" && p.NotReady {
		o.Annotations[manifest.Unready] = "true"
	}
	return o
}

func podTemplate(t capture.Template) corev1.PodTemplateSpec {
	template := corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: t.Labels, Annotations: labels.Merge(t.Annotations, nil)},
		Spec: corev1.PodSpec{
			Containers:                    containers(t.Containers),
			InitContainers:                containers(t.InitContainers),
			Overhead:                      t.Overhead,
			NodeSelector:                  t.NodeSelector,
			Affinity:                      t.Affinity,
			TopologySpreadConstraints:     t.Spread,
			Tolerations:                   t.Tolerations,
			PriorityClassName:             t.PriorityClass,
			RestartPolicy:                 t.RestartPolicy,
			TerminationGracePeriodSeconds: t.GraceSeconds,
		},
	}
	if len(t.Requests) > 0 {
		template.Spec.Resources = new(requirements(t.Requests))
	}
	if t.StartSeconds > 0 {
		template.Annotations[manifest.StartDelay] = fmt.Sprint(t.StartSeconds, "s")
	}
	volumes := &template.Spec.Volumes
	for i, claim := range t.Claims {
		*volumes = append(*volumes, claimVolume(fmt.Sprint("captured-claim-", i+1), claim))
	}
	if t.EmptyDir {
		*volumes = append(*volumes, corev1.Volume{Name: "captured-empty-dir", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}})
	}
	if t.GitRepo {
		*volumes = append(*volumes, corev1.Volume{Name: "captured-git-repo", VolumeSource: corev1.VolumeSource{GitRepo: &corev1.GitRepoVolumeSource{Repository: "not-captured"}}})
	}
	return template
}

func claimVolume(name, claim string) corev1.Volume {
	return corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}}}
}

func containers(from []capture.Container) (all []corev1.Container) {
	for _, c := range from {
		container := corev1.Container{Name: c.Name, Image: c.Image, Resources: requirements(c.Requests)}
		for _, port := range c.HostPorts {
			container.Ports = append(container.Ports, corev1.ContainerPort{ContainerPort: port.Number, HostPort: port.Number, Protocol: port.Protocol, HostIP: port.HostIP})
		}
		if c.Sidecar {
			container.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		}
		all = append(all, container)
	}
	return all
}

func requirements(requests corev1.ResourceList) corev1.ResourceRequirements {
	limits := maps.Clone(requests)
	// Any other resource, such as a GPU, cannot be requested without a limit.
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage} {
		delete(limits, name)
	}
	return corev1.ResourceRequirements{Requests: requests, Limits: limits}
}
