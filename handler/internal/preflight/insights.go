package preflight

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
)

// stillInUse is how recent a request must be to block. An insight stays for 30 days after the fix.
const stillInUse = 48 * time.Hour

func (s *Survey) upgradeInsights(ctx context.Context, found report) error {
	insights, err := s.ControlPlane.Insights(ctx, types.CategoryUpgradeReadiness)
	for _, i := range insights {
		v, _ := minor.Parse(aws.ToString(i.KubernetesVersion))
		switch summary := cmp.Or(i.CategorySpecificSummary, &types.InsightCategorySpecificSummary{}); {
		case len(summary.DeprecationDetails) > 0:
			for _, detail := range summary.DeprecationDetails {
				s.judgeCallers(found, detail)
			}
		case v <= s.Properties.Version:
			// These are mostly about add-ons and kubelets that the plan is going to move.
			severity := finding.Warning
			if i.InsightStatus.Status == types.InsightStatusValueUnknown {
				severity = finding.NotChecked
			}
			addInsight(found, i, finding.UpgradeInsights, severity)
		}
	}
	return err
}

func (s *Survey) judgeCallers(found report, d types.DeprecationDetail) {
	removed, _ := minor.Parse(aws.ToString(d.StopServingVersion))
	var callers []string
	for _, c := range d.ClientStats {
		callers = append(callers, fmt.Sprintf("%s (last at %s)", aws.ToString(c.UserAgent), aws.ToTime(c.LastRequestTime).UTC().Format(time.RFC3339)))
	}
	if len(callers) == 0 {
		return
	}
	inUse := slices.ContainsFunc(d.ClientStats, func(c types.ClientStat) bool {
		recent := s.Now.Sub(aws.ToTime(c.LastRequestTime)) < stillInUse
		return recent && !controlPlaneManager.MatchString(aws.ToString(c.UserAgent))
	})
	code, severity := s.classifyRemoval(removed, finding.BlockerIf(inUse))
	found.Add(code, severity, "API "+aws.ToString(d.Usage), fmt.Sprintf("%s removes it, and it was called by %s", removed, strings.Join(callers, ", ")),
		"move the caller to "+cmp.Or(aws.ToString(d.ReplacedWith), "its replacement"))
}

func (s *Survey) rollbackInsights(ctx context.Context, found report) error {
	insights, err := s.ControlPlane.Insights(ctx, types.CategoryRollbackReadiness)
	for _, i := range insights {
		// EKS also flags the nodes and add-ons that this plan downgrades first.
		name := strings.ToLower(aws.ToString(i.Name))
		planned := strings.Contains(name, "skew") || strings.Contains(name, "add-on")
		failing := i.InsightStatus.Status == types.InsightStatusValueError && !planned
		// An insight that EKS cannot evaluate stops the downgrade too, and no step of the plan clears it.
		unknown := i.InsightStatus.Status == types.InsightStatusValueUnknown
		addInsight(found, i, finding.RollbackInsights, finding.BlockerIf(failing || unknown))
	}
	return err
}

func addInsight(found report, i types.Insight, code finding.Code, severity finding.Severity) {
	found.Add(code, severity, "insight "+aws.ToString(i.Name),
		fmt.Sprintf("%s as of %s: %s", i.InsightStatus.Status, aws.ToTime(i.LastRefreshTime).UTC().Format(time.RFC3339), sentence(i.InsightStatus.Reason)),
		cmp.Or(sentence(i.Recommendation), "see it in the EKS console"))
}

func sentence(text *string) string { return strings.TrimSuffix(aws.ToString(text), ".") }
