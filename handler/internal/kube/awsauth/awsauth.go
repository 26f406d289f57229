// Package awsauth edits the aws-auth ConfigMap, which maps IAM roles to Kubernetes users.
package awsauth

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
)

// Permission is what RemoveNodeRole needs.
func Permission() kube.Permission {
	return kube.Permission{Verb: "update", Resource: "configmaps", Namespace: metav1.NamespaceSystem, Name: "aws-auth"}
}

// RemoveNodeRole takes a role out of the ConfigMap. It never touches an entry that is not a node's.
func RemoveNodeRole(ctx context.Context, k *kube.Client, role string) error {
	configMaps := k.CoreV1().ConfigMaps(metav1.NamespaceSystem)
	auth, err := configMaps.Get(ctx, "aws-auth", metav1.GetOptions{})
	if err == nil {
		var rest string
		if rest, err = withoutNodeRole(auth.Data["mapRoles"], role); err == nil && rest != auth.Data["mapRoles"] {
			auth.Data["mapRoles"] = rest
			_, err = configMaps.Update(ctx, auth, metav1.UpdateOptions{})
		}
	}
	if kube.IgnoreNotFound(err) != nil {
		return fmt.Errorf("removing %s from aws-auth: %w", role, err)
	}
	return nil
}

// withoutNodeRole keeps the other entries and their comments.
func withoutNodeRole(mapRoles, role string) (string, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(mapRoles), &document); err != nil || len(document.Content) == 0 {
		return mapRoles, err
	}
	list := document.Content[0]
	before := len(list.Content)
	list.Content = slices.DeleteFunc(list.Content, func(node *yaml.Node) bool {
		var entry struct {
			RoleARN string
			Groups  []string
		}
		account := func(arn string) string { return arn[:max(0, strings.Index(arn, ":role/"))] }
		return node.Decode(&entry) == nil && cluster.SameRole(entry.RoleARN, role) && account(entry.RoleARN) == account(role) && slices.Contains(entry.Groups, "system:nodes")
	})
	if len(list.Content) == before {
		return mapRoles, nil
	}
	rest, err := yaml.Marshal(&document)
	return string(rest), err
}
