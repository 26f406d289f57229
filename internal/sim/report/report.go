// Package report is the result of a rehearsal, and writes it as text, JSON, Markdown and HTML.
package report

import "time"

// Report is what a rehearsal found. Its JSON is documented in docs/rehearsal.md.
type Report struct {
	Cluster string `json:"cluster"`
	// Stack is empty if the capture has none.
	Stack      string    `json:"stack,omitempty"`
	From       string    `json:"from"`
	To         string    `json:"to"`
	CapturedAt time.Time `json:"capturedAt"`
	// Fault is the value of --fail, or empty.
	Fault string `json:"fault,omitempty"`
	// Kubernetes is the minor of the local API server. It is empty if only the AWS side was rehearsed.
	Kubernetes string `json:"kubernetes,omitempty"`

	Verdict Verdict `json:"verdict"`
	// Summary gives the verdict's cause in a sentence or two.
	Summary string `json:"summary"`
	// Upgrade is the deploy of the change.
	Upgrade Play `json:"upgrade"`
	// Rollback is the same deploy with a failure after the upgrade. It is nil if Upgrade rolled back already.
	Rollback *Play `json:"rollback,omitempty"`
	// Findings are those of `eks-upgrade plan` on the copy, and the checks that need a value which was not captured.
	Findings []Finding `json:"findings"`
	// NotShown says, a sentence each, what this rehearsal cannot show.
	NotShown []string `json:"notShown"`
}

// Verdict is the outcome in one word.
type Verdict string

// The verdicts.
const (
	// Passed means that the upgrade succeeds, and that its rollback completes.
	Passed Verdict = "passed"
	// Recovered means that the fault of --fail failed the deploy, and that the stack rolled back.
	Recovered Verdict = "recovered"
	// Refused means that the deploy fails before anything has changed.
	Refused Verdict = "refused"
	// Failed means that the deploy fails after something has changed, or leaves a workload without its pods.
	Failed Verdict = "failed"
	// Wedged means that a rollback ends in UPDATE_ROLLBACK_FAILED.
	Wedged Verdict = "wedged"
)

// Seconds is simulated time. A moment counts from the start of its deploy.
type Seconds int

// Play is one deploy on a fresh copy of the cluster.
type Play struct {
	StackStatus string `json:"stackStatus"`
	// Failures are the stack's failed events, in order.
	Failures []Failure `json:"failures"`
	// Status and Message are the upgrade resource's attributes after its last success, or empty.
	Status  string `json:"status,omitempty"`
	Message string `json:"message,omitempty"`
	// Version is the control plane's at the end.
	Version        string  `json:"version"`
	Duration       Seconds `json:"seconds"`
	NodesReplaced  int     `json:"nodesReplaced"`
	PeakExtraNodes int     `json:"peakExtraNodes"`
	// RolledBackAt is when the stack began to roll back, or zero.
	RolledBackAt Seconds `json:"rolledBackAt,omitempty"`
	// Steps and Nodes are in the order of their start. Workloads are worst first, and empty without Kubernetes.
	Steps     []Step     `json:"steps"`
	Nodes     []Node     `json:"nodes"`
	Workloads []Workload `json:"workloads"`
}

// Failure is a resource that failed.
type Failure struct {
	Resource string  `json:"resource"`
	Status   string  `json:"status"`
	Reason   string  `json:"reason"`
	At       Seconds `json:"at"`
}

// StepKind is what a step changes.
type StepKind string

// The kinds of step.
const (
	ControlPlane StepKind = "control plane"
	Addon        StepKind = "add-on"
	Nodegroup    StepKind = "node group"
	ScalingGroup StepKind = "Auto Scaling group"
)

// Step is one update of the control plane or an add-on, or the roll of one group.
type Step struct {
	Kind   StepKind `json:"kind"`
	Name   string   `json:"name"`
	To     string   `json:"to"`
	Start  Seconds  `json:"start"`
	End    Seconds  `json:"end"`
	Failed bool     `json:"failed,omitempty"`
}

// Node is the life of one instance. A moment is nil if it did not come during the deploy.
type Node struct {
	Name    string `json:"name"`
	Group   string `json:"group"`
	Zone    string `json:"zone"`
	Kubelet string `json:"kubelet"`
	// Launched is nil for a node that was there at the start, and so is Joined.
	Launched *Seconds `json:"launched,omitempty"`
	Joined   *Seconds `json:"joined,omitempty"`
	// Cordoned is when its drain began.
	Cordoned   *Seconds `json:"cordoned,omitempty"`
	Terminated *Seconds `json:"terminated,omitempty"`
}

// Workload is how a controller's pods, or a pod without one, came through. DaemonSets are left out.
type Workload struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Replicas  int    `json:"replicas"`
	// ReadyBefore and ReadyAfter are its Ready pods at the start and at the end.
	ReadyBefore int `json:"readyBefore"`
	FewestReady int `json:"fewestReady"`
	ReadyAfter  int `json:"readyAfter"`
	// Moves counts its pods that were evicted, deleted, or lost with their node. A pod that moves twice counts twice.
	Moves int `json:"moves"`
	// Down is how long it had no Ready pod, if it had any before.
	Down Seconds `json:"secondsDown"`
}

// Finding is as in the output of `eks-upgrade plan`.
type Finding struct {
	Code     string `json:"code"`
	Severity string `json:"severity"`
	Object   string `json:"object"`
	Problem  string `json:"problem"`
	Fix      string `json:"fix,omitempty"`
}
