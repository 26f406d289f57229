package rehearsal

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/live"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/report"
)

// watcher writes down one deploy from the simulator's own records. It needs the clock's lock.
type watcher struct {
	copy     *copied
	cluster  string
	progress func(string)
	began    time.Time
	census   *live.Census

	seen    report.Play
	updates []*journal.Change
	// nodes has each one's place in seen, and extra is how many more there are than at the start.
	nodes map[string]int
	extra int
	// rolls has the step of each self-managed group whose nodes have changed.
	rolls map[string]*report.Step
}

func newWatcher(c *copied, cluster string, progress func(string)) *watcher {
	w := &watcher{copy: c, cluster: cluster, progress: progress, began: c.Clock.Now(), nodes: map[string]int{}, rolls: map[string]*report.Step{}}
	for _, n := range c.Scaling.Nodes(cluster) {
		w.addNode(report.Node{Name: n.Hostname, Group: cmp.Or(n.Nodegroup, n.Group), Zone: n.Zone, Kubelet: n.Kubelet.String()})
	}
	if c.kubernetes != nil {
		w.census = c.kubernetes.BeginCensus()
	}
	c.Journal.Watch(w.observe)
	c.EKS.Started = func(update *journal.Change) {
		if step := w.step(update); step.Kind != "" {
			w.updates = append(w.updates, update)
			w.tell(fmt.Sprintf("%s %s → %s", step.Kind, step.Name, step.To))
		}
	}
	return w
}

func (w *watcher) since(at time.Time) report.Seconds {
	return report.Seconds(at.Sub(w.began).Seconds())
}

func (w *watcher) now() report.Seconds { return w.since(w.copy.Clock.Now()) }

func (w *watcher) tell(text string) {
	minutes := w.now() / 60
	w.progress(fmt.Sprintf("  %2d:%02d  %s", minutes/60, minutes%60, text))
}

func (w *watcher) addNode(n report.Node) {
	w.nodes[n.Name] = len(w.seen.Nodes)
	w.seen.Nodes = append(w.seen.Nodes, n)
}

// node is a throwaway for one that belongs to no group.
func (w *watcher) node(name string) *report.Node {
	place, known := w.nodes[name]
	if !known {
		return &report.Node{}
	}
	return &w.seen.Nodes[place]
}

func (w *watcher) observe(entry journal.Entry) {
	switch e := entry.(type) {
	case journal.Event:
		w.observeStack(e)
	case journal.NodeEvent:
		if e.Cluster == w.cluster {
			w.observeNode(e)
		}
	case *journal.Cordon:
		node := w.node(e.Node)
		node.Cordoned = cmp.Or(node.Cordoned, new(w.now()))
	}
}

func (w *watcher) observeStack(e journal.Event) {
	switch {
	case e.Resource != "" && strings.HasSuffix(e.Status, "_FAILED"):
		w.seen.Failures = append(w.seen.Failures, report.Failure{Resource: e.Resource, Status: e.Status, Reason: e.Reason, At: w.now()})
	case e.Subject() == "stack" && strings.HasSuffix(e.Status, "ROLLBACK_IN_PROGRESS"):
		w.seen.RolledBackAt = max(w.now(), 1)
		w.tell("the stack rolls back")
	}
}

func (w *watcher) observeNode(e journal.NodeEvent) {
	at := new(w.since(e.At))
	switch node := w.node(e.Node); e.Stage {
	case journal.NodeLaunched:
		w.addNode(report.Node{Name: e.Node, Group: e.Group, Zone: e.Zone, Kubelet: e.Kubelet.String(), Launched: at})
		w.extra++
		w.seen.PeakExtraNodes = max(w.seen.PeakExtraNodes, w.extra)
	case journal.NodeJoined:
		node.Joined = at
	case journal.NodeDraining:
		node.Cordoned = cmp.Or(node.Cordoned, at)
	case journal.NodeKept:
		node.Cordoned = nil
	case journal.NodeTerminated:
		node.Terminated = at
		w.extra--
		if node.Launched == nil {
			w.countReplaced()
		}
	}
	if !e.Managed {
		w.extendRoll(e, *at)
	}
}

