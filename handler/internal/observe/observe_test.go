package observe

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/addon"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/fake"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

const dnsVersion = "v1.11.4-eksbuild.2"

// fixture is the invocations of one request.
type fixture struct {
	t        *testing.T
	aws      *fake.AWS
	kube     *fake.Kubernetes
	clock    *fake.Clock
	dialed   []run.Connection
	observer Observer
}

// newFixture has the add-on coredns, the managed group web, and the Auto Scaling group batch with the node i-1.
func newFixture(t *testing.T, objects ...runtime.Object) *fixture {
	f := &fixture{t: t, aws: fake.NewAWS(), kube: fake.NewKubernetes(append(objects, fake.Node("i-1", 32, nil))...), clock: fake.NewClock()}
	catalog := addon.Catalog{}
	catalog.Add(cluster.CoreDNS, 32, dnsVersion, true)
	f.aws.Addons["coredns"] = addon.Addon{Version: dnsVersion, Status: types.AddonStatusActive, Catalog: catalog, Configuration: "password: hunter2"}
	f.aws.Groups["web"] = cluster.ManagedGroup{Version: 32, Status: types.NodegroupStatusActive}
	f.aws.Publish(32, "ami-00000032", "")
	f.aws.Publish(33, "ami-00000033", "")
	f.aws.Templates["lt-1"] = []string{"ami-00000032"}
	f.aws.AddScalingGroup("batch", cluster.Template{ID: "lt-1", Version: cluster.Latest}, "i-1")
	f.observer = Observer{AWS: f.aws.Clients(), Dial: f.dial, Cache: &Cache{}, Scope: spec.ScopeAll, Now: f.clock.Now, Log: fake.Log()}
	return f
}

func (f *fixture) dial(_ context.Context, connection run.Connection) (*kube.Client, error) {
	f.dialed = append(f.dialed, connection)
	return f.kube.Client, nil
}

func (f *fixture) observe() View {
	f.t.Helper()
	view, err := f.observer.Observe(f.t.Context(), f.aws.ControlPlane, Access{})
	fake.Must(f.t, err)
	return view
}

// expectCalls checks the objects of an operation's calls.
func (f *fixture) expectCalls(operation string, want ...string) {
	f.t.Helper()
	if got := f.aws.Calls(operation); !slices.Equal(got, want) {
		f.t.Errorf("%s was called for %q, want %q", operation, got, want)
	}
}

func TestAViewHasEveryPartOfTheCluster(t *testing.T) {
	view := newFixture(t, fake.Pool("spot")).observe()
	if a := view.Addon("coredns"); a.Version != dnsVersion || a.Catalog[32].Default != dnsVersion || a.Configuration == "" {
		t.Errorf("add-on %+v", a)
	}
	g := view.ScalingGroup("batch")
	if l := g.Launches[0]; l.Version != "1" || l.Image.Version != 32 || g.Instances[0].Node != view.Nodes[0] {
		t.Errorf("launch %+v, instance %+v", l, g.Instances[0])
	}
	if view.Group("web").Version != 32 || len(view.Pools) != 1 || view.Kube == nil || len(view.Cached) > 0 {
		t.Errorf("view %+v", view)
	}
}

func TestOnlyAddonsDependOnTheScope(t *testing.T) {
	for scope, addons := range map[spec.Scope][]string{spec.ScopeControlPlane: {"coredns", "kube-proxy"}, spec.ScopeNodes: nil} {
		f := newFixture(t, fake.Component(cluster.KubeProxy, "v1.32.0-eksbuild.1", 1))
		f.observer.Scope = scope
		view := f.observe()
		if !slices.Equal(view.AddonNames(), addons) || !slices.Equal(view.GroupNames(), []string{"web", "batch"}) {
			t.Errorf("Scope %s: add-ons %q, groups %q", scope, view.AddonNames(), view.GroupNames())
		}
	}
}

func TestWhatIsBeingDeletedIsLeftOut(t *testing.T) {
	f := newFixture(t)
	f.aws.Addons["coredns"] = addon.Addon{Status: types.AddonStatusDeleting}
	f.aws.Fail("DescribeNodegroup web", fake.ErrNotFound)
	if view := f.observe(); len(view.Addons)+len(view.Groups) > 0 {
		t.Errorf("add-ons %v, groups %v", view.Addons, view.Groups)
	}
}

func TestAFailedReadFailsTheView(t *testing.T) {
	for _, call := range []string{
		"ListAddons", "DescribeAddon", "DescribeAddonVersions", "ListNodegroups", "DescribeNodegroup",
		"DescribeAutoScalingGroups", "DescribeLaunchTemplateVersions", "DescribeInstances", "DescribeImages",
	} {
		f := newFixture(t)
		f.aws.Fail(call, fake.ErrThrottled)
		if _, err := f.observer.Observe(t.Context(), f.aws.ControlPlane, Access{}); !errors.Is(err, fake.ErrThrottled) {
			t.Errorf("%s: error %v", call, err)
		}
	}
}

