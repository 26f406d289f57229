package roll

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
)

// NotJoined is the error of a roll whose new instances do not become nodes. Undo then restores the launch template.
type NotJoined string

func (n NotJoined) Error() string { return string(n) }

const joinAdvice = "check the AMI, its user data and its role's access to the cluster"

// checkNewInstances stops the roll if what the group launches does not become a node of the right version.
func (r *Roll) checkNewInstances(ctx context.Context) (string, error) {
	for _, i := range cluster.Select(r.old, r.Group.WouldLaunch) {
		if i.Node != nil {
			return "", r.fail(ctx, "node %s joined with %s, not %s; give an AMI built for that version", i.Node.Name, i.Version(), r.Target.Version)
		}
	}
	for _, i := range r.upToDate {
		if r.tooLateToJoin(i) {
			return "", r.fail(ctx, "instance %s (%s) did not become a Ready node in %s; %s", i.ID, i.ImageID, minutes(r.JoinTimeout), joinAdvice)
		}
	}
	if r.missingCapacity() <= 0 || slices.ContainsFunc(r.Group.Instances, (*cluster.Instance).Draining) {
		r.Operation.Progress()
		return "", nil
	}
	if stalled := r.Operation.Stall(r.Now); stalled >= r.JoinTimeout {
		return "", r.fail(ctx, "it has been short of Ready nodes for %s; %s", minutes(r.JoinTimeout), r.launchAdvice(ctx))
	}
	return "", nil
}

func (r *Roll) tooLateToJoin(i *cluster.Instance) bool {
	if r.joined(i) || i.Launched.IsZero() {
		return false
	}
	return r.capacity.launchedDuringRoll(i) && r.Now.Sub(i.Launched) >= r.JoinTimeout
}

// joined is also true of a node that has pods and is not Ready at the moment.
func (r *Roll) joined(i *cluster.Instance) bool {
	return i.Ready() || len(r.Layout.Movable(i.Node)) > 0
}

// missingCapacity is the desired capacity that has no node yet.
func (r *Roll) missingCapacity() int {
	return r.Group.Desired - cluster.Capacity(r.old) - cluster.Capacity(cluster.Select(r.upToDate, r.joined))
}

// launchWorks reports whether one of the instances is Ready and is what the group launches now.
func launchWorks(g *cluster.ScalingGroup, instances []*cluster.Instance) bool {
	return slices.ContainsFunc(cluster.Select(instances, g.WouldLaunch), (*cluster.Instance).Ready)
}

// fail notes the failure for Undo, and returns a NotJoined.
func (r *Roll) fail(ctx context.Context, format string, args ...any) error {
	r.capacity.state.Failed = true
	if err := r.capacity.save(ctx); err != nil {
		return err
	}
	return NotJoined(fmt.Sprintf(format, args...))
}

// launchAdvice quotes Auto Scaling's last failure, if there is one.
func (r *Roll) launchAdvice(ctx context.Context) string {
	if reason := r.Client.LastFailure(ctx, r.Group); reason != "" {
		return "Auto Scaling says: " + strings.TrimSuffix(reason, ".") + "; fix that and deploy again"
	}
	return joinAdvice
}

func minutes(d time.Duration) string { return fmt.Sprintf("%.0f minutes", d.Minutes()) }
