// Package kubernetes is the least of an API server: it checks who calls, and has nodes but no pods.
// It lets scenarios roll Auto Scaling groups in virtual time. Drains and RBAC are tested in the lab.
package kubernetes

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/autoscaling"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/gateway"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
)

const nodePath = "api/v1/nodes/"

// Server serves every simulated cluster, each under a path of its own.
type Server struct {
	// EditedImage is the tag that someone has given an add-on's workload, or empty.
	EditedImage func(cluster, addon string) string
	// Cordoned is told of each node that the holder of an access key cordons.
	Cordoned func(accessKeyID, node string)
	// Handler answers each request that is admitted, under the clock's lock. A test may wrap it.
	Handler Handler

	clock   *clock.Clock
	gateway *gateway.Gateway
	// admits reports whether the holder of an access key has access to a cluster.
	admits   func(cluster, accessKeyID string) bool
	nodes    map[string]map[string]*corev1.Node
	revision int
	// cordonedByEKS has the nodes whose cordon is no mark of the handler's.
	cordonedByEKS map[string]bool
	server        *httptest.Server
	// silent accepts connections and never answers, as a private endpoint seems from outside.
	silent net.Listener
}

// Request is one to a cluster's API. Path has no leading slash.
type Request struct {
	Cluster, Method, Path, ContentType string
	Query                              url.Values
	Body                               []byte
}

// Handler gives a request's status, and with 200 the object to send.
type Handler func(Request) (status int, result any)

// New starts a server.
func New(c *clock.Clock, g *gateway.Gateway, admits func(cluster, accessKeyID string) bool) (*Server, error) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Server{clock: c, gateway: g, admits: admits, nodes: map[string]map[string]*corev1.Node{}, silent: silent}
	s.Handler = s.serve
	s.cordonedByEKS = map[string]bool{}
	s.server = httptest.NewUnstartedServer(s)
	s.server.EnableHTTP2, s.server.Config.ErrorLog = true, log.New(io.Discard, "", 0) // Killed callers break handshakes.
	s.server.StartTLS()
	return s, nil
}

// Close stops it.
func (s *Server) Close() {
	s.server.CloseClientConnections()
	s.server.Close()
	_ = s.silent.Close() // Nothing was read from it.
}

// Address is a cluster's endpoint, and its certificate authority in PEM.
func (s *Server) Address(cluster string, private bool) (endpoint string, ca []byte) {
	ca = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.server.Certificate().Raw})
	if private {
		return "https://" + s.silent.Addr().String(), ca
	}
	return s.server.URL + "/" + cluster, ca
}

// Join implements [autoscaling.Kubernetes].
func (s *Server) Join(n autoscaling.Node) {
	labels := map[string]string{corev1.LabelTopologyZone: n.Zone}
	maps.Copy(labels, n.Labels)
	s.put(n.Cluster, &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: n.Hostname, Labels: labels},
		Spec:       corev1.NodeSpec{ProviderID: "aws:///" + n.Zone + "/" + n.ID},
		Status: corev1.NodeStatus{
			NodeInfo:   corev1.NodeSystemInfo{KubeletVersion: "v" + n.Kubelet.String() + ".0-eks-0000000"},
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		},
	})
}

func (s *Server) put(cluster string, n *corev1.Node) {
	if s.nodes[cluster] == nil {
		s.nodes[cluster] = map[string]*corev1.Node{}
	}
	s.revision++
	n.TypeMeta, n.ResourceVersion = metav1.TypeMeta{APIVersion: "v1", Kind: "Node"}, strconv.Itoa(s.revision)
	s.nodes[cluster][n.Name] = n
}

// Leave implements [autoscaling.Kubernetes].
func (s *Server) Leave(n autoscaling.Node, _ bool) { delete(s.nodes[n.Cluster], n.Hostname) }

// Open implements [autoscaling.Kubernetes].
func (s *Server) Open(n autoscaling.Node) bool {
	node := s.nodes[n.Cluster][n.Hostname]
	return node != nil && !node.Spec.Unschedulable
}

