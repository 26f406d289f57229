package asg

import (
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/document"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
)

func TestAnUpdateSendsOnlyWhatItChanges(t *testing.T) {
	type input = autoscaling.UpdateAutoScalingGroupInput
	ctx := t.Context()
	g := &cluster.ScalingGroup{Name: "web", Min: 1, Desired: 3, Max: 4}
	size := func(n int32) *int32 { return &n }

	newPolicy := mixedPolicy()
	newPolicy.LaunchTemplate.LaunchTemplateSpecification.LaunchTemplateName = nil
	for _, i := range []int{1, 2} {
		newPolicy.LaunchTemplate.Overrides[i].LaunchTemplateSpecification = &types.LaunchTemplateSpecification{LaunchTemplateId: new("lt-arm"), Version: new("5")}
	}
	for name, test := range map[string]struct {
		act  func(Client) error
		want input
	}{
		"desired capacity":  {func(c Client) error { return c.SetDesired(ctx, g, 4) }, input{DesiredCapacity: size(4)}},
		"above the maximum": {func(c Client) error { return c.SetDesired(ctx, g, 5) }, input{DesiredCapacity: size(5), MaxSize: size(5)}},
		"the maximum":       {func(c Client) error { return c.SetMax(ctx, g, 3) }, input{MaxSize: size(3)}},
		"to zero":           {func(c Client) error { return c.ScaleToZero(ctx, g) }, input{MinSize: size(0), DesiredCapacity: size(0), MaxSize: size(0)}},
		"a template": {
			func(c Client) error { return c.SetTemplateVersion(ctx, g, cluster.Template{ID: "lt-1", Version: "5"}) },
			input{LaunchTemplate: &types.LaunchTemplateSpecification{LaunchTemplateId: new("lt-1"), Version: new("5")}},
		},
		"one template of a mixed policy": {
			func(c Client) error {
				mixed := &cluster.ScalingGroup{Name: "web", MixedPolicy: mixedPolicy()}
				return c.SetTemplateVersion(ctx, mixed, cluster.Template{ID: "lt-arm", Version: "5"})
			},
			input{MixedInstancesPolicy: newPolicy},
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := &fakeAWS{}
			if err := test.act(f.client()); err != nil {
				t.Fatal(err)
			}
			test.want.AutoScalingGroupName = new("web")
			if diff := cmp.Diff([]*input{&test.want}, f.updates, cmpopts.IgnoreTypes(document.NoSerde{})); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestInstancesThatOutliveAScaleToZeroAreTerminatedUnlessInStandby(t *testing.T) {
	f := &fakeAWS{}
	g := &cluster.ScalingGroup{Instances: []*cluster.Instance{{ID: "i-1", Protected: true}, {ID: "i-2", Standby: true}}}
	err := f.client().ScaleToZero(t.Context(), g)
	if err != nil || !slices.Equal(f.terminated, []string{"i-1"}) || f.decremented {
		t.Errorf("terminated: %v; decremented: %t; error: %v", f.terminated, f.decremented, err)
	}
}

func TestTheSDKDoesNotRepeatATermination(t *testing.T) {
	f := &fakeAWS{}
	err := f.client().Terminate(t.Context(), "i-1", true)
	if err != nil || !f.decremented || f.retryOptions.RetryMaxAttempts != 1 {
		t.Errorf("decremented: %t; attempts: %d; error: %v", f.decremented, f.retryOptions.RetryMaxAttempts, err)
	}
}

func TestWhichRefusalsAreTransient(t *testing.T) {
	type transient struct{ update, terminate bool }
	for code, want := range map[string]transient{
		"ScalingActivityInProgress": {update: true, terminate: true},
		"ValidationError":           {terminate: true},
		"AccessDenied":              {},
	} {
		c := (&fakeAWS{err: &smithy.GenericAPIError{Code: code}}).client()
		got := transient{
			update:    cloud.Transient(c.SetMax(t.Context(), &cluster.ScalingGroup{}, 1)),
			terminate: cloud.Transient(c.Terminate(t.Context(), "i-1", false)),
		}
		if got != want {
			t.Errorf("%s: got %+v, want %+v", code, got, want)
		}
	}
}

func TestLastFailureIsTheNewestFailedActivity(t *testing.T) {
	f := &fakeAWS{activities: []types.Activity{
		{StatusCode: types.ScalingActivityStatusCodeSuccessful, StatusMessage: new("fine")},
		{StatusCode: types.ScalingActivityStatusCodeFailed, StatusMessage: new("newer")},
		{StatusCode: types.ScalingActivityStatusCodeFailed, StatusMessage: new("older")},
	}}
	if got := f.client().LastFailure(t.Context(), &cluster.ScalingGroup{}); got != "newer" {
		t.Errorf("got %q", got)
	}
}
