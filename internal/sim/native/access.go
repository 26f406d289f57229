package native

import (
	"slices"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/eks"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/wire"
)

type accessEntry struct{ instant }

func (t *Types) putAccessEntry(r *request) (result, error) {
	c, err := t.EKS.Cluster(r.Desired.Text("ClusterName"))
	if err != nil {
		return result{}, err
	}
	if err := c.CheckAccessEntries(); err != nil {
		return result{}, err
	}
	c.Access[r.Desired.Text("PrincipalArn")] = eks.AccessEntry{
		Type: r.Desired.Text("Type"), Username: r.Desired.Text("Username"), Groups: r.Desired.Texts("KubernetesGroups"),
		Admin: slices.ContainsFunc(r.Desired.Maps("AccessPolicies"), func(policy template.Map) bool {
			return strings.HasSuffix(policy.Text("PolicyArn"), "/AmazonEKSClusterAdminPolicy")
		}),
	}
	return result{
		ID:         r.Desired.Text("PrincipalArn") + "|" + r.Desired.Text("ClusterName"),
		Attributes: template.Map{"AccessEntryArn": template.Text(wire.ARN("eks", "access-entry/"+r.Desired.Text("ClusterName")+"/role/"+r.LogicalID))},
	}, nil
}

func (t *Types) deleteAccessEntry(id string) {
	principal, cluster, _ := strings.Cut(id, "|")
	if c, err := t.EKS.Cluster(cluster); err == nil {
		delete(c.Access, principal)
	}
}
