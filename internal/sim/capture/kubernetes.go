package capture

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Kubernetes is what scheduling and eviction depend on. Of all labels, only those are kept
// that something selects by, or that Kubernetes, EKS or a check gives a meaning.
type Kubernetes struct {
	Namespaces []Meta     `json:"namespaces,omitempty"`
	Nodes      []Node     `json:"nodes,omitempty"`
	Priorities []Priority `json:"priorities,omitempty"`
	Workloads  []Workload `json:"workloads,omitempty"`
	// OtherPods have no controller, or one that is not among Workloads, such as an operator or a Job.
	OtherPods []OtherPod `json:"otherPods,omitempty"`
	Budgets   []Budget   `json:"podDisruptionBudgets,omitempty"`
	Volumes   []Volume   `json:"volumes,omitempty"`
	// Services are those that serve a webhook, or that take traffic from outside.
	Services []Service `json:"services,omitempty"`
	Webhooks []Webhook `json:"webhooks,omitempty"`
}

// Meta names an object.
type Meta struct {
	Namespace   string            `json:"namespace,omitempty"`
	Name        string            `json:"name"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// Node is any node, also one of no group.
type Node struct {
	Meta
	// Instance is empty for a node that is no EC2 instance.
	Instance      string              `json:"instance,omitempty"`
	Kubelet       string              `json:"kubelet"`
	OSImage       string              `json:"osImage,omitempty"`
	Runtime       string              `json:"runtime,omitempty"`
	Allocatable   corev1.ResourceList `json:"allocatable"`
	Taints        []corev1.Taint      `json:"taints,omitempty"`
	Unschedulable bool                `json:"unschedulable,omitempty"`
	NotReady      bool                `json:"notReady,omitempty"`
}

// Priority is a PriorityClass that some pod has.
type Priority struct {
	Name          string `json:"name"`
	Value         int32  `json:"value"`
	NeverPreempts bool   `json:"neverPreempts,omitempty"`
}

// The kinds of [Workload].
const (
	Deployment  = "Deployment"
	StatefulSet = "StatefulSet"
	DaemonSet   = "DaemonSet"
)

// Workload is a controller that a copy of the cluster runs too.
type Workload struct {
	Kind string `json:"kind"`
	Meta
	Replicas int32                 `json:"replicas"`
	Selector *metav1.LabelSelector `json:"selector"`
	// RollingOut says that some of its pods are of an older revision than its template.
	RollingOut bool `json:"rollingOut,omitempty"`
	// OnDelete is a DaemonSet's update strategy.
	OnDelete bool `json:"onDelete,omitempty"`
	// Parallel, FirstOrdinal and ClaimTemplates are a StatefulSet's.
	Parallel       bool     `json:"parallel,omitempty"`
	FirstOrdinal   int32    `json:"firstOrdinal,omitempty"`
	ClaimTemplates []string `json:"claimTemplates,omitempty"`
	Template       Template `json:"template"`
	// Pods have only the labels in which they differ from Template.
	Pods []Pod `json:"pods,omitempty"`
}

// Template is what a pod asks of a node and of a drain.
type Template struct {
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
	// StartSeconds is the time from being scheduled to being Ready, or zero if that is not known.
	StartSeconds int `json:"startSeconds,omitempty"`

	Containers     []Container                       `json:"containers"`
	InitContainers []Container                       `json:"initContainers,omitempty"`
	Overhead       corev1.ResourceList               `json:"overhead,omitempty"`
	NodeSelector   map[string]string                 `json:"nodeSelector,omitempty"`
	Affinity       *corev1.Affinity                  `json:"affinity,omitempty"`
	Spread         []corev1.TopologySpreadConstraint `json:"topologySpreadConstraints,omitempty"`
	Tolerations    []corev1.Toleration               `json:"tolerations,omitempty"`
	PriorityClass  string                            `json:"priorityClassName,omitempty"`
	RestartPolicy  corev1.RestartPolicy              `json:"restartPolicy,omitempty"`
	GraceSeconds   *int64                            `json:"terminationGracePeriodSeconds,omitempty"`
	Claims         []string                          `json:"claims,omitempty"`
	EmptyDir       bool                              `json:"emptyDir,omitempty"`
	GitRepo        bool                              `json:"gitRepo,omitempty"`
	// Requests are those of the pod as a whole.
	Requests corev1.ResourceList `json:"requests,omitempty"`
	// LeftOut names what else decides where it runs or when it is Ready.
	LeftOut []Feature `json:"leftOut,omitempty"`
}

// Feature is a field of a pod of which a capture knows only that it is set.
type Feature string

// The features have the names of their fields.
const (
	OwnScheduler    Feature = "schedulerName"
	SchedulingGates Feature = "schedulingGates"
	ResourceClaims  Feature = "resourceClaims"
	ReadinessGates  Feature = "readinessGates"
)

// Container is the room that one takes, and the image by which checks recognise it.
type Container struct {
	Name      string              `json:"name"`
	Image     string              `json:"image"`
	Requests  corev1.ResourceList `json:"requests,omitempty"`
	HostPorts []Port              `json:"hostPorts,omitempty"`
	// Sidecar is an init container that goes on running.
	Sidecar bool `json:"sidecar,omitempty"`
}

// Port is one that a container takes on its node.
type Port struct {
	Number   int32           `json:"number"`
	Protocol corev1.Protocol `json:"protocol"`
	// HostIP is empty for all of the node's addresses.
	HostIP string `json:"hostIP,omitempty"`
}

// Pod is where one runs. Node is empty for one that is not scheduled.
type Pod struct {
	Name     string            `json:"name"`
	Node     string            `json:"node,omitempty"`
	NotReady bool              `json:"notReady,omitempty"`
	Labels   map[string]string `json:"labels,omitempty"`
}

// OtherPod is a pod with a template of its own.
type OtherPod struct {
	Namespace string `json:"namespace"`
	Pod
	Owner *Owner `json:"owner,omitempty"`
	// NamesNode says that it was created on its node, and not scheduled there.
	NamesNode bool     `json:"namesNode,omitempty"`
	Template  Template `json:"template"`
}

// Owner is a pod's controller.
type Owner struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
}

// Budget is a PodDisruptionBudget.
type Budget struct {
	Meta
	Spec policyv1.PodDisruptionBudgetSpec `json:"spec"`
	// DesiredHealthy is nil if Kubernetes could not count the budget's pods.
	DesiredHealthy *int32 `json:"desiredHealthy,omitempty"`
	// SyncFailed says that Kubernetes fails to count them now, and so allows no eviction.
	SyncFailed bool `json:"syncFailed,omitempty"`
}

// Volume is a bound PersistentVolume.
type Volume struct {
	Name           string `json:"name"`
	ClaimNamespace string `json:"claimNamespace"`
	ClaimName      string `json:"claimName"`
	// Local and HostPath say that its data is on a node.
	Local    bool                 `json:"local,omitempty"`
	HostPath bool                 `json:"hostPath,omitempty"`
	Affinity *corev1.NodeSelector `json:"affinity,omitempty"`
}

// Service says which pods serve it, and how traffic reaches them.
type Service struct {
	Meta
	Type              corev1.ServiceType `json:"type"`
	LoadBalancerClass *string            `json:"loadBalancerClass,omitempty"`
	Selector          map[string]string  `json:"selector,omitempty"`
}

// Webhook is an admission webhook, without its address.
type Webhook struct {
	Name      string `json:"name"`
	FailsOpen bool   `json:"failsOpen,omitempty"`
	// Service is nil for one that has a URL.
	Service           *Meta                            `json:"service,omitempty"`
	Rules             []admissionv1.RuleWithOperations `json:"rules,omitempty"`
	NamespaceSelector *metav1.LabelSelector            `json:"namespaceSelector,omitempty"`
	ObjectSelector    *metav1.LabelSelector            `json:"objectSelector,omitempty"`
	// Conditional says that it has matchConditions, which are not captured.
	Conditional bool `json:"conditional,omitempty"`
}
