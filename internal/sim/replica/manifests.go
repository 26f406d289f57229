package replica

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/capture"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/manifest"
)

// Manifests gives the objects that make an API server look like the captured one, with each pod on its node.
func Manifests(k *capture.Kubernetes) (manifest.List, error) {
	var objects []runtime.Object
	for _, n := range k.Namespaces {
		objects = append(objects, &corev1.Namespace{ObjectMeta: objectMeta(n)})
	}
	for _, p := range priorities(k) {
		objects = append(objects, priorityClass(p))
	}
	nodes := nodesByName{}
	for _, n := range k.Nodes {
		nodes[n.Name] = n
		objects = append(objects, node(n))
	}
	var running []runtime.Object
	for _, w := range k.Workloads {
		running = append(running, workload(w, nodes)...)
	}
	for _, p := range k.OtherPods {
		running = append(running, otherPod(p, nodes))
	}
	objects = slices.Concat(objects, volumes(k, running), running)
	for _, b := range k.Budgets {
		objects = append(objects, budget(b, k.OtherPods))
	}
	for _, s := range k.Services {
		objects = append(objects, service(s))
	}
	for i, w := range k.Webhooks {
		if HasOwnEndpoints(k, w) {
			w.Service = nil
		}
		objects = append(objects, webhook(fmt.Sprint("webhook-", i+1), w))
	}
	return encode(objects)
}

func encode(objects []runtime.Object) (list manifest.List, _ error) {
	for _, o := range objects {
		kinds, _, err := scheme.Scheme.ObjectKinds(o)
		if err != nil {
			return nil, err
		}
		o.GetObjectKind().SetGroupVersionKind(kinds[0])
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(o)
		if err != nil {
			return nil, err
		}
		if _, isNode := o.(*corev1.Node); !isNode {
			delete(fields, "status")
		}
		list = append(list, &unstructured.Unstructured{Object: fields})
	}
	return list, nil
}

func objectMeta(m capture.Meta) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: m.Namespace, Name: m.Name, Labels: maps.Clone(m.Labels), Annotations: maps.Clone(m.Annotations)}
}

// priorities makes up the class of a workload that had no pod to tell its value. Without it the API server refuses the pods.
func priorities(k *capture.Kubernetes) []capture.Priority {
	all := slices.Clone(k.Priorities)
	for _, w := range k.Workloads {
		name := w.Template.PriorityClass
		known := slices.ContainsFunc(all, func(p capture.Priority) bool { return p.Name == name })
		if name != "" && !known && !strings.HasPrefix(name, "system-") {
			all = append(all, capture.Priority{Name: name})
		}
	}
	return all
}

func priorityClass(p capture.Priority) *schedulingv1.PriorityClass {
	class := &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: p.Name}, Value: p.Value}
	if p.NeverPreempts {
		class.PreemptionPolicy = new(corev1.PreemptNever)
	}
	return class
}

func node(n capture.Node) *corev1.Node {
	ready := corev1.ConditionTrue
	if n.NotReady {
		ready = corev1.ConditionFalse
	}
	o := &corev1.Node{
		ObjectMeta: objectMeta(n.Meta),
		Spec:       corev1.NodeSpec{Taints: n.Taints, Unschedulable: n.Unschedulable},
		Status: corev1.NodeStatus{
			Capacity:    n.Allocatable,
			Allocatable: n.Allocatable,
			NodeInfo:    corev1.NodeSystemInfo{KubeletVersion: n.Kubelet, OSImage: n.OSImage, ContainerRuntimeVersion: n.Runtime},
			Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}},
		},
	}
	if n.Instance != "" {
		o.Spec.ProviderID = "aws:///" + n.Labels[corev1.LabelTopologyZone] + "/" + n.Instance
	}
	return o
}

// budget asks for a fixed number of pods if Kubernetes would need their controller to count them, and the lab lacks it.
func budget(b capture.Budget, others []capture.OtherPod) *policyv1.PodDisruptionBudget {
	o := &policyv1.PodDisruptionBudget{ObjectMeta: objectMeta(b.Meta), Spec: b.Spec}
	if b.SyncFailed {
		// The cause may be a pod that has finished, which the copy lacks.
		o.Spec.MinAvailable = nil
		o.Spec.MaxUnavailable = new(intstr.FromInt32(0))
		return o
	}
	selector, err := metav1.LabelSelectorAsSelector(b.Spec.Selector)
	if err != nil || b.DesiredHealthy == nil {
		return o
	}
	lacksController := func(p capture.OtherPod) bool {
		return p.Owner != nil && p.Namespace == b.Namespace && selector.Matches(labels.Set(p.Template.Labels))
	}
	if slices.ContainsFunc(others, lacksController) {
		o.Spec.MaxUnavailable = nil
		o.Spec.MinAvailable = new(intstr.FromInt32(*b.DesiredHealthy))
	}
	return o
}

func service(s capture.Service) *corev1.Service {
	return &corev1.Service{ObjectMeta: objectMeta(s.Meta), Spec: corev1.ServiceSpec{
		Type:              s.Type,
		LoadBalancerClass: s.LoadBalancerClass,
		Selector:          s.Selector,
		Ports:             []corev1.ServicePort{{Port: 443, TargetPort: intstr.FromInt32(443)}},
		ExternalName:      map[corev1.ServiceType]string{corev1.ServiceTypeExternalName: "not-captured.invalid"}[s.Type],
	}}
}

// HasOwnEndpoints reports whether a webhook's Service selects no pods. Its endpoints are not captured, so it would look dead.
func HasOwnEndpoints(k *capture.Kubernetes, w capture.Webhook) bool {
	return w.Service != nil && slices.ContainsFunc(k.Services, func(s capture.Service) bool {
		return s.Namespace == w.Service.Namespace && s.Name == w.Service.Name && len(s.Selector) == 0 && s.Type != corev1.ServiceTypeExternalName
	})
}

// webhook is for the checks to read. The lab's API server calls none.
func webhook(configuration string, w capture.Webhook) *admissionv1.ValidatingWebhookConfiguration {
	hook := admissionv1.ValidatingWebhook{
		Name:                    w.Name,
		ClientConfig:            admissionv1.WebhookClientConfig{URL: new("https://127.0.0.1:1")},
		Rules:                   w.Rules,
		NamespaceSelector:       w.NamespaceSelector,
		ObjectSelector:          w.ObjectSelector,
		SideEffects:             new(admissionv1.SideEffectClassNone),
		AdmissionReviewVersions: []string{"v1"},
	}
	if w.Service != nil {
		hook.ClientConfig = admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: w.Service.Namespace, Name: w.Service.Name}}
	}
	if w.FailsOpen {
		hook.FailurePolicy = new(admissionv1.Ignore)
	}
	if w.Conditional {
		hook.MatchConditions = []admissionv1.MatchCondition{{Name: "not-captured", Expression: "true"}}
	}
	return &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: configuration}, Webhooks: []admissionv1.ValidatingWebhook{hook}}
}
