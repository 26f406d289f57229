// Package network checks that security groups let two groups of nodes reach each other.
package network

import (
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

var needed = []traffic{{"udp", 53, 53}, {"tcp", 1025, 65535}}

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
	groups, err := cloud.Collect(ctx, ec2.NewDescribeSecurityGroupsPaginator(c.EC2, &ec2.DescribeSecurityGroupsInput{
		Filters: []types.Filter{{Name: aws.String("group-id"), Values: slices.Concat(machines[ids[0]].SecurityGroups, machines[ids[1]].SecurityGroups)}},
	}), func(page *ec2.DescribeSecurityGroupsOutput) []types.SecurityGroup { return page.SecurityGroups })
	if err != nil {
		return "", fmt.Errorf("reading security groups: %w", err)
	}
	for i, sets := range [][2]Group{{a, b}, {b, a}} {
		sender, receiver := machines[ids[i]], machines[ids[1-i]]
		var out, in []types.IpPermission
		for _, g := range groups {
			if slices.Contains(sender.SecurityGroups, aws.ToString(g.GroupId)) {
				out = append(out, g.IpPermissionsEgress...)
			}
			if slices.Contains(receiver.SecurityGroups, aws.ToString(g.GroupId)) {
				in = append(in, g.IpPermissions...)
			}
		}
		for _, t := range needed {
			if !t.allowed(out, receiver) || !t.allowed(in, sender) {
				return fmt.Sprintf("%s %v cannot reach %s %v on %s ports %d to %d",
					sets[0].Name, sender.SecurityGroups, sets[1].Name, receiver.SecurityGroups, t.protocol, t.from, t.to), nil
			}
		}
	}
	return "", nil
}

func (t traffic) allowed(rules []types.IpPermission, peer cluster.Machine) bool {
	address, _ := netip.ParseAddr(peer.Address)
	byGroup := func(p types.UserIdGroupPair) bool {
		return slices.Contains(peer.SecurityGroups, aws.ToString(p.GroupId))
	}
	byAddress := func(r types.IpRange) bool {
		prefix, err := netip.ParsePrefix(aws.ToString(r.CidrIp))
		return err == nil && prefix.Contains(address)
	}
	return slices.ContainsFunc(rules, func(r types.IpPermission) bool {
		protocol := aws.ToString(r.IpProtocol)
		covers := protocol == "-1" || protocol == t.protocol && aws.ToInt32(r.FromPort) <= t.from && aws.ToInt32(r.ToPort) >= t.to
		// What a prefix list holds is not read, and only what is known to fail may block.
		return covers && (slices.ContainsFunc(r.UserIdGroupPairs, byGroup) || slices.ContainsFunc(r.IpRanges, byAddress) || len(r.PrefixListIds) > 0)
	})
}
