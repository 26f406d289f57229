package ec2

import (
	"maps"
	"slices"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/wire"
)

// Subnet is a subnet of the account's one VPC.
type Subnet struct {
	ID            string `xml:"subnetId"`
	Zone          string `xml:"availabilityZone"`
	FreeAddresses int    `xml:"availableIpAddressCount"`
}

// Subnet returns a subnet, and creates it in the next zone when it is first named.
func (s *Service) Subnet(id string) *Subnet {
	if s.subnets[id] == nil {
		s.subnets[id] = &Subnet{id, wire.Region + string("abc"[len(s.subnets)%3]), 250}
	}
	return s.subnets[id]
}

// FindSubnet returns a subnet, or nil if there is none.
func (s *Service) FindSubnet(id string) *Subnet { return s.subnets[id] }

// DeleteSubnet deletes a subnet, whatever still names it.
func (s *Service) DeleteSubnet(id string) { delete(s.subnets, id) }

func (s *Service) describeSubnets(r *wire.Request) (any, error) {
	ids := r.List("SubnetId")
	if len(ids) == 0 {
		ids = slices.Sorted(maps.Keys(s.subnets))
	}
	for name, values := range r.Filters("Filter") {
		if name != "subnet-id" {
			return nil, wire.NotSimulated("the filter " + name)
		}
		ids = slices.DeleteFunc(ids, func(id string) bool { return !slices.Contains(values, id) })
	}
	var out struct {
		Subnets []Subnet `xml:"subnetSet>item"`
	}
	for _, id := range ids {
		if s.subnets[id] == nil {
			return nil, wire.Refuse("InvalidSubnetID.NotFound", "The subnet ID '%s' does not exist", id)
		}
		out.Subnets = append(out.Subnets, *s.subnets[id])
	}
	return out, nil
}
