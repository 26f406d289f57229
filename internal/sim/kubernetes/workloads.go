package kubernetes

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// An add-on's workload is listed only if someone has set its image by hand.

func (s *Server) daemonSets(cluster string) appsv1.DaemonSetList {
	var list appsv1.DaemonSetList
	for _, w := range []struct{ addon, name, repository string }{
		{"vpc-cni", "aws-node", "amazon-k8s-cni"},
		{"kube-proxy", "kube-proxy", "eks/kube-proxy"},
	} {
		if tag := s.EditedImage(cluster, w.addon); tag != "" {
			meta, pod := workload(w.name, w.repository, tag)
			list.Items = append(list.Items, appsv1.DaemonSet{ObjectMeta: meta, Spec: appsv1.DaemonSetSpec{Template: pod}})
		}
	}
	return list
}

func (s *Server) deployments(cluster string) appsv1.DeploymentList {
	var list appsv1.DeploymentList
	if tag := s.EditedImage(cluster, "coredns"); tag != "" {
		meta, pod := workload("coredns", "eks/coredns", tag)
		list.Items = append(list.Items, appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{Template: pod}})
	}
	return list
}

func workload(name, repository, tag string) (metav1.ObjectMeta, corev1.PodTemplateSpec) {
	container := corev1.Container{Name: name, Image: "registry.example.com/" + repository + ":" + tag}
	meta := metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: name}
	return meta, corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{container}}}
}
