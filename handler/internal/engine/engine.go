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
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/addon"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/controlplane"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/image"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/nodegroup"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/parallel"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/stack"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/update"
)

// An invocation has 60 seconds, and a Read 30. What these leave is for the front end's log.
const (
	workBudget    = 40 * time.Second
	readBudget    = 18 * time.Second
	releaseBudget = 6 * time.Second
)

// Config is what an engine works with.
type Config struct {
	AWS   aws.Config
	Table string
	Now   func() time.Time
	Log   *slog.Logger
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
}

// Identifier is the resource that the request is about.
func (r Request) Identifier() spec.Identifier {
	if id := r.Desired.Identifier(); id.ClusterName != "" {
		return id
	}
	return r.Previous.Identifier()
}

// invocation is one call of the engine.
type invocation struct {
	Request
	id  spec.Identifier
	now func() time.Time
	log *slog.Logger

	stacks       stack.Client
	table        store.Table
	updates      update.Client
	controlPlane controlplane.Client
	addons       addon.Client
	groups       nodegroup.Client
}

func newInvocation(cfg Config, req Request) *invocation {
	id := req.Identifier()
	eksAPI, ec2API := eks.NewFromConfig(cfg.AWS), ec2.NewFromConfig(cfg.AWS)
	updates := update.Client{API: eksAPI, Cluster: id.ClusterName}
	images := image.Client{EC2: ec2API, SSM: ssm.NewFromConfig(cfg.AWS)}
	return &invocation{
		Request: req, id: id, now: cfg.Now,
		log:          cfg.Log.With("ClusterName", id.ClusterName, "Scope", id.Scope, "stack", stack.Name(req.StackID), "resource", req.LogicalID),
		stacks:       stack.Client{API: cloudformation.NewFromConfig(cfg.AWS)},
		table:        cfg.table(),
		updates:      updates,
		controlPlane: controlplane.Client{EKS: eksAPI, EC2: ec2API, Updates: updates, Cluster: id.ClusterName},
		addons:       addon.Client{EKS: eksAPI, Cluster: id.ClusterName},
		groups:       nodegroup.Client{EKS: eksAPI, Images: images, Cluster: id.ClusterName},
	}
}

func (cfg Config) table() store.Table {
	return store.Table{API: dynamodb.NewFromConfig(cfg.AWS), Name: cfg.Table, Now: cfg.Now}
}

// Apply handles a Create or an Update.
func Apply(ctx context.Context, cfg Config, req Request) Outcome {
	ctx, cancel := context.WithTimeout(ctx, workBudget)
	defer cancel()
	in := newInvocation(cfg, req)
	return in.announce(ctx, in.apply(ctx))
}

// List returns one page of resources, and a token for the next if there may be more.
func List(ctx context.Context, cfg Config, token string) (ids []spec.Identifier, next string, failure *Failure) {
	ctx, cancel := context.WithTimeout(ctx, readBudget)
	defer cancel()
	err := parallel.Guard(func() (err error) {
		ids, next, err = cfg.table().List(ctx, token)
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
		lease, err := in.table.Lease(ctx, in.id.ClusterName)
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
		in.log.Error("panic", "value", p.Value, "trace", p.Stack)
		p.Stack = ""
	}
	return err
}
