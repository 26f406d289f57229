package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/addon"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/asg"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/bluegreen"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
)

const (
	rolloutLimit = 15 * time.Minute
	// watchLimit is how long nodes that replace themselves may make no headway before they are left to it.
	watchLimit = 30 * time.Minute
)

// drive takes a step of our own a little further. The step is over when the plan no longer has it.
func (s *shift) drive(ctx context.Context, op *store.Operation, step plan.Step) error {
	if s.NoAccess != "" && s.NeedsAccess(step) {
		return failure(InvalidRequest, "%s; %s", s.NoAccess, accessFix(s.NoAccess))
	}
	if op.Began.IsZero() || !op.Ended.IsZero() && op.UpdateID == "" {
		op.Began, op.Ended = s.Now(), time.Time{}
		if err := s.lease.Save(ctx); err != nil {
			return err
		}
		s.started(op)
	}
	switch step.Kind {
	case plan.Workload:
		return s.updateWorkload(ctx, op)
	case plan.ScalingGroup:
		return s.roll(ctx, op, step)
	case plan.Move:
		return s.move(ctx, op, step)
	case plan.Role:
		return s.removeRole(ctx, step)
	case plan.Fargate:
		return s.evictFargate(ctx, op, step)
	default:
		return s.watchPool(ctx, op, step)
	}
}

func (s *shift) updateWorkload(ctx context.Context, op *store.Operation) error {
	c := s.Components.All(op.Name)[0]
	s.wait.add(soon, fmt.Sprintf("the pods of %s to run %s", c, op.To))
	if c.Version() != addon.Version(op.To) {
		op.Tag = c.Tag
		if err := s.lease.Save(ctx); err != nil {
			return err
		}
		return c.SetImage(ctx, s.kube, c.TagOf(addon.Version(op.To)))
	}
	if s.Now().Sub(op.Began) <= rolloutLimit {
		return nil
	}
	before := cmp.Or(op.Tag, c.Tag)
	if err := c.SetImage(ctx, s.kube, before); err != nil {
		return err
	}
	return failure(NotStabilized, "after %.0f minutes on %s, %d pods of %s were old and %d not Ready, so it is left on %s; see its events for why",
		rolloutLimit.Minutes(), c.Tag, c.Outdated, c, c.Unavailable, before)
}

func (s *shift) roll(ctx context.Context, op *store.Operation, step plan.Step) (err error) {
	g, nodes := s.ScalingGroup(op.Name), s.properties.Nodes
	r := &asg.Roll{
		Client: s.scaling, Kube: s.kube, Group: g, Target: *s.record.Targets.ScalingGroup(g, op.Kubernetes, nodes),
		Surge: nodes.SurgeOf(g.Name), JoinTimeout: nodes.JoinTimeout(), Force: nodes.Force, Paused: s.paused,
		Surplus: s.lease.Surplus[g.Name], Nodes: s.Nodes, Now: s.Now(), ShortSince: &op.Stalled,
		Token: func(parts ...string) string { return digest(append(parts, s.run.ID)...) },
	}
	if step.Nodes > 0 {
		if err := s.fendOffAutoscaler(ctx, g.Nodes()); err != nil {
			return err
		}
	}
	if len(g.Nodes()) > 0 {
		if r.Layout, err = s.pods(ctx); err != nil {
			return err
		}
	}
	status, err := r.Advance(ctx)
	if err != nil {
		return err
	}
	delete(s.lease.Surplus, g.Name) // It is in the group's ledger now.
	if status.Left.Owed > 0 {
		s.lease.Surplus[g.Name] = status.Left
	}
	if status.Done {
		status.Waiting = "its last changes to show"
	}
	if status.Waiting != "" {
		s.wait.add(soon, fmt.Sprintf("%s: %s", op.Object, status.Waiting))
	}
	s.draining = append(s.draining, status.Drain...)
	s.retire = append(s.retire, func(drained []*kube.Node) error {
		if drained = among(status.Drain, drained); len(drained) == 0 {
			return nil
		}
		s.wait.add(atOnce, fmt.Sprintf("%s: its drained nodes to go", op.Object))
		if err := s.sendOff(ctx, drained); err != nil {
			return err
		}
		return r.Retire(ctx, drained)
	})
	return nil
}

