package engine

import (
	"context"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/review"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/undo"
)

// Cleanup undoes whatever a drain or an abandoned run left, and describes what has to stay.
func Cleanup(ctx context.Context, cfg Config, properties spec.Document) (left []string, _ error) {
	ctx, in, end := begin(ctx, cfg, Request{Desired: properties, Manual: &review.Manual{}}, workBudget)
	defer end()
	err := in.leased(ctx, func(lease *store.Lease) error {
		if _, err := in.controlPlane(ctx, lease.State); err != nil {
			return err
		}
		if err := in.mustBeIdle(lease.State); err != nil {
			return err
		}
		if lease.Manual != nil && lease.Manual.Run.Open() {
			lease.Manual.Stop()
		}
		_, err := in.undo(ctx, lease.State, undo.Options{Manual: true})
		left = lease.Leftovers()
		return err
	})
	return left, err
}
