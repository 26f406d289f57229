// Package kube reaches a cluster's Kubernetes API as an IAM principal, and reads and marks its nodes and pods.
package kube

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
)

const requestTimeout = 15 * time.Second

// Client is a connection for one invocation. Its token lasts 15 minutes.
type Client struct {
	kubernetes.Interface
	Dynamic  dynamic.Interface
	Metadata metadata.Interface

	transport http.RoundTripper
}

// Connect makes a client. It sends nothing yet.
func Connect(ctx context.Context, cfg aws.Config, cluster, endpoint string, transport http.RoundTripper) (*Client, error) {
	token, err := presign(ctx, cfg, cluster)
	if err != nil {
		return nil, fmt.Errorf("signing a Kubernetes token: %w", err)
	}
	config := &rest.Config{
		Host:           endpoint,
		BearerToken:    token,
		Transport:      transport,
		Timeout:        requestTimeout,
		UserAgent:      "eks-upgrade",
		QPS:            -1,
		WarningHandler: rest.NoWarnings{},
	}
	web, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	dynamicClient, err := dynamic.NewForConfigAndClient(config, web)
	if err != nil {
		return nil, err
	}
	metadataClient, err := metadata.NewForConfigAndClient(config, web)
	if err != nil {
		return nil, err
	}
	config.ContentType = runtime.ContentTypeProtobuf
	typedClient, err := kubernetes.NewForConfigAndClient(config, web)
	if err != nil {
		return nil, err
	}
	return &Client{Interface: typedClient, Dynamic: dynamicClient, Metadata: metadataClient, transport: transport}, nil
}

// Close drops the connections, which a warm function would otherwise accumulate.
func (c *Client) Close() {
	if t, ok := c.transport.(*http.Transport); ok {
		t.CloseIdleConnections()
	}
}

// presign makes the token: a GetCallerIdentity request that EKS sends to learn who we are.
func presign(ctx context.Context, cfg aws.Config, cluster string) (string, error) {
	client := sts.NewFromConfig(cfg, func(o *sts.Options) {
		o.BaseEndpoint = nil // EKS accepts only STS's own address.
		o.APIOptions = append(o.APIOptions, smithyhttp.SetHeaderValue("x-k8s-aws-id", cluster), smithyhttp.SetHeaderValue("X-Amz-Expires", "60"))
	})
	signed, err := sts.NewPresignClient(client).PresignGetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil {
		return "", err
	}
	return "k8s-aws-v1." + base64.RawURLEncoding.EncodeToString([]byte(signed.URL)), nil
}
