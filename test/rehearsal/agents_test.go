package rehearsal_test

import (
	"encoding/json"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/capture"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/manifest"
)

// The sample's CoreDNS runs on Fargate, its managed groups have Cilium's taint, and a quota holds a Deployment back.
func TestWhatFargateAndAgentsDoIsPlayed(t *testing.T) {
	onlyLong(t)
	var c capture.Capture
	must(t, json.Unmarshal([]byte(read(t, sample(t))), &c))
	for i := range c.Nodegroups {
		c.Nodegroups[i].Taints = []corev1.Taint{{Key: "node.cilium.io/agent-not-ready", Value: "true", Effect: corev1.TaintEffectNoExecute}}
	}
	k := c.Kubernetes
	named := func(name string) *capture.Workload {
		return &k.Workloads[slices.IndexFunc(k.Workloads, func(w capture.Workload) bool { return w.Name == name })]
	}
	dns := named("coredns")
	dns.Template.NodeSelector = nil
	for i, pod := range dns.Pods {
		dns.Pods[i].Node = "fargate-" + pod.Name
		k.Nodes = append(k.Nodes, capture.Node{
			Meta:        capture.Meta{Name: dns.Pods[i].Node, Labels: map[string]string{manifest.ComputeType: manifest.Fargate}},
			Kubelet:     "v1.34.0",
			Allocatable: corev1.ResourceList{corev1.ResourcePods: resource.MustParse("1")},
			Taints:      []corev1.Taint{{Key: manifest.ComputeType, Value: manifest.Fargate, Effect: corev1.TaintEffectNoSchedule}},
		})
	}
	heldBack := named("thumbnails")
	heldBack.Pods = nil
	heldBack.Template.PriorityClass = "idle"
	named("search").Template.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("2")}
	content, err := c.Encode()
	must(t, err)

	change := save(t, "upgrade.yaml", "Version: '1.35'\nNodes: {Fargate: Evict, MaxUnavailable: 50%}")
	r := rehearse(t, passed, save(t, "agents.json", string(content)), "--file", change, "--lab", labDir(t))
	if w := workload(t, r.Upgrade, "coredns"); r.Upgrade.Status != "Complete" || w.Moves < w.Replicas || w.FewestReady == 0 {
		t.Errorf("got %s (%s), and %+v", r.Upgrade.Status, r.Upgrade.Message, w)
	}
}
