package observe

import (
	"context"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/tunnel"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
)

// Connections opens each way to a cluster's Kubernetes API once in an invocation.
type Connections struct {
	AWS     aws.Config
	Cluster string

	clients map[run.Connection]*kube.Client
}

// Dial is a [Dial].
func (c *Connections) Dial(ctx context.Context, connection run.Connection) (client *kube.Client, err error) {
	if open := c.clients[connection]; open != nil {
		return open, nil
	}
	var transport http.RoundTripper = tunnel.Transport{API: lambda.NewFromConfig(c.AWS), Function: connection.Relay}
	if connection.Relay == "" {
		if transport, err = tunnel.Direct(connection.CA); err != nil {
			return nil, err
		}
	}
	if client, err = kube.Connect(ctx, c.AWS, c.Cluster, connection.Endpoint, transport); err != nil {
		return nil, err
	}
	if c.clients == nil {
		c.clients = map[run.Connection]*kube.Client{}
	}
	c.clients[connection] = client
	return client, nil
}

// Close closes them all.
func (c *Connections) Close() {
	for _, client := range c.clients {
		client.Close()
	}
}
