package release_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/kubernetes"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/world"
)

// objects adds to the simulator's API server the kinds that the product annotates, and one pod.
// A rollout ends at once. The lab tests how the product works with the real controllers.
type objects struct {
	world *world.World
	next  kubernetes.Handler
	// byPath has each object's JSON, and original what it was at the start.
	byPath, original map[string][]byte
	pod              *corev1.Pod
}

const (
	deployments = "apis/apps/v1/namespaces/kube-system/deployments"
	daemonSets  = "apis/apps/v1/namespaces/kube-system/daemonsets"
	nodePools   = "apis/karpenter.sh/v1/nodepools"
	nodeClasses = "apis/karpenter.k8s.aws/v1/ec2nodeclasses"
)

func workload(kind, name, image string, replicas int) string {
	return fmt.Sprintf(`{"apiVersion":"apps/v1","kind":%q,"metadata":{"namespace":"kube-system","name":%q,"resourceVersion":"1"},
"spec":{"replicas":%d,"template":{"spec":{"containers":[{"name":%[2]q,"image":"registry.example.com/%[4]s"}]}}}}`, kind, name, replicas, image)
}

// catalog has the objects that a story can ask for, by path.
var catalog = map[string]string{
	deployments + "/coredns":            workload("Deployment", "coredns", "coredns/coredns:v1.12.1", 2),
	deployments + "/cluster-autoscaler": workload("Deployment", "cluster-autoscaler", "autoscaling/cluster-autoscaler:v1.33.0", 1),
	daemonSets + "/kube-proxy":          workload("DaemonSet", "kube-proxy", "eks/kube-proxy:v1.32.0-minimal-eksbuild.2", 1),
	nodePools + "/karpenter": `{"apiVersion":"karpenter.sh/v1","kind":"NodePool","metadata":{"name":"karpenter","resourceVersion":"1"},
"spec":{"template":{"spec":{"nodeClassRef":{"group":"karpenter.k8s.aws","name":"karpenter"}}},"disruption":{"budgets":[{"nodes":"10%"}]}}}`,
	nodeClasses + "/karpenter": `{"apiVersion":"karpenter.k8s.aws/v1","kind":"EC2NodeClass","metadata":{"name":"karpenter"},
"spec":{"role":"karpenter","amiSelectorTerms":[{"alias":"al2023@latest"}]}}`,
}

// addObjects adds those of the catalog that have one of the names, and for "pod" a pod on the first node.
func addObjects(w *world.World, names []string) *objects {
	server := w.Kubernetes.(*kubernetes.Server)
	o := &objects{world: w, next: server.Handler, byPath: map[string][]byte{}}
	for at, object := range catalog {
		if slices.Contains(names, path.Base(at)) {
			o.byPath[at] = []byte(object)
		}
	}
	o.original = maps.Clone(o.byPath)
	if slices.Contains(names, "pod") {
		o.schedule("app")
	}
	server.Handler = o.serve
	return o
}

// schedule starts the pod on the first node without a cordon or a taint. It tolerates a cordon, so that a drain notes its age.
func (o *objects) schedule(name string) {
	_, list := o.next(kubernetes.Request{Cluster: cluster, Method: http.MethodGet, Path: "api/v1/nodes"})
	o.pod = nil
	for _, node := range list.(corev1.NodeList).Items {
		if node.Spec.Unschedulable || len(node.Spec.Taints) > 0 {
			continue
		}
		o.pod = &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: "shop", Name: name, UID: types.UID(name), CreationTimestamp: metav1.NewTime(o.world.Clock.Now()),
				OwnerReferences: []metav1.OwnerReference{{Kind: "ReplicaSet", Name: "app", Controller: new(true)}},
			},
			Spec: corev1.PodSpec{
				NodeName:    node.Name,
				Tolerations: []corev1.Toleration{{Key: corev1.TaintNodeUnschedulable, Operator: corev1.TolerationOpExists}},
			},
			Status: corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
		}
		return
	}
}