func (s *shift) move(ctx context.Context, op *store.Operation, step plan.Step) error {
	sets := s.input(s.Snapshot).NodeSets()
	old, next := plan.GroupSet(sets, step.From), plan.GroupSet(sets, step.To)
	layout, err := s.pods(ctx)
	if err != nil {
		return err
	}
	if reason := bluegreen.Unready(old, next, layout, s.properties.Nodes.Force); reason != "" {
		if op.Stalled.IsZero() {
			op.Stalled = s.Now()
		} else if s.Now().Sub(op.Stalled) >= s.properties.Nodes.JoinTimeout() {
			return failure(NotStabilized, "%s, so the old group stays; mend or enlarge the new one", reason)
		}
		s.wait.add(later, "the new group: "+reason)
		return nil
	}
	op.Stalled = time.Time{}
	if err := s.fendOffAutoscaler(ctx, slices.Concat(old.Nodes, next.Nodes)); err != nil {
		return err
	}
	if err := s.kube.Edit(ctx, kube.Steer(true), old.Nodes...); err != nil {
		return err
	}
	if s.paused {
		step.Batch = 0
	}
	s.draining = append(s.draining, bluegreen.Next(old, layout, step.Batch)...)
	empty := func(drained []*kube.Node) error {
		if drained = among(old.Nodes, drained); len(drained) > op.Left {
			op.Left, s.run.Changed = len(drained), s.Now()
		}
		s.wait.add(atOnce, fmt.Sprintf("%s to empty (%d of %d nodes are drained)", old.Object, len(drained), len(old.Nodes)))
		if len(drained) < len(old.Nodes) {
			return nil
		}
		if err := s.sendOff(ctx, drained); err != nil {
			return err
		}
		if old.Kind == plan.ManagedGroup {
			return s.start(ctx, op)
		}
		return s.scaling.Empty(ctx, s.ScalingGroup(old.Name))
	}
	if len(old.Nodes) == 0 {
		return empty(nil)
	}
	s.retire = append(s.retire, empty)
	return nil
}

func (s *shift) removeRole(ctx context.Context, step plan.Step) error {
	user, err := s.roles.User(ctx, s.Snapshot, step.Name)
	if err == nil && user == "" {
		err = s.roles.Remove(ctx, s.kube, s.Snapshot, step.Name)
	}
	if user != "" {
		s.Log.Warn("the role keeps its access", "role", step.Name, "usedBy", user)
		s.run.Notes = append(s.run.Notes, fmt.Sprintf("Role %s keeps its access, since %s uses it", step.Name, user))
	}
	s.record.Targets.Finished[step.Key()] = err == nil
	s.wait.add(atOnce, "a last look")
	return err
}

// watch waits for as long as the step's nodes keep going.
func (s *shift) watch(op *store.Operation, step plan.Step) {
	if op.Left != step.Nodes || s.paused {
		op.Left, op.Stalled = step.Nodes, s.Now()
	}
	s.record.Targets.Finished[step.Key()] = s.Now().Sub(op.Stalled) > watchLimit
	s.wait.add(later, fmt.Sprintf("%s: %d nodes to be replaced", op.Object, step.Nodes))
}

func (s *shift) watchPool(ctx context.Context, op *store.Operation, step plan.Step) error {
	s.watch(op, step)
	for _, pool := range s.Pools {
		if pool.Name == op.Name {
			return pool.Release(ctx, s.kube)
		}
	}
	return nil
}

// evictFargate drains Fargate's nodes, which go with their one pod.
func (s *shift) evictFargate(ctx context.Context, op *store.Operation, step plan.Step) error {
	s.watch(op, step)
	layout, err := s.pods(ctx)
	if err == nil {
		err = s.mark(ctx)
	}
	if err != nil || s.paused {
		return err
	}
	nodes := layout.OnePerOwner(s.input(s.Snapshot).Outgoing(step))
	s.draining = append(s.draining, nodes...)
	s.retire = append(s.retire, func(drained []*kube.Node) error { return s.sendOff(ctx, among(nodes, drained)) })
	return nil
}
