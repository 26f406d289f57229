package stackcopy

import (
	"regexp"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/custom"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/registry"
)

// The types that need more than a list of properties.
const (
	nestedType       = "AWS::CloudFormation::Stack"
	nodegroupType    = "AWS::EKS::Nodegroup"
	accessEntryType  = "AWS::EKS::AccessEntry"
	scalingGroupType = "AWS::AutoScaling::AutoScalingGroup"
	parameterType    = "AWS::SSM::Parameter"
)

// clusterType matches every type that the handler takes for the owner of a cluster.
var clusterType = regexp.MustCompile(`(?i)eks\W*cluster$`)

func isUpgrade(resourceType string) bool {
	return resourceType == registry.TypeName || resourceType == custom.TypeName
}

// A rule says what is kept of a property. One without a rule is dropped, and what it refers to is
// kept in a member Dropped beside it.
type rule interface{ isRule() }

// only keeps these members of an object, or of each object in a list.
type only map[string]rule

// leaf is a rule that names no members.
type leaf int

const (
	// scalar keeps a scalar or a list of them.
	scalar leaf = iota
	// whole keeps everything.
	whole
	// byName drops the value and keeps the name, because a change of it replaces the resource.
	byName
	// clusterTags keeps the tags that link an Auto Scaling group to a cluster.
	clusterTags
)

// missed drops a property that a check reads, and says so with this name for it.
type missed string

func (only) isRule()   {}
func (leaf) isRule()   {}
func (missed) isRule() {}

func scalars(names ...string) only {
	members := only{}
	for _, name := range names {
		members[name] = scalar
	}
	return members
}

func (o only) and(name string, r rule) only {
	o[name] = r
	return o
}

// allowed lists the properties of a type that the handler or the simulator reads.
// The reducer adds an SSM parameter's Value and an access entry's PrincipalArn where an upgrade needs them.
func allowed(resourceType string) only {
	const userData = missed("user data")
	specification := scalars("LaunchTemplateId", "LaunchTemplateName", "Version")
	switch resourceType {
	case nodegroupType:
		return scalars("ClusterName", "NodegroupName", "AmiType", "CapacityType", "DiskSize", "InstanceTypes", "NodeRole", "Subnets", "Version", "ReleaseVersion").
			and("LaunchTemplate", scalars("Id", "Name", "Version")).
			and("ScalingConfig", scalars("MinSize", "DesiredSize", "MaxSize")).
			and("UpdateConfig", scalars("MaxUnavailable", "MaxUnavailablePercentage", "UpdateStrategy")).
			and("RemoteAccess", byName)
	case "AWS::EKS::Addon":
		return scalars("ClusterName", "AddonName", "AddonVersion", "ServiceAccountRoleArn", "ResolveConflicts").
			and("PodIdentityAssociations", scalars("ServiceAccount")).
			and("NamespaceConfig", scalars("Namespace")).
			and("ConfigurationValues", missed("configuration"))
	case scalingGroupType:
		overrides := scalars("InstanceType").and("LaunchTemplateSpecification", specification)
		return scalars("AutoScalingGroupName", "MinSize", "DesiredCapacity", "MaxSize", "VPCZoneIdentifier", "LaunchConfigurationName").
			and("LaunchTemplate", specification).
			and("MixedInstancesPolicy", only{"LaunchTemplate": only{"LaunchTemplateSpecification": specification, "Overrides": overrides}}).
			and("Tags", clusterTags)
	case "AWS::EC2::LaunchTemplate":
		data := scalars("ImageId", "InstanceType").and("IamInstanceProfile", scalars("Name", "Arn")).and("UserData", userData)
		return scalars("LaunchTemplateName").and("LaunchTemplateData", data)
	case "AWS::AutoScaling::LaunchConfiguration":
		return scalars("LaunchConfigurationName", "ImageId", "InstanceType", "IamInstanceProfile").and("UserData", userData)
	case accessEntryType:
		return scalars("ClusterName", "Type")
	case parameterType:
		return scalars("Name")
	case "AWS::IAM::Role":
		return scalars("RoleName")
	}
	if clusterType.MatchString(resourceType) {
		return allowedOfCluster()
	}
	return only{}
}

// allowedOfCluster covers AWS's own type, the Quick Start's, and the Config of CDK's.
func allowedOfCluster() only {
	config := scalars("name", "version", "roleArn").
		and("accessConfig", scalars("authenticationMode")).
		and("resourcesVpcConfig", scalars("subnetIds")).
		and("logging", byName)
	return scalars("Name", "ClusterName", "Version", "KubernetesVersion", "RoleArn", "BootstrapSelfManagedAddons").
		and("AccessConfig", scalars("AuthenticationMode", "BootstrapClusterCreatorAdminPermissions")).
		and("ResourcesVpcConfig", scalars("SubnetIds")).
		and("KubernetesNetworkConfig", scalars("IpFamily", "ServiceIpv4Cidr")).
		and("EncryptionConfig", byName).
		and("OutpostConfig", byName).
		and("Config", config)
}

// upgradeProperties are those of the upgrade resource that a copy keeps, less what takenOut names.
var upgradeProperties = []string{
	"ClusterName", "Scope", "Version", "OnLowerVersion", "NodeRefresh", "TimeoutMinutes", "Continues", "Addons", "Nodes", "Preflight", "HealthGate",
}

// takenOut lists the upgrade resource's properties that need something which a copy lacks. A custom
// resource's own go without a word.
var takenOut = []struct {
	path []string
	why  string
}{
	{[]string{"Schedule"}, "the rehearsal waits for no window and ignores freezes"},
	{[]string{"Approvals"}, "the rehearsal waits for no approval"},
	{[]string{"Fleet"}, "the rehearsal waits for no other cluster"},
	{[]string{"HealthGate", "Alarms"}, "no alarm stops the rehearsal"},
	{[]string{"KubernetesRelay"}, "the rehearsal does not show that the relay reaches the cluster"},
	{[]string{"Preflight", "HelmReleases"}, "Helm keeps its releases in Secrets, which are not copied"},
	{[]string{"ServiceToken"}, ""},
	{[]string{"ServiceTimeout"}, ""},
}
