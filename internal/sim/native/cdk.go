package native

import (
	"errors"
	"fmt"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/eks"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
)

// cdkCluster is the custom resource behind the Cluster of CDK's aws-eks module. Its Config is the
// body of CreateCluster.
type cdkCluster struct{ *Types }

// Replaces implements [cloudformation.Replacer].
func (cdkCluster) Replaces(previous, desired template.Map) bool {
	return differ(previous.Map("Config"), desired.Map("Config"), "name", "roleArn")
}

func (c cdkCluster) Create(p *clock.Process, r *request) (result, error) {
	config := r.Desired.Map("Config")
	id := config.Text("name")
	if id == "" {
		id = name(r, "")
	}
	if err := checkReplacement(r, id); err != nil {
		return result{}, err
	}
	spec := eks.ClusterSpec{Name: id, Authentication: cdkMode(config), Subnets: config.Map("resourcesVpcConfig").Texts("subnetIds")}
	if err := c.createCluster(p, spec, config.Text("version")); err != nil {
		return result{}, err
	}
	return c.describeCluster(id, r.Type)
}

// cdkMode has the default of EKS's API.
func cdkMode(config template.Map) string {
	if mode := config.Map("accessConfig").Text("authenticationMode"); mode != "" {
		return mode
	}
	return "CONFIG_MAP"
}

// Update looks at what runs before it sends a version, unlike AWS::EKS::Cluster.
func (c cdkCluster) Update(p *clock.Process, r *request) (result, error) {
	live, err := c.EKS.Cluster(r.ID)
	if err != nil {
		return result{}, err
	}
	previous := r.Previous.Map("Config")
	config := r.Desired.Map("Config")
	version := config.Text("version")
	newVersion := version != previous.Text("version")
	newMode := differ(previous, config, "accessConfig.authenticationMode")
	newSettings := newMode || differ(previous, config, "logging", "resourcesVpcConfig")
	switch {
	case newVersion && newSettings:
		err = errors.New("only one type of update can be allowed")
	case newVersion && version == "":
		err = fmt.Errorf("cannot remove cluster version configuration: the current version is %s", previous.Text("version"))
	case newVersion && version != live.Snapshot().Version.String():
		u, refusal := live.UpdateVersion(eks.VersionUpdate{Version: version}, nil)
		err = follow(p, r, u, refusal)
	case newMode:
		err = live.SetAuthenticationMode(cdkMode(config))
	}
	if err != nil {
		return result{}, err
	}
	return c.describeCluster(r.ID, r.Type)
}

func (c cdkCluster) Delete(p *clock.Process, r *request) error { return cluster(c).Delete(p, r) }
