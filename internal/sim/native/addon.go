package native

import (
	"cmp"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/eks"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/wire"
)

type addon struct{ *Types }

// Replaces implements [cloudformation.Replacer].
func (addon) Replaces(previous, desired template.Map) bool {
	return differ(previous, desired, "ClusterName", "AddonName", "NamespaceConfig")
}

func (addon) result(r *request) result {
	clusterName := r.Desired.Text("ClusterName")
	addonName := r.Desired.Text("AddonName")
	return result{ID: clusterName + "|" + addonName, Attributes: template.Map{"Arn": template.Text(wire.ARN("eks", "addon/"+clusterName+"/"+addonName))}}
}

func (a addon) Create(p *clock.Process, r *request) (result, error) {
	if err := checkReplacement(r, a.result(r).ID); err != nil {
		return result{}, err
	}
	c, err := a.EKS.Cluster(r.Desired.Text("ClusterName"))
	if err == nil {
		err = c.CreateAddon(r.Desired.Text("AddonName"), eks.AddonSpec{
			Version: r.Desired.Text("AddonVersion"), Role: r.Desired.Text("ServiceAccountRoleArn"),
			Configuration: r.Desired.Text("ConfigurationValues"), CreatingFor: addonTime, PodIdentity: serviceAccounts(r.Desired),
		})
	}
	if err != nil {
		return result{}, err
	}
	p.Sleep(addonTime)
	return a.result(r), nil
}

func serviceAccounts(properties template.Map) (accounts []string) {
	for _, association := range properties.Maps("PodIdentityAssociations") {
		accounts = append(accounts, association.Text("ServiceAccount"))
	}
	return accounts
}

func (a addon) Update(p *clock.Process, r *request) (result, error) {
	c, err := a.EKS.Cluster(r.Desired.Text("ClusterName"))
	if err != nil {
		return result{}, err
	}
	addonName := r.Desired.Text("AddonName")
	in := eks.AddonUpdate{
		ServiceAccountRoleArn: r.Desired.Text("ServiceAccountRoleArn"), ResolveConflicts: r.Desired.Text("ResolveConflicts"),
		ConfigurationValues: new(r.Desired.Text("ConfigurationValues")),
	}
	if a.sends(r, "AddonVersion") {
		in.AddonVersion = cmp.Or(r.Desired.Text("AddonVersion"), a.EKS.DefaultAddonVersion(addonName, c.Snapshot().Version))
	}
	u, err := c.UpdateAddon(addonName, in, nil)
	return a.result(r), follow(p, r, u, err)
}

func (a addon) Delete(_ *clock.Process, r *request) error {
	clusterName, addonName, _ := strings.Cut(r.ID, "|")
	if c, err := a.EKS.Cluster(clusterName); err == nil {
		_ = c.DeleteAddon(addonName, 0) // One that is gone counts as deleted.
	}
	return nil
}
