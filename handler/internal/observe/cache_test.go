package observe

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/addon"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/fake"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
)

var (
	coreDNS = plan.Object{Kind: plan.Addon, Name: "coredns"}
	web     = plan.Object{Kind: plan.ManagedGroup, Name: "web"}
	batch   = plan.Object{Kind: plan.ScalingGroup, Name: "batch"}
)

// large adds so many managed groups that the cache is worth storing.
func (f *fixture) large() *fixture {
	for i := range worthStoring + 1 {
		f.aws.Groups[fmt.Sprintf("other-%02d", i)] = f.aws.Groups["web"]
	}
	return f
}

// nextInvocation takes the cache through JSON, as the table does, and returns that.
func (f *fixture) nextInvocation(attempt int) string {
	f.t.Helper()
	stored := f.observer.Cache.ToStore()
	if stored == nil {
		f.t.Fatal("there is nothing to store")
	}
	text, err := json.Marshal(stored)
	fake.Must(f.t, err)
	var loaded Stored
	fake.Must(f.t, json.Unmarshal(text, &loaded))
	f.observer.Cache = &Cache{Attempt: attempt, Load: func() Stored { return loaded }}
	f.aws.ForgetCalls()
	return string(text)
}

// observed is a large cluster in the invocation after one that read it all.
func (f *fixture) observed() *fixture {
	f.large().observe()
	f.nextInvocation(1)
	return f
}

func (f *fixture) observeChanges(changing ...plan.Object) View {
	f.t.Helper()
	view, err := f.observer.ObserveChanges(f.t.Context(), f.aws.ControlPlane, Access{}, changing)
	fake.Must(f.t, err)
	return view
}

func TestARetryKeepsWhatWasReadBeforeTheThrottling(t *testing.T) {
	f := newFixture(t).large()
	f.aws.Fail("DescribeLaunchTemplateVersions", fake.ErrThrottled)
	if _, err := f.observer.Observe(t.Context(), f.aws.ControlPlane, Access{}); !errors.Is(err, fake.ErrThrottled) {
		t.Fatalf("error %v", err)
	}
	f.aws.Fail("DescribeLaunchTemplateVersions", nil)
	f.nextInvocation(0)

	view := f.observe()
	f.expectCalls("DescribeNodegroup")
	f.expectCalls("DescribeAddonVersions")
	f.expectCalls("DescribeLaunchTemplateVersions", "lt-1")
	if len(view.Groups) != len(f.aws.Groups) || view.Addon("coredns").Configuration == "" {
		t.Errorf("%d groups, add-on %+v", len(view.Groups), view.Addon("coredns"))
	}
}

func TestEachThrottledAttemptGetsFurther(t *testing.T) {
	f := newFixture(t).large()
	for i := range 30 {
		id := fmt.Sprintf("lt-more-%02d", i)
		f.aws.Templates[id] = []string{"ami-00000032"}
		f.aws.AddScalingGroup(id, cluster.Template{ID: id, Version: cluster.Default})
	}
	f.aws.Fail("DescribeLaunchTemplateVersions lt-more-20", fake.ErrThrottled)
	if _, err := f.observer.Observe(t.Context(), f.aws.ControlPlane, Access{}); !errors.Is(err, fake.ErrThrottled) {
		t.Fatalf("error %v", err)
	}
	calls := len(f.aws.Calls("DescribeLaunchTemplateVersions"))
	f.aws.Fail("DescribeLaunchTemplateVersions lt-more-20", nil)
	f.nextInvocation(0)

	f.observe()
	calls += len(f.aws.Calls("DescribeLaunchTemplateVersions"))
	if want := len(f.aws.Templates) + 1; calls != want {
		t.Errorf("%d calls, want one for each template and the throttled one: %d", calls, want)
	}
}

func TestANewAttemptReadsAllButTheCatalogsAgain(t *testing.T) {
	f := newFixture(t).observed()
	view := f.observe()
	if len(view.Cached) > 0 || len(f.aws.Calls("DescribeNodegroup")) != len(f.aws.Groups) {
		t.Errorf("cached %v, calls %q", view.Cached, f.aws.Calls("DescribeNodegroup"))
	}
	f.expectCalls("DescribeLaunchTemplateVersions", "lt-1")
	f.expectCalls("DescribeAddonVersions")
	if catalog := view.Addon("coredns").Catalog; !reflect.DeepEqual(catalog, f.aws.Addons["coredns"].Catalog) {
		t.Errorf("catalog %v", catalog)
	}
}

