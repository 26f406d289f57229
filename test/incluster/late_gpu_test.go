package incluster_test

import (
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/test/internal/long"
	"github.com/eks-upgrade/eks-upgrade/test/lab"
)

// A GPU node is Ready five minutes before its device plugin announces the GPU. That is well within
// JoinTimeoutMinutes, so the roll should wait for it, not buy more nodes that are just as late.
func TestANodeWhoseGPUComesLateIsWaitedFor(t *testing.T) {
	long.Only(t)
	c := start(t, "scalingGroups: {gpu: {size: 1, max: 2}}")
	announced := map[string]bool{}
	announce := func() { // For the oldest node that has none.
		for _, node := range strings.Fields(c.Get("get", "nodes", "--sort-by=.metadata.creationTimestamp", "-o", "name")) {
			if !announced[node] {
				announced[node] = true
				c.Get("patch", node, "--subresource=status", "-p", `{"status":{"capacity":{"example.com/gpu":"1"},"allocatable":{"example.com/gpu":"1"}}}`)
				return
			}
		}
	}
	announce()
	objects := lab.Deployment{Name: "model", Replicas: 1}.Objects()
	objects[0].(*appsv1.Deployment).Spec.Template.Spec.Containers[0].Resources.Limits = corev1.ResourceList{"example.com/gpu": resource.MustParse("1")}
	c.Deploy(t, lab.Objects(objects))
	c.Settle(t)
	c.Journal.Watch(func(e journal.Entry) {
		if strings.HasPrefix(e.Line(), "launched gpu") {
			c.Clock.After(6*time.Minute, announce)
		}
	})
	c.Pace = 60
	c.Play(`{upgrade: {Version: "1.33", Nodes: {Surge: 1}}, expect: {status: Complete, count: {launched gpu: 1}}}`)
}
