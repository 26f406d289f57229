package asg

import (
	"context"
	"net/http"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/image"
)

// These are races and refusals that fall inside one invocation, where no scenario can put them.

// refusing is a full group of four, which refuses every change but to its tags and processes.
type refusing struct {
	API
	resumed bool
}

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

func surged(tag string) *Group {
	return &Group{Desired: 4, Instances: []*Instance{{ID: "i-1", Weight: 3}}, tags: map[string]string{rollTag: tag}}
}

func TestCapacityThatHasJustBeenFilledIsNotTakenOff(t *testing.T) {
	a, _ := Client{API: &refusing{}}.open(surged(`{"format":1,"owed":1}`))
	if err := a.cancelLaunches(t.Context()); err != nil || a.Owed != 1 {
		t.Errorf("%d is owed: %v", a.Owed, err)
	}
}

func TestAnInstanceThatOthersTookRepaysNothing(t *testing.T) {
	c, g := Client{API: &refusing{}}, surged(`{"format":1,"owed":3}`)
	a, _ := c.open(g)
	err := a.remove(t.Context(), g.Instances[0], true)
	g.Instances = nil
	if a, _ = c.open(g); err == nil || a.Owed != 3 {
		t.Errorf("%d is owed: %v", a.Owed, err)
	}
}

func TestATemplateThatCannotGoBackKeepsNothingElseFromBeingUndone(t *testing.T) {
	api, g := &refusing{}, surged(`{"format":1,"suspended":true}`)
	g.Launches = []*Launch{{Ref: "2", TemplateVersion: image.TemplateVersion{Template: image.Template{ID: "lt-1", Version: "2"}}}}
	g.tags[templateTag+"lt-1"] = `{"format":1,"ref":"1","version":"1","to":"2"}`
	if _, err := (Client{API: api}).Undo(t.Context(), g, nil); err == nil || !api.resumed || g.Changed() {
		t.Errorf("resumed: %t; tags: %v; error: %v", api.resumed, g.tags, err)
	}
}
