package preflight_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/preflight"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

func TestAHealthyClusterHasOnlyInformation(t *testing.T) {
	result, err := newWorld(t).run(t)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range result.Findings {
		if f.Severity != finding.Info {
			t.Errorf("%s: %s", f.Severity, f)
		}
	}
}

func TestUncheckedLeavesOutWhatNeedsKubernetes(t *testing.T) {
	w := newWorld(t)
	w.NoAccess = "no route"
	w.aws.fail["ListInsights"] = errDenied
	result, err := w.run(t)
	if err != nil || len(result.WithoutKubernetes) == 0 {
		t.Fatalf("got %v, %v", result, err)
	}
	if got := result.Unchecked(); !slices.Equal(got, []string{"upgrade insights"}) {
		t.Errorf("unchecked: %q", got)
	}
}

func TestWhoseAccessIsJudged(t *testing.T) {
	const entry = "Entry: {Type: AWS::EKS::AccessEntry, Properties: {ClusterName: prod}}\nUpgrade: {DependsOn: Entry, "
	working := &preflight.HandlerAccess{Recorded: true}
	lockedOut := &preflight.HandlerAccess{Recorded: true, NoAccess: "denied", Fix: "give access"}
	for name, tc := range map[string]struct {
		handler                             *preflight.HandlerAccess
		readOnly, noAccess, onlyEKS, create bool
		want                                []finding.Severity
	}{
		"a caller with every permission":           {},
		"a read-only caller":                       {readOnly: true, want: []finding.Severity{finding.Blocker}},
		"a locked-out caller":                      {noAccess: true, want: []finding.Severity{finding.Blocker}},
		"a locked-out caller that needs no access": {noAccess: true, onlyEKS: true, want: []finding.Severity{finding.Warning}},
		"a read-only caller of a preview":          {handler: working, readOnly: true, want: []finding.Severity{finding.Info}},
		"a locked-out caller of a preview":         {handler: working, noAccess: true, want: []finding.Severity{finding.NotChecked, finding.Info}},
		"a locked-out handler":                     {handler: lockedOut, want: []finding.Severity{finding.Blocker}},
		"a locked-out handler that needs none":     {handler: lockedOut, onlyEKS: true, want: []finding.Severity{finding.Warning}},
		"a handler that gets an access entry":      {handler: lockedOut, create: true, want: []finding.Severity{finding.NotChecked}},
		"a handler that was never recorded":        {handler: &preflight.HandlerAccess{}, want: []finding.Severity{finding.NotChecked}},
		"a handler with a new relay": {
			handler: &preflight.HandlerAccess{Recorded: true, NoAccess: "no route", OtherRelay: true}, want: []finding.Severity{finding.Warning},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.Handler = tc.handler
			w.api.readOnly = tc.readOnly
			if tc.noAccess {
				w.NoAccess = "denied"
			}
			if !tc.onlyEKS {
				w.Permissions = []kube.Permission{{Verb: "patch", Resource: "nodes"}}
				w.NeedsAccess = &plan.Step{}
			}
			if tc.create {
				w.stack()
				w.edit("Upgrade: {", entry)
			}
			result, err := w.run(t)
			var got []finding.Severity
			for _, f := range result.Findings {
				if f.Code == finding.KubernetesAccess {
					got = append(got, f.Severity)
				}
			}
			if err != nil || !slices.Equal(got, tc.want) {
				t.Errorf("got %v, %v, want %v", got, err, tc.want)
			}
		})
	}
}

func TestGroupsThatAreAlikeShareTheirCalls(t *testing.T) {
	w := newWorld(t)
	w.Properties.Version = 35 // From this minor on, user data and AMIs are read.
	for i := range 100 {
		w.scalingGroup(fmt.Sprint("group-", i), "shared")
		w.Pools = append(w.Pools, cluster.Pool{Name: fmt.Sprint("pool-", i), Alias: "al2023@latest"})
	}
	w.expect(t, finding.LaunchPermission, "")
	for operation, want := range map[string]int{"RunInstances": 1, "DescribeLaunchTemplateVersions": 1, "DescribeImages": 1, "GetParameter": 3} {
		if got := w.aws.calls[operation]; got != want {
			t.Errorf("%d calls of %s, want %d", got, operation, want)
		}
	}
}