func TestASharedLaunchTemplateIsReadOnce(t *testing.T) {
	f := newFixture(t)
	f.aws.Templates["lt-1"] = append(f.aws.Templates["lt-1"], "ami-00000033")
	f.aws.AddScalingGroup("same", cluster.Template{ID: "lt-1", Version: cluster.Latest})
	f.aws.AddScalingGroup("pinned", cluster.Template{ID: "lt-1", Version: "1"})
	view := f.observe()
	f.expectCalls("DescribeLaunchTemplateVersions", "lt-1", "lt-1") // $Latest, and version 1.
	for name, want := range map[string]minor.Version{"batch": 33, "same": 33, "pinned": 32} {
		if got := view.ScalingGroup(name).Launches[0].Image.Version; got != want {
			t.Errorf("group %s launches %s, want %s", name, got, want)
		}
	}
}

func TestAWorkloadCountsAsAnAddonOnlyIfNothingElseManagesIt(t *testing.T) {
	helm := fake.Component(cluster.KubeProxy, "v1.32.0-eksbuild.1", 1)
	helm.Annotations = map[string]string{"meta.helm.sh/release-name": "proxy"}
	for _, tt := range []struct {
		name     string
		workload runtime.Object
		want     []string
	}{
		{"EKS's own", fake.Component(cluster.KubeProxy, "v1.32.0-eksbuild.1", 1), []string{"coredns", "kube-proxy"}},
		{"Helm's", helm, []string{"coredns"}},
		{"an add-on's", fake.Component(cluster.CoreDNS, dnsVersion, 2), []string{"coredns"}},
	} {
		f := newFixture(t, tt.workload)
		view, err := f.observer.Refresh(t.Context(), f.observe(), nil)
		if err != nil || !slices.Equal(view.AddonNames(), tt.want) || view.Addons[0].SelfManaged {
			t.Errorf("%s: add-ons %+v, error %v", tt.name, view.Addons, err)
		}
	}
}

func TestWhenAWorkloadIsStillRollingOut(t *testing.T) {
	ready := &cluster.Node{Node: *fake.Node("i-1", 32, nil)}
	down := &cluster.Node{}
	for _, tt := range []struct {
		name      string
		component cluster.Component
		nodes     []*cluster.Node
		want      bool
	}{
		{"it has an old pod", cluster.Component{Replicas: 2, Outdated: 1}, []*cluster.Node{ready, down}, true},
		{"a DaemonSet's old pod may be on a node that is down", cluster.Component{DaemonSet: true, Replicas: 2, Outdated: 1}, []*cluster.Node{ready, down}, false},
		{"a DaemonSet has more old pods than that", cluster.Component{DaemonSet: true, Replicas: 2, Outdated: 2}, []*cluster.Node{ready, down}, true},
		{"one pod is not Ready", cluster.Component{Replicas: 2, Unavailable: 1}, []*cluster.Node{ready}, false},
		{"no pod is Ready", cluster.Component{Replicas: 2, Unavailable: 2}, []*cluster.Node{ready}, true},
		{"no node is either", cluster.Component{Replicas: 2, Unavailable: 2}, []*cluster.Node{down}, false},
		{"it is scaled to zero", cluster.Component{}, []*cluster.Node{ready}, false},
	} {
		if got := rollingOut(tt.component, tt.nodes); got != tt.want {
			t.Errorf("%s: %t", tt.name, got)
		}
	}
}

func TestTheControlPlanesVersionIsJudgedByTheState(t *testing.T) {
	for _, tt := range []struct {
		name string
		then func(*fixture)
		want minor.Version
	}{
		{"the old version shows again just after a hop", func(*fixture) {}, 33},
		{"it shows an hour later", func(f *fixture) { f.clock.Advance(time.Hour) }, 32},
		{"it is that of a new cluster", func(f *fixture) { f.aws.ControlPlane.CreatedAt = f.clock.Now() }, 32},
	} {
		f := newFixture(t)
		state := run.NewState()
		f.aws.ControlPlane.CreatedAt = f.clock.Now().Add(-time.Hour)
		state.SeeCluster(f.aws.ControlPlane.CreatedAt)
		state.SeeVersion(33, f.clock.Now())
		tt.then(f)
		if got, err := f.observer.ControlPlane(t.Context(), state); got.Version != tt.want || err != nil {
			t.Errorf("%s: version %s, error %v", tt.name, got.Version, err)
		}
	}
}