func (w *watcher) countReplaced() {
	const tellEvery = 10
	if w.seen.NodesReplaced++; w.seen.NodesReplaced%tellEvery == 0 {
		w.tell(fmt.Sprint(w.seen.NodesReplaced, " old nodes are gone"))
	}
}

func (w *watcher) extendRoll(e journal.NodeEvent, at report.Seconds) {
	if w.rolls[e.Group] == nil {
		w.rolls[e.Group] = &report.Step{Kind: report.ScalingGroup, Name: e.Group, Start: at}
		w.tell("Auto Scaling group " + e.Group)
	}
	roll := w.rolls[e.Group]
	roll.End = at
	if e.Stage == journal.NodeLaunched {
		roll.To = e.Kubelet.String()
	}
}

// play sums up a deploy that ended with a status, once the cluster has come to rest.
func (w *watcher) play(status string, ended time.Time) report.Play {
	play := w.seen
	play.StackStatus = status
	play.Duration = w.since(ended)
	play.Steps = w.steps()
	play.Workloads = w.workloads()
	if cluster := w.copy.Snapshot(w.cluster); cluster != nil {
		play.Version = cluster.Version.String()
	}
	for _, i := range journal.All[*journal.Invocation](w.copy.Journal.Entries) {
		wrote := i.Action == journal.Create || i.Action == journal.Update
		if wrote && !i.Started.Before(w.began) && i.Reply != nil && i.Reply.Status == journal.Success {
			play.Status = i.Reply.Model.Text("Status")
			play.Message = i.Reply.Model.Text("Message")
		}
	}
	return play
}

// step has no kind for an update that changes only a setting.
func (w *watcher) step(u *journal.Change) report.Step {
	kinds := map[journal.Kind]report.StepKind{journal.ControlPlane: report.ControlPlane, journal.Addon: report.Addon, journal.Nodegroup: report.Nodegroup}
	step := report.Step{Kind: kinds[u.Kind], Name: cmp.Or(u.Name, w.cluster), To: u.To, Start: w.since(u.Started), End: w.since(u.Ended), Failed: u.Failed}
	if version, release, isRoll := strings.Cut(u.To, " "); isRoll && minor.Find(version) != 0 {
		step.To = version + " (" + release + ")"
	}
	return step
}

func (w *watcher) steps() (steps []report.Step) {
	for _, u := range w.updates {
		steps = append(steps, w.step(u))
	}
	for group, roll := range w.rolls {
		oldAndLeft := func(n report.Node) bool { return n.Group == group && n.Launched == nil && n.Terminated == nil }
		roll.Failed = w.seen.RolledBackAt > 0 && slices.ContainsFunc(w.seen.Nodes, oldAndLeft)
		roll.To = cmp.Or(roll.To, "no nodes")
		steps = append(steps, *roll)
	}
	slices.SortFunc(steps, func(a, b report.Step) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), strings.Compare(a.Name, b.Name))
	})
	return steps
}

func (w *watcher) workloads() (all []report.Workload) {
	if w.census == nil {
		return nil
	}
	for workload, count := range w.census.Workloads {
		all = append(all, report.Workload{
			Kind: workload.Kind, Namespace: workload.Namespace, Name: workload.Name,
			Replicas: count.Pods, ReadyBefore: count.ReadyBefore, FewestReady: count.FewestReady, ReadyAfter: count.Ready,
			Moves: count.Moves, Down: report.Seconds(count.Down(w.copy.Clock.Now()).Seconds()),
		})
	}
	slices.SortFunc(all, worstFirst)
	return all
}

func worstFirst(a, b report.Workload) int {
	kept := func(ready, before int) float64 {
		if before == 0 {
			return 1
		}
		return min(float64(ready)/float64(before), 1)
	}
	return cmp.Or(
		cmp.Compare(kept(a.ReadyAfter, a.ReadyBefore), kept(b.ReadyAfter, b.ReadyBefore)),
		cmp.Compare(kept(a.FewestReady, a.ReadyBefore), kept(b.FewestReady, b.ReadyBefore)),
		cmp.Compare(b.Moves, a.Moves),
		strings.Compare(a.Namespace, b.Namespace),
		strings.Compare(a.Name, b.Name),
		strings.Compare(a.Kind, b.Kind),
	)
}
