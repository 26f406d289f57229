package incluster_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/eks-upgrade/eks-upgrade/test/internal/incluster"
	"github.com/eks-upgrade/eks-upgrade/test/internal/long"
	"github.com/eks-upgrade/eks-upgrade/test/lab"
)

// Six replicas are spread strictly over three zones, under a budget of one. A pod can only move to a
// new node in its own zone, so the node to drain is one whose zone has a new node.
func TestAWorkloadSpreadOverZonesIsRolled(t *testing.T) {
	long.Only(t)
	c := start(t, "scalingGroups: {web: {size: 3}}")
	objects := service("cart", 6, "1").Objects()
	d := objects[len(objects)-1].(*appsv1.Deployment)
	d.Spec.Template.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
		MaxSkew: 1, TopologyKey: corev1.LabelTopologyZone, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: d.Spec.Selector,
	}}
	c.Deploy(t, lab.Objects(objects))
	c.Settle(t)
	watcher := c.Watch(t, incluster.Handler)
	c.Play(`{upgrade: {Version: "1.33"}, expect: {status: Complete, count: {launched web: 3}, scalingGroups: {web: 1.33 size 3 max 6}}}`)
	watcher.AssertClean(t)
}
