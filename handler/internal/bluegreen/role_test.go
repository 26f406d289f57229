package bluegreen

import (
	"context"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube/karpenter"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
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
	roles := Roles{IAM: profiles{"old-nodes": "blue", "new-nodes": "green"}}
	for name, c := range map[string]struct {
		pool karpenter.Pool
		want string
	}{
		"by name":         {karpenter.Pool{Name: "batch", Role: "blue"}, "node pool batch"},
		"by its profile":  {karpenter.Pool{Name: "batch", Profile: "old-nodes"}, "node pool batch"},
		"another role":    {karpenter.Pool{Name: "batch", Role: "green"}, ""},
		"another profile": {karpenter.Pool{Name: "batch", Profile: "new-nodes"}, ""},
	} {
		cluster := plan.Snapshot{Inside: plan.Inside{Pools: []karpenter.Pool{c.pool}}}
		got, err := roles.User(t.Context(), cluster, rolePrefix+"blue")
		if err != nil || got != c.want {
			t.Errorf("%s: the user is %q, want %q; error: %v", name, got, c.want, err)
		}
	}
}
