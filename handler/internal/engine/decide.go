package engine

import (
	"context"
	"fmt"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/stack"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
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
	state := stack.State{Forward: true}
	var err error
	if in.StackID != "" {
		err = in.guard(func() (err error) {
			state, err = in.stacks.State(ctx, in.StackID)
			return err
		})
	}
	switch {
	case err == nil && !state.Forward: // Row 1.
		return in.stop(ctx)
	case err == nil && in.Cursor.StackOperation != "" && in.Cursor.StackOperation != in.operationID(state):
		return Outcome{Failure: &Failure{ResourceConflict, "the stack has gone on to another operation, which has taken over from this one"}}
	case in.retryable(err, stackPatience):
		return in.retry(err)
	case err != nil: // Row 2.
		return in.blind(ctx, err)
	}

	in.Cursor.StackOperation = in.operationID(state)
	properties, err := spec.Parse(in.Desired)
	if err == nil && properties.Identifier != in.id {
		err = fmt.Errorf("ClusterName and Scope cannot change from %s and %s: add a new resource, then remove this one", in.id.ClusterName, in.id.Scope)
	}
	if err != nil { // Row 3.
		return Outcome{Failure: &Failure{InvalidRequest, err.Error()}}
	}
	if in.unawaited(state) && in.Cursor.Run == "" && in.mayAskForWork(properties) {
		// To ask for a retry would let the stack complete, with the work neither done nor refused.
		in.Abort = "the stack is in Express mode"
	}
	return in.forward(ctx, properties, state)
}

// unawaited reports whether the stack may complete as soon as the request asks to be called again.
func (in *invocation) unawaited(state stack.State) bool { return state.Express && in.NeedsStandardMode }

func (in *invocation) mayAskForWork(desired spec.Properties) bool {
	previous, err := spec.Parse(in.Previous)
	if err != nil {
		return true
	}
	return previous.Version != desired.Version || previous.OnLowerVersion != desired.OnLowerVersion || !spec.Changes(previous, desired).None()
}

func (in *invocation) operationID(state stack.State) string {
	if in.StackID == "" {
		return ""
	}
	return digest(in.StackID, state.Since.String())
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
	// unfinished is the work of a run that failed without being rolled back.
	unfinished spec.Work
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

// decide returns the work to do, which may be none, or the reason to refuse.
func decide(s situation) (spec.Work, error) {
	want, policy := s.desired.Version, s.desired.OnLowerVersion
	named := spec.Changes(s.previous, s.desired)
	switch {
	case want < s.live: // Row 4.
		refuse := func(why string) (spec.Work, error) {
			return spec.Work{}, failure(InvalidRequest, "Version %s is below the running %s, and %s: set Version to %[2]s", want, s.live, why)
		}
		asked := s.lowered() || policy != s.previous.OnLowerVersion || s.manual
		switch {
		case s.create && (policy != spec.Hold || !s.desired.LowerPolicyGiven):
			return refuse("a new resource starts out held only with OnLowerVersion: Hold")
		case policy == spec.Fail && asked:
			return refuse("OnLowerVersion is Fail")
		case policy == spec.Downgrade && (asked || s.unfinished.Downgrade):
			return spec.Work{Downgrade: true}, nil
		case !named.None():
			return refuse("nodes and add-ons do not change while it is")
		}
		return spec.Work{}, nil

	case want > s.live: // Row 5.
		asked := s.create || s.versionChanged() || s.unfinished.Upgrade
		switch {
		case !asked && named.None():
			return spec.Work{}, nil
		case !asked:
			return spec.Work{}, failure(InvalidRequest,
				"the control plane runs %s, below Version %s, and nodes and add-ons do not change while it does. %s", s.live, want, upgradeAgain(s.live, want))
		case !s.desired.Scope.ControlPlane():
			return spec.Work{}, failure(InvalidRequest,
				"Version %s is above the control plane's %s, and nodes never go first: make this resource depend on one with Scope ControlPlane", want, s.live)
		}
		return named.And(s.unfinished).And(spec.Work{Upgrade: true}), nil

	case s.versionChanged(): // Row 6.
		return named.And(s.unfinished).And(spec.Work{CatchUp: true}), nil

	default: // Row 7.
		return named.And(s.unfinished), nil
	}
}

// upgradeAgain says how to ask for an upgrade that the unchanged Version does not start.
func upgradeAgain(live, want minor.Version) string {
	return fmt.Sprintf("To upgrade, deploy Version %s and then %s again", live, want)
}

// mustFailBlind is row 2's test: whether a request whose direction is unknown looks like one
// that wants work done. Succeeding would then be a lie, and failing cannot break a rollback.
func (in *invocation) mustFailBlind(record *store.Record) bool {
	change := in.change()
	raised := change.From != 0 && change.To > change.From
	reversal := record != nil && record.LastRequest == store.Change{From: change.To, To: change.From}
	return in.Cursor.Run != "" || in.Create || raised && !reversal
}

func (in *invocation) change() store.Change {
	return store.Change{From: in.Previous.Version(), To: in.Desired.Version()}
}
