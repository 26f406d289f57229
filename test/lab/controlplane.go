package lab

import (
	"context"
	_ "embed"
	"testing"

	"k8s.io/client-go/kubernetes"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/lab"
)

// The files that tests add to the lab's directory.
const (
	auditPolicyFile = "audit-policy.yaml"
	auditLogFile    = "audit.jsonl"
	stagesFile      = "stages.yaml"
)

var (
	//go:embed manifests/audit-policy.yaml
	auditPolicy []byte
	//go:embed manifests/stages.yaml
	kwokStages []byte
)

// boot starts the control plane with an audit log, and kwok beside it.
func (l *Lab) boot(t testing.TB, bin string) (err error) {
	l.plane, err = lab.Start(t.Context(), lab.Config{
		Bin:         bin,
		ClusterName: l.ClusterName,
		Identify:    l.settings.identify,
		Refused:     func(err error) { t.Logf("lab refused a token: %v", err) },
		Version:     l.settings.version,
		Controllers: []string{"garbagecollector", "attachdetach", "endpoint"},
		Files:       map[string][]byte{auditPolicyFile: auditPolicy, stagesFile: kwokStages},
		APIServerFlags: append([]string{
			"--audit-policy-file=" + auditPolicyFile, "--audit-log-path=" + auditLogFile,
			// Watchers read only this file, so it must never rotate.
			"--audit-log-maxsize=100000",
		}, l.settings.apiServerFlags...),
	})
	if err != nil {
		return err
	}
	t.Cleanup(func() {
		if err := l.plane.Failure(); err != nil {
			t.Errorf("the lab broke during the test: %v", err)
		}
		l.plane.Stop()
	})
	l.Endpoint = l.plane.Endpoint
	l.CA = l.plane.CA
	l.Kubeconfig = l.plane.AdminKubeconfig
	l.system = l.plane.System
	if l.Admin, err = kubernetes.NewForConfig(l.AdminConfig()); err != nil {
		return err
	}
	return l.startControllers(t.Context())
}

func (l *Lab) startControllers(ctx context.Context) error {
	err := l.plane.Run("kwok",
		"--kubeconfig="+l.plane.SystemKubeconfig, "--config="+l.plane.Path(stagesFile),
		"--manage-all-nodes", "--node-lease-duration-seconds=0", "--cidr=198.18.0.1/16",
	)
	if err != nil {
		return err
	}
	return l.plane.StartControllers(ctx)
}