// Marks describes what has been changed on a cluster's nodes.
func (s *Server) Marks(cluster string) (marks []string) {
	for name, n := range s.nodes[cluster] {
		cordoned := n.Spec.Unschedulable && !s.cordonedByEKS[name]
		if cordoned || len(n.Spec.Taints)+len(n.Annotations) > 0 || n.Labels[corev1.LabelNodeExcludeBalancers] != "" {
			marks = append(marks, fmt.Sprintf("node %s %v %v", name, n.Spec.Taints, n.Annotations))
		}
	}
	return marks
}

// accessKey is the one that signed a bearer token.
func accessKey(authorization string) string {
	presigned, _ := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(authorization, "Bearer k8s-aws-v1."))
	address, err := url.Parse(string(presigned))
	if err != nil {
		return ""
	}
	key, _, _ := strings.Cut(address.Query().Get("X-Amz-Credential"), "/")
	return key
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	cluster, path, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	var (
		status = http.StatusUnauthorized
		reply  []byte
	)
	key := accessKey(r.Header.Get("Authorization"))
	answer := func() {
		var result any
		if s.admits(cluster, key) {
			status, result = s.handle(key, Request{
				Cluster: cluster, Method: r.Method, Path: path, ContentType: r.Header.Get("Content-Type"), Query: r.URL.Query(), Body: body,
			})
		}
		if status != http.StatusOK {
			text := http.StatusText(status)
			result = metav1.Status{
				TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusFailure,
				Code: int32(status), Message: text, Reason: metav1.StatusReason(strings.ReplaceAll(text, " ", "")),
			}
		}
		reply, err = json.Marshal(result)
	}
	if r.Method != http.MethodPatch {
		s.clock.Do(answer)
	} else if !s.gateway.Pass(key, &journal.Call{Action: "kubernetes:PatchNode", Writes: true}, answer) {
		panic(http.ErrAbortHandler)
	}
	if err != nil {
		panic(err)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(reply) // A caller that was killed no longer listens.
}

func (s *Server) handle(accessKeyID string, r Request) (status int, result any) {
	name := strings.TrimPrefix(r.Path, nodePath)
	cordoned := func() bool {
		node := s.nodes[r.Cluster][name]
		return node != nil && node.Spec.Unschedulable
	}
	before := cordoned()
	status, result = s.Handler(r)
	if cordoned() && !before {
		s.Cordoned(accessKeyID, name)
	}
	return status, result
}

func (s *Server) serve(r Request) (status int, result any) {
	cluster, method, path := r.Cluster, r.Method, r.Path
	name, one := strings.CutPrefix(path, nodePath)
	switch node := s.nodes[cluster][name]; {
	case path == "api/v1/nodes":
		list := corev1.NodeList{}
		for _, name := range slices.Sorted(maps.Keys(s.nodes[cluster])) {
			list.Items = append(list.Items, *s.nodes[cluster][name])
		}
		return http.StatusOK, list
	case path == "apis/apps/v1/namespaces/kube-system/daemonsets":
		return http.StatusOK, s.daemonSets(cluster)
	case path == "apis/apps/v1/namespaces/kube-system/deployments":
		return http.StatusOK, s.deployments(cluster)
	case one && node != nil && method == http.MethodPatch:
		return s.patch(cluster, node, r.Body)
	case one && node != nil:
		return http.StatusOK, node
	case strings.HasSuffix(path, "/volumeattributesclasses"):
		return http.StatusOK, metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "meta.k8s.io/v1", Kind: "PartialObjectMetadataList"}}
	case strings.HasSuffix(path, "/selfsubjectaccessreviews"):
		return http.StatusOK, json.RawMessage(`{"status":{"allowed":true}}`)
	case one || method != http.MethodGet || strings.Contains(path, "karpenter") || strings.Contains(path, "configmaps"):
		return http.StatusNotFound, nil
	default:
		return http.StatusOK, struct{}{} // An empty list.
	}
}

func (s *Server) patch(cluster string, node *corev1.Node, patch []byte) (status int, result any) {
	var next corev1.Node
	data, err := json.Marshal(node)
	if err == nil {
		data, err = strategicpatch.StrategicMergePatch(data, patch, next)
	}
	switch {
	case err != nil || json.Unmarshal(data, &next) != nil:
		return http.StatusBadRequest, nil
	case next.ResourceVersion != node.ResourceVersion:
		return http.StatusConflict, nil
	}
	s.put(cluster, &next)
	return http.StatusOK, next
}
