package lab

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// UnreadyAnnotation keeps a running pod from being Ready for as long as it is
// present. A test may put it on a live pod, and take it off again.
const UnreadyAnnotation = annotationPrefix + "unready"

// WaitingAnnotation keeps a new pod Pending on its node for as long as it is
// present. Its value is why the containers wait, such as ImagePullBackOff.
const WaitingAnnotation = annotationPrefix + "waiting"

// Workload is what [Lab.Deploy] creates. In all of this package's workloads an
// empty Namespace means "default".
type Workload interface {
	Objects() []runtime.Object
}

// Objects is a workload made by hand, or another's objects after editing.
type Objects []runtime.Object

// Objects implements [Workload].
func (o Objects) Objects() []runtime.Object { return o }

// Pod describes a workload's pods. The zero value starts and stops at once.
type Pod struct {
	// StartDelay is the time from scheduling to Ready. With MaxStartDelay, each
	// pod takes a random time between the two.
	StartDelay, MaxStartDelay time.Duration
	// StopDelay is the time from deletion until the containers have stopped.
	StopDelay time.Duration
	// Unready pods run, but fail their readiness probe.
	Unready bool
	// EmptyDir gives the pod local data.
	EmptyDir bool
	// Finalizers keep a stopped pod's object until the test removes them.
	Finalizers []string
	// Labels, which are also the workload's selector, default to app=NAME.
	Labels       map[string]string
	Annotations  map[string]string
	NodeSelector map[string]string
	Tolerations  []corev1.Toleration
	// Image is never pulled.
	Image string
	// CPU is the request, by default 100m.
	CPU               string
	PriorityClassName string
}

func (p Pod) labels(name string) map[string]string {
	if p.Labels == nil {
		return map[string]string{"app": name}
	}
	return maps.Clone(p.Labels)
}

func (p Pod) selector(name string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: p.labels(name)}
}

func (p Pod) meta(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: cmp.Or(namespace, metav1.NamespaceDefault), Name: name, Labels: p.labels(name)}
}

func (p Pod) template(name string) corev1.PodTemplateSpec {
	annotations := map[string]string{}
	maps.Copy(annotations, p.Annotations)
	for key, delay := range map[string]time.Duration{"start-delay": p.StartDelay, "max-start-delay": p.MaxStartDelay, "stop-delay": p.StopDelay} {
		if delay > 0 {
			annotations[annotationPrefix+key] = delay.String()
		}
	}
	if p.Unready {
		annotations[UnreadyAnnotation] = "true"
	}
	template := corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: p.labels(name), Annotations: annotations, Finalizers: p.Finalizers},
		Spec: corev1.PodSpec{
			NodeSelector:      p.NodeSelector,
			Tolerations:       p.Tolerations,
			PriorityClassName: p.PriorityClassName,
			Containers: []corev1.Container{{
				Name:  name,
				Image: cmp.Or(p.Image, name+":1"),
				Resources: corev1.ResourceRequirements{
					Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cmp.Or(p.CPU, "100m"))},
				},
			}},
		},
	}
	if p.EmptyDir {
		template.Spec.Volumes = []corev1.Volume{{Name: "scratch", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
	}
	return template
}

// Budget is a disruption budget, named as its workload. Set one field, to a
// number or a percentage; the zero value means no budget.
type Budget struct {
	MinAvailable, MaxUnavailable string
}

func (b Budget) objects(meta metav1.ObjectMeta) []runtime.Object {
	if b == (Budget{}) {
		return nil
	}
	spec := policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: meta.Labels}}
	if b.MinAvailable != "" {
		spec.MinAvailable = new(intstr.Parse(b.MinAvailable))
	}
	if b.MaxUnavailable != "" {
		spec.MaxUnavailable = new(intstr.Parse(b.MaxUnavailable))
	}
	return []runtime.Object{&policyv1.PodDisruptionBudget{ObjectMeta: meta, Spec: spec}}
}

// Deployment is a stateless workload.
type Deployment struct {
	Namespace, Name string
	Replicas        int32
	Budget          Budget
	Pod             Pod
}

// Objects implements [Workload].
func (d Deployment) Objects() []runtime.Object {
	return append(d.Budget.objects(d.Pod.meta(d.Namespace, d.Name)), &appsv1.Deployment{
		ObjectMeta: d.Pod.meta(d.Namespace, d.Name),
		Spec:       appsv1.DeploymentSpec{Replicas: &d.Replicas, Selector: d.Pod.selector(d.Name), Template: d.Pod.template(d.Name)},
	})
}

// DaemonSet runs a pod on every node whose taints it tolerates.
type DaemonSet struct {
	Namespace, Name string
	Pod             Pod
}

// Objects implements [Workload].
func (d DaemonSet) Objects() []runtime.Object {
	return []runtime.Object{&appsv1.DaemonSet{
		ObjectMeta: d.Pod.meta(d.Namespace, d.Name),
		Spec:       appsv1.DaemonSetSpec{Selector: d.Pod.selector(d.Name), Template: d.Pod.template(d.Name)},
	}}
}

// BarePod is a pod that no controller replaces.
type BarePod struct {
	Namespace, Name string
	Pod             Pod
}

// Objects implements [Workload].
func (b BarePod) Objects() []runtime.Object {
	template := b.Pod.template(b.Name)
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Namespace, pod.Name = cmp.Or(b.Namespace, metav1.NamespaceDefault), b.Name
	return []runtime.Object{pod}
}

// StatefulPod is a StatefulSet of one pod, NAME-0, tied to a zone by an EBS
// volume, the PersistentVolume NAMESPACE-NAME. See [WithDetachDelay].
type StatefulPod struct {
	Namespace, Name string
	Zone            string
	Budget          Budget
	Pod             Pod
}

// Objects implements [Workload].
func (s StatefulPod) Objects() []runtime.Object {
	meta := s.Pod.meta(s.Namespace, s.Name)
	volumeName := meta.Namespace + "-" + s.Name
	size := corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}
	modes := []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	inZone := corev1.NodeSelectorRequirement{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: []string{s.Zone}}
	template := s.Pod.template(s.Name)
	template.Spec.Volumes = append(template.Spec.Volumes, corev1.Volume{
		Name:         "data",
		VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: s.Name}},
	})
	return append(s.Budget.objects(meta),
		&corev1.PersistentVolume{
			ObjectMeta: metav1.ObjectMeta{Name: volumeName},
			Spec: corev1.PersistentVolumeSpec{
				Capacity:    size,
				AccessModes: modes,
				ClaimRef:    &corev1.ObjectReference{Namespace: meta.Namespace, Name: s.Name},
				PersistentVolumeSource: corev1.PersistentVolumeSource{
					CSI: &corev1.CSIPersistentVolumeSource{Driver: ebsDriver, VolumeHandle: fmt.Sprintf("vol-%.8x0", sha256.Sum256([]byte(volumeName)))},
				},
				NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{
					NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{inZone}}},
				}},
			},
		},
		&corev1.PersistentVolumeClaim{
			ObjectMeta: meta,
			Spec: corev1.PersistentVolumeClaimSpec{
				AccessModes: modes, VolumeName: volumeName, Resources: corev1.VolumeResourceRequirements{Requests: size},
			},
		},
		&appsv1.StatefulSet{
			ObjectMeta: meta,
			Spec:       appsv1.StatefulSetSpec{Replicas: new(int32(1)), ServiceName: s.Name, Selector: s.Pod.selector(s.Name), Template: template},
		},
	)
}
