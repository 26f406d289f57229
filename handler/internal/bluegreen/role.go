package bluegreen

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/asg"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
)

// EKS is the part of EKS that Roles calls.
type EKS interface {
	DescribeAccessEntry(context.Context, *eks.DescribeAccessEntryInput, ...func(*eks.Options)) (*eks.DescribeAccessEntryOutput, error)
	DeleteAccessEntry(context.Context, *eks.DeleteAccessEntryInput, ...func(*eks.Options)) (*eks.DeleteAccessEntryOutput, error)
}

// Roles takes a node role's access to a cluster away. It never touches an entry that is not a node's.
type Roles struct {
	EKS     EKS
	IAM     iam.GetInstanceProfileAPIClient
	Scaling asg.Client
}

// sameRole goes by name, which is unique in an account. aws-auth leaves out a role's path.
func sameRole(a, b string) bool { return a != "" && strings.EqualFold(path.Base(a), path.Base(b)) }

// User names something that still runs or launches nodes with the role, or is empty.
func (r Roles) User(ctx context.Context, s plan.Snapshot, role string) (string, error) {
	for _, g := range s.Groups {
		if sameRole(g.Role, role) {
			return "node group " + g.Name, nil
		}
	}
	users := map[string]string{} // By instance profile.
	for _, p := range s.Pools {
		if sameRole(p.Role, role) {
			return "node pool " + p.Name, nil
		}
		users[path.Base(p.Profile)] = "node pool " + p.Name
	}
	var ids []string
	for _, n := range s.Nodes {
		ids = append(ids, n.InstanceID())
	}
	machines, err := r.Scaling.Machines(ctx, "instance-id", slices.DeleteFunc(ids, func(id string) bool { return id == "" }))
	if err != nil {
		return "", err
	}
	for id, m := range machines {
		users[path.Base(m.Profile)] = "instance " + id
	}
	for _, g := range s.Scaling {
		for _, l := range g.Launches {
			users[path.Base(l.Profile)] = "Auto Scaling group " + g.Name
		}
	}
	delete(users, path.Base(""))
	for name, user := range users {
		out, err := r.IAM.GetInstanceProfile(ctx, &iam.GetInstanceProfileInput{InstanceProfileName: &name})
		if cloud.HasCode(err, "NoSuchEntity") || err == nil && out.InstanceProfile == nil {
			continue
		}
		if err != nil {
			return "", fmt.Errorf("reading instance profile %s: %w", name, err)
		}
		for _, found := range out.InstanceProfile.Roles {
			if sameRole(aws.ToString(found.Arn), role) {
				return user, nil
			}
		}
	}
	return "", nil
}

// Remove takes the role out of whichever of the access entries and aws-auth the cluster uses.
func (r Roles) Remove(ctx context.Context, k *kube.Client, s plan.Snapshot, role string) error {
	if s.Cluster.Authentication != types.AuthenticationModeConfigMap {
		out, err := r.EKS.DescribeAccessEntry(ctx, &eks.DescribeAccessEntryInput{ClusterName: &s.Cluster.Name, PrincipalArn: &role})
		// EC2_LINUX or EC2_WINDOWS. Plain EC2 is Auto Mode's, which no group uses.
		if err == nil && out.AccessEntry != nil && strings.HasPrefix(aws.ToString(out.AccessEntry.Type), "EC2_") {
			_, err = r.EKS.DeleteAccessEntry(ctx, &eks.DeleteAccessEntryInput{ClusterName: &s.Cluster.Name, PrincipalArn: &role})
		}
		if err != nil && !cloud.Missing(err) {
			return fmt.Errorf("removing the access entry of %s: %w", role, err)
		}
	}
	if s.Cluster.Authentication == types.AuthenticationModeApi {
		return nil
	}
	configMaps := k.CoreV1().ConfigMaps(metav1.NamespaceSystem)
	auth, err := configMaps.Get(ctx, "aws-auth", metav1.GetOptions{})
	if err == nil {
		var rest string
		if rest, err = withoutNodeRole(auth.Data["mapRoles"], role); err == nil && rest != auth.Data["mapRoles"] {
			auth.Data["mapRoles"] = rest
			_, err = configMaps.Update(ctx, auth, metav1.UpdateOptions{})
		}
	}
	if kube.Gone(err) != nil {
		return fmt.Errorf("removing %s from aws-auth: %w", role, err)
	}
	return nil
}

// withoutNodeRole keeps the other entries and their comments.
func withoutNodeRole(mapRoles, role string) (string, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(mapRoles), &document); err != nil || len(document.Content) == 0 {
		return mapRoles, err
	}
	list := document.Content[0]
	before := len(list.Content)
	list.Content = slices.DeleteFunc(list.Content, func(node *yaml.Node) bool {
		var entry struct {
			RoleARN string
			Groups  []string
		}
		account := func(arn string) string { return arn[:max(0, strings.Index(arn, ":role/"))] }
		return node.Decode(&entry) == nil && sameRole(entry.RoleARN, role) && account(entry.RoleARN) == account(role) && slices.Contains(entry.Groups, "system:nodes")
	})
	if len(list.Content) == before {
		return mapRoles, nil
	}
	rest, err := yaml.Marshal(&document)
	return string(rest), err
}
