package plan_test

import (
	"testing"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

func TestAMoveNeitherDrainsNorWaitsForAnInstanceInStandby(t *testing.T) {
	properties, err := spec.Parse(spec.Document{
		"ClusterName": "shop", "Version": "1.33", "Nodes": map[string]any{"BlueGreen": []any{map[string]any{"Old": "blue", "New": "green"}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	blue := &cluster.ScalingGroup{Name: "blue", Instances: []*cluster.Instance{{Standby: true, Node: &cluster.Node{}}}}
	in := plan.Input{Properties: properties, Snapshot: cluster.Snapshot{Scaling: []*cluster.ScalingGroup{blue}}}
	if set := plan.GroupSet(in.NodeSets(), "blue"); set.Name != "blue" || set.Size != 0 || len(set.Nodes) != 0 {
		t.Errorf("%+v", set)
	}
}
