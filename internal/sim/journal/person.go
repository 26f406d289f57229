package journal

import "strings"

// Pause is a person's `eks-upgrade pause`, once it is stored.
type Pause struct{ Cluster, Reason string }

// Line is the reason after "paused".
func (p Pause) Line() string { return "paused " + p.Reason }

// Resume is a person's `eks-upgrade resume`.
type Resume struct{ Cluster string }

// Line is "resumed".
func (Resume) Line() string { return "resumed" }

// Approval is a person's `eks-upgrade approve`.
type Approval struct {
	Cluster string
	// Phases are as the property Approvals spells them.
	Phases []string
}

// Line is, for example, "approved ControlPlane Nodes".
func (a Approval) Line() string { return "approved " + strings.Join(a.Phases, " ") }
