package live

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/autoscaling"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
)

const (
	zoneIDLabel          = "topology.k8s.aws/zone-id"
	templateVersionLabel = "eks.amazonaws.com/sourceLaunchTemplateVersion"
)

// nodes is what the cluster knows of the instances that have joined.
type nodes struct {
	// group has the Auto Scaling group of each that is a node now.
	group map[string]string
	// models has, by group, the nodes that a manifest described. A new node is made after one of them.
	models  map[string][]*corev1.Node
	zoneIDs map[string]string
	gone    map[string]bool
	broken  map[string]bool
}

func newNodes() nodes {
	return nodes{group: map[string]string{}, models: map[string][]*corev1.Node{}, zoneIDs: map[string]string{}, gone: map[string]bool{}, broken: map[string]bool{}}
}

func (n *nodes) addModel(node *corev1.Node) {
	if id := node.Labels[zoneIDLabel]; id != "" {
		n.zoneIDs[node.Labels[corev1.LabelTopologyZone]] = id
	}
	if group, member := n.group[node.Name]; member {
		n.models[group] = append(n.models[group], node)
	}
}

// model takes a group's in turn, so that a mix of instance types stays one. Without any it is a Linux m5.xlarge.
func (n *nodes) model(group string) *corev1.Node {
	if models := n.models[group]; len(models) > 0 {
		n.models[group] = append(models[1:], models[0])
		return models[0]
	}
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{
			corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64", corev1.LabelInstanceTypeStable: "m5.xlarge",
		}},
		Status: corev1.NodeStatus{Allocatable: corev1.ResourceList{
			corev1.ResourceCPU: resource.MustParse("4"), corev1.ResourceMemory: resource.MustParse("16Gi"), corev1.ResourcePods: resource.MustParse("58"),
		}},
	}
}

func (n *nodes) object(instance autoscaling.Node, groupTaints []corev1.Taint) *corev1.Node {
	model := n.model(instance.Group)
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: instance.Hostname, Labels: n.labels(model, instance)},
		Spec:       corev1.NodeSpec{ProviderID: "aws:///" + instance.Zone + "/" + instance.ID, Taints: groupTaints},
		Status:     readyStatus(model.Status.Allocatable, instance.Kubelet),
	}
	// A taint that only some nodes of a group have was put there by hand, or by a controller.
	for _, taint := range model.Spec.Taints {
		lacksIt := func(other *corev1.Node) bool { return !hasTaint(other.Spec.Taints, taint) }
		if lasting(taint) && !hasTaint(node.Spec.Taints, taint) && !slices.ContainsFunc(n.models[instance.Group], lacksIt) {
			node.Spec.Taints = append(node.Spec.Taints, taint)
		}
	}
	return node
}

func readyStatus(room corev1.ResourceList, kubelet minor.Version) corev1.NodeStatus {
	return corev1.NodeStatus{
		Capacity:    room,
		Allocatable: room,
		NodeInfo:    corev1.NodeSystemInfo{KubeletVersion: "v" + kubelet.String() + ".0-eks-0000000"},
		Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastHeartbeatTime: metav1.Now()}},
	}
}

func (n *nodes) labels(model *corev1.Node, instance autoscaling.Node) map[string]string {
	labels := map[string]string{}
	for key, value := range model.Labels {
		switch {
		case n.setByHand(key, model, instance.Group):
			continue
		case value == "":
		case value == model.Labels[corev1.LabelTopologyZone]:
			value = instance.Zone
		case value == model.Name, value == model.Labels[corev1.LabelHostname]:
			value = instance.Hostname
		case key == zoneIDLabel:
			value = cmp.Or(n.zoneIDs[instance.Zone], instance.Zone)
		}
		labels[key] = value
	}
	delete(labels, "eks.amazonaws.com/nodegroup-image")
	delete(labels, templateVersionLabel)
	maps.Copy(labels, instance.Labels)
	labels[corev1.LabelHostname] = instance.Hostname
	labels[corev1.LabelTopologyZone] = instance.Zone
	return labels
}

