package roll

import (
	"context"
	"net/http"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/asg"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
)

// These are races and refusals that fall inside one invocation, where no scenario can put them.

// refusing is a full group of four, which refuses every change but to its tags and processes.
type refusing struct {
	asg.API
	resumed bool
}

type option = func(*autoscaling.Options)

var errInvalid = &smithyhttp.ResponseError{
	Response: &smithyhttp.Response{Response: &http.Response{StatusCode: http.StatusBadRequest}}, Err: &smithy.GenericAPIError{Code: "ValidationError"},
}

func (*refusing) DescribeAutoScalingGroups(context.Context, *autoscaling.DescribeAutoScalingGroupsInput, ...option) (*autoscaling.DescribeAutoScalingGroupsOutput, error) {
	return &autoscaling.DescribeAutoScalingGroupsOutput{AutoScalingGroups: []types.AutoScalingGroup{
		{DesiredCapacity: aws.Int32(4), MaxSize: aws.Int32(9), Instances: make([]types.Instance, 4)},
	}}, nil
}

func (*refusing) UpdateAutoScalingGroup(context.Context, *autoscaling.UpdateAutoScalingGroupInput, ...option) (*autoscaling.UpdateAutoScalingGroupOutput, error) {
	return nil, errInvalid
}

func (*refusing) TerminateInstanceInAutoScalingGroup(context.Context, *autoscaling.TerminateInstanceInAutoScalingGroupInput, ...option) (*autoscaling.TerminateInstanceInAutoScalingGroupOutput, error) {
	return nil, errInvalid
}

func (r *refusing) ResumeProcesses(context.Context, *autoscaling.ResumeProcessesInput, ...option) (*autoscaling.ResumeProcessesOutput, error) {
	r.resumed = true
	return &autoscaling.ResumeProcessesOutput{}, nil
}

func (*refusing) CreateOrUpdateTags(context.Context, *autoscaling.CreateOrUpdateTagsInput, ...option) (*autoscaling.CreateOrUpdateTagsOutput, error) {
	return &autoscaling.CreateOrUpdateTagsOutput{}, nil
}

func (*refusing) DeleteTags(context.Context, *autoscaling.DeleteTagsInput, ...option) (*autoscaling.DeleteTagsOutput, error) {
	return &autoscaling.DeleteTagsOutput{}, nil
}

func surged(tag string) *cluster.ScalingGroup {
	return &cluster.ScalingGroup{Desired: 4, Instances: []*cluster.Instance{{ID: "i-1", Weight: 3}}, Tags: map[string]string{rollTag: tag}}
}

func TestCapacityThatHasJustBeenFilledIsNotTakenOff(t *testing.T) {
	a, _ := open(asg.Client{API: &refusing{}}, surged(`{"format":1,"owed":1}`))
	if err := a.cancelLaunches(t.Context()); err != nil || a.SurgeCapacity != 1 {
		t.Errorf("%d is owed: %v", a.SurgeCapacity, err)
	}
}

func TestAnInstanceThatOthersTookRepaysNothing(t *testing.T) {
	c, g := asg.Client{API: &refusing{}}, surged(`{"format":1,"owed":3}`)
	a, _ := open(c, g)
	err := a.remove(t.Context(), g.Instances[0], true)
	g.Instances = nil
	if a, _ = open(c, g); err == nil || a.SurgeCapacity != 3 {
		t.Errorf("%d is owed: %v", a.SurgeCapacity, err)
	}
}

func TestATemplateThatCannotGoBackKeepsNothingElseFromBeingUndone(t *testing.T) {
	api, g := &refusing{}, surged(`{"format":1,"suspended":true}`)
	g.Launches = []*cluster.Launch{{Ref: "2", TemplateVersion: cluster.TemplateVersion{Template: cluster.Template{ID: "lt-1", Version: "2"}}}}
	g.Tags[templateTag+"lt-1"] = `{"format":1,"ref":"1","version":"1","to":"2"}`
	if _, err := Undo(t.Context(), asg.Client{API: api}, nil, g); err == nil || !api.resumed || g.Changed() {
		t.Errorf("resumed: %t; tags: %v; error: %v", api.resumed, g.Tags, err)
	}
}
