package step

import (
	"errors"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/fake"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

const oldRole = "arn:aws:iam::111122223333:role/blue"

// withRole has a pair whose old group is deleted, and whose role still has access in both ways.
func withRole(t *testing.T) *fixture {
	f := newFixture(t, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "aws-auth"},
		Data:       map[string]string{"mapRoles": "- rolearn: " + oldRole + "\n  groups: [system:nodes]\n"},
	})
	f.aws.ControlPlane.Authentication = types.AuthenticationModeApiAndConfigMap
	f.aws.AccessEntries[oldRole] = "EC2_LINUX"
	f.properties.Nodes.BlueGreen = []spec.Pair{{Old: "blue", New: "green", RemoveRole: oldRole}}
	return f
}

func TestARoleLosesItsAccessUnlessItIsInUse(t *testing.T) {
	for _, tt := range []struct {
		mode                  types.AuthenticationMode
		inUse                 bool
		keepsEntry, keepsAuth bool
	}{
		{mode: types.AuthenticationModeApiAndConfigMap},
		{mode: types.AuthenticationModeApi, keepsAuth: true},
		{mode: types.AuthenticationModeConfigMap, keepsEntry: true},
		{mode: types.AuthenticationModeApiAndConfigMap, inUse: true, keepsEntry: true, keepsAuth: true},
	} {
		f := withRole(t)
		f.aws.ControlPlane.Authentication = tt.mode
		if tt.inUse {
			f.aws.Groups["green"] = cluster.ManagedGroup{Version: 32, Role: oldRole}
		}
		f.expect(run.ForNextStep)
		f.expectNoSteps()

		auth, err := f.kube.Client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(t.Context(), "aws-auth", metav1.GetOptions{})
		fake.Must(t, err)
		hasEntry := f.aws.AccessEntries[oldRole] != ""
		inAuth := strings.Contains(auth.Data["mapRoles"], oldRole)
		noted := len(f.record.Run.Notes) > 0
		if hasEntry != tt.keepsEntry || inAuth != tt.keepsAuth || noted != tt.inUse {
			t.Errorf("%+v: access entry %t, in aws-auth %t, notes %q", tt, hasEntry, inAuth, f.record.Run.Notes)
		}
	}
}

func TestAFailedRemovalStaysInThePlan(t *testing.T) {
	f := withRole(t)
	f.aws.Fail("DeleteAccessEntry", fake.ErrThrottled)
	if _, err := f.reconcile(); !errors.Is(err, fake.ErrThrottled) {
		t.Fatalf("error %v", err)
	}
	f.aws.Fail("DeleteAccessEntry", nil)
	f.expect(run.ForNextStep)
}