// setByHand reports whether a node that was launched as the model was lacks its label.
func (n *nodes) setByHand(key string, model *corev1.Node, group string) bool {
	launch := func(node *corev1.Node) [3]string {
		return [...]string{node.Labels[corev1.LabelInstanceTypeStable], node.Labels[templateVersionLabel], node.Status.NodeInfo.KubeletVersion}
	}
	return slices.ContainsFunc(n.models[group], func(other *corev1.Node) bool {
		_, has := other.Labels[key]
		return !has && launch(other) == launch(model) && !starting(other)
	})
}

// starting is true for a node that its agents may not have labelled yet.
func starting(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return strings.HasSuffix(t.Key, "not-ready") })
}

func hasTaint(taints []corev1.Taint, taint corev1.Taint) bool {
	return slices.ContainsFunc(taints, func(other corev1.Taint) bool { return other.MatchTaint(&taint) })
}

// lasting is false for the taints that mark a state of one node.
func lasting(taint corev1.Taint) bool {
	return !strings.HasPrefix(taint.Key, "node.kubernetes.io/") &&
		!strings.HasSuffix(taint.Key, "ClusterAutoscaler") &&
		!strings.HasSuffix(taint.Key, "not-ready") &&
		!strings.Contains(taint.Key, "eks-upgrade")
}

// Join implements [autoscaling.Kubernetes].
func (c *Cluster) Join(n autoscaling.Node) {
	var taints []corev1.Taint
	for _, t := range c.world.Load().Scaling.Group(n.Group).Taints {
		taints = append(taints, corev1.Taint{Key: t.Key, Value: t.Value, Effect: corev1.TaintEffect(t.Effect)})
	}
	c.nodes.group[n.Hostname] = n.Group
	c.nodes.broken[n.Hostname] = c.brokenPods
	_, err := c.client.CoreV1().Nodes().Create(c.ctx, c.nodes.object(n, taints), metav1.CreateOptions{})
	c.report(err)
	c.pace.stir()
}

// Leave implements [autoscaling.Kubernetes]. The node's pods go with it, and so do those that are bound to it too late.
func (c *Cluster) Leave(n autoscaling.Node, _ bool) {
	c.removeNode(n.Hostname)
}

func (c *Cluster) removeNode(name string) {
	delete(c.nodes.group, name)
	c.nodes.gone[name] = true
	c.report(ignoreGone(c.client.CoreV1().Nodes().Delete(c.ctx, name, metav1.DeleteOptions{})))
	for _, pod := range c.pods {
		if pod.Spec.NodeName == name {
			c.kill(pod)
		}
	}
	c.pace.stir()
}

// Open implements [autoscaling.Kubernetes].
func (c *Cluster) Open(n autoscaling.Node) bool {
	node, err := c.client.CoreV1().Nodes().Get(c.ctx, n.Hostname, metav1.GetOptions{})
	c.report(ignoreGone(err))
	return err == nil && !node.Spec.Unschedulable
}

// observeNode journals the handler's cordons. It is called without the clock's lock.
func (c *Cluster) observeNode(before, after any) {
	if node := after.(*corev1.Node); drainedByHandler(node) && !drainedByHandler(before.(*corev1.Node)) {
		w := c.world.Load()
		w.Clock.Do(func() {
			w.Journal.Add(&journal.Cordon{Node: node.Name, Surge: slices.Contains(w.Scaling.SurgeNodes(), node.Name)})
		})
	}
}

func drainedByHandler(node *corev1.Node) bool {
	return node.Spec.Unschedulable && node.Annotations[handlerPrefix+"undo"] != ""
}

// ignoreGone also passes over a conflict, which means that the name belongs to a pod's successor.
func ignoreGone(err error) error {
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return err
}
