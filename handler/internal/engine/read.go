package engine

import (
	"context"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/failure"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

// Read returns the resource's properties, with the live version as Version so that drift
// detection sees an upgrade made outside the stack. A rollback may call it, so it writes
// nothing, and fails only with NotFound: when the table and the stack both say so.
func Read(ctx context.Context, cfg Config, req Request) (spec.Document, Outcome) {
	ctx, in, end := begin(ctx, cfg, req, readBudget)
	defer end()

	state, err := in.peek(ctx)
	record := state.Records[in.id.Scope]
	doc := in.Desired
	switch {
	case record != nil:
		doc = record.PropertiesOf(in.LogicalID)
	case err == nil && in.absentFromStack(ctx):
		return nil, failed(in.notFound())
	case doc.Version() == 0:
		// With only the identifier to go by, the cluster is measured against itself.
		_ = in.guard(func() error {
			controlPlane, err := in.observer.ControlPlane(ctx, state)
			if err == nil {
				doc = doc.With("Version", controlPlane.Version.String())
			}
			return err
		})
	}

	report, _ := in.bestReport(ctx, doc, state, record)
	if err != nil {
		report.Message += " The record could not be read: " + cloud.Explain(err) + "."
	}
	if report.CurrentVersion != 0 && report.CurrentVersion != doc.Version() {
		doc = doc.With("Version", report.CurrentVersion.String())
	}
	report.Message = failure.OneLine(report.Message)
	return doc, Outcome{Report: *report}
}

// absentFromStack reports whether it is certain that no stack has the request's resource.
func (in *invocation) absentFromStack(ctx context.Context) bool {
	if in.StackID == "" {
		return true
	}
	if in.RollingBack || in.LogicalID == "" {
		return false
	}
	var exists bool
	err := in.guard(func() (err error) {
		exists, err = in.clients.Stacks.HasResource(ctx, in.StackID, in.LogicalID)
		return err
	})
	return err == nil && !exists
}
