package fake

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/update"
)

// Update is an EKS update, and the request that started it.
type Update struct {
	ID      string
	Subject update.Subject
	Type    types.UpdateType
	Status  types.UpdateStatus

	Token                             string
	Version, Release, TemplateVersion string
	Force                             bool
	// Config is a new updateConfig, such as "25% DEFAULT".
	Config string
}

// Start adds a running update. If one has its token already, that one is returned instead.
func (a *AWS) Start(u Update) *Update {
	for _, earlier := range a.Updates {
		if u.Token != "" && earlier.Token == u.Token {
			return earlier
		}
	}
	u.ID = fmt.Sprintf("update-%d", len(a.Updates)+1)
	u.Status = types.UpdateStatusInProgress
	a.Updates = append(a.Updates, &u)
	return &u
}

func (u *Update) described() *types.Update {
	return &types.Update{
		Id:     aws.String(u.ID),
		Type:   u.Type,
		Status: u.Status,
		Params: []types.UpdateParam{{Type: types.UpdateParamTypeVersion, Value: aws.String(u.Version)}},
	}
}

type updateAPI struct {
	update.API
	aws *AWS
}

func subject(addon, nodegroup *string) update.Subject {
	return update.Subject{Addon: aws.ToString(addon), Nodegroup: aws.ToString(nodegroup)}
}

func (f updateAPI) ListUpdates(_ context.Context, in *eks.ListUpdatesInput, _ ...eksOption) (*eks.ListUpdatesOutput, error) {
	return serve(f.aws, "ListUpdates", *in.Name, func() (*eks.ListUpdatesOutput, error) {
		out := &eks.ListUpdatesOutput{}
		for _, u := range f.aws.Updates {
			if u.Subject == subject(in.AddonName, in.NodegroupName) {
				out.UpdateIds = append(out.UpdateIds, u.ID)
			}
		}
		return out, nil
	})
}

func (f updateAPI) DescribeUpdate(_ context.Context, in *eks.DescribeUpdateInput, _ ...eksOption) (*eks.DescribeUpdateOutput, error) {
	return serve(f.aws, "DescribeUpdate", *in.Name, func() (*eks.DescribeUpdateOutput, error) {
		for _, u := range f.aws.Updates {
			if u.ID == *in.UpdateId && u.Subject == subject(in.AddonName, in.NodegroupName) {
				return &eks.DescribeUpdateOutput{Update: u.described()}, nil
			}
		}
		return nil, ErrNotFound
	})
}