func TestThrottlingIsRetriedWhileThereIsTime(t *testing.T) {
	for name, tc := range map[string]struct {
		arrange   func(*world)
		operation string
	}{
		"subnets":   {healthy, "DescribeSubnets"},
		"a dry run": {withScalingGroup, "RunInstances"},
		"an alias":  {withPool, "GetParameter"},
		"the AMI in the stack": {func(w *world) {
			stackWithScalingGroup(w)
			w.edit("KeyName: old", "KeyName: new")
		}, "DescribeImages"},
		"the minor of a custom AMI in the stack": {func(w *world) {
			stackWithScalingGroup(w)
			w.edit(ami(32), "ami-abcdef12")
			w.Properties.Nodes.Groups = []spec.NodeGroup{{Name: "batch", Source: spec.Source{ImageParameter: "/amis/{version}"}}}
		}, "GetParameter"},
		"the catalog of a new add-on": {func(w *world) { w.stack(addonResource) }, "DescribeAddonVersions"},
		"the schema for new ConfigurationValues": {func(w *world) {
			withAddon(w)
			w.stack("DNS: {Type: AWS::EKS::Addon, Properties: {ClusterName: prod, AddonName: dns, ConfigurationValues: 'a: 1'}}")
			w.edit("a: 1", "a: 2")
		}, "DescribeAddonConfiguration"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			tc.arrange(w)
			w.aws.fail[tc.operation] = errThrottled
			w.Patient = true
			if _, err := w.run(t); !cloud.Transient(err) {
				t.Errorf("with time left, the error is %v", err)
			}
			w.Patient = false
			result, err := w.run(t)
			if err != nil || len(result.Unchecked()) == 0 {
				t.Errorf("without time, got %v, %v", result.Findings, err)
			}
		})
	}
}

func TestABusyAPIServerIsRetried(t *testing.T) {
	w := newWorld(t)
	w.Patient = true
	w.api.status = http.StatusTooManyRequests
	if _, err := w.run(t); !kube.Transient(err) {
		t.Errorf("the error is %v", err)
	}
}

func TestThrottledDryRunsContinueAtTheNextTry(t *testing.T) {
	w := newWorld(t)
	for i := range 12 {
		w.scalingGroup(fmt.Sprint("group-", i), fmt.Sprint("template-", i))
	}
	w.Patient = true
	w.aws.fail["RunInstances"] = errThrottled
	w.aws.failAfter = 5
	for _, want := range []int{5, 10} {
		clear(w.aws.calls)
		if _, err := w.run(t); !cloud.Transient(err) || len(w.AllowedLaunches) != want {
			t.Fatalf("%d launches are allowed, want %d; the error is %v", len(w.AllowedLaunches), want, err)
		}
	}
	clear(w.aws.calls)
	w.expect(t, finding.LaunchPermission, "")
	if got := w.aws.calls["RunInstances"]; got != 2 {
		t.Errorf("the last try made %d dry runs", got)
	}
}

func TestAnticipateTakesEarlierResourcesAsDone(t *testing.T) {
	arrange := func(imageID string) *world {
		w := newWorld(t)
		stackWithScalingGroup(w)
		w.edit(ami(32), imageID)
		w.edit("Upgrade: {", "New: {Type: AWS::EKS::Nodegroup, Properties: {ClusterName: prod, NodegroupName: new}}\nUpgrade: {DependsOn: [Batch, New], ")
		w.Properties.Nodes.Exclude = []string{"new", "web"}
		w.connect(t)
		return w
	}

	w := arrange(ami(33))
	found, err := w.Anticipate(t.Context(), nil)
	if err != nil || len(found) > 0 {
		t.Fatalf("got %v, %v", found, err)
	}
	if got := w.Properties.Nodes.Exclude; !slices.Equal(got, []string{"web"}) {
		t.Errorf("Nodes.Exclude is %q, though the cluster does not have the new group yet", got)
	}
	if target := w.Targets.Scaling["batch@1.33"]; target == nil || target.Images["lt"] != ami(33) {
		t.Errorf("the target is %+v", target)
	}

	found, err = arrange(ami(34)).Anticipate(t.Context(), nil)
	if got := summarize(t, found, finding.NodeImage); err != nil || got != "blocker Auto Scaling group batch" {
		t.Errorf("an AMI for another minor gives %q, %v", got, err)
	}

	w = arrange(ami(33))
	w.Patient = true
	w.aws.fail["DescribeImages"] = errThrottled
	if _, err := w.Anticipate(t.Context(), nil); !cloud.Transient(err) {
		t.Errorf("throttling gives %v", err)
	}
}
