package plan_test

import (
	"testing"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/asg"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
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
	blue := &asg.Group{Name: "blue", Instances: []*asg.Instance{{Standby: true, Node: &kube.Node{}}}}
	in := plan.Input{Properties: properties, Snapshot: plan.Snapshot{Scaling: []*asg.Group{blue}}}
	if set := plan.GroupSet(in.NodeSets(), "blue"); set.Name != "blue" || set.Size != 0 || len(set.Nodes) != 0 {
		t.Errorf("%+v", set)
	}
}
