package kube

import (
	"context"
	"fmt"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/parallel"
)

// Permission is one thing that RBAC may allow. Resource may name a subresource after a slash.
type Permission struct{ Verb, Group, Resource, Namespace, Name string }

func (p Permission) String() string {
	object := strings.Trim(p.Namespace+"/"+p.Name, "/")
	return strings.TrimSpace(fmt.Sprintf("%s %s %s", p.Verb, p.Resource, object))
}

// MissingPermissions returns those of the permissions that the caller does not have. It changes nothing.
func (c *Client) MissingPermissions(ctx context.Context, permissions []Permission) (missing []Permission, _ error) {
	allowed, err := parallel.Map(ctx, permissions, c.allowed)
	if err != nil {
		return nil, err
	}
	for i, p := range permissions {
		if !allowed[i] {
			missing = append(missing, p)
		}
	}
	return missing, nil
}

func (c *Client) allowed(ctx context.Context, p Permission) (bool, error) {
	resource, subresource, _ := strings.Cut(p.Resource, "/")
	attributes := &authorizationv1.ResourceAttributes{
		Verb:        p.Verb,
		Group:       p.Group,
		Resource:    resource,
		Subresource: subresource,
		Namespace:   p.Namespace,
		Name:        p.Name,
	}
	request := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: attributes}}
	review, err := c.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, request, metav1.CreateOptions{})
	if err != nil {
		return false, fmt.Errorf("checking the permission to %s: %w", p, err)
	}
	return review.Status.Allowed, nil
}
