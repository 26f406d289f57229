// Package ec2 simulates subnets, launch templates, instances, images and security groups.
package ec2

import (
	"strings"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/ami"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/wire"
)

// Service holds what the account has in EC2.
type Service struct {
	clock     *clock.Clock
	journal   *journal.Journal
	pages     wire.PageSize
	subnets   map[string]*Subnet
	templates []*LaunchTemplate
	created   int
	images    *ami.Catalog
	instances []*Instance
	admitted  map[string][]string
	launched  int
	// taken has the IDs and hostnames that came from outside the simulation, and must not be given out again.
	taken map[string]bool
}

// New returns a service that holds nothing.
func New(c *clock.Clock, j *journal.Journal, images *ami.Catalog, pages wire.PageSize) *Service {
	return &Service{clock: c, journal: j, pages: pages, images: images, subnets: map[string]*Subnet{}, admitted: map[string][]string{}, taken: map[string]bool{}}
}

// Protocol implements [wire.Service].
func (*Service) Protocol() wire.Protocol { return wire.EC2Query }

// Prepare implements [wire.Service].
func (s *Service) Prepare(r *wire.Request) (*wire.Operation, error) {
	op := &wire.Operation{Action: r.Action, Resource: "*"}
	if describe := map[string]func(*wire.Request) (any, error){
		"DescribeSubnets": s.describeSubnets, "DescribeInstances": s.describeInstances,
		"DescribeImages": s.describeImages, "DescribeSecurityGroups": s.describeSecurityGroups,
		"DescribeInstanceImageMetadata": s.describeImageMetadata,
	}[r.Action]; describe != nil {
		op.Run = func() (any, error) { return describe(r) }
		return op, nil
	}
	if r.Action == "RunInstances" {
		return s.runInstances(r)
	}
	for key := range r.Values {
		if strings.HasPrefix(key, "Filter.") || key == "DryRun" || key == "MinVersion" || key == "MaxVersion" {
			return nil, wire.NotSimulated(key + " of ec2:" + r.Action)
		}
	}

	id, name := r.Values.Get("LaunchTemplateId"), r.Values.Get("LaunchTemplateName")
	var run func(*LaunchTemplate, *wire.Request) (any, error)
	switch r.Action {
	case "DescribeLaunchTemplateVersions":
		if id == "" && name == "" {
			op.Run = func() (any, error) { return s.describeAccountVersions(r) }
			return op, nil
		}
		run = s.describeVersions
	case "CreateLaunchTemplateVersion":
		run = s.createVersion
	case "ModifyLaunchTemplate":
		run = (*LaunchTemplate).setDefault
	case "DeleteLaunchTemplateVersions":
		run = (*LaunchTemplate).deleteVersions
	case "TerminateInstances":
		return s.terminateInstances(r), nil
	default:
		return nil, wire.NotSimulated("ec2:" + r.Action)
	}
	if op.Writes = !strings.HasPrefix(r.Action, "Describe"); op.Writes {
		op.Resource = wire.ARN("ec2", "launch-template/"+id)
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
