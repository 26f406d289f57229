package noderole

import (
	"context"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
)

const rolePrefix = "arn:aws:iam::123456789012:role/"

// profiles gives the name of each instance profile's role.
type profiles map[string]string

func (p profiles) GetInstanceProfile(_ context.Context, in *iam.GetInstanceProfileInput, _ ...func(*iam.Options)) (*iam.GetInstanceProfileOutput, error) {
	role := types.Role{Arn: aws.String(rolePrefix + p[aws.ToString(in.InstanceProfileName)])}
	return &iam.GetInstanceProfileOutput{InstanceProfile: &types.InstanceProfile{Roles: []types.Role{role}}}, nil
}

// A pool with no node at the moment still launches its next one with the role.
func TestAnEmptyKarpenterPoolUsesItsRole(t *testing.T) {
	roles := Client{IAM: profiles{"old-nodes": "blue", "new-nodes": "green"}}
	for name, c := range map[string]struct {
		pool cluster.Pool
		want string
	}{
		"by name":         {cluster.Pool{Name: "batch", Role: "blue"}, "node pool batch"},
		"by its profile":  {cluster.Pool{Name: "batch", Profile: "old-nodes"}, "node pool batch"},
		"another role":    {cluster.Pool{Name: "batch", Role: "green"}, ""},
		"another profile": {cluster.Pool{Name: "batch", Profile: "new-nodes"}, ""},
	} {
		snapshot := cluster.Snapshot{Kubernetes: cluster.Kubernetes{Pools: []cluster.Pool{c.pool}}}
		got, err := roles.User(t.Context(), snapshot, rolePrefix+"blue")
		if err != nil || got != c.want {
			t.Errorf("%s: the user is %q, want %q; error: %v", name, got, c.want, err)
		}
	}
}
