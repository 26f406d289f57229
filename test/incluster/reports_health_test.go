package incluster_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/eks-upgrade/eks-upgrade/test/internal/long"
	"github.com/eks-upgrade/eks-upgrade/test/lab"
)

// https://github.com/aws/containers-roadmap/issues/2791
// A new EKS image had a containerd that could not create some containers. The first
// managed group's roll should be the last, and no redeploy should go green until the pods are back.
func TestReportAnImageThatBreaksContainersStopsAfterOneManagedGroup(t *testing.T) {
	long.Only(t)
	c := start(t, "nodegroups: {blue: {size: 1}, green: {size: 1}}")
	cart := service("cart", 2, "")
	cart.Pod.NodeSelector = map[string]string{"eks.amazonaws.com/nodegroup": "blue"}
	c.Deploy(t, cart)
	c.Settle(t)
	// The pods that run are not touched. Each later one waits.
	c.Get("rollout", "pause", "deployment/cart", "-n", "shop")
	c.Get("patch", "-n", "shop", c.Get("get", "replicasets", "-n", "shop", "-o", "name"), "-p",
		`{"spec": {"template": {"metadata": {"annotations": {"`+lab.WaitingAnnotation+`": "CreateContainerError"}}}}}`)
	when(c, "finished nodegroup blue", func() {
		eventually(t, c, "CreateContainerError CreateContainerError", "get", "pods", "-n", "shop", "-o", "jsonpath={..waiting.reason}")
	})

	const fails = `
upgrade: {Version: "1.33", Nodes: {Drain: {TimeoutMinutes: 2}}}
expect: {stack: UPDATE_ROLLBACK_COMPLETE, reason: [shop/cart, CreateContainerError], never: [nodegroup green], nodegroups: {blue: "1.33", green: "1.32"}}`
	c.Play(fails)
	c.Play(fails)

	c.Get("annotate", "pods", "-n", "shop", "--all", lab.WaitingAnnotation+"-")
	eventually(t, c, "true true", "get", "pods", "-n", "shop", "-o", "jsonpath={..containerStatuses[*].ready}")
	cameThrough(t, c.Judge(`{upgrade: {Version: "1.33"}, expect: {status: Complete, nodegroups: {green: "1.33"}}}`))
}

// https://github.com/aws/containers-roadmap/issues/1282
// EKS's PodEvictionFailure names a node, and leaves the user to find the pod. Here the PDB closes after
// preflight has passed. The failure should name that pod and that PDB, and no other.
func TestReportAPodEvictionFailureNamesThePodAndItsPDB(t *testing.T) {
	long.Only(t)
	c := start(t, "nodegroups: {web: {size: 1}}")
	c.Deploy(t, service("istiod", 1, ""), service("cart", 2, "1"))
	c.Settle(t)
	pod := c.Get("get", "pods", "-n", "shop", "-l", "app=istiod", "-o", "jsonpath={..metadata.name}")
	when(c, "nodegroup web", func() {
		c.Get("create", "pdb", "mesh", "-n", "shop", "--selector=app=istiod", "--min-available=1")
		c.Settle(t)
	})
	v := c.Judge(`
upgrade: {Version: "1.33"}
updates: [{of: nodegroup web, fail: PodEvictionFailure}]
expect: {stack: UPDATE_ROLLBACK_COMPLETE, reason: [PodEvictionFailure, ` + pod + `, shop/mesh]}`)
	if strings.Contains(v.Reason, "cart") {
		t.Errorf("the failure blames a workload whose PDB allows a disruption: %s", v.Reason)
	}
}

// https://github.com/SREGym/SREGym/issues/887
// A namespace begins to enforce Pod Security, which spares the pods that run and refuses their replacements.
// There is then no failing pod to see, only a missing one. At most one node's pods should be lost to that.
func TestReportPodsThatCannotBeCreatedAgainStopTheRoll(t *testing.T) {
	long.Only(t)
	c := start(t, "scalingGroups: {web: {size: 2}}")
	c.Deploy(t, withPodSpec(service("cart", 2, ""), func(spec *corev1.PodSpec) {
		spec.TopologySpreadConstraints = spreadOver(corev1.LabelHostname, "cart")
	}))
	c.Settle(t)
	c.Get("label", "namespace", "shop", "pod-security.kubernetes.io/enforce=restricted")
	c.Eventually(t, func(ctx context.Context) error {
		if _, err := c.Kubectl(ctx, "run", "probe", "-n", "shop", "--image=probe:1", "--dry-run=server"); err == nil {
			return errors.New("new pods are still admitted")
		}
		return nil
	})

	v := c.Judge(`
upgrade: {Version: "1.33", Nodes: {Surge: 1, Drain: {TimeoutMinutes: 2}}}
expect: {stack: UPDATE_ROLLBACK_COMPLETE, reason: [shop/cart, PodSecurity]}`)
	if len(v.Evictions) > 1 {
		t.Errorf("the second pod was evicted, though the first never came back: %v", v.Evictions)
	}
	didNoHarm(t, v)
}
