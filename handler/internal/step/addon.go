package step

import (
	"context"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/addon"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/eksaddon"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
)

// addonUpdate moves an EKS add-on to another version.
type addonUpdate struct {
	withoutKubernetes
	api     eksaddon.Client
	starter starter
}

func (u addonUpdate) Reconcile(ctx context.Context, in Input, op *run.Operation) (Result, error) {
	result, err := u.starter.start(ctx, in, op, func(token string) (string, error) {
		return u.api.Update(ctx, in.Plan.Addon(op.Name), addon.Version(op.To), token)
	})
	return result, withFix(err, "fix what EKS names, or give the add-on another Version in Addons.Overrides, then deploy again")
}
