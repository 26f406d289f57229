package controlplane

import (
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/parallel"
)

// Insights reads the details of those in a category that do not pass.
func (c Client) Insights(ctx context.Context, category types.Category) ([]types.Insight, error) {
	summaries, err := cloud.Collect(ctx, eks.NewListInsightsPaginator(c.EKS, &eks.ListInsightsInput{
		ClusterName: &c.Cluster,
		Filter: &types.InsightsFilter{
			Categories: []types.Category{category},
			Statuses:   []types.InsightStatusValue{types.InsightStatusValueError, types.InsightStatusValueWarning, types.InsightStatusValueUnknown},
		},
	}), func(page *eks.ListInsightsOutput) []types.InsightSummary { return page.Insights })
	if err != nil {
		return nil, fmt.Errorf("listing insights: %w", err)
	}
	return parallel.Map(ctx, summaries, func(ctx context.Context, s types.InsightSummary) (types.Insight, error) {
		out, err := c.EKS.DescribeInsight(ctx, &eks.DescribeInsightInput{ClusterName: &c.Cluster, Id: s.Id})
		if err == nil && (out.Insight == nil || out.Insight.InsightStatus == nil) {
			err = errors.New("EKS returned no status")
		}
		if err != nil {
			return types.Insight{}, fmt.Errorf("reading an insight: %w", err)
		}
		return *out.Insight, nil
	})
}

// RefreshInsights asks EKS to evaluate the insights again. It otherwise does so once a day.
func (c Client) RefreshInsights(ctx context.Context) error {
	_, err := c.EKS.StartInsightsRefresh(ctx, &eks.StartInsightsRefreshInput{ClusterName: &c.Cluster})
	return err
}

// RefreshingInsights reports whether a refresh is still under way.
func (c Client) RefreshingInsights(ctx context.Context) (bool, error) {
	out, err := c.EKS.DescribeInsightsRefresh(ctx, &eks.DescribeInsightsRefreshInput{ClusterName: &c.Cluster})
	return err == nil && out.Status == types.InsightsRefreshStatusInProgress, err
}
