package lab

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The images are only names: nothing is pulled.
const (
	eksImages       = "602401143452.dkr.ecr.us-west-2.amazonaws.com/"
	autoscalerImage = "registry.k8s.io/autoscaling/cluster-autoscaler"
	componentLabel  = "eks.amazonaws.com/component"
)

// CoreDNS looks like EKS's, at an image tag such as "v1.11.4-eksbuild.2".
func CoreDNS(tag string) Deployment {
	return Deployment{
		Namespace: metav1.NamespaceSystem, Name: "coredns", Replicas: 2,
		Budget: Budget{MaxUnavailable: "1"},
		Pod: Pod{
			Image:             eksImages + "eks/coredns:" + tag,
			Labels:            map[string]string{"k8s-app": "kube-dns", componentLabel: "coredns"},
			Tolerations:       []corev1.Toleration{{Key: "CriticalAddonsOnly", Operator: corev1.TolerationOpExists}},
			PriorityClassName: "system-cluster-critical",
		},
	}
}

// KubeProxy looks like EKS's, at an image tag such as "v1.33.0-minimal-eksbuild.2".
func KubeProxy(tag string) DaemonSet {
	return nodeAgent("kube-proxy", "eks/kube-proxy:"+tag, map[string]string{"k8s-app": "kube-proxy", componentLabel: "kube-proxy"})
}

// AWSNode looks like the VPC CNI, at an image tag such as "v1.19.5-eksbuild.1".
func AWSNode(tag string) DaemonSet {
	return nodeAgent("aws-node", "amazon-k8s-cni:"+tag, map[string]string{
		"k8s-app": "aws-node", "app.kubernetes.io/name": "aws-node", "app.kubernetes.io/instance": "aws-vpc-cni",
	})
}

// ClusterAutoscaler looks like one installed from its example manifest, at an
// image tag such as "v1.33.0". It scales nothing.
func ClusterAutoscaler(tag string) Deployment {
	return Deployment{
		Namespace: metav1.NamespaceSystem, Name: "cluster-autoscaler", Replicas: 1,
		Pod: Pod{Image: autoscalerImage + ":" + tag, PriorityClassName: "system-cluster-critical"},
	}
}

func nodeAgent(name, image string, labels map[string]string) DaemonSet {
	return DaemonSet{
		Namespace: metav1.NamespaceSystem, Name: name,
		Pod: Pod{
			Image:             eksImages + image,
			Labels:            labels,
			Tolerations:       []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
			PriorityClassName: "system-node-critical",
		},
	}
}
