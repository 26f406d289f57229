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

const (
	configMapName = "aws-auth"
	rolesKey      = "mapRoles"
)

// Permission is what RemoveNodeRole needs.
func Permission() kube.Permission {
	return kube.Permission{Verb: "update", Resource: "configmaps", Namespace: metav1.NamespaceSystem, Name: configMapName}
}

// RemoveNodeRole takes a role out of the ConfigMap. It never touches an entry that is not a node's.
func RemoveNodeRole(ctx context.Context, k *kube.Client, role string) error {
	if err := removeNodeRole(ctx, k, role); kube.IgnoreNotFound(err) != nil {
		return fmt.Errorf("removing %s from aws-auth: %w", role, err)
	}
	return nil
}

func removeNodeRole(ctx context.Context, k *kube.Client, role string) error {
	configMaps := k.CoreV1().ConfigMaps(metav1.NamespaceSystem)
	auth, err := configMaps.Get(ctx, configMapName, metav1.GetOptions{})
	if err != nil {
		return err
	}
	rest, err := withoutNodeRole(auth.Data[rolesKey], role)
	if err != nil {
		return fmt.Errorf("its %s is not valid YAML: %w", rolesKey, err)
	}
	if rest == auth.Data[rolesKey] {
		return nil
	}
	auth.Data[rolesKey] = rest
	_, err = configMaps.Update(ctx, auth, metav1.UpdateOptions{})
	return err
}

// withoutNodeRole keeps the other entries and their comments.
func withoutNodeRole(mapRoles, role string) (string, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(mapRoles), &document); err != nil {
		return "", err
	}
	if len(document.Content) == 0 {
		return mapRoles, nil
	}
	list := document.Content[0]
	before := len(list.Content)
	list.Content = slices.DeleteFunc(list.Content, func(entry *yaml.Node) bool { return mapsToNodes(entry, role) })
	if len(list.Content) == before {
		return mapRoles, nil
	}
	rest, err := yaml.Marshal(&document)
	return string(rest), err
}

// mapsToNodes reports whether an entry of mapRoles lets the role's instances join as nodes.
func mapsToNodes(node *yaml.Node, role string) bool {
	var entry struct {
		RoleARN string
		Groups  []string
	}
	if err := node.Decode(&entry); err != nil {
		return false
	}
	sameRole := cluster.SameRole(entry.RoleARN, role) && accountPrefix(entry.RoleARN) == accountPrefix(role)
	return sameRole && slices.Contains(entry.Groups, "system:nodes")
}

// accountPrefix is a role's ARN up to the AWS account ID, or empty.
func accountPrefix(arn string) string {
	if prefix, _, found := strings.Cut(arn, ":role/"); found {
		return prefix
	}
	return ""
}
