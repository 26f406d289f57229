package controlplane_test

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/google/go-cmp/cmp"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/controlplane"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/fake"
)

type option = func(*eks.Options)

// stub gives the replies that package fake has no data for.
type stub struct {
	controlplane.API
	cluster  *types.Cluster
	versions []types.ClusterVersionInformation
	insights []types.Insight
	refresh  types.InsightsRefreshStatus
}

func (s *stub) DescribeCluster(context.Context, *eks.DescribeClusterInput, ...option) (*eks.DescribeClusterOutput, error) {
	return &eks.DescribeClusterOutput{Cluster: s.cluster}, nil
}

func (s *stub) DescribeClusterVersions(context.Context, *eks.DescribeClusterVersionsInput, ...option) (*eks.DescribeClusterVersionsOutput, error) {
	return &eks.DescribeClusterVersionsOutput{ClusterVersions: s.versions}, nil
}

func (s *stub) ListInsights(_ context.Context, in *eks.ListInsightsInput, _ ...option) (*eks.ListInsightsOutput, error) {
	out := &eks.ListInsightsOutput{}
	for _, i := range s.insights {
		if slices.Contains(in.Filter.Categories, i.Category) && slices.Contains(in.Filter.Statuses, i.InsightStatus.Status) {
			out.Insights = append(out.Insights, types.InsightSummary{Id: i.Id})
		}
	}
	return out, nil
}

func (s *stub) DescribeInsight(_ context.Context, in *eks.DescribeInsightInput, _ ...option) (*eks.DescribeInsightOutput, error) {
	at := slices.IndexFunc(s.insights, func(i types.Insight) bool { return *i.Id == *in.Id })
	return &eks.DescribeInsightOutput{Insight: &s.insights[at]}, nil
}

func (s *stub) StartInsightsRefresh(context.Context, *eks.StartInsightsRefreshInput, ...option) (*eks.StartInsightsRefreshOutput, error) {
	s.refresh = types.InsightsRefreshStatusInProgress
	return &eks.StartInsightsRefreshOutput{}, nil
}

func (s *stub) DescribeInsightsRefresh(context.Context, *eks.DescribeInsightsRefreshInput, ...option) (*eks.DescribeInsightsRefreshOutput, error) {
	return &eks.DescribeInsightsRefreshOutput{Status: s.refresh}, nil
}

// subnets fails on a list of IDs, as EC2 does if one of them was deleted.
type subnets []ec2types.Subnet

func (s subnets) DescribeSubnets(_ context.Context, in *ec2.DescribeSubnetsInput, _ ...func(*ec2.Options)) (*ec2.DescribeSubnetsOutput, error) {
	if len(in.SubnetIds) > 0 {
		return nil, fake.ErrRejected
	}
	return &ec2.DescribeSubnetsOutput{Subnets: s}, nil
}

func TestAClusterIsReadAsPlainData(t *testing.T) {
	for name, c := range map[string]struct {
		reply *types.Cluster
		want  cluster.ControlPlane
	}{
		"no reply":   {},
		"no version": {reply: &types.Cluster{}},
		"an old cluster without the optional parts": {
			&types.Cluster{Version: new("1.32")},
			cluster.ControlPlane{Name: "shop", Version: 32, Authentication: types.AuthenticationModeConfigMap},
		},
		"every part": {
			&types.Cluster{
				Version:              new("1.33"),
				Status:               types.ClusterStatusActive,
				Endpoint:             new(fake.Endpoint),
				CertificateAuthority: &types.Certificate{Data: new("Q0E=")},
				ResourcesVpcConfig:   &types.VpcConfigResponse{SubnetIds: []string{"subnet-a"}},
				AccessConfig:         &types.AccessConfigResponse{AuthenticationMode: types.AuthenticationModeApi},
				UpgradePolicy:        &types.UpgradePolicyResponse{SupportType: types.SupportTypeStandard},
				Health:               &types.ClusterHealth{Issues: []types.ClusterIssue{{Code: "KmsKeyDisabled", Message: new("No key.")}}},
			},
			cluster.ControlPlane{
				Name: "shop", Version: 33, Status: types.ClusterStatusActive, Endpoint: fake.Endpoint, CA: "Q0E=", SubnetIDs: []string{"subnet-a"},
				Authentication: types.AuthenticationModeApi, StandardOnly: true, Issues: []string{"KmsKeyDisabled (No key)"},
			},
		},
	} {
		got, err := controlplane.Client{EKS: &stub{cluster: c.reply}, Cluster: "shop"}.Describe(t.Context())
		if diff := cmp.Diff(c.want, got); diff != "" || (err != nil) != (c.want.Name == "") {
			t.Errorf("%s: error: %v\n%s", name, err, diff)
		}
	}
}

