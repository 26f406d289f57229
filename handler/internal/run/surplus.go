package run

import (
	"fmt"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
)

// Surplus is surge capacity that had to stay because its nodes run pods. The next roll removes it,
// provided that nobody has resized the group since.
type Surplus struct {
	Capacity int `json:"owed"`
	Desired  int `json:"desired"`
	// Max is the maximum size that was left, and MaxBefore the user's.
	Max       int `json:"max"`
	MaxBefore int `json:"maxBefore"`
}

// Describe says what stays, for the resource's Message.
func (s Surplus) Describe(group string) string {
	text := fmt.Sprintf("Auto Scaling group %s keeps %d more than it had, since those nodes run pods", group, s.Capacity)
	if s.Max != s.MaxBefore {
		text += fmt.Sprintf(", and a maximum of %d instead of %d", s.Max, s.MaxBefore)
	}
	return text
}

// StillApplies reports whether the group still has the sizes that the surplus left it with.
func (s Surplus) StillApplies(g *cluster.ScalingGroup) bool {
	return s.Capacity > 0 && s.Desired == g.Desired && s.Max == g.Max
}
