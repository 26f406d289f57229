// Package lab runs a real Kubernetes control plane on loopback: etcd, kube-apiserver,
// kube-controller-manager and kube-scheduler. Callers authenticate as on EKS. It has no kubelets.
package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

const (
	// Patience bounds every wait. It is long because labs share small machines.
	Patience     = 3 * time.Minute
	pollInterval = 50 * time.Millisecond
	bootAttempts = 3
)

// Config says how to build a control plane.
type Config struct {
	// Bin is the directory that has the [Programs].
	Bin string
	// ClusterName is the name that tokens must be signed for.
	ClusterName string
	// Identify lets in the holders of AWS access keys. Without it every EKS token is refused.
	Identify IdentityFunc
	// Refused, if set, is told why a token was refused. Its sender sees only a 401.
	Refused func(error)
	// Version, if set, is an older minor whose APIs are served, such as "1.31".
	Version           string
	APIServerFlags    []string
	DisabledAdmission []string
	// Controllers run besides those that workloads, PDBs and volume claims need.
	Controllers []string
	// Files are written to the programs' working directory.
	Files map[string][]byte
}

// ControlPlane is a set of running programs. They end with this process at the latest.
type ControlPlane struct {
	// Endpoint is the API server's URL, and CA the PEM certificate to trust.
	Endpoint string
	CA       []byte
	// System is a client with every right and no rate limit, for the lab's own work.
	System kubernetes.Interface
	// AdminKubeconfig and SystemKubeconfig are the paths of files for [AdminUser] and for System's user.
	AdminKubeconfig, SystemKubeconfig string

	config   Config
	admin    *rest.Config
	reviews  *httptest.Server
	programs *processGroup
}

// Start brings up etcd and the API server. On failure it leaves nothing behind.
func Start(ctx context.Context, config Config) (*ControlPlane, error) {
	c := &ControlPlane{config: config, reviews: serveTokenReviews(config)}
	// Another process can take a free port before our program binds it.
	for attempt := 1; ; attempt++ {
		err := c.boot(ctx)
		if err == nil {
			return c, nil
		}
		if !errors.Is(err, errPortTaken) || attempt == bootAttempts {
			c.reviews.Close()
			return nil, err
		}
	}
}

func (c *ControlPlane) boot(ctx context.Context) (err error) {
	c.programs, err = newProcessGroup(
		// The API server calls whatever its objects name. As its proxy, our own server refuses all that is not on loopback.
		"HTTPS_PROXY="+c.reviews.URL, "HTTP_PROXY="+c.reviews.URL,
		// Memory is cheaper than processor time where labs run.
		"GOGC=200",
		// etcd 3.4 asks for this on anything but amd64.
		"ETCD_UNSUPPORTED_ARCH="+runtime.GOARCH,
	)
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			c.programs.stop()
		}
	}()

	ports, err := freePorts(3)
	if err != nil {
		return err
	}
	etcdURL, peerURL, apiPort := "http://127.0.0.1:"+ports[0], "http://127.0.0.1:"+ports[1], ports[2]
	c.Endpoint = "https://127.0.0.1:" + apiPort
	if err := c.configure(); err != nil {
		return fmt.Errorf("writing the configuration: %w", err)
	}
	if err := errors.Join(c.startEtcd(etcdURL, peerURL), c.startAPIServer(etcdURL, apiPort)); err != nil {
		return err
	}
	if err := c.Await(ctx, c.apiServerReady); err != nil {
		return fmt.Errorf("waiting for kube-apiserver: %w", err)
	}
	return nil
}

// Path is that of a file in the programs' working directory.
func (c *ControlPlane) Path(name string) string { return c.programs.path(name) }

// Run starts one more program of Bin, which is to last as long as the others.
func (c *ControlPlane) Run(program string, args ...string) error {
	return c.programs.start(filepath.Join(c.config.Bin, program), args...)
}

// Command prepares a program of Bin that ends by itself. It gets the environment of the others.
func (c *ControlPlane) Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(c.config.Bin, program), args...)
	c.programs.enrol(cmd)
	return cmd
}

// Failure describes the first program that ended, if any has.
func (c *ControlPlane) Failure() error { return c.programs.failure() }

// Stop kills the programs and removes their files.
func (c *ControlPlane) Stop() {
	c.programs.stop()
	c.reviews.Close()
}

// Await waits until check returns nil. It returns the last error if that takes minutes, or if a program has died.
func (c *ControlPlane) Await(ctx context.Context, check func(context.Context) error) error {
	var last error
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	for {
		if err := c.Failure(); err != nil {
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
