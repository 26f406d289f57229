package component

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
)

func TestSetImageChangesOnlyTheTagOfOneContainer(t *testing.T) {
	meta, template := inKubeSystem(cluster.KubeProxy)
	template.Spec.Containers = []corev1.Container{
		{Name: "sidecar", Image: "example.com/sidecar:v1"},
		{Name: "proxy", Image: "example.com:5000/eks/kube-proxy:v1@sha256:0a", Args: []string{"--v=2"}},
	}
	k := &kube.Client{Interface: fake.NewSimpleClientset(&appsv1.DaemonSet{ObjectMeta: meta, Spec: appsv1.DaemonSetSpec{Template: template}})}
	c := observe(t, k)[0]
	if err := SetImage(t.Context(), k, c, "v2"); err != nil {
		t.Fatal(err)
	}
	got, err := k.AppsV1().DaemonSets(meta.Namespace).Get(t.Context(), meta.Name, metav1.GetOptions{})
	if err != nil {
		t.Fatal(err)
	}
	template.Spec.Containers[1].Image = "example.com:5000/eks/kube-proxy:v2"
	if diff := cmp.Diff(template, got.Spec.Template); diff != "" {
		t.Error(diff)
	}
	if got := Permission(c).String(); got != "patch daemonsets kube-system/kube-proxy" {
		t.Errorf("it asks for the permission to %s", got)
	}
}
