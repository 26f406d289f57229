package nodegroup_test

import (
	"context"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/google/go-cmp/cmp"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/nodegroup"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/fake"
)

// stub has one group exactly as EKS describes it, and keeps the last change of size.
type stub struct {
	nodegroup.API
	group  *types.Nodegroup
	scaled *types.NodegroupScalingConfig
}

func (s *stub) DescribeNodegroup(context.Context, *eks.DescribeNodegroupInput, ...func(*eks.Options)) (*eks.DescribeNodegroupOutput, error) {
	return &eks.DescribeNodegroupOutput{Nodegroup: s.group}, nil
}

func (s *stub) UpdateNodegroupConfig(_ context.Context, in *eks.UpdateNodegroupConfigInput, _ ...func(*eks.Options)) (*eks.UpdateNodegroupConfigOutput, error) {
	s.scaled = in.ScalingConfig
	return &eks.UpdateNodegroupConfigOutput{Update: &types.Update{Id: in.ClientRequestToken}}, nil
}

func describe(t *testing.T, g types.Nodegroup) cluster.ManagedGroup {
	t.Helper()
	g.Version = new("1.32")
	got, err := nodegroup.Client{EKS: &stub{group: &g}}.Describe(t.Context(), "apps")
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func TestAGroupIsReadAsPlainData(t *testing.T) {
	got := describe(t, types.Nodegroup{
		Status:         types.NodegroupStatusDegraded,
		AmiType:        types.AMITypesCustom,
		ReleaseVersion: new("ami-1"),
		LaunchTemplate: &types.LaunchTemplateSpecification{Id: new("lt-1"), Version: new("4")},
		NodeRole:       new("nodes"),
		Subnets:        []string{"subnet-a"},
		InstanceTypes:  []string{"m7g.large"},
		ScalingConfig:  &types.NodegroupScalingConfig{DesiredSize: new(int32(5))},
		UpdateConfig:   &types.NodegroupUpdateConfig{UpdateStrategy: types.NodegroupUpdateStrategiesMinimal},
		Health: &types.NodegroupHealth{Issues: []types.Issue{
			{Code: types.NodegroupIssueCodeInstanceLimitExceeded, Message: new("Over quota.")},
			{Code: types.NodegroupIssueCodeIamNodeRoleNotFound, Message: new("No role")},
		}},
	})
	want := cluster.ManagedGroup{
		Name: "apps", Status: types.NodegroupStatusDegraded, Version: 32, AMIType: types.AMITypesCustom, Release: "ami-1",
		Template: cluster.Template{ID: "lt-1", Version: "4"}, Role: "nodes", Subnets: []string{"subnet-a"}, InstanceTypes: []string{"m7g.large"},
		Size: 5, MaxUnavailable: 1, Unavailable: cluster.Unavailable{Value: 1}, MinimalSurge: true,
		Issues: []cluster.Issue{{Text: "InstanceLimitExceeded (Over quota)", Temporary: true}, {Text: "IamNodeRoleNotFound (No role)"}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestMaxUnavailableIsANumberOfNodesAndAtLeastOne(t *testing.T) {
	for _, c := range []struct {
		config *types.NodegroupUpdateConfig
		want   int
	}{
		{nil, 1},
		{&types.NodegroupUpdateConfig{MaxUnavailable: new(int32(3))}, 3},
		{&types.NodegroupUpdateConfig{MaxUnavailablePercentage: new(int32(25))}, 5},
		{&types.NodegroupUpdateConfig{MaxUnavailablePercentage: new(int32(1))}, 1},
	} {
		g := describe(t, types.Nodegroup{ScalingConfig: &types.NodegroupScalingConfig{DesiredSize: new(int32(20))}, UpdateConfig: c.config})
		if g.MaxUnavailable != c.want {
			t.Errorf("got %d, want %d", g.MaxUnavailable, c.want)
		}
	}
}

func TestOnlyADeletedGroupReadsAsAbsent(t *testing.T) {
	account := fake.NewAWS()
	account.Groups["leaving"] = cluster.ManagedGroup{Version: 32, Status: types.NodegroupStatusDeleting}
	account.Groups["no-version"] = cluster.ManagedGroup{}
	account.Fail("DescribeNodegroup denied", fake.ErrDenied)
	for name, fails := range map[string]bool{"deleted": false, "leaving": false, "denied": true, "no-version": true} {
		g, err := account.Clients().Groups.Describe(t.Context(), name)
		if g.Name != "" || (err != nil) != fails {
			t.Errorf("%s: got %q, %v", name, g.Name, err)
		}
	}
}

func TestNamesAreSorted(t *testing.T) {
	account := fake.NewAWS()
	want := []string{"a", "b", "c", "d", "e"}
	for _, name := range slices.Backward(want) {
		account.Groups[name] = cluster.ManagedGroup{}
	}
	if got, err := account.Clients().Groups.Names(t.Context()); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestARollSendsOnlyWhatEKSAcceptsForTheAMIType(t *testing.T) {
	type sent struct {
		version, release, template string
		force                      bool
	}
	const al2023 = types.AMITypesAl2023X8664Standard
	for name, c := range map[string]struct {
		amiType types.AMITypes
		to      nodegroup.Update
		want    sent
	}{
		"EKS chooses the release": {al2023, nodegroup.Update{Version: 33}, sent{version: "1.33"}},
		"a release, with force":   {al2023, nodegroup.Update{Version: 33, Release: "r2", Force: true}, sent{version: "1.33", release: "r2", force: true}},
		"a custom AMI":            {types.AMITypesCustom, nodegroup.Update{Version: 33, Release: "r2", TemplateVersion: "5"}, sent{template: "5"}},
	} {
		account := fake.NewAWS()
		id, err := account.Clients().Groups.Roll(t.Context(), cluster.ManagedGroup{Name: "apps", AMIType: c.amiType}, c.to, "token")
		if err != nil {
			t.Fatal(err)
		}
		u := account.Updates[0]
		got := sent{u.Version, u.Release, u.TemplateVersion, u.Force}
		if got != c.want || id != u.ID || u.Token != "token" || u.Subject.Nodegroup != "apps" {
			t.Errorf("%s: update %s is %+v", name, id, u)
		}
	}
}

func TestARejectedRollKeepsItsError(t *testing.T) {
	account := fake.NewAWS()
	account.Fail("UpdateNodegroupVersion", fake.ErrConflict)
	if _, err := account.Clients().Groups.Roll(t.Context(), cluster.ManagedGroup{}, nodegroup.Update{}, "token"); !cloud.Busy(err) {
		t.Errorf("the error is %v", err)
	}
}

func TestScalingToZeroSetsTheLowestMaximumThatEKSAllows(t *testing.T) {
	api := &stub{}
	id, err := nodegroup.Client{EKS: api}.ScaleToZero(t.Context(), "apps", "token")
	if err != nil || id != "token" {
		t.Fatalf("got %q, %v", id, err)
	}
	if *api.scaled.MinSize != 0 || *api.scaled.DesiredSize != 0 || *api.scaled.MaxSize != 1 {
		t.Errorf("sent %+v", api.scaled)
	}
}
