package native

import (
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/cloudformation"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/ec2"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/eks"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/unsure"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/wire"
)

const (
	clusterTime   = 9 * time.Minute
	nodegroupTime = 2 * time.Minute
	addonTime     = 20 * time.Second
	// settleTime lets EKS agree with itself, as the native handlers' slow polling does.
	settleTime = time.Minute
)

// The other types that own a cluster. The Quick Start's takes the properties of AWS's own.
const (
	cdkClusterType        = "Custom::AWSCDK-EKS-Cluster"
	quickStartClusterType = "AWSQS::EKS::Cluster"
)

// ClusterTypes lists the types that create and update a cluster.
func ClusterTypes() []string {
	return []string{"AWS::EKS::Cluster", quickStartClusterType, cdkClusterType}
}

// sends reports whether an update hands a version property to EKS, which is all that these
// types do about versions: they never look at what runs.
func (t *Types) sends(r *request, property string) bool {
	if r.Desired[property] == nil {
		return r.Previous[property] != nil && t.Unsure[unsure.RemovingVersionActs]
	}
	return !template.Equal(r.Desired[property], r.Previous[property]) || t.Unsure[unsure.NativeResendsVersion]
}

func follow(p *clock.Process, r *request, u *eks.Update, err error) error {
	if err != nil {
		return err
	}
	if p.Until(func() bool { return u.Done() || r.Cancelled() }); !u.Done() {
		return cloudformation.ErrCancelled
	}
	p.Sleep(settleTime)
	return u.Err()
}

func optionalVersion(text string) (minor.Version, error) {
	if text == "" {
		return 0, nil
	}
	return minor.Parse(text)
}

type cluster struct{ *Types }

// Replaces implements [cloudformation.Replacer].
func (cluster) Replaces(previous, desired template.Map) bool {
	return differ(previous, desired, "Name", "RoleArn", "OutpostConfig", "EncryptionConfig", "BootstrapSelfManagedAddons",
		"KubernetesNetworkConfig.IpFamily", "KubernetesNetworkConfig.ServiceIpv4Cidr", "AccessConfig.BootstrapClusterCreatorAdminPermissions")
}

func (c cluster) Create(p *clock.Process, r *request) (result, error) {
	id := name(r, "Name")
	if err := checkReplacement(r, id); err != nil {
		return result{}, err
	}
	spec := eks.ClusterSpec{Name: id, Authentication: authenticationMode(r.Desired), Subnets: r.Desired.Map("ResourcesVpcConfig").Texts("SubnetIds")}
	if err := c.createCluster(p, spec, r.Desired.Text("Version")); err != nil {
		return result{}, err
	}
	return c.describeCluster(id, r.Type)
}

func (t *Types) createCluster(p *clock.Process, spec eks.ClusterSpec, version string) (err error) {
	spec.CreatingFor = clusterTime
	spec.Version, err = optionalVersion(version)
	if err != nil {
		return err
	}
	if spec.Authentication != "" {
		if err := eks.CheckAuthenticationMode(spec.Authentication); err != nil {
			return err
		}
	}
	if _, err := t.EKS.CreateCluster(spec); err != nil {
		return err
	}
	p.Sleep(clusterTime)
	return nil
}

func authenticationMode(properties template.Map) string {
	return properties.Map("AccessConfig").Text("AuthenticationMode")
}

func (c cluster) Read(_ *clock.Process, r *request) (result, error) {
	return c.describeCluster(r.ID, r.Type)
}

// describeCluster gives the attributes that a type which owns a cluster has.
func (t *Types) describeCluster(id, resourceType string) (result, error) {
	live, err := t.EKS.Cluster(id)
	if err != nil {
		return result{}, err
	}
	issuer := template.Text(fmt.Sprintf("oidc.eks.%s.amazonaws.com/id/%.16X", wire.Region, sha256.Sum256([]byte(id))))
	attributes := template.Map{
		"Arn": template.Text(wire.ARN("eks", "cluster/"+id)), "ClusterSecurityGroupId": template.Text(ec2.ClusterSecurityGroup),
		"Endpoint": template.Text(live.Endpoint), "CertificateAuthorityData": template.Text(live.CA), "EncryptionConfigKeyArn": template.Text(""),
	}
	switch resourceType {
	case cdkClusterType:
		attributes["Name"] = template.Text(id)
		attributes["OpenIdConnectIssuer"] = issuer
		attributes["OpenIdConnectIssuerUrl"] = "https://" + issuer
	case quickStartClusterType:
		attributes["OIDCIssuerURL"] = "https://" + issuer
	default:
		attributes["Id"] = template.Text(id)
		attributes["OpenIdConnectIssuerUrl"] = "https://" + issuer
		attributes["KubernetesNetworkConfig.ServiceIpv6Cidr"] = template.Text("")
	}
	return result{ID: id, Attributes: attributes}, nil
}

func (c cluster) Update(p *clock.Process, r *request) (result, error) {
	live, err := c.EKS.Cluster(r.ID)
	if mode := authenticationMode(r.Desired); err == nil && mode != "" && mode != authenticationMode(r.Previous) {
		err = live.SetAuthenticationMode(mode)
	}
	if err == nil && c.sends(r, "Version") {
		u, refusal := live.UpdateVersion(eks.VersionUpdate{Version: r.Desired.Text("Version")}, nil)
		err = follow(p, r, u, refusal)
	}
	if err != nil {
		return result{}, err
	}
	return c.Read(p, r)
}

func (c cluster) Delete(_ *clock.Process, r *request) error {
	if live, err := c.EKS.Cluster(r.ID); err == nil {
		live.Delete()
	}
	return nil
}