func TestOnlyTheNamedObjectsAreReadAgain(t *testing.T) {
	for name, read := range map[string]func(*fixture, plan.Object) View{
		"ObserveChanges": func(f *fixture, object plan.Object) View { return f.observeChanges(object) },
		"Refresh": func(f *fixture, object plan.Object) View {
			view, err := f.observer.Refresh(f.t.Context(), f.observeChanges(), []plan.Object{object})
			fake.Must(f.t, err)
			return view
		},
	} {
		for _, object := range []plan.Object{coreDNS, web, batch} {
			t.Run(name+" of "+object.String(), func(t *testing.T) {
				f := newFixture(t).observed()
				f.aws.Addons["coredns"] = addon.Addon{Version: "v2.0.0"}
				f.aws.Groups["web"] = cluster.ManagedGroup{Version: 33}
				f.aws.Templates["lt-1"] = append(f.aws.Templates["lt-1"], "ami-00000033")

				view := read(f, object)
				for other, isNew := range map[plan.Object]bool{
					coreDNS: view.Addon("coredns").Version == "v2.0.0",
					web:     view.Group("web").Version == 33,
					batch:   view.ScalingGroup("batch").Launches[0].Image.Version == 33,
				} {
					if isNew != (other == object) || slices.Contains(view.Cached, other) == isNew {
						t.Errorf("%s is new: %t; cached: %t", other, isNew, slices.Contains(view.Cached, other))
					}
				}
			})
		}
	}
}

func TestRefreshUpdatesEveryGroupThatSharesTheLaunchTemplate(t *testing.T) {
	f := newFixture(t)
	f.aws.AddScalingGroup("same", cluster.Template{ID: "lt-1", Version: cluster.Latest})
	f.observed()
	f.aws.Templates["lt-1"] = append(f.aws.Templates["lt-1"], "ami-00000033")
	view, err := f.observer.Refresh(t.Context(), f.observeChanges(), []plan.Object{batch})
	fake.Must(t, err)
	if l := view.ScalingGroup("same").Launches[0]; l.Image.Version != 33 {
		t.Errorf("the other group launches %+v", l)
	}
	f.expectCalls("DescribeLaunchTemplateVersions", "lt-1")
}

func TestALaunchTemplateVersionIsReadAgainOnlyIfItCanChange(t *testing.T) {
	for _, tt := range []struct {
		ref, imageID string
		calls        []string
	}{
		{"1", "ami-00000032", nil},
		{"1", "resolve:ssm:/images/web", []string{"lt-1"}},
		{cluster.Default, "ami-00000032", []string{"lt-1"}},
	} {
		t.Run(tt.ref+" with "+tt.imageID, func(t *testing.T) {
			f := newFixture(t)
			f.aws.Parameters["/images/web"] = "ami-00000032"
			f.aws.Templates["lt-1"] = []string{tt.imageID}
			f.aws.Scaling["batch"].LaunchTemplate.Version = &tt.ref
			view := f.observed().observeChanges(batch)
			f.expectCalls("DescribeLaunchTemplateVersions", tt.calls...)
			if slices.Contains(view.Cached, batch) {
				t.Error("the group counts as cached")
			}
		})
	}
}

func TestTheListsAreNeverCached(t *testing.T) {
	f := newFixture(t).observed()
	f.aws.Groups["new"] = f.aws.Groups["web"]
	delete(f.aws.Groups, "web")
	view := f.observeChanges()
	if view.Group("new").Name == "" || view.Group("web").Name != "" {
		t.Errorf("groups %q", view.GroupNames())
	}
	f.expectCalls("DescribeNodegroup", "new")
}

func TestWhatEKSIsWorkingOnIsReadAgain(t *testing.T) {
	f := newFixture(t).large()
	f.aws.Addons["coredns"] = addon.Addon{Status: types.AddonStatusUpdating}
	f.aws.Groups["web"] = cluster.ManagedGroup{Version: 32, Status: types.NodegroupStatusUpdating}
	f.observe()
	f.nextInvocation(1)
	f.observeChanges()
	f.expectCalls("DescribeAddon", "coredns")
	f.expectCalls("DescribeNodegroup", "web")
}

func TestAnAddonsConfigurationIsNeverStored(t *testing.T) {
	f := newFixture(t).large()
	f.observe()
	if stored := f.nextInvocation(1); strings.Contains(stored, "hunter2") {
		t.Errorf("stored %s", stored)
	}
}

func TestACacheIsStoredOnlyIfThatSavesCalls(t *testing.T) {
	small := newFixture(t)
	small.observe()
	unchanged := newFixture(t).observed()
	unchanged.observeChanges()
	for name, f := range map[string]*fixture{"small": small, "unchanged": unchanged} {
		if f.observer.Cache.ToStore() != nil {
			t.Errorf("the %s cache is stored", name)
		}
	}
}

func TestAnInvocationReadsAnObjectOnceUntilTheCacheExpires(t *testing.T) {
	f := newFixture(t)
	f.observe()
	f.observe()
	f.expectCalls("DescribeNodegroup", "web")
	f.observer.Cache.Expire()
	f.observe()
	f.expectCalls("DescribeNodegroup", "web", "web")
	f.expectCalls("DescribeLaunchTemplateVersions", "lt-1", "lt-1")
}
