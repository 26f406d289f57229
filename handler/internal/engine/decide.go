package engine

import (
	"context"
	"fmt"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/failure"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

// This file is the decision table of docs/how-it-works.md. The first row that fits decides.
//
// A rollback reaches the handler as an ordinary update with the properties swapped,
// so the first thing to learn is which way the stack is going.
func (in *invocation) apply(ctx context.Context) Outcome {
	if in.Cursor.Stopping > 0 {
		return in.stop(ctx)
	}
	if in.RollingBack { // Row 1.
		in.Log.Info("the event is flagged as a rollback")
		return in.stop(ctx)
	}
	state, err := in.stackState(ctx)
	switch {
	case err == nil && !state.Forward: // Row 1.
		return in.stop(ctx)
	case err == nil && in.Cursor.StackOperation != "" && in.Cursor.StackOperation != in.operationID(state):
		return failed(failure.New(failure.ResourceConflict, "the stack has gone on to another operation, which has taken over from this one: follow that one"))
	case in.retryable(err, stackPatience):
		return in.retry(err)
	case err != nil: // Row 2.
		return in.stackStateUnknown(ctx, err)
	}

	in.Cursor.StackOperation = in.operationID(state)
	properties, err := spec.Parse(in.Desired)
	if err == nil && properties.Identifier != in.id {
		err = fmt.Errorf("ClusterName and Scope cannot change from %s and %s: add a new resource, then remove this one", in.id.ClusterName, in.id.Scope)
	}
	if err != nil { // Row 3.
		return failed(failure.New(failure.InvalidRequest, "%s", err))
	}
	if in.unawaited(state) && in.Cursor.Run == "" && in.mayAskForWork(properties) {
		// To ask for a retry would let the stack complete, with the work neither done nor refused.
		in.Abort = "the stack is in Express mode"
	}
	return in.forward(ctx, properties, state)
}

// situation is what rows 4 to 7 depend on. For a Create, previous equals desired.
type situation struct {
	create bool
	// manual counts Version as changed.
	manual            bool
	previous, desired spec.Properties
	live              minor.Version
	// recorded is the Version of the resource's last success. It is zero if there is no record.
	recorded minor.Version
	// named is the work that the changed properties name, Version aside.
	named spec.Work
	// unfinished is the work of a run that failed without being rolled back.
	unfinished spec.Work
}

// decide returns the work to do, which may be none, or the reason to refuse.
func decide(s situation) (spec.Work, error) {
	want := s.desired.Version
	policy := s.desired.OnLowerVersion
	asked := s.named.And(s.unfinished)
	switch {
	case want < s.live: // Row 4.
		lowered := s.lowered() || policy != s.previous.OnLowerVersion || s.manual
		switch {
		case s.create && (policy != spec.Hold || !s.desired.LowerPolicyGiven):
			return s.refuseLower("a new resource may start below it only with OnLowerVersion: Hold")
		case policy == spec.Fail && lowered:
			return s.refuseLower("OnLowerVersion is Fail")
		case policy == spec.Downgrade && (lowered || s.unfinished.Downgrade):
			return spec.Work{Downgrade: true}, nil
		case !s.named.None():
			return s.refuseLower("nodes and add-ons cannot be changed until the two are equal")
		}
		return spec.Work{}, nil

	case want > s.live: // Row 5.
		raised := s.create || s.versionChanged() || s.unfinished.Upgrade
		switch {
		case !raised && s.named.None():
			return spec.Work{}, nil
		case !raised:
			return spec.Work{}, failure.New(failure.InvalidRequest,
				"the control plane runs %s, below Version %s, and nodes and add-ons cannot be changed until the two are equal. %s", s.live, want, upgradeAgain(s.live, want))
		case !s.desired.Scope.ControlPlane():
			return spec.Work{}, failure.New(failure.InvalidRequest,
				"Version %s is above the control plane's %s, and nodes never go first: make this resource depend on one with Scope ControlPlane", want, s.live)
		}
		return asked.And(spec.Work{Upgrade: true}), nil

	case s.versionChanged(): // Row 6.
		return asked.And(spec.Work{CatchUp: true}), nil

	default: // Row 7.
		return asked, nil
	}
}

// lowered needs the record to agree: a change set that reverts drift may pass the live version as
// the previous one, though nobody changed the template.
func (s situation) lowered() bool {
	want := s.desired.Version
	return want < s.previous.Version && (s.recorded == 0 || want < s.recorded)
}

// versionChanged also believes the record alone: after a failure with rollback disabled, the
// previous properties may be those that failed.
func (s situation) versionChanged() bool {
	want := s.desired.Version
	return s.manual || want != s.previous.Version || (s.recorded != 0 && want != s.recorded)
}

func (s situation) refuseLower(why string) (spec.Work, error) {
	return spec.Work{}, failure.New(failure.InvalidRequest, "Version %s is below the running %s, and %s: set Version to %[2]s", s.desired.Version, s.live, why)
}

// upgradeAgain says how to ask for an upgrade that the unchanged Version does not start.
func upgradeAgain(live, want minor.Version) string {
	return fmt.Sprintf("To upgrade, deploy Version %s and then %s again", live, want)
}
