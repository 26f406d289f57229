package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/lambda"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/controlplane"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/tunnel"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube/component"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube/karpenter"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
)

// access says how to try the Kubernetes API, which many upgrades can do without.
type access struct {
	properties spec.Properties
	// none is why it is known to be closed, so that it is not tried.
	none string
	// required makes a failure an error. Otherwise a lapse in mid-run would look like a cluster with nothing in it.
	required bool
	// patient makes no answer an error, so that one lost connection does not blind a whole run.
	patient bool
}

const reachPatience = 8 * time.Second

func (j *job) access() access {
	if j.run != nil && j.run.Checked {
		return access{properties: j.properties, none: j.run.NoAccess, required: j.run.NoAccess == ""}
	}
	return access{properties: j.properties, patient: j.Cursor.Run != "" && seconds(j.Cursor.Trouble) < reachPatience && !j.overdue()}
}

func connection(cluster controlplane.Cluster, p spec.Properties) store.Connection {
	return store.Connection{Endpoint: cluster.Endpoint, CA: cluster.CA, Relay: p.KubernetesRelay}
}

func (in *invocation) connect(ctx context.Context, c store.Connection) (err error) {
	if in.kube != nil {
		if in.connected == c {
			return nil
		}
		in.kube.Close()
	}
	in.kube, in.connected = nil, c
	var transport http.RoundTripper = tunnel.Transport{API: lambda.NewFromConfig(in.AWS), Function: c.Relay}
	if c.Relay == "" {
		if transport, err = tunnel.Direct(c.CA); err != nil {
			return err
		}
	}
	in.kube, err = kube.Connect(ctx, in.AWS, in.id.ClusterName, c.Endpoint, transport)
	return err
}

// inside reads the Kubernetes API.
func (in *invocation) inside(ctx context.Context, cluster controlplane.Cluster, a access) (plan.Inside, error) {
	if a.none != "" || cluster.Endpoint == "" {
		return plan.Inside{NoAccess: cmp.Or(a.none, "the cluster has no endpoint yet")}, nil
	}
	inside, err := in.readInside(ctx, connection(cluster, a.properties))
	if closed, ok := errors.AsType[noAccess](err); ok && !a.required && (!a.patient || !Transient(err)) {
		return plan.Inside{NoAccess: closed.Error()}, nil
	}
	return inside, err
}

func (in *invocation) readInside(ctx context.Context, c store.Connection) (inside plan.Inside, err error) {
	if err = in.connect(ctx, c); err == nil {
		inside.Nodes, err = in.kube.Nodes(ctx)
	}
	if err == nil {
		inside.Components, err = component.Observe(ctx, in.kube)
	}
	if err == nil {
		inside.Pools, err = karpenter.Observe(ctx, in.kube)
	}
	switch {
	case cloud.Busy(err), cloud.HasCode(err, "ResourceNotReadyException"):
		return inside, cloud.Passing(fmt.Errorf("the relay is waking up, which takes Lambda some minutes after weeks of rest: %w", err))
	case kube.Denied(err):
		return inside, noAccess{"the Kubernetes API " + deniedText, err}
	case kube.Unreachable(err):
		return inside, noAccess{"the Kubernetes API cannot be reached", cloud.Passing(err)}
	}
	return inside, err
}

const deniedText = "does not let this role in"

type noAccess struct {
	summary string
	cause   error
}

func (n noAccess) Error() string { return fmt.Sprintf("%s (%s)", n.summary, cloud.Explain(n.cause)) }
func (n noAccess) Unwrap() error { return n.cause }

func accessFix(reason string) string {
	if strings.Contains(reason, deniedText) {
		return "give it an access entry with template/access.yaml, or map it in aws-auth"
	}
	return "for a private or address-limited endpoint, deploy template/relay.yaml and set KubernetesRelay, or use Custom::EKSUpgrade inside the VPC"
}
