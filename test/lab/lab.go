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
	"cmp"
	"context"
	"errors"
	"os"
	"sync"
	"testing"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// AdminUser is the user of [Lab.Admin], [Lab.Kubectl] and [Lab.Kubeconfig].
const AdminUser = "lab:admin"

const (
	// patience bounds every wait. It is long because labs share small machines.
	patience     = 3 * time.Minute
	pollInterval = 50 * time.Millisecond
	bootAttempts = 3
)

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
	bin      string
	programs *processGroup
	admin    *rest.Config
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
	l := &Lab{
		ClusterName: s.clusterName,
		settings:    s,
		bin:         requireTools(t, os.Stderr, "etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl", "kwok"),
		removed:     map[string]bool{},
	}
	webhookURL := serveTokenReviews(t, s.clusterName, s.identify)

	// Another process can take a free port before our program binds it.
	for attempt := 1; ; attempt++ {
		err := l.boot(t.Context(), webhookURL)
		if err == nil {
			break
		}
		if !errors.Is(err, errPortTaken) || attempt == bootAttempts {
			t.Fatalf("starting the lab: %v", err)
		}
	}
	t.Cleanup(func() {
		if err := l.programs.failure(); err != nil {
			t.Errorf("the lab broke during the test: %v", err)
		}
		l.programs.stop()
	})
	l.runAgents(t)
	return l
}

// AdminConfig returns a client configuration for [AdminUser].
func (l *Lab) AdminConfig() *rest.Config {
	return rest.CopyConfig(l.admin)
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
	if err := l.await(t.Context(), check); err != nil {
		t.Fatalf("gave up waiting: %v", err)
	}
}

func (l *Lab) await(ctx context.Context, check func(context.Context) error) error {
	var last error
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		if err := l.programs.failure(); err != nil {
			return err
		}
		began := time.Now()
		err := check(ctx)
		if err == nil {
			return nil
		}
		// The deadline's own error would hide what was being waited for.
		if ctx.Err() != nil {
			return cmp.Or(last, err)
		}
		last = err
		// A costly check must leave the processor to the cluster that it waits for.
		time.Sleep(min(time.Second, pollInterval+2*time.Since(began)))
	}
}
