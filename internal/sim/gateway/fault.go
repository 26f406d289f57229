package gateway

import (
	"net/http"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/pattern"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/wire"
)

// FaultKind is what goes wrong with a call.
type FaultKind string

// The kinds of fault.
const (
	Throttled   FaultKind = "throttled"
	Internal    FaultKind = "internal"
	Unavailable FaultKind = "unavailable"
	Conflict    FaultKind = "conflict"
	Denied      FaultKind = "denied"
	// LostReply lets the call take effect and then answers 500.
	LostReply FaultKind = "lost-reply"
	// FailedEntry answers a batch with 200, and with a failure of its first entry.
	FailedEntry FaultKind = "failed-entry"
)

// FaultKinds lists every kind.
func FaultKinds() []FaultKind {
	return []FaultKind{Throttled, Internal, Unavailable, Conflict, Denied, LostReply, FailedEntry}
}

// Fault makes matching calls fail.
type Fault struct {
	pattern.Rule
	Kind FaultKind
}

// Inject puts a fault in force.
func (g *Gateway) Inject(f *Fault) { g.faults = append(g.faults, f) }

func (g *Gateway) faultsFor(c *Caller) []*Fault {
	if c.NoFaults {
		return nil
	}
	return g.faults
}

// revoked is asked about each permission that a call needs, so that a fault can take away one,
// such as iam:PassRole, that is no call of its own.
func (g *Gateway) revoked(x *exchange, action string) bool {
	for _, f := range g.faultsFor(x.caller) {
		if f.Kind == Denied && f.Strikes(action+" "+x.call.Target) {
			return true
		}
	}
	return false
}

func (g *Gateway) runWithFaults(x *exchange) (any, error) {
	for _, f := range g.faultsFor(x.caller) {
		if f.Kind == Denied || !f.Strikes(x.call.Line()) {
			continue
		}
		switch f.Kind {
		case Throttled:
			return nil, x.protocol.Throttled()
		case Unavailable:
			return nil, x.protocol.Unavailable()
		case Conflict:
			return nil, wire.Errorf(http.StatusConflict, "ResourceInUseException", "Another update is in progress")
		case LostReply:
			if _, err := x.operation.Run(); err != nil {
				return nil, err
			}
			return nil, x.protocol.Internal()
		case FailedEntry:
			if x.operation.RunPartly == nil {
				return nil, wire.NotSimulated("a failed entry in " + x.call.Action)
			}
			return x.operation.RunPartly()
		default:
			return nil, x.protocol.Internal()
		}
	}
	return x.operation.Run()
}
