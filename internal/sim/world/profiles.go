package world

import "github.com/eks-upgrade/eks-upgrade/internal/sim/wire"

// profiles is IAM's GetInstanceProfile. Each profile holds the role of the same name.
type profiles struct{}

func (profiles) Protocol() wire.Protocol { return wire.Query }

func (profiles) Prepare(r *wire.Request) (*wire.Operation, error) {
	if r.Action != "GetInstanceProfile" {
		return nil, wire.NotSimulated("iam:" + r.Action)
	}
	name, account := r.Values.Get("InstanceProfileName"), "arn:aws:iam::"+wire.Account
	return &wire.Operation{Action: r.Action, Resource: account + ":instance-profile/" + name, Target: name, Run: func() (any, error) {
		return struct {
			Role string `xml:"InstanceProfile>Roles>member>Arn"`
		}{account + ":role/" + name}, nil
	}}, nil
}
