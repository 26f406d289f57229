package autoscaling

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/wire"
)

// tokenLifetime is how long LaunchInstances repeats its reply to a token.
const tokenLifetime = 8 * time.Hour

type pastLaunch struct {
	at      time.Time
	request string
	reply   launchXML
}

type launchXML struct {
	Instances []launchedXML    `xml:"Instances>member"`
	Errors    []launchErrorXML `xml:"Errors>member"`
}

type launchedXML struct {
	AvailabilityZone string
	IDs              []string `xml:"InstanceIds>member"`
}

type launchErrorXML struct{ AvailabilityZone, ErrorCode, ErrorMessage string }

func (g *Group) launchInstances(r *wire.Request) (any, error) {
	now := g.service.Clock.Now()
	token := r.Values.Get("ClientToken")
	if past, used := g.launches[token]; used && now.Sub(past.at) < tokenLifetime {
		if past.request != r.Values.Encode() {
			return nil, wire.Refuse("IdempotentParameterMismatch", "The client token was already used with different parameters")
		}
		return past.reply, nil
	}
	if err := g.checkLaunch(r); err != nil {
		return nil, err
	}
	zone := r.Values.Get("AvailabilityZones.member.1")
	var reply launchXML
	if m := g.startIn(zone); m == nil {
		reply.Errors = []launchErrorXML{{zone, "InsufficientInstanceCapacity", g.lastFailure}}
	} else {
		reply.Instances = []launchedXML{{zone, []string{m.ID}}}
		g.desired += g.Weight
		g.record(r, journal.Change{Kind: journal.ScalingGroup, To: fmt.Sprint("size ", g.desired)})
		g.boot(m, false)
		g.reconsider()
	}
	g.launches[token] = pastLaunch{now, r.Values.Encode(), reply}
	return reply, nil
}

func (g *Group) checkLaunch(r *wire.Request) error {
	zones, _ := g.zones()
	asked := r.List("AvailabilityZones.member")
	switch token := r.Values.Get("ClientToken"); {
	case r.Values.Get("RequestedCapacity") != strconv.Itoa(g.Weight), r.Values.Get("RetryStrategy") != "none", len(asked) == 0:
		return wire.NotSimulated("LaunchInstances other than for one instance, in a zone given by name, without retries")
	case token == "" || len(token) > 64:
		return invalid("The client token takes 1 to 64 characters")
	case g.WarmPool > 0:
		return wire.Refuse("UnsupportedOperation", "A group with a warm pool cannot launch instances synchronously")
	case g.configuration != "":
		return invalid("A group with a launch configuration cannot launch instances synchronously")
	case len(asked) > 1 || !slices.Contains(zones, asked[0]):
		return invalid("Give one of the group's Availability Zones")
	case slices.Contains(g.Suspended, "Launch"):
		return invalid("The Launch process is suspended")
	case g.desired+g.Weight > g.max:
		return invalid("The requested capacity would exceed the group's max size:%d", g.max)
	default:
		return nil
	}
}
