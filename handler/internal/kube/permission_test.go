package kube

import (
	"fmt"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
)

func TestMissingPermissions(t *testing.T) {
	granted := map[authorizationv1.ResourceAttributes]bool{
		{Verb: "create", Resource: "pods", Subresource: "eviction"}:                                        true,
		{Verb: "patch", Group: "apps", Resource: "deployments", Namespace: "kube-system", Name: "coredns"}: true,
	}
	server := fake.NewSimpleClientset()
	server.PrependReactor("create", "selfsubjectaccessreviews", func(action clienttesting.Action) (bool, runtime.Object, error) {
		review := action.(clienttesting.CreateAction).GetObject().(*authorizationv1.SelfSubjectAccessReview)
		review.Status.Allowed = granted[*review.Spec.ResourceAttributes]
		return true, review, nil
	})
	client := &Client{Interface: server}
	missing, err := client.MissingPermissions(t.Context(), []Permission{
		{Verb: "create", Resource: "pods/eviction"},
		{Verb: "patch", Resource: "nodes"},
		{Verb: "patch", Group: "apps", Resource: "deployments", Namespace: "kube-system", Name: "coredns"},
		{Verb: "patch", Group: "apps", Resource: "deployments", Namespace: "kube-system", Name: "other"},
	})
	if got := fmt.Sprint(missing); err != nil || got != "[patch nodes patch deployments kube-system/other]" {
		t.Errorf("missing: %s; error: %v", got, err)
	}
}
