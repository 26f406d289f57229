package eks

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/wire"
)

const (
	upgradeReadiness  = "UPGRADE_READINESS"
	rollbackReadiness = "ROLLBACK_READINESS"
	refreshTime       = 15 * time.Second
)

// Insight is one that does not pass.
type Insight struct {
	Name string `yaml:"name,omitempty"`
	// Status defaults to ERROR.
	Status   string `yaml:"status,omitempty"`
	Rollback bool   `yaml:"rollback,omitempty"`
	// Stale insights pass once they are refreshed.
	Stale bool `yaml:"stale,omitempty"`
	// API, if given, is removed in RemovedIn, and was called by Caller so long before the cluster was created.
	API       string        `yaml:"api,omitempty"`
	RemovedIn minor.Version `yaml:"removedIn,omitempty"`
	Successor string        `yaml:"successor,omitempty"`
	Caller    string        `yaml:"caller,omitempty"`
	Ago       time.Duration `yaml:"ago,omitempty"`
}

func (i Insight) category() string {
	if i.Rollback {
		return rollbackReadiness
	}
	return upgradeReadiness
}

func (i Insight) status() string { return cmp.Or(i.Status, "ERROR") }

func (c *Cluster) insightsFail(category string) bool {
	return slices.ContainsFunc(c.Insights, func(i Insight) bool { return i.category() == category && i.status() == "ERROR" })
}

// rollbackUnknown reports whether a rollback insight could not be evaluated, which stops a rollback.
func (c *Cluster) rollbackUnknown() bool {
	return slices.ContainsFunc(c.Insights, func(i Insight) bool { return i.Rollback && i.status() == "UNKNOWN" })
}

func (call *clusterCall) listInsights(c *Cluster) (any, error) {
	var in struct {
		Filter    struct{ Categories, Statuses []string }
		NextToken string
	}
	if err := call.request.Decode(&in); err != nil {
		return nil, err
	}
	var found []wire.Object
	for n, i := range c.Insights {
		if slices.Contains(in.Filter.Categories, i.category()) && slices.Contains(in.Filter.Statuses, i.status()) {
			found = append(found, wire.Object{"id": strconv.Itoa(n), "name": i.Name})
		}
	}
	some, next, err := wire.Page(found, c.service.Pages, in.NextToken, "")
	return wire.Object{"insights": some}.With("nextToken", next), err
}

func (call *clusterCall) describeInsight(c *Cluster) (any, error) {
	n, err := strconv.Atoi(call.member)
	if err != nil || n < 0 || n >= len(c.Insights) {
		return nil, notFound("No insight found for ID: %s", call.member)
	}
	i := c.Insights[n]
	insight := wire.Object{
		"id": call.member, "name": i.Name, "category": i.category(), "kubernetesVersion": cmp.Or(i.RemovedIn, c.version+1).String(),
		"insightStatus": wire.Object{"status": i.status(), "reason": "The check did not pass."}, "recommendation": "Follow the insight's advice.",
		"lastRefreshTime": wire.Epoch(cmp.Or(c.refreshed, c.created)),
	}
	if i.API != "" {
		insight["categorySpecificSummary"] = wire.Object{"deprecationDetails": []wire.Object{{
			"usage": i.API, "stopServingVersion": i.RemovedIn.String(), "replacedWith": i.Successor,
			"clientStats": []wire.Object{{"userAgent": i.Caller, "lastRequestTime": wire.Epoch(c.created.Add(-i.Ago))}},
		}}}
	}
	return wire.Object{"insight": insight}, nil
}

func (c *Cluster) refreshInsights() (any, error) {
	c.refreshed = c.service.Clock.Now().Add(refreshTime)
	c.service.Clock.After(refreshTime, func() { c.Insights = slices.DeleteFunc(c.Insights, func(i Insight) bool { return i.Stale }) })
	return c.describeRefresh()
}

func (c *Cluster) describeRefresh() (any, error) {
	if c.service.Clock.Now().After(c.refreshed) {
		return wire.Object{"status": "COMPLETED"}, nil
	}
	return wire.Object{"status": "IN_PROGRESS"}, nil
}
