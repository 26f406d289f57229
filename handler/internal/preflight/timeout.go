package preflight

import (
	"context"
	"fmt"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/sibling"
)

// timeLimit is how long a resource and the later links of its chain may work, and the last of those links.
// It is worked out before the checks run, since they run in parallel.
type timeLimit struct {
	total time.Duration
	// source says where the limit comes from.
	source string
	// openEnd is the last link if it has Continues.
	openEnd string
}

func (s *Survey) timeLimit() timeLimit {
	own := s.Properties.Timeout()
	limit := timeLimit{total: own, source: "TimeoutMinutes"}
	if s.Self == nil || s.ByHand {
		if s.Properties.Continues {
			return timeLimit{} // Later links may add any amount.
		}
		return limit
	}
	chain := sibling.Chain(s.Operation.Upgrades, s.Self)
	if s.Self.Limit > 0 && s.Self.Limit < own {
		limit.total = s.Self.Limit
		limit.source = "a custom resource"
	}
	for _, link := range chain[1:] {
		limit.total += link.Timeout(own)
		limit.source = fmt.Sprintf("the chain of %d links", len(chain))
	}
	if last := chain[len(chain)-1]; last.Continues {
		limit.openEnd = last.ID
	}
	return limit
}

// timeout checks that the run can end within its stack operation.
func (s *Survey) timeout(_ context.Context, found report) error {
	if s.limit.openEnd != "" {
		found.Add(finding.LastLink, finding.Blocker, "resource "+s.limit.openEnd,
			"it has Continues, and no later resource with the same Scope and Version depends on it, so a roll could be left half done",
			"remove Continues from it, or add a link after it")
	}
	const fix = "raise TimeoutMinutes, add links to a custom resource's chain, or "
	object := "the upgrade with Scope " + string(s.Properties.Scope)
	switch limit := s.limit; {
	case limit.total == 0:
	case s.Plan.Baking >= limit.total:
		found.Add(finding.Timeout, finding.Blocker, object,
			fmt.Sprintf("its bakes alone take %.0f minutes, and %s allows %.0f", s.Plan.Baking.Minutes(), limit.source, limit.total.Minutes()),
			fix+"lower HealthGate.BakeMinutes")
	case s.Plan.Takes() > limit.total:
		found.Add(finding.Timeout, finding.Warning, object,
			fmt.Sprintf("it takes roughly %.0f minutes, and %s allows %.0f", s.Plan.Takes().Minutes(), limit.source, limit.total.Minutes()),
			fix+"expect to deploy again for the rest")
	}
	return nil
}
