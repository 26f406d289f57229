// Package registry is the front end for the CloudFormation registry type Community::EKS::Upgrade.
// It only translates between the plugin and the engine.
package registry

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"regexp"
	"time"

	"github.com/aws-cloudformation/cloudformation-cli-go-plugin/cfn/handler"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/runlog"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/engine"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

const (
	defaultName = "eks-upgrade"
	flushBudget = 5 * time.Second
	// afterWork is reserved from an invocation's time: to release the lease, flush the log and answer.
	afterWork = 12 * time.Second
	// afterFlush is reserved to answer.
	afterFlush = time.Second
)

// Handler implements the plugin's cfn.Handler.
type Handler struct {
	// AWS has the settings that do not come with a request, such as the endpoint.
	AWS aws.Config
	// Echo gets a copy of the log.
	Echo io.Writer
	// Invocations, if set, gives what the plugin does not pass on.
	Invocations *Invocations
}

// Create adopts a cluster, and upgrades it if it is below Version.
func (h Handler) Create(r handler.Request) handler.ProgressEvent { return h.apply(r, true) }

// Update does what the change of properties asks for, unless the stack is rolling back.
func (h Handler) Update(r handler.Request) handler.ProgressEvent { return h.apply(r, false) }

func (h Handler) apply(r handler.Request, create bool) handler.ProgressEvent {
	return h.serve(r, func(ctx context.Context, cfg engine.Config, req engine.Request) handler.ProgressEvent {
		req.Create = create
		return event(req.Desired, engine.Apply(ctx, cfg, req))
	})
}

// Read reports on the live cluster.
func (h Handler) Read(r handler.Request) handler.ProgressEvent {
	return h.serve(r, func(ctx context.Context, cfg engine.Config, req engine.Request) handler.ProgressEvent {
		return event(engine.Read(ctx, cfg, req))
	})
}

// Delete forgets the cluster and leaves it as it is.
func (h Handler) Delete(r handler.Request) handler.ProgressEvent {
	return h.serve(r, func(ctx context.Context, cfg engine.Config, req engine.Request) handler.ProgressEvent {
		e := event(req.Desired, engine.Delete(ctx, cfg, req))
		if e.OperationStatus == handler.Success {
			e.ResourceModel = nil
		}
		return e
	})
}

// List returns one page of identifiers.
func (h Handler) List(r handler.Request) handler.ProgressEvent {
	return h.serve(r, func(ctx context.Context, cfg engine.Config, _ engine.Request) handler.ProgressEvent {
		ids, next, failed := engine.List(ctx, cfg, r.RequestContext.NextToken)
		if failed != nil {
			return event(nil, engine.Outcome{Failure: failed})
		}
		models := make([]any, len(ids))
		for i, id := range ids {
			models[i] = spec.Document{"ClusterName": id.ClusterName, "Scope": string(id.Scope)}
		}
		return handler.ProgressEvent{OperationStatus: handler.Success, ResourceModels: models, NextToken: next}
	})
}

var notInStreamName = regexp.MustCompile(`[^A-Za-z0-9_/-]`)

// serve gives f an engine with this request's credentials and region, and delivers its log.
func (h Handler) serve(r handler.Request, f func(context.Context, engine.Config, engine.Request) handler.ProgressEvent) handler.ProgressEvent {
	current := h.Invocations.current()
	work, endWork := current.within(context.Background(), afterWork)
	defer endWork()
	req, settings := translate(r)
	req.RollingBack = current.rollback
	req.NeedsStandardMode = true

	clock := &cloud.Clock{}
	cfg, release := cloud.Configure(h.AWS, clock)
	defer release()
	cfg.Region = r.RequestContext.Region
	cfg.Credentials = credentials(r)

	id := req.Identifier()
	stream := &runlog.Stream{
		API:   cloudwatchlogs.NewFromConfig(cfg),
		Now:   clock.Now,
		Group: cmp.Or(settings.LogGroupName, defaultName),
		Name:  notInStreamName.ReplaceAllString(fmt.Sprintf("%.100s/%.20s", id.ClusterName, id.Scope), "_"),
	}
	e := f(work, engine.NewConfig(cfg, cmp.Or(settings.TableName, defaultName), clock.Now, stream.Logger(h.Echo)), req)

	ctx, endFlush := current.within(context.Background(), afterFlush)
	defer endFlush()
	ctx, cancel := context.WithTimeout(ctx, flushBudget)
	defer cancel()
	if err := stream.Flush(ctx); err != nil {
		slog.New(slog.NewJSONHandler(h.Echo, nil)).Warn("the log was not delivered", "error", cloud.Explain(err))
	}
	return e
}
