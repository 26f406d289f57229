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
		seen := slices.ContainsFunc(found, func(other cluster.Component) bool { return other.String() == c.String() })
		if c.Is != "" && !seen {
			found = append(found, c)
		}
	}
	for _, where := range []struct{ namespace, selector string }{
		{metav1.NamespaceSystem, ""},
		{"", "app.kubernetes.io/name in (cluster-autoscaler, aws-cluster-autoscaler, karpenter)"},
		{"", "app=cluster-autoscaler"},
	} {
		options := metav1.ListOptions{LabelSelector: where.selector}
		if err := kube.Each(ctx, "deployments", k.AppsV1().Deployments(where.namespace).List, options, deployment); err != nil {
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

// recognise returns the zero component for a workload that is none.
func recognise(meta metav1.ObjectMeta, pod corev1.PodTemplateSpec) cluster.Component {
	for _, container := range pod.Spec.Containers {
		repository, tag := splitImage(container.Image)
		is := identify(meta, repository)
		if is == "" {
			continue
		}
		return cluster.Component{
			Is:              is,
			Namespace:       meta.Namespace,
			Name:            meta.Name,
			Repository:      repository,
			Tag:             tag,
			Owner:           owner(meta),
			PodLabels:       pod.Labels,
			Container:       container.Name,
			ResourceVersion: meta.ResourceVersion,
			Undo:            meta.Annotations[cluster.UndoAnnotation],
		}
	}
	return cluster.Component{}
}

// splitImage drops the digest. A colon before the last slash belongs to the registry's port.
func splitImage(image string) (repository, tag string) {
	image, _, _ = strings.Cut(image, "@")
	if colon := strings.LastIndex(image, ":"); colon > strings.LastIndex(image, "/") {
		return image[:colon], image[colon+1:]
	}
	return image, ""
}

// identify names the component that a workload is, by one of its images, or returns "".
func identify(meta metav1.ObjectMeta, repository string) string {
	image := path.Base(repository)
	switch {
	case image == cluster.Autoscaler:
		return cluster.Autoscaler
	case strings.HasSuffix(repository, "karpenter/controller"):
		return cluster.Karpenter
	case meta.Namespace != metav1.NamespaceSystem:
		return ""
	case meta.Name == "aws-node" && strings.HasPrefix(image, "amazon-k8s-cni"):
		return cluster.VPCCNI
	case meta.Name == cluster.KubeDNS:
		return cluster.KubeDNS
	case meta.Name == image && (image == cluster.KubeProxy || image == cluster.CoreDNS):
		return image
	default:
		return ""
	}
}

// owner names the tool that manages a workload, or returns "".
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
