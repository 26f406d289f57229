package preflight

import (
	"cmp"
	"context"
	"errors"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/image"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
)

// throttledTries is how often a throttled call is made before the dry runs end. The client waits within each try.
const throttledTries = 4

// errNotReached is the result of a call that was not answered, because of throttling or lack of time.
var errNotReached = errors.New("the dry run was not reached")

// eksImage names the newest AMI that EKS has of a type.
type eksImage struct {
	amiType    types.AMITypes
	kubernetes minor.Version
}

// answer is the result of one call.
type answer[T any] struct {
	value T
	err   error
}

// dryRunner makes each different call of the dry runs only once, since EC2 allows two RunInstances calls a second.
type dryRunner struct {
	client   image.Client
	versions map[cluster.Template]answer[cluster.TemplateVersion]
	images   map[eksImage]answer[string]
	dryRuns  map[image.DryRun]answer[struct{}]
	// throttled is set once a call was throttled at every try. No call is made after that.
	throttled bool
}

func newDryRunner(client image.Client) *dryRunner {
	return &dryRunner{
		client:   client,
		versions: map[cluster.Template]answer[cluster.TemplateVersion]{},
		images:   map[eksImage]answer[string]{},
		dryRuns:  map[image.DryRun]answer[struct{}]{},
	}
}

func (r *dryRunner) templateVersion(ctx context.Context, template cluster.Template) (cluster.TemplateVersion, error) {
	return askOnce(ctx, r, r.versions, template, func() (cluster.TemplateVersion, error) {
		return r.client.TemplateVersion(ctx, template)
	})
}

func (r *dryRunner) newestImage(ctx context.Context, wanted eksImage) (string, error) {
	return askOnce(ctx, r, r.images, wanted, func() (string, error) {
		return r.client.Successor(ctx, "", wanted.amiType, wanted.kubernetes)
	})
}

func (r *dryRunner) dryRun(ctx context.Context, version cluster.TemplateVersion, run image.DryRun) error {
	launched := image.DryRun{
		Template:     version.Template,
		ImageID:      cmp.Or(run.ImageID, version.ImageID),
		InstanceType: run.Type(version),
		Subnet:       run.Subnet,
	}
	_, err := askOnce(ctx, r, r.dryRuns, launched, func() (struct{}, error) {
		return struct{}{}, r.client.DryRun(ctx, version, run)
	})
	return err
}

// askOnce returns the known answer for a key, or else makes the call and keeps its answer.
func askOnce[K comparable, T any](ctx context.Context, r *dryRunner, known map[K]answer[T], key K, call func() (T, error)) (T, error) {
	if a, asked := known[key]; asked {
		return a.value, a.err
	}
	for try := 1; !r.throttled && ctx.Err() == nil; try++ {
		value, err := call()
		switch {
		case cloud.HasCode(err, "RequestLimitExceeded", "ThrottlingException"): // EC2's code, and SSM's.
			r.throttled = try == throttledTries
		case cloud.Transient(err) && ctx.Err() != nil: // The time ran out during the call.
		default:
			known[key] = answer[T]{value, err}
			return value, err
		}
	}
	var none T
	return none, errNotReached
}
