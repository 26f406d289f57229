package live

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/autoscaling"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/ec2"
)

func TestANewNodeLacksALabelThatWasSetByHand(t *testing.T) {
	const instanceType = corev1.LabelInstanceTypeStable
	n := newNodes()
	for name, labels := range map[string]map[string]string{
		"a": {instanceType: "m5.xlarge", "pool": "apps", "licensed": "true"},
		"b": {instanceType: "m5.xlarge", "pool": "apps"},
		"c": {instanceType: "g5.xlarge", "pool": "apps", "gpu": "true"},
	} {
		n.group[name] = "apps"
		n.addModel(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}})
	}
	instance := autoscaling.Node{Instance: &ec2.Instance{Group: "apps"}}
	counts := map[string]int{}
	for range 3 {
		for key := range n.object(instance, nil).Labels {
			counts[key]++
		}
	}
	if counts["pool"] != 3 || counts["gpu"] != 1 || counts["licensed"] != 0 {
		t.Errorf("three new nodes have these labels: %v", counts)
	}
}
