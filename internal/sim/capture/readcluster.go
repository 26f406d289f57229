package capture

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
)

func (r *reader) readCluster(ctx context.Context) error {
	out, err := r.eks.DescribeCluster(ctx, &eks.DescribeClusterInput{Name: &r.options.Cluster})
	if err != nil {
		return err
	}
	described := out.Cluster
	if described == nil {
		return errors.New("EKS returned none")
	}
	r.cluster = described
	r.capture.CapturedAt = serverTime(out)
	c := &r.capture.Cluster
	c.Name = r.options.Cluster
	c.Region = r.config.Region
	c.UpgradePolicy = string(cmp.Or(described.UpgradePolicy, &types.UpgradePolicyResponse{}).SupportType)
	c.Authentication = string(cmp.Or(described.AccessConfig, &types.AccessConfigResponse{}).AuthenticationMode)
	c.Subnets = cmp.Or(described.ResourcesVpcConfig, &types.VpcConfigResponse{}).SubnetIds
	if issues := cmp.Or(described.Health, &types.ClusterHealth{}).Issues; len(issues) > 0 {
		c.Issue = string(issues[0].Code)
	}
	if described.Status != types.ClusterStatusActive {
		r.inFlux("the cluster", string(described.Status))
	}
	c.Version, err = minor.Parse(aws.ToString(described.Version))
	return err
}

// oldestRelevant is the minor of the oldest kubelet that the control plane supports.
func (c Cluster) oldestRelevant() minor.Version { return c.Version - 3 }

func (r *reader) readVersions(ctx context.Context) error {
	pages := eks.NewDescribeClusterVersionsPaginator(r.eks, &eks.DescribeClusterVersionsInput{IncludeAll: aws.Bool(true)})
	var versions []Version
	err := eachPage(ctx, pages, func(page *eks.DescribeClusterVersionsOutput) {
		for _, info := range page.ClusterVersions {
			v := Version{
				Version:     minor.Find(aws.ToString(info.ClusterVersion)),
				Released:    aws.ToTime(info.ReleaseDate).UTC(),
				StandardEnd: aws.ToTime(info.EndOfStandardSupportDate).UTC(),
				ExtendedEnd: aws.ToTime(info.EndOfExtendedSupportDate).UTC(),
			}
			if v.Version >= r.capture.Cluster.oldestRelevant() {
				versions = append(versions, v)
			}
		}
	})
	if err != nil {
		return err
	}
	slices.SortFunc(versions, func(a, b Version) int { return cmp.Compare(b.Version, a.Version) })
	r.capture.Versions = slices.CompactFunc(versions, func(a, b Version) bool { return a.Version == b.Version })
	return nil
}

func (r *reader) readInsights(ctx context.Context) error {
	pages := eks.NewListInsightsPaginator(r.eks, &eks.ListInsightsInput{ClusterName: &r.options.Cluster, Filter: &types.InsightsFilter{
		Categories: []types.Category{types.CategoryUpgradeReadiness},
		Statuses:   []types.InsightStatusValue{types.InsightStatusValueError, types.InsightStatusValueWarning, types.InsightStatusValueUnknown},
	}})
	var listed []types.InsightSummary
	if err := eachPage(ctx, pages, func(page *eks.ListInsightsOutput) { listed = append(listed, page.Insights...) }); err != nil {
		return err
	}
	for _, summary := range listed {
		out, err := r.eks.DescribeInsight(ctx, &eks.DescribeInsightInput{ClusterName: &r.options.Cluster, Id: summary.Id})
		if err != nil {
			return err
		}
		if out.Insight != nil {
			r.capture.Cluster.Insights = append(r.capture.Cluster.Insights, newInsights(out.Insight)...)
		}
	}
	return nil
}

// newInsights gives one for each API that was called, with its last caller.
func newInsights(from *types.Insight) []Insight {
	whole := Insight{Name: aws.ToString(from.Name), Status: string(cmp.Or(from.InsightStatus, &types.InsightStatus{}).Status)}
	var perAPI []Insight
	for _, detail := range cmp.Or(from.CategorySpecificSummary, &types.InsightCategorySpecificSummary{}).DeprecationDetails {
		if len(detail.ClientStats) == 0 {
			continue
		}
		last := slices.MaxFunc(detail.ClientStats, func(a, b types.ClientStat) int {
			return aws.ToTime(a.LastRequestTime).Compare(aws.ToTime(b.LastRequestTime))
		})
		one := whole
		one.API = aws.ToString(detail.Usage)
		one.Successor = aws.ToString(detail.ReplacedWith)
		one.RemovedIn = minor.Find(aws.ToString(detail.StopServingVersion))
		one.Caller = aws.ToString(last.UserAgent)
		one.LastCalled = aws.ToTime(last.LastRequestTime).UTC()
		perAPI = append(perAPI, one)
	}
	if len(perAPI) == 0 {
		return []Insight{whole}
	}
	return perAPI
}
