package engine

import (
	"context"
	"maps"
	"slices"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/stack"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
)

// owned is the request's record if it may change it, and otherwise nil.
func (in *invocation) owned(state *store.State) *store.Record {
	if in.Manual != nil {
		return state.Manual
	}
	if record := state.Records[in.id.Scope]; record != nil && record.StackID == in.StackID {
		return record
	}
	return nil
}

// claim returns the record that a request going forward works on. It joins the owner's,
// rebuilds a missing one, and takes over one that its stack has let go.
func (in *invocation) claim(ctx context.Context, state *store.State) (*store.Record, error) {
	if in.Manual != nil {
		return in.claimManual(state)
	}
	if !in.Create && in.StackID == "" {
		return in.borrow(state)
	}
	for scope, record := range state.Records {
		if !scope.Overlaps(in.id.Scope) || in.joins(record) {
			continue
		}
		if err := in.mustBeAbandoned(ctx, scope, record); err != nil {
			return nil, err
		}
		if scope != in.id.Scope {
			delete(state.Records, scope)
			continue
		}
		// The targets stay: an import goes on where the last owner left off.
		record.StackID, record.Resources, record.Run = in.StackID, map[string]spec.Document{}, nil
	}
	return in.enter(state), nil
}

// enter adds the request's logical ID to the record, which it makes if there is none.
func (in *invocation) enter(state *store.State) *store.Record {
	record := state.Records[in.id.Scope]
	if record == nil {
		record = &store.Record{StackID: in.StackID, Resources: map[string]spec.Document{}}
		state.Records[in.id.Scope] = record
	}
	if _, ok := record.Resources[in.LogicalID]; !ok {
		record.Resources[in.LogicalID] = in.Desired
		if in.Previous.Version() != 0 {
			record.Resources[in.LogicalID] = in.Previous // An update has not succeeded yet.
		}
	}
	return record
}

// borrow serves an Update from outside any stack, which changes no ownership.
func (in *invocation) borrow(state *store.State) (*store.Record, error) {
	record := state.Records[in.id.Scope]
	if record == nil {
		return nil, in.notFound()
	}
	if run := record.Run; record.StackID != "" && run.Live(in.Now()) && run.LogicalID != in.LogicalID {
		return nil, failure(ResourceConflict, "stack %s is upgrading cluster %s: wait for it to finish", stack.Name(record.StackID), in.id.ClusterName)
	}
	return record, nil
}

// joins reports whether the request comes from the record's owner.
// Outside a stack, that can only be the same Create again.
func (in *invocation) joins(record *store.Record) bool {
	if in.StackID != "" {
		return record.StackID == in.StackID
	}
	_, same := record.Resources[in.LogicalID]
	return record.StackID == "" && (same && in.LogicalID != "" || record.Run != nil && record.Run.ID == in.Cursor.Run)
}

func (in *invocation) mustBeAbandoned(ctx context.Context, scope spec.Scope, record *store.Record) error {
	if record.StackID == "" {
		if !in.Create && scope == in.id.Scope {
			return nil // A stack can only be updating it because it imported it.
		}
		return failure(AlreadyExists, "cluster %s has an upgrade resource with Scope %s outside any stack: import or delete that one", in.id.ClusterName, scope)
	}
	for _, logicalID := range slices.Sorted(maps.Keys(record.Resources)) {
		holds, err := in.stacks.Holds(ctx, record.StackID, logicalID)
		if err != nil {
			return err
		}
		if holds {
			return failure(AlreadyExists, "cluster %s is upgraded by resource %s (Scope %s) of stack %s: remove that one first",
				in.id.ClusterName, logicalID, scope, stack.Name(record.StackID))
		}
	}
	return nil
}

// remember makes the request's properties the ones that Read returns.
func (in *invocation) remember(record *store.Record) {
	record.Resources[in.nameIn(record)] = in.Desired
}

// rememberRollback is remember for a rollback. That of a change set which reverts drift may restore
// the live version, which the template never had. Were that recorded, the next such change set would
// look like a lowered Version. It shows as a lower Version that was held though its policy is not Hold.
func (in *invocation) rememberRollback(state *store.State, record *store.Record) {
	name := in.nameIn(record)
	recorded := record.Resources[name].Version()
	in.remember(record)
	undone, err := spec.Parse(in.Previous)
	if err != nil || undone.OnLowerVersion == spec.Hold {
		return
	}
	wasHeld := recorded == undone.Version && recorded < state.Version
	if wasHeld && in.Desired.Version() == state.Version {
		record.Resources[name] = in.Desired.With("Version", recorded.String())
	}
}

// correctVersion takes back a recorded Version that the stack does not have: its rollback could not
// reach the table, or it came from outside the stack. It must not make this request look like a change.
func (in *invocation) correctVersion(record *store.Record) {
	change := in.change()
	name := in.nameIn(record)
	recorded := record.Resources[name].Version()
	unchanged := change.From != 0 && change.From == change.To
	if unchanged && record.LastRequest == (store.Change{From: change.To, To: recorded}) {
		record.Resources[name] = record.Resources[name].With("Version", change.To.String())
	}
}

// nameIn is the logical ID under which the record knows this request's resource.
// Requests from outside a stack have a new one each time.
func (in *invocation) nameIn(record *store.Record) string {
	if _, ok := record.Resources[in.LogicalID]; ok || len(record.Resources) == 0 {
		return in.LogicalID
	}
	return slices.Min(slices.Collect(maps.Keys(record.Resources)))
}

// leave takes a logical ID off the record, and the record off the cluster once nothing uses it.
func (in *invocation) leave(state *store.State, record *store.Record) {
	delete(record.Resources, in.LogicalID)
	if len(record.Resources) == 0 || in.StackID == "" {
		delete(state.Records, in.id.Scope)
	}
}

func (in *invocation) notFound() error {
	return failure(NotFound, "cluster %q has no upgrade resource with Scope %q", in.id.ClusterName, in.id.Scope)
}
