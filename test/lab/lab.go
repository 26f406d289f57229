// Package lab runs a real Kubernetes control plane for tests: etcd,
// kube-apiserver, kube-controller-manager and kube-scheduler on loopback, with
// kwok in place of kubelets. Scheduling, eviction, disruption budgets, volume
// attachment and RBAC are Kubernetes' own, and callers authenticate as on EKS.
//
// A test calls [Start], adds nodes, deploys workloads, starts a [Watcher], runs
// the code under test, and reads the watcher's [Report]. Methods that take a
// [testing.TB] belong on the test's goroutine; those that take a context may be
// called from anywhere, such as a simulated Auto Scaling group.
//
// `scripts/tools.sh lab` installs the programs.
package lab

import (
	"context"
	"os"
	"sync"
	"testing"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/lab"
)

// AdminUser is the user of [Lab.Admin], [Lab.Kubectl] and [Lab.Kubeconfig].
const AdminUser = lab.AdminUser

// Identity is who an AWS access key is in the cluster, as an access entry or aws-auth would say.
type Identity = lab.Identity

// IdentityFunc looks up an access key. It is called concurrently, on every request.
type IdentityFunc = lab.IdentityFunc

// Lab is a running cluster.
type Lab struct {
	// ClusterName is the name that tokens must be signed for.
	ClusterName string
	// Endpoint is the API server's URL, as DescribeCluster returns it.
	Endpoint string
	// CA is the PEM certificate to trust. DescribeCluster returns it in base64.
	CA []byte
	// Admin is a client with every right and no rate limit.
	Admin kubernetes.Interface
	// Kubeconfig is the path of a kubeconfig file for [AdminUser].
	Kubeconfig string

	settings settings
	plane    *lab.ControlPlane
	// system does the lab's own work, and stays out of the audit log.
	system kubernetes.Interface

	// mounts is held while changing a node's volumesInUse.
	mounts sync.Mutex

	mu       sync.Mutex
	removed  map[string]bool
	launched int
}

type settings struct {
	clusterName    string
	identify       IdentityFunc
	version        string
	apiServerFlags []string
	detachDelay    time.Duration
}

// Option changes how [Start] builds the cluster.
type Option func(*settings)

// WithClusterName names the cluster. The default is "lab".
func WithClusterName(name string) Option {
	return func(s *settings) { s.clusterName = name }
}

// WithIdentities lets in the holders of the AWS access keys that identify
// knows. Without it every EKS token is refused.
func WithIdentities(identify IdentityFunc) Option {
	return func(s *settings) { s.identify = identify }
}

// WithEmulatedVersion serves the APIs of an older minor, such as "1.31".
// /version keeps naming the binary's, apart from its emulationMinor.
func WithEmulatedVersion(minor string) Option {
	return func(s *settings) { s.version = minor }
}

// WithAPIServerFlags adds flags to kube-apiserver, such as --runtime-config.
func WithAPIServerFlags(flags ...string) Option {
	return func(s *settings) { s.apiServerFlags = append(s.apiServerFlags, flags...) }
}

// WithDetachDelay sets how long a volume stays attached after its pod has
// stopped. The default is one second.
func WithDetachDelay(delay time.Duration) Option {
	return func(s *settings) { s.detachDelay = delay }
}

// Start brings up a cluster with no nodes, and stops it when the test ends or
// its process dies. Labs are independent, so parallel tests may each have one.
// If the programs are not installed it skips the test, or fails it when CI is set.
func Start(t testing.TB, options ...Option) *Lab {
	t.Helper()
	s := settings{clusterName: "lab", detachDelay: time.Second}
	for _, option := range options {
		option(&s)
	}
	bin := requireTools(t, os.Stderr, append(lab.Programs(), "kubectl", "kwok")...)
	l := &Lab{ClusterName: s.clusterName, settings: s, removed: map[string]bool{}}
	if err := l.boot(t, bin); err != nil {
		t.Fatalf("starting the lab: %v", err)
	}
	l.runAgents(t)
	return l
}

// AdminConfig returns a client configuration for [AdminUser].
func (l *Lab) AdminConfig() *rest.Config {
	return l.plane.AdminConfig()
}

// ConfigAs returns a client configuration with only the rights of the user and
// groups, for tests that have no AWS credentials. A [Watcher] of that user sees
// its requests.
func (l *Lab) ConfigAs(user string, groups ...string) *rest.Config {
	config := l.AdminConfig()
	config.Impersonate = rest.ImpersonationConfig{UserName: user, Groups: groups}
	return config
}

// Eventually waits until check returns nil, and fails the test with its last
// error if that takes minutes or one of the lab's programs has died.
func (l *Lab) Eventually(t testing.TB, check func(context.Context) error) {
	t.Helper()
	if err := l.plane.Await(t.Context(), check); err != nil {
		t.Fatalf("gave up waiting: %v", err)
	}
}