func TestAnUpdateIsForcedOnlyToIgnoreInsights(t *testing.T) {
	for _, ignore := range []bool{false, true} {
		account := fake.NewAWS()
		id, err := account.Clients().ControlPlane.Hop(t.Context(), 33, ignore, "token")
		if err != nil {
			t.Fatal(err)
		}
		if u := account.Updates[0]; u.ID != id || u.Version != "1.33" || u.Token != "token" || u.Force != ignore {
			t.Errorf("update %s is %+v", id, u)
		}
	}
}

// withUpdate is a cluster whose history is one update.
func withUpdate(updateType types.UpdateType, version string, status types.UpdateStatus) *fake.AWS {
	account := fake.NewAWS()
	account.Start(fake.Update{Type: updateType, Version: version}).Status = status
	return account
}

func TestAfterARejectionAnotherUpdateToTheSameVersionIsAdopted(t *testing.T) {
	const upgrade = types.UpdateTypeVersionUpdate
	unreadable := withUpdate(upgrade, "1.33", types.UpdateStatusSuccessful)
	unreadable.Fail("ListUpdates", fake.ErrThrottled)
	for name, c := range map[string]struct {
		account      *fake.AWS
		answer, want error
	}{
		"it is running":              {withUpdate(upgrade, "1.33", types.UpdateStatusInProgress), fake.ErrRejected, nil},
		"it succeeded":               {withUpdate(upgrade, "1.33", types.UpdateStatusSuccessful), fake.ErrRejected, nil},
		"it failed":                  {withUpdate(upgrade, "1.33", types.UpdateStatusFailed), fake.ErrRejected, fake.ErrRejected},
		"it led to another version":  {withUpdate(upgrade, "1.32", types.UpdateStatusSuccessful), fake.ErrRejected, fake.ErrRejected},
		"the call was denied":        {withUpdate(upgrade, "1.33", types.UpdateStatusSuccessful), fake.ErrDenied, fake.ErrDenied},
		"the history cannot be read": {unreadable, fake.ErrRejected, fake.ErrThrottled},
	} {
		c.account.Fail("UpdateClusterVersion", c.answer)
		id, err := c.account.Clients().ControlPlane.Hop(t.Context(), 33, false, "token")
		adopted := id == c.account.Updates[0].ID
		if !errors.Is(err, c.want) || adopted != (c.want == nil) {
			t.Errorf("%s: got %q, %v", name, id, err)
		}
	}
}

func TestOnlyAFinishedUpgradeCanBeDowngradedForSevenDays(t *testing.T) {
	const week = 7 * 24 * time.Hour
	for name, c := range map[string]struct {
		account *fake.AWS
		want    time.Duration
	}{
		"an upgrade":         {withUpdate(types.UpdateTypeVersionUpdate, "1.33", types.UpdateStatusSuccessful), week},
		"still running":      {withUpdate(types.UpdateTypeVersionUpdate, "1.33", types.UpdateStatusInProgress), 0},
		"to another version": {withUpdate(types.UpdateTypeVersionUpdate, "1.32", types.UpdateStatusSuccessful), 0},
		"a downgrade":        {withUpdate(types.UpdateTypeVersionRollback, "1.33", types.UpdateStatusSuccessful), 0},
		"no update":          {fake.NewAWS(), 0},
	} {
		until, err := c.account.Clients().ControlPlane.DowngradeUntil(t.Context(), 33)
		created := time.Time{} // The fake gives none.
		if err != nil || until.Sub(created) != c.want {
			t.Errorf("%s: got %v, %v", name, until, err)
		}
	}
}

