package capture

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/manifest"
)

func newTemplate(meta metav1.ObjectMeta, spec *corev1.PodSpec) Template {
	t := Template{
		Labels:        meta.Labels,
		Annotations:   meaningfulAnnotations(meta.Annotations),
		Affinity:      spec.Affinity,
		Spread:        spec.TopologySpreadConstraints,
		RestartPolicy: spec.RestartPolicy,
		GraceSeconds:  spec.TerminationGracePeriodSeconds,
	}
	t.takeAdmitted(spec)
	for _, v := range spec.Volumes {
		t.GitRepo = t.GitRepo || v.GitRepo != nil
		if v.PersistentVolumeClaim != nil {
			t.Claims = append(t.Claims, v.PersistentVolumeClaim.ClaimName)
		}
	}
	return t
}

// takeAdmitted copies what admission adds to a pod, such as a sidecar or default requests. A copy of the cluster calls no webhook.
func (t *Template) takeAdmitted(spec *corev1.PodSpec) {
	t.Containers = newContainers(spec.Containers)
	t.InitContainers = newContainers(spec.InitContainers)
	t.Overhead = spec.Overhead
	t.NodeSelector = spec.NodeSelector
	t.PriorityClass = spec.PriorityClassName
	t.Tolerations = spec.Tolerations
	t.LeftOut = leftOut(spec)
	if spec.Resources != nil {
		t.Requests = spec.Resources.Requests
	}
	for _, v := range spec.Volumes {
		t.EmptyDir = t.EmptyDir || v.EmptyDir != nil
	}
}

func leftOut(spec *corev1.PodSpec) (features []Feature) {
	if !slices.Contains([]string{"", corev1.DefaultSchedulerName, manifest.FargateScheduler}, spec.SchedulerName) {
		features = append(features, OwnScheduler)
	}
	if len(spec.SchedulingGates) > 0 {
		features = append(features, SchedulingGates)
	}
	if len(spec.ResourceClaims) > 0 {
		features = append(features, ResourceClaims)
	}
	if len(spec.ReadinessGates) > 0 {
		features = append(features, ReadinessGates)
	}
	return features
}

func newContainers(from []corev1.Container) (containers []Container) {
	for i := range from {
		c := Container{Name: from[i].Name, Image: from[i].Image, Requests: from[i].Resources.Requests, Sidecar: from[i].RestartPolicy != nil}
		for _, port := range from[i].Ports {
			if port.HostPort != 0 {
				c.HostPorts = append(c.HostPorts, Port{Number: port.HostPort, Protocol: port.Protocol, HostIP: port.HostIP})
			}
		}
		containers = append(containers, c)
	}
	return containers
}

// dropMergedKeys is for a template that was taken from a pod. The API server has merged these keys
// into the selectors already, and refuses to do it twice.
func (t *Template) dropMergedKeys() {
	for i := range t.Spread {
		t.Spread[i].MatchLabelKeys = nil
	}
	for _, term := range t.podTerms() {
		term.MatchLabelKeys = nil
		term.MismatchLabelKeys = nil
	}
}

// podTerms lists the terms of its affinity and anti-affinity to pods, required or preferred.
func (t *Template) podTerms() (terms []*corev1.PodAffinityTerm) {
	add := func(required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm) {
		for i := range required {
			terms = append(terms, &required[i])
		}
		for i := range preferred {
			terms = append(terms, &preferred[i].PodAffinityTerm)
		}
	}
	if t.Affinity == nil {
		return nil
	}
	if a := t.Affinity.PodAffinity; a != nil {
		add(a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	if a := t.Affinity.PodAntiAffinity; a != nil {
		add(a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	return terms
}

// nodeTerms lists the terms of its affinity to nodes, required or preferred.
func (t *Template) nodeTerms() (terms []corev1.NodeSelectorTerm) {
	if t.Affinity == nil || t.Affinity.NodeAffinity == nil {
		return nil
	}
	if required := t.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		terms = append(terms, required.NodeSelectorTerms...)
	}
	for _, preferred := range t.Affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution {
		terms = append(terms, preferred.Preference)
	}
	return terms
}

func (k *Kubernetes) templates() (all []*Template) {
	for i := range k.Workloads {
		all = append(all, &k.Workloads[i].Template)
	}
	for i := range k.OtherPods {
		all = append(all, &k.OtherPods[i].Template)
	}
	return all
}
