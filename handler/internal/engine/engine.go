// Package engine takes a cluster one brief step towards a request, and says whether it is
// done, failed, or wants to be called again. It never sleeps through an AWS operation.
//
// decide.go has the decision table; the order of an upgrade is plan.Build.
package engine

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/addon"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/alarm"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/asg"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/controlplane"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/image"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/nodegroup"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/stack"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/update"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/bluegreen"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/parallel"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
)

// An invocation has 60 seconds, and a Read 30. What these leave is for the front end's log.
const (
	drainBudget   = 24 * time.Second
	workBudget    = 40 * time.Second
	readBudget    = 18 * time.Second
	releaseBudget = 6 * time.Second
)

// Config is what an engine works with.
type Config struct {
	AWS   aws.Config
	Table store.Table
	Now   func() time.Time
	Log   *slog.Logger
	// Notify, if set, is told of each step as it starts and as it finishes.
	Notify func(step plan.Step, finished bool)
}

// NewConfig is the configuration of one invocation, with the named table.
func NewConfig(cfg aws.Config, table string, now func() time.Time, log *slog.Logger) Config {
	return Config{AWS: cfg, Table: store.Table{API: dynamodb.NewFromConfig(cfg), Name: table, Now: now}, Now: now, Log: log}
}

// Request is one invocation's view of a Create, Read, Update or Delete.
type Request struct {
	// StackID is empty for a request that comes from no stack.
	StackID   string
	LogicalID string
	Create    bool
	Desired   spec.Document
	Previous  spec.Document
	// Cursor is the one that the last invocation returned, if it survived.
	Cursor Cursor

	// RollingBack is set if the event itself says so. Most do not, so its absence proves nothing.
	RollingBack bool
	// NeedsStandardMode is set by a front end that a stack in Express mode may not wait for.
	NeedsStandardMode bool
	// Existing is the resource's identifier, from a front end that cannot replace a resource.
	Existing spec.Identifier
	// Deadline, if set, is when the front end must have its final answer.
	Deadline time.Time
	// Abort, if set, is why the front end cannot call again. It ends the request as a passed Deadline does.
	Abort string
	// Manual is set for a person's request through the CLI.
	Manual *Manual
}

// Identifier is the resource that the request is about.
func (r Request) Identifier() spec.Identifier {
	for _, id := range []spec.Identifier{r.Existing, r.Desired.Identifier()} {
		if id.ClusterName != "" {
			return id
		}
	}
	return r.Previous.Identifier()
}

// invocation is one call of the engine.
type invocation struct {
	Request
	Config
	id    spec.Identifier
	began time.Time

	stacks       stack.Client
	updates      update.Client
	controlPlane controlplane.Client
	addons       addon.Client
	groups       nodegroup.Client
	scaling      asg.Client
	network      bluegreen.Network
	roles        bluegreen.Roles
	health       alarm.Client
	// kube is nil until connect, and then goes the way of connected.
	kube      *kube.Client
	connected store.Connection
}

// begin starts an invocation that has so long. The caller must call end.
func begin(ctx context.Context, cfg Config, req Request, budget time.Duration) (_ context.Context, in *invocation, end func()) {
	id := req.Identifier()
	cluster := id.ClusterName
	eksAPI, ec2API := eks.NewFromConfig(cfg.AWS), ec2.NewFromConfig(cfg.AWS)
	updates := update.Client{API: eksAPI, Cluster: cluster}
	images := image.Client{EC2: ec2API, SSM: ssm.NewFromConfig(cfg.AWS)}
	scaling := asg.Client{API: autoscaling.NewFromConfig(cfg.AWS), EC2: ec2API, Images: images, Cluster: cluster}
	cfg.Log = cfg.Log.With("ClusterName", cluster, "Scope", id.Scope, "stack", stack.Name(req.StackID), "resource", req.LogicalID)
	in = &invocation{
		Request: req, Config: cfg, id: id, began: time.Now(),
		stacks:       stack.Client{API: cloudformation.NewFromConfig(cfg.AWS)},
		updates:      updates,
		controlPlane: controlplane.Client{EKS: eksAPI, EC2: ec2API, Updates: updates, Cluster: cluster},
		addons:       addon.Client{EKS: eksAPI, Cluster: cluster},
		groups:       nodegroup.Client{EKS: eksAPI, Images: images, Cluster: cluster},
		scaling:      scaling,
		network:      bluegreen.Network{EC2: ec2API, Scaling: scaling},
		roles:        bluegreen.Roles{EKS: eksAPI, IAM: iam.NewFromConfig(cfg.AWS), Scaling: scaling},
		health:       alarm.Client{API: cloudwatch.NewFromConfig(cfg.AWS)},
	}
	ctx, cancel := context.WithTimeout(ctx, budget)
	return ctx, in, func() {
		if cancel(); in.kube != nil {
			in.kube.Close()
		}
	}
}

// Apply handles a Create or an Update.
func Apply(ctx context.Context, cfg Config, req Request) Outcome {
	ctx, in, end := begin(ctx, cfg, req, workBudget)
	defer end()
	return in.announce(ctx, in.apply(ctx))
}

// List returns one page of resources, and a token for the next if there may be more.
func List(ctx context.Context, cfg Config, token string) (ids []spec.Identifier, next string, failure *Failure) {
	ctx, cancel := context.WithTimeout(ctx, readBudget)
	defer cancel()
	err := parallel.Guard(func() (err error) {
		ids, next, err = cfg.Table.List(ctx, token)
		return err
	})
	if err != nil {
		return nil, "", asFailure(err)
	}
	return ids, next, nil
}

// leased calls f inside the cluster's lease, and saves the state whether or not f succeeds.
func (in *invocation) leased(ctx context.Context, f func(*store.Lease) error) error {
	return in.guard(func() error {
		lease, err := in.Table.Lease(ctx, in.id.ClusterName)
		if err != nil {
			return err
		}
		err = in.guard(func() error { return f(lease) })

		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseBudget)
		defer cancel()
		if releaseErr := lease.Release(ctx); err == nil {
			return releaseErr
		}
		return err
	})
}

// guard turns a panic into an error, since a dead process would give CloudFormation no answer.
func (in *invocation) guard(f func() error) error {
	err := parallel.Guard(f)
	if p, ok := errors.AsType[*parallel.Panic](err); ok && p.Stack != "" {
		in.Log.Error("panic", "value", p.Value, "trace", p.Stack)
		p.Stack = ""
	}
	return err
}
