// Package relay is the function in a cluster's VPC through which the handler reaches a private endpoint.
package relay

import (
	"context"
	"fmt"
	"net/url"

	"github.com/aws/aws-lambda-go/lambda"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/tunnel"
)

// New returns the handler for one cluster, given its endpoint and certificate authority as EKS describes them.
func New(endpoint, authority string) (lambda.Handler, error) {
	address, err := url.Parse(endpoint)
	if err != nil || address.Scheme != "https" || address.Host == "" {
		return nil, fmt.Errorf("the cluster's endpoint must be an https URL, not %q", endpoint)
	}
	transport, err := tunnel.Direct(authority)
	if err != nil {
		return nil, err
	}
	exit := tunnel.Exit{Endpoint: address, Transport: transport}
	return lambda.NewHandler(func(ctx context.Context, r tunnel.Request) (tunnel.Response, error) { return exit.Serve(ctx, r), nil }), nil
}
