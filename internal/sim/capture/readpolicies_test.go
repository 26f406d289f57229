package capture

import (
	"testing"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestTheOldNumbersOfAFailedBudgetAreNotKept(t *testing.T) {
	from := &policyv1.PodDisruptionBudget{Status: policyv1.PodDisruptionBudgetStatus{ExpectedPods: 3, DesiredHealthy: 2}}
	if b := newBudget(from); b.SyncFailed || b.DesiredHealthy == nil {
		t.Errorf("got %+v for one that is counted", b)
	}
	from.Status.Conditions = []metav1.Condition{{Type: policyv1.DisruptionAllowedCondition, Reason: policyv1.SyncFailedReason}}
	if b := newBudget(from); !b.SyncFailed || b.DesiredHealthy != nil {
		t.Errorf("got %+v for one that failed", b)
	}
}
