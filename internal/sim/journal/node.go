package journal

import (
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
)

// NodeStage is a point in the life of an instance.
type NodeStage string

// The stages. Only EKS's drains are among them: the handler's begin with a [Cordon].
const (
	NodeLaunched NodeStage = "launched"
	NodeJoined   NodeStage = "joined"
	NodeDraining NodeStage = "draining"
	// NodeKept is a node that serves again, because its roll failed during its drain.
	NodeKept       NodeStage = "kept"
	NodeTerminated NodeStage = "terminated"
)

// NodeEvent is an instance of a managed or a self-managed group that reaches a stage.
type NodeEvent struct {
	Stage   NodeStage
	At      time.Time
	Cluster string
	// Group is the name of the managed group, or else of the Auto Scaling group.
	Group      string
	Managed    bool
	Node, Zone string
	Kubelet    minor.Version
}

// Line is, for example, "node draining web ip-10-0-0-5.ec2.internal".
func (e NodeEvent) Line() string { return "node " + string(e.Stage) + " " + e.Group + " " + e.Node }
