package component

import (
	"context"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	appsapply "k8s.io/client-go/applyconfigurations/apps/v1"
	coreapply "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
)

// SetImage changes the tag, and nothing else.
func SetImage(ctx context.Context, k *kube.Client, c cluster.Component, tag string) error {
	pod := coreapply.PodSpec().WithContainers(coreapply.Container().WithName(c.Container).WithImage(c.Repository + ":" + tag))
	// A DaemonSet has its template in the same place.
	spec := appsapply.DeploymentSpec().WithTemplate(coreapply.PodTemplateSpec().WithSpec(pod))
	return patch(ctx, k, c, types.StrategicMergePatchType, &appsapply.DeploymentApplyConfiguration{Spec: spec})
}

func patch(ctx context.Context, k *kube.Client, c cluster.Component, kind types.PatchType, body any) error {
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	if c.DaemonSet {
		_, err = k.AppsV1().DaemonSets(c.Namespace).Patch(ctx, c.Name, kind, data, metav1.PatchOptions{})
	} else {
		_, err = k.AppsV1().Deployments(c.Namespace).Patch(ctx, c.Name, kind, data, metav1.PatchOptions{})
	}
	if kube.IgnoreNotFound(err) != nil {
		return fmt.Errorf("changing %s: %w", c, err)
	}
	return nil
}

// Permission is what changing the component needs.
func Permission(c cluster.Component) kube.Permission {
	permission := kube.Permission{Verb: "patch", Group: "apps", Resource: "deployments", Namespace: c.Namespace, Name: c.Name}
	if c.DaemonSet {
		permission.Resource = "daemonsets"
	}
	return permission
}
