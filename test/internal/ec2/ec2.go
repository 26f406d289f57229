// Package ec2 simulates subnets and launch templates.
package ec2

import (
	"strings"

	"github.com/eks-upgrade/eks-upgrade/test/internal/clock"
	"github.com/eks-upgrade/eks-upgrade/test/internal/journal"
	"github.com/eks-upgrade/eks-upgrade/test/internal/wire"
)

// Service holds the account's subnets and launch templates.
type Service struct {
	clock     *clock.Clock
	journal   *journal.Journal
	pages     wire.PageSize
	subnets   map[string]*Subnet
	templates []*LaunchTemplate
	created   int
}

// New returns a service that holds nothing.
func New(c *clock.Clock, j *journal.Journal, pages wire.PageSize) *Service {
	return &Service{clock: c, journal: j, pages: pages, subnets: map[string]*Subnet{}}
}

// Protocol implements [wire.Service].
func (*Service) Protocol() wire.Protocol { return wire.EC2Query }

// Prepare implements [wire.Service].
func (s *Service) Prepare(r *wire.Request) (*wire.Operation, error) {
	for key := range r.Values {
		if strings.HasPrefix(key, "Filter.") && r.Action != "DescribeSubnets" || key == "DryRun" || key == "MinVersion" || key == "MaxVersion" {
			return nil, wire.NotSimulated(key + " of ec2:" + r.Action)
		}
	}
	op := &wire.Operation{Action: r.Action, Resource: "*"}
	if r.Action == "DescribeSubnets" {
		op.Run = func() (any, error) { return s.describeSubnets(r) }
		return op, nil
	}

	id, name := r.Values.Get("LaunchTemplateId"), r.Values.Get("LaunchTemplateName")
	var run func(*LaunchTemplate, *wire.Request) (any, error)
	switch r.Action {
	case "DescribeLaunchTemplateVersions":
		run = s.describeVersions
	case "CreateLaunchTemplateVersion":
		run, op.Writes, op.Resource = s.createVersion, true, wire.ARN("ec2", "launch-template/"+id)
	default:
		return nil, wire.NotSimulated("ec2:" + r.Action)
	}
	if t, err := s.LaunchTemplate(id, name); err == nil {
		op.Target = t.Name
	}
	op.Run = func() (any, error) {
		t, err := s.LaunchTemplate(id, name)
		if err != nil {
			return nil, err
		}
		return run(t, r)
	}
	return op, nil
}
