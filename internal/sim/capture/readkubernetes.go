package capture

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"net"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/bearer"
)

const (
	// dialTimeout is short, since a private endpoint never answers from outside its VPC.
	dialTimeout    = 10 * time.Second
	requestTimeout = time.Minute
)

// kubeReader fills the part of a capture that comes from Kubernetes.
type kubeReader struct {
	client kubernetes.Interface
	seen   *Kubernetes
	// nodes has their names, and workloads their places in seen.
	nodes     map[string]bool
	workloads map[workloadKey]int
	// starts has, for each of those places, how long its pods took to be Ready.
	starts map[int][]int
}

// readKubernetes leaves it out of the capture if its nodes, pods or PDBs cannot be read.
// A copy without one of these would pass where the cluster fails.
func (r *reader) readKubernetes(ctx context.Context) error {
	client, err := r.connect(ctx)
	if err != nil {
		return err
	}
	k := &kubeReader{client: client, seen: &Kubernetes{}, nodes: map[string]bool{}, workloads: map[workloadKey]int{}, starts: map[int][]int{}}
	for _, part := range []struct {
		what     string
		read     func(context.Context) error
		optional bool
	}{
		{what: "the nodes", read: k.readNodes},
		{what: "the namespaces", read: k.readNamespaces, optional: true},
		{what: "the Deployments", read: k.readDeployments, optional: true},
		{what: "the StatefulSets", read: k.readStatefulSets, optional: true},
		{what: "the DaemonSets", read: k.readDaemonSets},
		{what: "the pods", read: k.readPods},
		{what: "the PodDisruptionBudgets", read: k.readBudgets},
		{what: "the PersistentVolumes", read: k.readVolumes, optional: true},
		{what: "the webhooks and Services", read: k.readWebhooksAndServices, optional: true},
	} {
		r.options.Progress(part.what)
		switch err := part.read(ctx); {
		case err == nil:
		case ctx.Err() != nil:
			return ctx.Err()
		case part.optional && denied(err):
			r.unread(part.what, err)
		case denied(err) || len(k.seen.Nodes) == 0:
			r.unread(part.what+", and so all of Kubernetes", err)
			return nil
		default:
			return fmt.Errorf("reading %s: %w", part.what, err)
		}
	}
	r.capture.Kubernetes = k.seen
	return nil
}

func (r *reader) connect(ctx context.Context) (kubernetes.Interface, error) {
	token, err := bearer.Token(ctx, r.config, r.options.Cluster)
	if err != nil {
		return nil, err
	}
	ca, err := base64.StdEncoding.DecodeString(aws.ToString(cmp.Or(r.cluster.CertificateAuthority, &ekstypes.Certificate{}).Data))
	if err != nil {
		return nil, fmt.Errorf("reading the cluster's certificate authority: %w", err)
	}
	if aws.ToString(r.cluster.Endpoint) == "" {
		return nil, fmt.Errorf("cluster %s has no endpoint yet: wait until it is ACTIVE", r.options.Cluster)
	}
	return kubernetes.NewForConfig(&rest.Config{
		Host:            aws.ToString(r.cluster.Endpoint),
		BearerToken:     token,
		TLSClientConfig: rest.TLSClientConfig{CAData: ca},
		ContentConfig:   rest.ContentConfig{ContentType: runtime.ContentTypeProtobuf},
		Dial:            (&net.Dialer{Timeout: dialTimeout}).DialContext,
		Timeout:         requestTimeout,
		QPS:             -1,
		UserAgent:       "eks-upgrade-sim",
		WarningHandler:  rest.NoWarnings{},
	})
}

// each lists a page at a time, so that only what use keeps stays in memory.
func each[List, Item runtime.Object](ctx context.Context, list func(context.Context, metav1.ListOptions) (List, error), use func(Item)) error {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return list(ctx, options)
	})
	pages.PageBufferSize = 1
	return pages.EachListItem(ctx, metav1.ListOptions{}, func(o runtime.Object) error {
		use(o.(Item))
		return nil
	})
}

func newMeta(from metav1.ObjectMeta) Meta {
	return Meta{Namespace: from.Namespace, Name: from.Name, Labels: from.Labels, Annotations: meaningfulAnnotations(from.Annotations)}
}

func (k *kubeReader) readNamespaces(ctx context.Context) error {
	return each(ctx, k.client.CoreV1().Namespaces().List, func(n *corev1.Namespace) {
		k.seen.Namespaces = append(k.seen.Namespaces, newMeta(n.ObjectMeta))
	})
}

func (k *kubeReader) readNodes(ctx context.Context) error {
	return each(ctx, k.client.CoreV1().Nodes().List, func(from *corev1.Node) {
		n := Node{
			Meta:          newMeta(from.ObjectMeta),
			Kubelet:       from.Status.NodeInfo.KubeletVersion,
			OSImage:       from.Status.NodeInfo.OSImage,
			Runtime:       from.Status.NodeInfo.ContainerRuntimeVersion,
			Allocatable:   from.Status.Allocatable,
			Taints:        from.Spec.Taints,
			Unschedulable: from.Spec.Unschedulable,
			NotReady: !slices.ContainsFunc(from.Status.Conditions, func(c corev1.NodeCondition) bool {
				return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
			}),
		}
		if id := path.Base(from.Spec.ProviderID); strings.HasPrefix(id, "i-") {
			n.Instance = id
		}
		k.nodes[n.Name] = true
		k.seen.Nodes = append(k.seen.Nodes, n)
	})
}
