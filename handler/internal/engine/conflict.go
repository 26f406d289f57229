package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/addon"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/nodegroup"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/update"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
)

const (
	// hiddenUpdateLimit is how long EKS may be busy with work of its own that no API shows.
	hiddenUpdateLimit = time.Hour
	// conflictGap separates two conflicts: the run was waiting for something else in between.
	conflictGap = 5 * time.Minute
)

// conflict deals with a 409. The run waits for as long as some update runs, and a bounded time
// otherwise, since EKS gives the same answer for an object that it will never update.
func (s *shift) conflict(ctx context.Context, op *store.Operation, refusal error) error {
	op.Refusals = 0
	if s.Now().Sub(op.ConflictSeen) > conflictGap || s.visiblyBusy() {
		op.ConflictSince = s.Now()
	}
	op.ConflictSeen = s.Now()
	limit := hiddenUpdateLimit
	advice := "look at its status and health in EKS, then deploy again"
	if g := s.Group(subject(op).Nodegroup); g.Name != "" && g.Status != types.NodegroupStatusActive {
		limit = visibleWithin
		advice = fmt.Sprintf("the group is %s, so fix it or delete it", g.Status)
	}
	if s.Now().Sub(op.ConflictSince) > limit {
		running, err := s.listsRunningUpdate(ctx, op)
		if err != nil {
			return err
		}
		if !running {
			return failure(ResourceConflict, "EKS has refused for %.0f minutes, though it shows no other update (%s); %s", limit.Minutes(), cloud.Explain(refusal), advice)
		}
		op.ConflictSince = s.Now()
	}
	s.wait.add(soon, fmt.Sprintf("another update to make way for %s (%s)", op.Object, cloud.Explain(refusal)))
	return nil
}

func (s *shift) visiblyBusy() bool {
	return len(s.inFlight()) > 0 || s.Cluster.Busy() ||
		slices.ContainsFunc(s.Addons, addon.Addon.Busy) || slices.ContainsFunc(s.Groups, nodegroup.Group.Busy)
}

// listsRunningUpdate finds an update, of the object or of the cluster, that leaves the status as it is.
func (s *shift) listsRunningUpdate(ctx context.Context, op *store.Operation) (bool, error) {
	for _, of := range slices.Compact([]update.Subject{subject(op), {}}) {
		history, err := s.updates.History(ctx, of)
		if err != nil {
			return false, err
		}
		if slices.ContainsFunc(history, func(u update.Update) bool { return u.Running }) {
			return true, nil
		}
	}
	return false, nil
}
