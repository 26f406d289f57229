package plan_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

// kubelets makes a node of the group "apps" for each version. One that ends in "?" is not Ready.
func kubelets(versions string) (nodes []*cluster.Node) {
	for text := range strings.FieldsSeq(versions) {
		version, notReady := strings.CutSuffix(text, "?")
		n := &cluster.Node{}
		n.Labels = map[string]string{"eks.amazonaws.com/nodegroup": "apps"}
		n.Status.NodeInfo.KubeletVersion = version
		if !notReady {
			n.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
		}
		nodes = append(nodes, n)
	}
	return nodes
}

func managedInput(live, reported minor.Version, custom bool, nodes string) plan.Input {
	g := group("apps", reported)
	g.Template = cluster.Template{ID: "lt-1", Version: "2"}
	if custom {
		g.AMIType = "CUSTOM"
	}
	return plan.Input{
		Snapshot: cluster.Snapshot{
			Cluster:    cluster.ControlPlane{Version: live},
			Groups:     []cluster.ManagedGroup{g},
			Kubernetes: cluster.Kubernetes{Nodes: kubelets(nodes)},
		},
		Targets: plan.Targets{}.Clone(),
	}
}

func TestAManagedGroupsVersionIsItsKubelets(t *testing.T) {
	for name, c := range map[string]struct {
		custom bool
		nodes  string
		rolled *plan.ManagedTarget
		want   string
	}{
		"a custom AMI with an old kubelet": {custom: true, nodes: "v1.32.1 v1.32.1", want: "1.32 1.32"},
		"half-way through a roll":          {custom: true, nodes: "v1.32.1 v1.33.0", want: "1.32 1.33"},
		"a terminated instance's Node":     {custom: true, nodes: "v1.32.1? v1.33.0", want: "1.33 1.33"},
		"an EKS image with an old node":    {nodes: "v1.32.1", want: "1.32 1.33"},
		"no access":                        {custom: true, want: "1.33 1.33"},
		"no access, after a downgrade":     {custom: true, rolled: &plan.ManagedTarget{Version: 32, ImageID: "ami-1", TemplateVersion: "2", Done: true}, want: "1.32 1.32"},
		"no access, and moved since":       {custom: true, rolled: &plan.ManagedTarget{Version: 32, ImageID: "ami-1", TemplateVersion: "1", Done: true}, want: "1.33 1.33"},
	} {
		in := managedInput(33, 33, c.custom, c.nodes)
		if c.rolled != nil {
			in.Targets.Version = 32
			in.Targets.Groups["apps@1.32"] = c.rolled
			in.Targets = in.Targets.For(properties(t, `{"Version": "1.32", "NodeRefresh": "x"}`), 32)
		}
		set := plan.GroupSet(in.NodeSets(), "apps")
		if got := fmt.Sprint(set.Lowest, " ", set.Highest); got != c.want {
			t.Errorf("%s: it runs %s, want %s", name, got, c.want)
		}
	}
}

func TestTheControlPlaneDoesNotMoveAwayFromKubeletsThatARollLeftBehind(t *testing.T) {
	for name, c := range map[string]struct {
		goal    string
		rolled  minor.Version
		nodes   string
		blocked bool
	}{
		"up, three minors behind": {"1.34", 33, "v1.30.0", true},
		"up, two minors behind":   {"1.34", 33, "v1.31.0", false},
		"down, still newer":       {"1.32", 32, "v1.33.0", true},
		"down, rolled":            {"1.32", 32, "v1.32.0", false},
	} {
		in := managedInput(33, 33, true, c.nodes)
		in.Properties = properties(t, fmt.Sprintf(`{"Version": %q}`, c.goal))
		in.Work = spec.Work{Upgrade: c.rolled == 33, Downgrade: c.rolled == 32}
		in.Targets.Groups[plan.Key("apps", c.rolled)] = &plan.ManagedTarget{Version: c.rolled, ImageID: "ami-1", Done: true}
		if found := plan.Build(in).Findings; found.Blocks(finding.KubeletSkew) != c.blocked {
			t.Errorf("%s: %v", name, found)
		}
	}
}