func (o *objects) serve(r kubernetes.Request) (int, any) {
	switch {
	case r.Path == "api/v1/pods":
		return http.StatusOK, o.pods(r.Query.Get("fieldSelector"))
	case o.pod != nil && strings.HasSuffix(r.Path, "/pods/"+o.pod.Name+"/eviction"):
		o.schedule(o.pod.Name + "x")
		o.world.Journal.Add(journal.Note("evicted"))
		return http.StatusOK, metav1.Status{Status: metav1.StatusSuccess}
	case o.byPath[r.Path] != nil && r.Method == http.MethodPatch:
		patched, err := applyPatch(o.byPath[r.Path], r)
		if err != nil {
			return http.StatusUnprocessableEntity, nil
		}
		o.byPath[r.Path] = patched
		return http.StatusOK, rolledOut(patched)
	case o.byPath[r.Path] != nil:
		return http.StatusOK, rolledOut(o.byPath[r.Path])
	}
	if items := o.list(r.Path); len(items) > 0 {
		return http.StatusOK, listOf(items)
	}
	status, result := o.next(r)
	return status, withRoom(result)
}

// withRoom gives the nodes in a response room for the pod.
func withRoom(result any) any {
	room := corev1.ResourceList{corev1.ResourcePods: resource.MustParse("110")}
	switch nodes := result.(type) {
	case corev1.NodeList:
		for i := range nodes.Items {
			nodes.Items[i].Status.Allocatable = room
		}
	case *corev1.Node:
		return withRoom(*nodes)
	case corev1.Node:
		nodes.Status.Allocatable = room
		return nodes
	}
	return result
}

func (o *objects) pods(selector string) corev1.PodList {
	if o.pod == nil {
		return corev1.PodList{}
	}
	if node, one := strings.CutPrefix(selector, "spec.nodeName="); one && node != o.pod.Spec.NodeName {
		return corev1.PodList{}
	}
	return corev1.PodList{Items: []corev1.Pod{*o.pod}}
}

func (o *objects) list(collection string) (items []json.RawMessage) {
	for _, at := range slices.Sorted(maps.Keys(o.byPath)) {
		if path.Dir(at) == collection {
			items = append(items, rolledOut(o.byPath[at]))
		}
	}
	return items
}

type list struct {
	metav1.TypeMeta
	Items []json.RawMessage `json:"items"`
}

func listOf(items []json.RawMessage) list {
	l := list{Items: items}
	_ = json.Unmarshal(items[0], &l.TypeMeta) // The catalog is valid JSON.
	l.Kind += "List"
	return l
}

func applyPatch(object []byte, r kubernetes.Request) ([]byte, error) {
	switch types.PatchType(r.ContentType) {
	case types.MergePatchType:
		return jsonpatch.MergePatch(object, r.Body)
	case types.StrategicMergePatchType:
		return strategicpatch.StrategicMergePatch(object, r.Body, appsv1.Deployment{}) // A DaemonSet has its template in the same place.
	}
	patch, err := jsonpatch.DecodePatch(r.Body)
	if err != nil {
		return nil, err
	}
	return patch.Apply(object)
}

// temporary is the part of an object that the product changes for the time being.
type temporary struct {
	Metadata struct{ Annotations map[string]string }
	Spec     struct {
		Replicas   int
		Disruption struct{ Budgets []struct{ Nodes string } }
	}
}

func temporaryOf(object []byte) (t temporary) {
	_ = json.Unmarshal(object, &t) // The catalog is valid JSON, and patches keep it so.
	return t
}

// rolledOut adds the status of a workload whose pods are all new and Ready.
func rolledOut(object []byte) json.RawMessage {
	status := fmt.Sprintf(`{"status":{"replicas":%d,"updatedReplicas":%[1]d,"readyReplicas":%[1]d,"availableReplicas":%[1]d,
"desiredNumberScheduled":%[1]d,"updatedNumberScheduled":%[1]d,"numberReady":%[1]d,"numberAvailable":%[1]d}}`, temporaryOf(object).Spec.Replicas)
	merged, _ := jsonpatch.MergePatch(object, []byte(status)) // Both are JSON objects.
	return merged
}

// left describes the temporary changes that are still there.
func (o *objects) left() (changes []string) {
	for at, object := range o.byPath {
		if now := fmt.Sprint(temporaryOf(object)); now != fmt.Sprint(temporaryOf(o.original[at])) {
			changes = append(changes, at+" "+now)
		}
	}
	return changes
}