func TestEachSupportedVersionIsOfferedOnceLowestFirst(t *testing.T) {
	end := time.Date(2027, time.March, 23, 0, 0, 0, 0, time.UTC)
	got, err := controlplane.Client{EKS: &stub{versions: []types.ClusterVersionInformation{
		{ClusterVersion: new("1.34"), VersionStatus: types.VersionStatusStandardSupport},
		{ClusterVersion: new("1.32"), VersionStatus: types.VersionStatusExtendedSupport, EndOfExtendedSupportDate: &end},
		{ClusterVersion: new("1.34"), VersionStatus: types.VersionStatusStandardSupport},
		{ClusterVersion: new("1.28"), VersionStatus: types.VersionStatusUnsupported},
		{ClusterVersion: new("next")},
	}}}.Offered(t.Context())
	want := []controlplane.Offer{{Version: 32, Extended: true, ExtendedEnd: end}, {Version: 34}}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestOnlyInsightsThatDoNotPassAreRead(t *testing.T) {
	api := &stub{}
	for _, category := range []types.Category{types.CategoryUpgradeReadiness, types.CategoryMisconfiguration} {
		for _, status := range []types.InsightStatusValue{"PASSING", "ERROR", "WARNING", "UNKNOWN"} {
			api.insights = append(api.insights, types.Insight{Id: new(string(category) + string(status)), Category: category, InsightStatus: &types.InsightStatus{Status: status}})
		}
	}
	got, err := controlplane.Client{EKS: api}.Insights(t.Context(), types.CategoryUpgradeReadiness)
	if err != nil || !slices.EqualFunc(got, api.insights[1:4], func(a, b types.Insight) bool { return *a.Id == *b.Id }) {
		t.Errorf("got %d insights, %v", len(got), err)
	}
}

func TestARefreshOfInsightsIsSeenUntilItEnds(t *testing.T) {
	api := &stub{}
	client := controlplane.Client{EKS: api}
	if err := client.RefreshInsights(t.Context()); err != nil {
		t.Fatal(err)
	}
	for _, want := range []bool{true, false} {
		if got, err := client.RefreshingInsights(t.Context()); err != nil || got != want {
			t.Errorf("%s: got %t, %v", api.refresh, got, err)
		}
		api.refresh = types.InsightsRefreshStatusFailed
	}
}

func TestFailingInsightsAreKnownByTheErrorCode(t *testing.T) {
	blocked := fake.Error{Status: http.StatusBadRequest, Code: "InvalidStateException"}
	if !controlplane.BlockedByInsights(blocked) || controlplane.BlockedByInsights(fake.ErrRejected) {
		t.Error("the two rejections are confused")
	}
}

func TestADeletedSubnetIsLeftOut(t *testing.T) {
	client := controlplane.Client{EC2: subnets{{SubnetId: new("subnet-a"), AvailabilityZone: new("zone-a"), AvailableIpAddressCount: new(int32(7))}}}
	got, err := client.Subnets(t.Context(), []string{"subnet-a", "subnet-deleted"})
	if want := (map[string]controlplane.Subnet{"subnet-a": {Zone: "zone-a", FreeAddresses: 7}}); err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	if got, err := client.Subnets(t.Context(), nil); err != nil || len(got) > 0 {
		t.Errorf("no IDs give %v, %v", got, err)
	}
}
