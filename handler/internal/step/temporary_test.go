package step

import (
	"testing"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/fake"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube/component"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

func TestOldNodesOfLaterStagesAreTaintedToo(t *testing.T) {
	f := withScalingGroup(t,
		fake.Node("i-managed", 31, map[string]string{fake.GroupLabel: "blue"}),
		fake.Node("i-of-pool", 31, map[string]string{fake.PoolLabel: "spot"}), fake.Pool("spot"))
	f.aws.Groups["blue"] = cluster.ManagedGroup{Version: 31, Size: 1}
	f.properties.Nodes.BlueGreen = []spec.Pair{{Old: "blue", New: "web"}}
	f.properties.KubernetesRelay = "relay"
	fake.Must(t, f.prepare())

	f.same("tainted", f.kube.NodesThat(t, (*cluster.Node).Outdated), "i-managed", "i-old")
	f.same("closed to pods", f.kube.NodesThat(t, closedToPods))
	f.crash()
	if marked := f.state.Marked; marked == nil || marked.Endpoint != fake.Endpoint || marked.Relay != "relay" {
		t.Errorf("Marked is %+v", marked)
	}
}

func TestClusterAutoscalerIsKeptOutOfARoll(t *testing.T) {
	for _, tt := range []struct {
		choice    spec.Choice
		replicas  int32
		annotated []string
	}{
		{"Pause", 0, nil},
		{spec.Shield, 2, []string{"i-new", "i-old"}},
	} {
		t.Run(string(tt.choice), func(t *testing.T) {
			f := withScalingGroup(t, fake.Component(cluster.Autoscaler, "v1.32.0", 2))
			f.properties.Nodes.Autoscaler = tt.choice
			f.surge()
			f.expect("", "i-old")
			if got := f.component().Replicas; got != tt.replicas {
				t.Errorf("%d replicas", got)
			}
			annotated := func(n *cluster.Node) bool { return n.Annotations[cluster.ScaleDownDisabled] != "" }
			f.same("scale-down disabled", f.kube.NodesThat(t, annotated), tt.annotated...)
		})
	}
}

func TestAStageWithoutDrainsRestoresTheAutoscalerIfItIsInScope(t *testing.T) {
	for scope, want := range map[spec.Scope]int32{spec.ScopeAll: 2, spec.ScopeControlPlane: 0} {
		f := newFixture(t, fake.Component(cluster.Autoscaler, "v1.32.0", 2)).withHop()
		f.properties.Scope = scope
		fake.Must(t, component.Scale(t.Context(), f.kube.Client, f.component(), 0))
		fake.Must(t, f.prepare())
		if got := f.component().Replicas; got != want {
			t.Errorf("Scope %s: %d replicas, want %d", scope, got, want)
		}
	}
}

func TestCoreDNSHasOneMoreReplicaFromTheFirstDrain(t *testing.T) {
	f := withScalingGroup(t, fake.Component(cluster.CoreDNS, newDNS, 2))
	f.aws.Catalogs[cluster.CoreDNS] = dnsCatalog()
	f.surge()
	if got := f.component().Replicas; got != 2 {
		t.Errorf("%d replicas before the drain", got)
	}
	f.deletePod("cart") // The fake cannot evict.
	for range 2 {
		result := f.expect("", "i-old")
		_, err := f.in.Drain(t.Context(), result.Drain, time.Time{}) // The deadline allows one pass.
		fake.Must(t, err)
		if got := f.component().Replicas; got != 3 {
			t.Errorf("%d replicas", got)
		}
	}
	f.same("draining", f.kube.NodesThat(t, (*cluster.Node).Draining), "i-old")
}
