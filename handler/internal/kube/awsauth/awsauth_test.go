package awsauth

import (
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
)

const (
	blueRole = "arn:aws:iam::111122223333:role/eks/blue"

	blue  = "- rolearn: arn:aws:iam::111122223333:role/blue\n  groups: ['system:bootstrappers', 'system:nodes']\n"
	green = "# The new group.\n- rolearn: arn:aws:iam::111122223333:role/green\n  groups: ['system:nodes']\n"
	// These have unusual spaces, which show if the text is written again.
	blueAsAdmin     = "-   rolearn: arn:aws:iam::111122223333:role/blue\n    groups: ['system:masters']\n"
	blueOfAnother   = "-   rolearn: arn:aws:iam::444455556666:role/blue\n    groups: ['system:nodes']\n"
	entryOfBadShape = "-   just text\n"
)

func withMapRoles(mapRoles string) *fake.Clientset {
	return fake.NewSimpleClientset(&corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: "kube-system", Name: "aws-auth"},
		Data:       map[string]string{"mapRoles": mapRoles, "mapUsers": "[]"},
	})
}

func TestRemoveNodeRole(t *testing.T) {
	for name, test := range map[string]struct {
		before, after string
		fails         bool
	}{
		"other entries keep their comments": {before: blue + green, after: green},
		"it is there twice":                 {before: blue + green + blue, after: green},
		"it is the last":                    {before: blue, after: "[]\n"},
		"it is not a node's":                {before: blueAsAdmin, after: blueAsAdmin},
		"it is in another account":          {before: blueOfAnother, after: blueOfAnother},
		"an entry has another shape":        {before: entryOfBadShape, after: entryOfBadShape},
		"there are no roles":                {},
		"the YAML is invalid":               {before: blue + "[", after: blue + "[", fails: true},
	} {
		t.Run(name, func(t *testing.T) {
			server := withMapRoles(test.before)
			if err := RemoveNodeRole(t.Context(), &kube.Client{Interface: server}, blueRole); (err != nil) != test.fails {
				t.Errorf("the error is %v", err)
			}
			if written := len(server.Actions()) > 1; written != (test.before != test.after) {
				t.Errorf("the requests are %v", server.Actions())
			}
			auth, err := server.CoreV1().ConfigMaps("kube-system").Get(t.Context(), "aws-auth", metav1.GetOptions{})
			if err != nil || auth.Data["mapRoles"] != test.after || auth.Data["mapUsers"] != "[]" {
				t.Errorf("it is left as %q: %v", auth.Data, err)
			}
		})
	}
}

func TestAClusterWithoutTheConfigMapHasNothingToRemove(t *testing.T) {
	if err := RemoveNodeRole(t.Context(), &kube.Client{Interface: fake.NewSimpleClientset()}, blueRole); err != nil {
		t.Error(err)
	}
}

func TestAConflictIsTransient(t *testing.T) {
	server := withMapRoles(blue)
	server.PrependReactor("update", "configmaps", func(clienttesting.Action) (bool, runtime.Object, error) {
		return true, nil, apierrors.NewConflict(corev1.Resource("configmaps"), "aws-auth", errors.New("changed"))
	})
	if err := RemoveNodeRole(t.Context(), &kube.Client{Interface: server}, blueRole); !kube.Transient(err) {
		t.Errorf("the error is %v", err)
	}
}
