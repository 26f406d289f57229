package gateway

import (
	"net/http"

	"github.com/eks-upgrade/eks-upgrade/test/internal/pattern"
	"github.com/eks-upgrade/eks-upgrade/test/internal/wire"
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
)

// FaultKinds lists every kind.
func FaultKinds() []FaultKind {
	return []FaultKind{Throttled, Internal, Unavailable, Conflict, Denied, LostReply}
}

// Fault makes matching calls fail.
type Fault struct {
	pattern.Rule
	Kind FaultKind
}

// Inject puts a fault in force.
func (g *Gateway) Inject(f *Fault) { g.faults = append(g.faults, f) }

// revoked is asked about each permission that a call needs, so that a fault can take away one,
// such as iam:PassRole, that is no call of its own.
func (g *Gateway) revoked(action, target string) bool {
	for _, f := range g.faults {
		if f.Kind == Denied && f.Strikes(action+" "+target) {
			return true
		}
	}
	return false
}

func (g *Gateway) runWithFaults(x *exchange) (any, error) {
	for _, f := range g.faults {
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
		default:
			return nil, x.protocol.Internal()
		}
	}
	return x.operation.Run()
}
