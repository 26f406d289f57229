package network_test

import (
	"context"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/asg"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/network"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/fake"
)

type rules = []types.IpPermission

// vpc has the instances i-blue and i-green, each in its own security group. That of i-blue allows everything.
type vpc struct {
	asg.EC2
	greenIn, greenOut rules
	err               error
}

func (vpc) DescribeInstances(_ context.Context, in *ec2.DescribeInstancesInput, _ ...func(*ec2.Options)) (*ec2.DescribeInstancesOutput, error) {
	addresses := map[string]string{"i-blue": "10.0.1.5", "i-green": "10.0.2.5"}
	var instances []types.Instance
	for _, id := range in.Filters[0].Values {
		if address, found := addresses[id]; found {
			group := types.GroupIdentifier{GroupId: new(strings.Replace(id, "i-", "sg-", 1))}
			instances = append(instances, types.Instance{InstanceId: &id, PrivateIpAddress: &address, SecurityGroups: []types.GroupIdentifier{group}})
		}
	}
	return &ec2.DescribeInstancesOutput{Reservations: []types.Reservation{{Instances: instances}}}, nil
}

func (v vpc) DescribeSecurityGroups(context.Context, *ec2.DescribeSecurityGroupsInput, ...func(*ec2.Options)) (*ec2.DescribeSecurityGroupsOutput, error) {
	return &ec2.DescribeSecurityGroupsOutput{SecurityGroups: []types.SecurityGroup{
		{GroupId: new("sg-blue"), IpPermissions: open, IpPermissionsEgress: open},
		{GroupId: new("sg-green"), IpPermissions: v.greenIn, IpPermissionsEgress: v.greenOut},
	}}, v.err
}

func (v vpc) blocked(t *testing.T, a, b network.Group) (string, error) {
	return network.Client{EC2: v, Scaling: asg.Client{EC2: v}}.Blocked(t.Context(), a, b)
}

func group(name string) network.Group {
	node := &cluster.Node{}
	node.Spec.ProviderID = "aws:///zone-a/i-" + name
	return network.Group{Name: name, Nodes: []*cluster.Node{node}}
}

// allow is a rule for a security group, a prefix list or a CIDR block.
func allow(peer, protocol string, from, to int32) types.IpPermission {
	rule := types.IpPermission{IpProtocol: &protocol, FromPort: &from, ToPort: &to}
	switch {
	case strings.HasPrefix(peer, "sg-"):
		rule.UserIdGroupPairs = []types.UserIdGroupPair{{GroupId: &peer}}
	case strings.HasPrefix(peer, "pl-"):
		rule.PrefixListIds = []types.PrefixListId{{PrefixListId: &peer}}
	default:
		rule.IpRanges = []types.IpRange{{CidrIp: &peer}}
	}
	return rule
}

var open = rules{allow("0.0.0.0/0", "-1", 0, 0)}

func TestSecurityGroupsMustAllowDNSAndThePodsPorts(t *testing.T) {
	const (
		noDNS   = "blue [sg-blue] cannot reach green [sg-green] on udp ports 53"
		noPorts = "blue [sg-blue] cannot reach green [sg-green] on tcp ports 1025"
	)
	dns := allow("sg-blue", "udp", 53, 53)
	for name, c := range map[string]struct {
		in, out rules
		want    string
	}{
		"everything":             {open, open, ""},
		"just enough":            {rules{dns, allow("sg-blue", "tcp", 1025, 65535)}, open, ""},
		"by address":             {rules{allow("10.0.1.0/24", "-1", 0, 0)}, open, ""},
		"by a prefix list":       {rules{allow("pl-1", "-1", 0, 0)}, open, ""},
		"ports in several rules": {rules{dns, allow("10.0.0.0/16", "tcp", 30000, 65535), allow("sg-blue", "tcp", 0, 29999)}, open, ""},
		"a gap between rules":    {rules{dns, allow("sg-blue", "tcp", 30001, 65535), allow("sg-blue", "tcp", 0, 29999)}, open, noPorts},
		"a part for another":     {rules{dns, allow("sg-green", "tcp", 30000, 65535), allow("sg-blue", "tcp", 0, 29999)}, open, noPorts},
		"too few ports":          {rules{dns, allow("sg-blue", "tcp", 1025, 32767)}, open, noPorts},
		"only its own group":     {rules{allow("sg-green", "-1", 0, 0)}, open, noDNS},
		"only its own subnet":    {rules{allow("10.0.2.0/24", "-1", 0, 0)}, open, noDNS},
		"only TCP":               {rules{allow("sg-blue", "tcp", 0, 65535)}, open, noDNS},
		"no egress":              {open, nil, "green [sg-green] cannot reach blue [sg-blue]"},
	} {
		got, err := vpc{greenIn: c.in, greenOut: c.out}.blocked(t, group("blue"), group("green"))
		if err != nil || !strings.HasPrefix(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}

func TestWhatCannotBeReadIsNotCalledBlocked(t *testing.T) {
	if got, err := (vpc{}).blocked(t, group("blue"), network.Group{Name: "empty"}); got != "" || err != nil {
		t.Errorf("a group without nodes gives %q, %v", got, err)
	}
	if got, err := (vpc{}).blocked(t, group("blue"), group("terminated")); got != "" || err == nil {
		t.Errorf("an unknown instance gives %q, %v", got, err)
	}
	if got, err := (vpc{err: fake.ErrDenied}).blocked(t, group("blue"), group("green")); got != "" || !cloud.Denied(err) {
		t.Errorf("a denied call gives %q, %v", got, err)
	}
}
