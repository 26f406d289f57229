package component

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
)

// inKubeSystem is a workload in its second generation.
func inKubeSystem(name string) (metav1.ObjectMeta, corev1.PodTemplateSpec) {
	meta := metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: name, Generation: 2}
	pod := corev1.PodSpec{Containers: []corev1.Container{{Image: "example.com/eks/" + name + ":v1"}}}
	return meta, corev1.PodTemplateSpec{Spec: pod}
}

func TestOutdatedPodsOfADeployment(t *testing.T) {
	for name, test := range map[string]struct {
		status appsv1.DeploymentStatus
		scaled bool
		want   int32
	}{
		"at rest":                    {status: appsv1.DeploymentStatus{ObservedGeneration: 2, Replicas: 3, UpdatedReplicas: 3}},
		"a pod is yet to be created": {status: appsv1.DeploymentStatus{ObservedGeneration: 2, Replicas: 2, UpdatedReplicas: 2}},
		"our scaling is not seen":    {status: appsv1.DeploymentStatus{ObservedGeneration: 1, Replicas: 2, UpdatedReplicas: 2}, scaled: true},
		"another change is not seen": {status: appsv1.DeploymentStatus{ObservedGeneration: 1, Replicas: 3, UpdatedReplicas: 3}, want: 3},
		"in mid-rollout":             {status: appsv1.DeploymentStatus{ObservedGeneration: 2, Replicas: 4, UpdatedReplicas: 2}, want: 2},
		"no new pod can be created":  {status: appsv1.DeploymentStatus{ObservedGeneration: 2, Replicas: 2}, want: 2},
	} {
		t.Run(name, func(t *testing.T) {
			meta, template := inKubeSystem(cluster.CoreDNS)
			if test.scaled {
				meta.Annotations = map[string]string{cluster.UndoAnnotation: `{"format":1,"before":2,"ours":3}`}
			}
			spec := appsv1.DeploymentSpec{Replicas: new(int32(3)), Template: template}
			c := fromDeployment(&appsv1.Deployment{ObjectMeta: meta, Spec: spec, Status: test.status})
			if c.Is != cluster.CoreDNS || c.Outdated != test.want {
				t.Errorf("got %q with %d outdated pods, want %d", c.Is, c.Outdated, test.want)
			}
		})
	}
}

func TestOutdatedPodsOfADaemonSetOnThreeNodes(t *testing.T) {
	for name, test := range map[string]struct {
		strategy               appsv1.DaemonSetUpdateStrategyType
		observed               int64
		current, updated, want int32
	}{
		"at rest":                   {observed: 2, current: 3, updated: 3},
		"a new node has no pod yet": {observed: 2, current: 2, updated: 2},
		"a change is not seen":      {observed: 1, current: 3, updated: 3, want: 3},
		"in mid-rollout":            {observed: 2, current: 3, updated: 1, want: 2},
		"no new pod can be created": {observed: 2, current: 2, want: 2},
		"OnDelete":                  {strategy: appsv1.OnDeleteDaemonSetStrategyType, observed: 1, current: 3},
	} {
		t.Run(name, func(t *testing.T) {
			meta, template := inKubeSystem(cluster.KubeProxy)
			c := fromDaemonSet(&appsv1.DaemonSet{
				ObjectMeta: meta,
				Spec:       appsv1.DaemonSetSpec{Template: template, UpdateStrategy: appsv1.DaemonSetUpdateStrategy{Type: test.strategy}},
				Status: appsv1.DaemonSetStatus{
					ObservedGeneration: test.observed, DesiredNumberScheduled: 3,
					CurrentNumberScheduled: test.current, UpdatedNumberScheduled: test.updated,
				},
			})
			if c.Is != cluster.KubeProxy || c.Outdated != test.want {
				t.Errorf("got %q with %d outdated pods, want %d", c.Is, c.Outdated, test.want)
			}
		})
	}
}

func TestWhichDeploymentsAreComponents(t *testing.T) {
	const chartLabel = "app.kubernetes.io/name"
	for name, test := range map[string]struct {
		namespace, name, image string
		labels                 map[string]string
		want                   string
	}{
		"CoreDNS":                        {"kube-system", "coredns", "example.com/eks/coredns:v1", nil, cluster.CoreDNS},
		"a second DNS with that image":   {"kube-system", "my-dns", "example.com/eks/coredns:v1", nil, ""},
		"CoreDNS in another namespace":   {"dns", "coredns", "example.com/eks/coredns:v1", nil, ""},
		"kube-dns":                       {"kube-system", "kube-dns", "example.com/dns", nil, cluster.KubeDNS},
		"the autoscaler, listed twice":   {"kube-system", "ca", "example.com/cluster-autoscaler:v1", map[string]string{"app": "cluster-autoscaler"}, cluster.Autoscaler},
		"the autoscaler from its chart":  {"ops", "ca", "example.com/cluster-autoscaler:v1", map[string]string{chartLabel: "aws-cluster-autoscaler"}, cluster.Autoscaler},
		"Karpenter":                      {"ops", "k", "example.com/karpenter/controller:1@sha256:0a", map[string]string{chartLabel: "karpenter"}, cluster.Karpenter},
		"the label on a different image": {"ops", "k", "example.com/exporter:v1", map[string]string{chartLabel: "karpenter"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			d := deployment(test.name, 1, "")
			d.Namespace = test.namespace
			d.Labels = test.labels
			d.Spec.Template.Spec.Containers[0].Image = test.image
			got := ""
			for _, c := range observe(t, &kube.Client{Interface: fake.NewSimpleClientset(d)}) {
				got += c.Is
			}
			if got != test.want {
				t.Errorf("found %q, want %q", got, test.want)
			}
		})
	}
}

func TestOwner(t *testing.T) {
	for want, meta := range map[string]metav1.ObjectMeta{
		"":                 {},
		"Helm release dns": {Annotations: map[string]string{"meta.helm.sh/release-name": "dns"}},
		"Argo CD":          {Labels: map[string]string{"argocd.argoproj.io/instance": "dns"}},
		"Flux":             {Labels: map[string]string{"kustomize.toolkit.fluxcd.io/name": "dns"}},
		"Installation dns": {OwnerReferences: []metav1.OwnerReference{{Kind: "Installation", Name: "dns"}}},
		"Terraform":        {Labels: map[string]string{"app.kubernetes.io/managed-by": "Terraform"}},
	} {
		if got := owner(meta); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
