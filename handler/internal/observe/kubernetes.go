package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube/component"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube/karpenter"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
)

const (
	deniedText = "denied access to this IAM role"
	// deniedTextOfFormat1 is how the first release stored the same reason.
	deniedTextOfFormat1 = "does not let this role in"
)

// Dial returns a client for a connection. It sends nothing.
type Dial func(context.Context, run.Connection) (*kube.Client, error)

// Access says how to try the Kubernetes API, which many upgrades can do without.
type Access struct {
	// Relay is the property KubernetesRelay.
	Relay string
	// KnownClosed is why the API is not tried at all, or empty.
	KnownClosed string
	// Required makes a failure an error. Otherwise a lapse in mid-run would look like an empty cluster.
	Required bool
	// Retry makes a missing answer an error, so that one lost connection does not decide for a whole run.
	Retry bool
}

// NoAccess is the error of an API server that cannot be reached, or denies access.
type NoAccess struct {
	summary string
	cause   error
}

func (n NoAccess) Error() string { return fmt.Sprintf("%s (%s)", n.summary, cloud.Explain(n.cause)) }
func (n NoAccess) Unwrap() error { return n.cause }

// AccessFix says what to do about the text of a NoAccess.
func AccessFix(reason string) string {
	if strings.Contains(reason, deniedText) || strings.Contains(reason, deniedTextOfFormat1) {
		return "give it an access entry with template/access.yaml, or map it in aws-auth"
	}
	return "for a private or address-limited endpoint, deploy template/relay.yaml and set KubernetesRelay, or use Custom::EKSUpgrade inside the VPC"
}

// Kubernetes reads the Kubernetes API. If it may go without, the client is nil and the result says why.
func (o Observer) Kubernetes(ctx context.Context, controlPlane cluster.ControlPlane, access Access) (cluster.Kubernetes, *kube.Client, error) {
	if access.KnownClosed != "" || controlPlane.Endpoint == "" {
		return cluster.Kubernetes{NoAccess: cmp.Or(access.KnownClosed, "the cluster has no endpoint yet")}, nil, nil
	}
	objects, client, err := o.KubernetesThrough(ctx, run.NewConnection(controlPlane, access.Relay))
	closed, isClosed := errors.AsType[NoAccess](err)
	retry := access.Retry && cloud.Transient(err)
	if isClosed && !access.Required && !retry {
		return cluster.Kubernetes{NoAccess: closed.Error()}, nil, nil
	}
	return objects, client, err
}

// KubernetesThrough reads the Kubernetes API through one connection.
func (o Observer) KubernetesThrough(ctx context.Context, connection run.Connection) (cluster.Kubernetes, *kube.Client, error) {
	var objects cluster.Kubernetes
	client, err := o.Dial(ctx, connection)
	if err == nil {
		objects.Nodes, err = client.Nodes(ctx)
	}
	if err == nil {
		objects.Components, err = component.Observe(ctx, client)
	}
	if err == nil {
		objects.Pools, err = karpenter.Observe(ctx, client)
	}
	switch {
	case cloud.Busy(err), cloud.HasCode(err, "ResourceNotReadyException"):
		err = cloud.MarkTransient(fmt.Errorf("the relay is starting, which takes Lambda some minutes after weeks without use: %w", err))
	case kube.Denied(err):
		err = NoAccess{"the Kubernetes API " + deniedText, err}
	case kube.Unreachable(err):
		err = NoAccess{"the Kubernetes API cannot be reached", cloud.MarkTransient(err)}
	}
	return objects, client, err
}
