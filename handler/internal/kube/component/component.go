// Package component finds the workloads that a cluster itself runs on, such as kube-proxy and
// cluster-autoscaler, when they are not EKS add-ons.
package component

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
)

// Observe finds the components: in kube-system, and elsewhere by the labels that their charts give them.
func Observe(ctx context.Context, k *kube.Client) (found cluster.Components, _ error) {
	deployment := func(d *appsv1.Deployment) {
		c := fromDeployment(d)
		if c.Is == "" || slices.ContainsFunc(found, func(other cluster.Component) bool { return other.String() == c.String() }) {
			return
		}
		found = append(found, c)
	}
	for _, where := range []struct{ namespace, selector string }{
		{metav1.NamespaceSystem, ""},
		{"", "app.kubernetes.io/name in (cluster-autoscaler, aws-cluster-autoscaler, karpenter)"},
		{"", "app=cluster-autoscaler"},
	} {
		if err := kube.Each(ctx, "deployments", k.AppsV1().Deployments(where.namespace).List, metav1.ListOptions{LabelSelector: where.selector}, deployment); err != nil {
			return nil, err
		}
	}
	err := kube.Each(ctx, "daemon sets", k.AppsV1().DaemonSets(metav1.NamespaceSystem).List, metav1.ListOptions{}, func(d *appsv1.DaemonSet) {
		if c := fromDaemonSet(d); c.Is != "" {
			found = append(found, c)
		}
	})
	return found, err
}

func fromDeployment(d *appsv1.Deployment) cluster.Component {
	c := recognise(d.ObjectMeta, d.Spec.Template)
	c.Replicas = *cmp.Or(d.Spec.Replicas, new(int32(1)))
	c.Outdated = d.Status.Replicas - d.Status.UpdatedReplicas
	c.Unavailable = d.Status.UnavailableReplicas
	// A change that the controller has not seen may be a new image, unless it is our own scaling.
	if d.Status.ObservedGeneration < d.Generation && !c.Scaled() {
		c.Outdated = c.Replicas
	}
	return c
}

func fromDaemonSet(d *appsv1.DaemonSet) cluster.Component {
	c := recognise(d.ObjectMeta, d.Spec.Template)
	c.DaemonSet = true
	c.Replicas = d.Status.DesiredNumberScheduled
	c.Unavailable = d.Status.NumberUnavailable
	switch {
	case d.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType:
		c.Outdated = 0 // Its pods change with their nodes.
	case d.Status.ObservedGeneration < d.Generation:
		c.Outdated = c.Replicas
	default:
		c.Outdated = d.Status.CurrentNumberScheduled - d.Status.UpdatedNumberScheduled
	}
	return c
}

func recognise(meta metav1.ObjectMeta, pod corev1.PodTemplateSpec) cluster.Component {
	for _, container := range pod.Spec.Containers {
		image, _, _ := strings.Cut(container.Image, "@")
		c := cluster.Component{
			Namespace: meta.Namespace, Name: meta.Name, Repository: image, Owner: owner(meta), PodLabels: pod.Labels,
			Container: container.Name, ResourceVersion: meta.ResourceVersion, Undo: meta.Annotations[cluster.UndoAnnotation],
		}
		if colon := strings.LastIndex(image, ":"); colon > strings.LastIndex(image, "/") {
			c.Repository, c.Tag = image[:colon], image[colon+1:]
		}
		switch base := path.Base(c.Repository); {
		case base == cluster.Autoscaler:
			c.Is = cluster.Autoscaler
		case strings.HasSuffix(c.Repository, "karpenter/controller"):
			c.Is = cluster.Karpenter
		case meta.Namespace != metav1.NamespaceSystem:
		case meta.Name == "aws-node" && strings.HasPrefix(base, "amazon-k8s-cni"):
			c.Is = cluster.VPCCNI
		case meta.Name == cluster.KubeDNS, meta.Name == base && (base == cluster.KubeProxy || base == cluster.CoreDNS):
			c.Is = meta.Name
		}
		if c.Is != "" {
			return c
		}
	}
	return cluster.Component{}
}

func owner(meta metav1.ObjectMeta) string {
	switch {
	case meta.Annotations["meta.helm.sh/release-name"] != "":
		return fmt.Sprintf("Helm release %s", meta.Annotations["meta.helm.sh/release-name"])
	case meta.Annotations["argocd.argoproj.io/tracking-id"] != "", meta.Labels["argocd.argoproj.io/instance"] != "":
		return "Argo CD"
	case meta.Labels["kustomize.toolkit.fluxcd.io/name"] != "":
		return "Flux"
	case len(meta.OwnerReferences) > 0:
		return meta.OwnerReferences[0].Kind + " " + meta.OwnerReferences[0].Name
	default:
		return meta.Labels["app.kubernetes.io/managed-by"]
	}
}
