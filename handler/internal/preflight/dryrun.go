package preflight

import (
	"cmp"
	"context"
	"errors"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/image"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
)

// throttledTries is how often a throttled dry run is made before the dry runs end. The client waits within each try.
const throttledTries = 4

// errNotReached is the result of a dry run that was not answered, because of throttling or lack of time.
var errNotReached = errors.New("EC2 limits the rate of dry runs, and some launch templates are still to be checked")

// dryRunner makes each different dry run only once, since EC2 allows two RunInstances calls a second.
type dryRunner struct {
	client  image.Client
	results map[image.DryRun]error
	// throttled is set once a dry run was throttled at every try. No call is made after that.
	throttled bool
}

func newDryRunner(client image.Client) *dryRunner {
	return &dryRunner{client: client, results: map[image.DryRun]error{}}
}

// dryRun returns nil if EC2 would allow the launch.
func (r *dryRunner) dryRun(ctx context.Context, version cluster.TemplateVersion, run image.DryRun) error {
	launched := image.DryRun{
		Template:     version.Template,
		ImageID:      cmp.Or(run.ImageID, version.ImageID),
		InstanceType: run.Type(version),
		Subnet:       run.Subnet,
	}
	if result, known := r.results[launched]; known {
		return result
	}
	for try := 1; !r.throttled && ctx.Err() == nil; try++ {
		err := r.client.DryRun(ctx, version, run)
		if !cloud.HasCode(err, "RequestLimitExceeded") {
			r.results[launched] = err
			return err
		}
		r.throttled = try == throttledTries
	}
	return errNotReached
}
