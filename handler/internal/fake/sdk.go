package fake

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go/middleware"
)

// SDKConfig makes SDK clients that send nothing and never retry. The function answers each of their
// calls: it gets the operation's input, and returns its output. It may be called in parallel.
func SDKConfig(answer func(operation string, input any) (output any, _ error)) aws.Config {
	intercept := func(ctx context.Context, in middleware.InitializeInput, _ middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
		output, err := answer(middleware.GetOperationName(ctx), in.Parameters)
		return middleware.InitializeOutput{Result: output}, middleware.Metadata{}, err
	}
	install := func(stack *middleware.Stack) error {
		return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("fake", intercept), middleware.Before)
	}
	return aws.Config{Region: "eu-west-1", APIOptions: []func(*middleware.Stack) error{install}}
}
