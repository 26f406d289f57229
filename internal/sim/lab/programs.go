package lab

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Programs lists those that a control plane is made of.
func Programs() []string {
	return []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"}
}

// Missing lists the programs that a directory lacks.
func Missing(bin string, programs ...string) (missing []string) {
	for _, name := range programs {
		if _, err := exec.LookPath(filepath.Join(bin, name)); err != nil {
			missing = append(missing, name)
		}
	}
	return missing
}

// freePorts holds each port until it has them all, so that they differ.
func freePorts(count int) ([]string, error) {
	var ports []string
	for range count {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			return nil, fmt.Errorf("finding a free port: %w", err)
		}
		defer func() { _ = listener.Close() }()
		ports = append(ports, strings.TrimPrefix(listener.Addr().String(), "127.0.0.1:"))
	}
	return ports, nil
}

func (c *ControlPlane) startEtcd(clientURL, peerURL string) error {
	return c.Run("etcd",
		"--data-dir=etcd", "--unsafe-no-fsync",
		"--listen-client-urls="+clientURL, "--advertise-client-urls="+clientURL,
		"--listen-peer-urls="+peerURL, "--initial-advertise-peer-urls="+peerURL, "--initial-cluster=default="+peerURL,
		// A lone member still waits out an election before it serves.
		"--heartbeat-interval=10", "--election-timeout=100",
	)
}

func (c *ControlPlane) startAPIServer(etcdURL, port string) error {
	return c.startKubernetes("kube-apiserver", append([]string{
		"--etcd-servers=" + etcdURL,
		// If another lab won the race for etcd's port, stay out of its data.
		"--etcd-prefix=/" + filepath.Base(c.programs.dir),
		// etcd 3.4 lacks the progress notifications that streamed lists need.
		"--feature-gates=WatchList=false",
		"--bind-address=127.0.0.1", "--secure-port=" + port,
		"--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
		"--tls-cert-file=" + certificateFile, "--tls-private-key-file=" + keyFile,
		"--service-cluster-ip-range=198.19.0.0/16",
		"--service-account-issuer=" + c.Endpoint,
		"--service-account-key-file=" + keyFile, "--service-account-signing-key-file=" + keyFile,
		// No container runs, so no pod needs its service account to exist.
		"--disable-admission-plugins=" + strings.Join(append([]string{"ServiceAccount"}, c.config.DisabledAdmission...), ","),
		"--allow-privileged",
		"--authorization-mode=RBAC", "--token-auth-file=" + tokensFile,
		"--authentication-token-webhook-config-file=" + reviewKubeconfig,
		"--authentication-token-webhook-version=v1",
		// Access that is granted or revoked takes effect at once.
		"--authentication-token-webhook-cache-ttl=0",
	}, c.config.APIServerFlags...)...)
}

func (c *ControlPlane) apiServerReady(ctx context.Context) error {
	return c.System.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
}

// StartControllers starts the controller manager and the scheduler, and waits until they work.
// They take over whatever the API server holds by then.
func (c *ControlPlane) StartControllers(ctx context.Context) error {
	if err := errors.Join(c.startControllerManager(), c.startScheduler()); err != nil {
		return err
	}
	if err := c.Await(ctx, c.controllersReady); err != nil {
		return fmt.Errorf("waiting for kube-controller-manager: %w", err)
	}
	return nil
}

func (c *ControlPlane) startControllerManager() error {
	controllers := slices.Concat(c.config.Controllers, []string{
		"deployment", "replicaset", "replicationcontroller", "statefulset", "daemonset", "job", "disruption",
		"nodelifecycle", "taint-eviction-controller", "podgc", "namespace",
		"persistentvolume-binder", "pv-protection", "pvc-protection",
		"endpointslice", "clusterrole-aggregation", "serviceaccount",
	})
	return c.startController("kube-controller-manager",
		"--controllers="+strings.Join(controllers, ","),
		// Nodes send no heartbeats: they are Ready until someone says otherwise.
		"--node-monitor-grace-period=24h", "--node-startup-grace-period=24h",
		"--node-monitor-period=500ms", "--pvclaimbinder-sync-period=1s",
		// The default is a system directory, which it would try to create.
		"--flex-volume-plugin-dir=flexvolume",
	)
}

// controllersReady looks for the work of the controller manager.
func (c *ControlPlane) controllersReady(ctx context.Context) error {
	_, err := c.System.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
	return err
}

func (c *ControlPlane) startScheduler() error {
	// The scheduler can miss the event that makes room for a pod, and then tries again after five minutes.
	// Simulated time runs up to twenty times as fast, and its timeouts must not pass in that wait.
	return c.startController("kube-scheduler", "--pod-max-in-unschedulable-pods-duration=15s")
}

func (c *ControlPlane) startController(name string, flags ...string) error {
	return c.startKubernetes(name, append(flags,
		"--kubeconfig="+systemKubeconfig, "--leader-elect=false", "--secure-port=0",
		"--kube-api-qps=1000", "--kube-api-burst=2000",
	)...)
}

func (c *ControlPlane) startKubernetes(name string, flags ...string) error {
	if c.config.Version != "" {
		flags = append(flags, "--emulated-version="+c.config.Version)
	}
	return c.Run(name, flags...)
}
