// Package network checks that security groups let two groups of nodes reach each other.
package network

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/asg"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
)

// Group is a group of nodes.
type Group struct {
	Name  string
	Nodes []*cluster.Node
}

// Client reads security groups.
type Client struct {
	EC2     ec2.DescribeSecurityGroupsAPIClient
	Scaling asg.Client
}

// traffic is the least that pods on both sides need during a move: DNS, and their own ports.
type traffic struct {
	protocol string
	from, to int32
}

var needed = []traffic{{protocol: "udp", from: 53, to: 53}, {protocol: "tcp", from: 1025, to: 65535}}

// Blocked describes the first traffic between the groups that their security groups stop, or is
// empty. It judges by one instance of each, so a group without nodes passes.
func (c Client) Blocked(ctx context.Context, a, b Group) (string, error) {
	if len(a.Nodes) == 0 || len(b.Nodes) == 0 {
		return "", nil
	}
	ids := []string{a.Nodes[0].InstanceID(), b.Nodes[0].InstanceID()}
	machines, err := c.Scaling.Machines(ctx, "instance-id", ids)
	if err != nil {
		return "", err
	}
	if len(machines) < 2 {
		return "", fmt.Errorf("EC2 knows only %v of the instances %v", slices.Collect(maps.Keys(machines)), ids)
	}
	first := side{name: a.Name, machine: machines[ids[0]]}
	second := side{name: b.Name, machine: machines[ids[1]]}
	groups, err := cloud.Collect(ctx, ec2.NewDescribeSecurityGroupsPaginator(c.EC2, &ec2.DescribeSecurityGroupsInput{
		Filters: []types.Filter{{Name: aws.String("group-id"), Values: slices.Concat(first.machine.SecurityGroups, second.machine.SecurityGroups)}},
	}), func(page *ec2.DescribeSecurityGroupsOutput) []types.SecurityGroup { return page.SecurityGroups })
	if err != nil {
		return "", fmt.Errorf("reading security groups: %w", err)
	}
	return cmp.Or(blocked(first, second, groups), blocked(second, first, groups)), nil
}

// side is one instance of a group.
type side struct {
	name    string
	machine cluster.Machine
}

// blocked is Blocked for one direction.
func blocked(sender, receiver side, groups []types.SecurityGroup) string {
	var egress, ingress []types.IpPermission
	for _, g := range groups {
		if slices.Contains(sender.machine.SecurityGroups, aws.ToString(g.GroupId)) {
			egress = append(egress, g.IpPermissionsEgress...)
		}
		if slices.Contains(receiver.machine.SecurityGroups, aws.ToString(g.GroupId)) {
			ingress = append(ingress, g.IpPermissions...)
		}
	}
	for _, t := range needed {
		if !t.allowed(egress, receiver.machine) || !t.allowed(ingress, sender.machine) {
			return fmt.Sprintf("%s %v cannot reach %s %v on %s ports %d to %d",
				sender.name, sender.machine.SecurityGroups, receiver.name, receiver.machine.SecurityGroups, t.protocol, t.from, t.to)
		}
	}
	return ""
}

// allowed reports whether the rules, taken together, open every port of the traffic to the peer.
func (t traffic) allowed(rules []types.IpPermission, peer cluster.Machine) bool {
	const allProtocols = "-1"
	byFirstPort := func(a, b types.IpPermission) int {
		return cmp.Compare(aws.ToInt32(a.FromPort), aws.ToInt32(b.FromPort))
	}
	firstClosed := t.from
	for _, rule := range slices.SortedFunc(slices.Values(rules), byFirstPort) {
		if !appliesTo(rule, peer) {
			continue
		}
		protocol := aws.ToString(rule.IpProtocol)
		if protocol == allProtocols {
			return true
		}
		if protocol == t.protocol && aws.ToInt32(rule.FromPort) <= firstClosed {
			firstClosed = max(firstClosed, aws.ToInt32(rule.ToPort)+1)
		}
	}
	return firstClosed > t.to
}

// appliesTo assumes that a prefix list contains the peer: its entries are not read, and only a known failure may block.
func appliesTo(rule types.IpPermission, peer cluster.Machine) bool {
	address, _ := netip.ParseAddr(peer.Address)
	byGroup := func(p types.UserIdGroupPair) bool {
		return slices.Contains(peer.SecurityGroups, aws.ToString(p.GroupId))
	}
	byAddress := func(r types.IpRange) bool {
		prefix, err := netip.ParsePrefix(aws.ToString(r.CidrIp))
		return err == nil && prefix.Contains(address)
	}
	return slices.ContainsFunc(rule.UserIdGroupPairs, byGroup) || slices.ContainsFunc(rule.IpRanges, byAddress) || len(rule.PrefixListIds) > 0
}
