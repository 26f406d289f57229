package drain

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
)

// nodeWithRoom has 4 CPUs and room for 3 pods. Its zone is its name.
func nodeWithRoom(name string) *cluster.Node {
	n := readyNode(name)
	n.Labels = map[string]string{corev1.LabelTopologyZone: name}
	n.Status.Allocatable = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("4"), corev1.ResourcePods: resource.MustParse("3")}
	return n
}

func requests(name corev1.ResourceName, quantity string) podOption {
	resources := corev1.ResourceRequirements{Requests: corev1.ResourceList{name: resource.MustParse(quantity)}}
	return func(p *corev1.Pod) { p.Spec.Containers = []corev1.Container{{Resources: resources}} }
}

func cpu(quantity string) podOption { return requests(corev1.ResourceCPU, quantity) }

func TestWhetherAPodFitsOnTheOtherNode(t *testing.T) {
	type pod = []podOption
	taint := func(key string, effect corev1.TaintEffect) func(_, to *cluster.Node) {
		return func(_, to *cluster.Node) { to.Spec.Taints = []corev1.Taint{{Key: key, Effect: effect}} }
	}
	selects := func(zone string) podOption {
		return func(p *corev1.Pod) { p.Spec.NodeSelector = map[string]string{corev1.LabelTopologyZone: zone} }
	}
	attach := func(from, _ *cluster.Node) { from.Status.VolumesAttached = []corev1.AttachedVolume{{Name: "data"}} }
	for name, test := range map[string]struct {
		pod pod
		// there are the pods that the other node has already.
		there []pod
		nodes func(from, to *cluster.Node)
		fits  bool
	}{
		"exactly":                         {pod: pod{cpu("1500m")}, there: []pod{{cpu("2500m")}}, fits: true},
		"too little CPU":                  {pod: pod{cpu("1501m")}, there: []pod{{cpu("2500m"), daemon}}},
		"a finished pod uses none":        {pod: pod{cpu("4")}, there: []pod{{cpu("4"), finished}}, fits: true},
		"no GPU":                          {pod: pod{requests("nvidia.com/gpu", "1")}},
		"too many pods":                   {there: []pod{{}, {}, {}}},
		"a bare pod needs no room":        {pod: pod{cpu("9"), bare}, fits: true},
		"a terminating pod needs no room": {pod: pod{cpu("9"), terminating}, fits: true},
		"a DaemonSet's needs no room":     {pod: pod{cpu("9"), daemon}, fits: true},
		"not Ready":                       {nodes: func(_, to *cluster.Node) { to.Status.Conditions = nil }},
		"cordoned":                        {nodes: func(_, to *cluster.Node) { to.Spec.Unschedulable = true }},
		"outdated":                        {nodes: taint(cluster.OutdatedTaint, corev1.TaintEffectPreferNoSchedule)},
		"a taint":                         {nodes: taint("gpu", corev1.TaintEffectNoSchedule)},
		"a taint that it tolerates":       {pod: pod{toleratesAll}, nodes: taint("gpu", corev1.TaintEffectNoExecute), fits: true},
		"a taint that is a preference":    {nodes: taint("gpu", corev1.TaintEffectPreferNoSchedule), fits: true},
		"selected":                        {pod: pod{selects("b")}, fits: true},
		"not selected":                    {pod: pod{selects("a")}},
		"a file system in another zone":   {pod: pod{claim("data")}, fits: true},
		"a block volume in another zone":  {pod: pod{claim("data")}, nodes: attach},
		"beside another pod's volume":     {nodes: attach, fits: true},
		"a block volume in the same zone": {
			pod: pod{claim("data")},
			nodes: func(from, to *cluster.Node) {
				attach(from, to)
				to.Labels = from.Labels
			},
			fits: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			from, to := nodeWithRoom("a"), nodeWithRoom("b")
			if test.nodes != nil {
				test.nodes(from, to)
			}
			pods := []*corev1.Pod{readyPod("cart-1", "a", test.pod...)}
			for _, options := range test.there {
				pods = append(pods, readyPod("other", "b", options...))
			}
			unschedulable := layoutOf(pods...).Room([]*cluster.Node{from, to}).Reserve(from)
			if fits := unschedulable == nil; fits != test.fits {
				t.Errorf("fits: %t, want %t", fits, test.fits)
			}
		})
	}
}

func TestRoomIsReservedForAllOfANodesPodsOrForNone(t *testing.T) {
	room := layoutOf(
		readyPod("cart-1", "a", cpu("2")), readyPod("cart-2", "a", cpu("1500m")), readyPod("cart-3", "a", cpu("1")),
		readyPod("search-1", "b", cpu("4")),
		readyPod("mail-1", "c", cpu("1")),
	).Room([]*cluster.Node{nodeWithRoom("new")})
	for _, step := range []struct{ from, wantUnschedulable string }{{"a", "cart-3"}, {"b", ""}, {"c", "mail-1"}} {
		got := ""
		if p := room.Reserve(readyNode(step.from)); p != nil {
			got = p.Name
		}
		if got != step.wantUnschedulable {
			t.Errorf("from %s, %q is unschedulable, want %q", step.from, got, step.wantUnschedulable)
		}
	}
}

func TestTheLargestPodIsPlacedFirst(t *testing.T) {
	room := layoutOf(
		readyPod("small-1", "a", cpu("1")),
		readyPod("large-1", "a", cpu("4")),
		readyPod("other-1", "c", cpu("3")),
	).Room([]*cluster.Node{nodeWithRoom("b"), nodeWithRoom("c")})
	if p := room.Reserve(readyNode("a")); p != nil {
		t.Errorf("%s is unschedulable", p)
	}
}
