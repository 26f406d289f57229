package review

import (
	"github.com/eks-upgrade/eks-upgrade/handler/internal/observe"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/preflight"
)

// handlerAccess is what the handler has stored about its last try of the Kubernetes API.
func (r *Reviewer) handlerAccess() *preflight.HandlerAccess {
	access := &preflight.HandlerAccess{
		Recorded: len(r.State.Records) > 0,
		NoAccess: r.State.NoAccess,
		Fix:      observe.AccessFix(r.State.NoAccess),
	}
	// The state does not say which of the cluster's resources made the try.
	for _, record := range r.State.Records {
		for _, properties := range record.Resources {
			if properties.Text("KubernetesRelay") != r.Request.Properties.KubernetesRelay {
				access.OtherRelay = true
			}
		}
	}
	return access
}
