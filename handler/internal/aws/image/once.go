package image

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/smithy-go"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
)

// ReadOnce is a client that makes each different read only once, however many groups ask for it.
// It never sees a later change, so it is for one pass that only reads.
func (c Client) ReadOnce() Client {
	c.EC2 = &onceEC2{EC2: c.EC2}
	c.SSM = &onceSSM{api: c.SSM}
	return c
}

type onceEC2 struct {
	EC2
	versions replies[ec2.DescribeLaunchTemplateVersionsInput, ec2.DescribeLaunchTemplateVersionsOutput]
	images   replies[ec2.DescribeImagesInput, ec2.DescribeImagesOutput]
}

func (o *onceEC2) DescribeLaunchTemplateVersions(
	ctx context.Context, in *ec2.DescribeLaunchTemplateVersionsInput, options ...func(*ec2.Options),
) (*ec2.DescribeLaunchTemplateVersionsOutput, error) {
	return o.versions.get(in, func() (*ec2.DescribeLaunchTemplateVersionsOutput, error) {
		return o.EC2.DescribeLaunchTemplateVersions(ctx, in, options...)
	})
}

func (o *onceEC2) DescribeImages(ctx context.Context, in *ec2.DescribeImagesInput, options ...func(*ec2.Options)) (*ec2.DescribeImagesOutput, error) {
	return o.images.get(in, func() (*ec2.DescribeImagesOutput, error) { return o.EC2.DescribeImages(ctx, in, options...) })
}

type onceSSM struct {
	api        SSM
	parameters replies[ssm.GetParameterInput, ssm.GetParameterOutput]
}

func (o *onceSSM) GetParameter(ctx context.Context, in *ssm.GetParameterInput, options ...func(*ssm.Options)) (*ssm.GetParameterOutput, error) {
	return o.parameters.get(in, func() (*ssm.GetParameterOutput, error) { return o.api.GetParameter(ctx, in, options...) })
}

// replies keeps AWS's replies to one action, by request. It is safe for concurrent use.
type replies[Input, Output any] struct {
	mu        sync.Mutex
	byRequest map[string]*reply[Output]
}

type reply[Output any] struct {
	// mu is locked during the call, so that a second caller waits for its result.
	mu     sync.Mutex
	final  bool
	output *Output
	err    error
}

// get makes the call unless AWS has given a final reply to the same request. A transient error is not final.
func (all *replies[Input, Output]) get(in *Input, call func() (*Output, error)) (*Output, error) {
	request, err := json.Marshal(in)
	if err != nil {
		return call()
	}
	r := all.of(string(request))
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.final {
		r.output, r.err = call()
		_, fromAWS := errors.AsType[smithy.APIError](r.err)
		r.final = r.err == nil || (fromAWS && !cloud.Transient(r.err))
	}
	return r.output, r.err
}

func (all *replies[Input, Output]) of(request string) *reply[Output] {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byRequest == nil {
		all.byRequest = map[string]*reply[Output]{}
	}
	if all.byRequest[request] == nil {
		all.byRequest[request] = &reply[Output]{}
	}
	return all.byRequest[request]
}
