package eks

import (
	"cmp"
	"path"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/iam"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/wire"
)

// What an update needs besides its own action follows the update handlers of AWS::EKS::Addon and
// AWS::EKS::Nodegroup. AWS does not say when each permission is checked, so all that may be are.

func (call *clusterCall) addonNeeds(in AddonUpdate) []iam.Need {
	var needs []iam.Need
	if in.ServiceAccountRoleArn != "" {
		needs = roleNeeds(in.ServiceAccountRoleArn, "eks.amazonaws.com")
	}
	c := call.service.clusters[call.cluster]
	if c == nil || c.addons[call.addon] == nil {
		return needs
	}
	for _, account := range c.addons[call.addon].PodIdentity {
		needs = append(needs, iam.Need{Action: "eks:UpdateAddon", Resource: c.associationARN(account)})
		needs = append(needs, roleNeeds(roleARN(account), "pods.eks.amazonaws.com")...)
	}
	return needs
}

func (call *clusterCall) nodegroupNeeds(in NodegroupUpdate) []iam.Need {
	var needs []iam.Need
	if c := call.service.clusters[call.cluster]; c != nil && c.groups[call.group] != nil {
		needs = roleNeeds(roleARN(cmp.Or(c.groups[call.group].role, "nodes")), "eks.amazonaws.com")
	}
	if in.LaunchTemplate == nil {
		return needs
	}
	// EKS checks that its caller could launch the template.
	if t, err := call.service.EC2.LaunchTemplate(in.LaunchTemplate.ID, in.LaunchTemplate.Name); err == nil {
		context := iam.Context{"ec2:LaunchTemplate": wire.ARN("ec2", "launch-template/"+t.ID)}
		needs = append(needs, iam.Need{Action: "ec2:RunInstances", Resource: wire.ARN("ec2", "instance/*"), Context: context})
	}
	return needs
}

func roleNeeds(arn, service string) []iam.Need {
	return []iam.Need{
		{Action: "iam:GetRole", Resource: arn},
		{Action: "iam:PassRole", Resource: arn, Context: iam.Context{"iam:PassedToService": service}},
	}
}

// roleARN is the role of this name, or of this ARN's name, in the simulated account.
func roleARN(role string) string { return "arn:aws:iam::" + wire.Account + ":role/" + path.Base(role) }

func (c *Cluster) associationARN(serviceAccount string) string {
	return wire.ARN("eks", "podidentityassociation/"+c.name+"/a-"+serviceAccount)
}
