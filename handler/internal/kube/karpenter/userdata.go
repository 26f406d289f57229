package karpenter

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
)

// UserData reads the user data of every EC2NodeClass, by name. It may contain secrets, and is never shown.
func UserData(ctx context.Context, k *kube.Client) (map[string]string, error) {
	userData := map[string]string{}
	err := kube.Each(ctx, nodeClasses.Resource, k.Dynamic.Resource(nodeClasses).List, metav1.ListOptions{}, func(class *unstructured.Unstructured) {
		userData[class.GetName()], _, _ = unstructured.NestedString(class.Object, "spec", "userData") // The CRD allows only text.
	})
	return userData, err
}
