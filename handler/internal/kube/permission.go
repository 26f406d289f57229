package kube

import (
	"context"
	"fmt"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/parallel"
)

// Permission is one thing that RBAC may allow. Resource may name a subresource after a slash.
type Permission struct{ Verb, Group, Resource, Namespace, Name string }

func (r Permission) String() string {
	return strings.TrimSpace(fmt.Sprintf("%s %s %s", r.Verb, r.Resource, strings.Trim(r.Namespace+"/"+r.Name, "/")))
}

// MissingPermissions returns those of the rights that the caller does not have. It changes nothing.
func (c *Client) MissingPermissions(ctx context.Context, rights []Permission) ([]Permission, error) {
	lacking, err := parallel.Map(ctx, rights, func(ctx context.Context, r Permission) (Permission, error) {
		resource, subresource, _ := strings.Cut(r.Resource, "/")
		review, err := c.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{
			Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &authorizationv1.ResourceAttributes{
				Verb: r.Verb, Group: r.Group, Resource: resource, Subresource: subresource, Namespace: r.Namespace, Name: r.Name,
			}},
		}, metav1.CreateOptions{})
		if err != nil || review.Status.Allowed {
			return Permission{}, err
		}
		return r, nil
	})
	return slices.DeleteFunc(lacking, func(r Permission) bool { return r == Permission{} }), err
}
