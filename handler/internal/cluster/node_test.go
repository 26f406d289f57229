package cluster

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestANodeIsReadyOnlyOnceItsStartupTaintsAreGone(t *testing.T) {
	for _, test := range []struct {
		condition corev1.ConditionStatus
		taint     string
		want      bool
	}{
		{corev1.ConditionTrue, "gpu", true},
		{corev1.ConditionTrue, OutdatedTaint, true},
		{corev1.ConditionUnknown, "gpu", false},
		{corev1.ConditionTrue, "node.cilium.io/agent-not-ready", false},
		{corev1.ConditionTrue, "node.cloudprovider.kubernetes.io/uninitialized", false},
	} {
		n := &Node{}
		n.Status.Conditions = []corev1.NodeCondition{
			{Type: corev1.NodeDiskPressure, Status: corev1.ConditionTrue},
			{Type: corev1.NodeReady, Status: test.condition},
		}
		n.Spec.Taints = []corev1.Taint{{Key: test.taint}}
		if n.Ready() != test.want {
			t.Errorf("%+v gives the opposite", test)
		}
	}
}

func TestInstanceID(t *testing.T) {
	for providerID, want := range map[string]string{
		"aws:///us-east-1a/i-0abc":                 "i-0abc",
		"aws:///us-east-1a/0f/fargate-ip-10-0-0-1": "",
		"eks-hybrid:///us-east-1/shop/mi-0abc":     "",
		"":                                         "",
	} {
		n := &Node{}
		n.Spec.ProviderID = providerID
		if got := n.InstanceID(); got != want {
			t.Errorf("%q gives %q, want %q", providerID, got, want)
		}
	}
}

func TestANodeIsDrainingOnlyWhileItIsCordonedAndMarked(t *testing.T) {
	const begun = `{"format":1,"draining":"2026-06-01T09:00:00Z"}`
	for _, test := range []struct {
		note           string
		cordoned, want bool
	}{
		{begun, true, true},
		{begun, false, false},
		{`{"format":1,"cordoned":true}`, true, false},
		{"", true, false},
	} {
		n := annotated(test.note)
		n.Spec.Unschedulable = test.cordoned
		if n.Draining() != test.want {
			t.Errorf("%+v gives the opposite", test)
		}
	}
}
