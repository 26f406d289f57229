package lab

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"strings"
	"testing"
)

//go:embed manifests/karpenter.yaml
var karpenterCRDs string

// Kubectl runs kubectl as [AdminUser] (pass --as for another) and returns its
// standard output. An error holds its standard error.
func (l *Lab) Kubectl(ctx context.Context, args ...string) (string, error) {
	return l.kubectl(ctx, "", args...)
}

// Apply creates or updates the objects in a YAML or JSON manifest. Fields that
// the server does not know fail the test.
func (l *Lab) Apply(t testing.TB, manifest string) {
	t.Helper()
	if _, err := l.kubectl(t.Context(), manifest, "apply", "--server-side", "--force-conflicts", "--filename=-"); err != nil {
		t.Fatal(err)
	}
}

// InstallKarpenter serves Karpenter's NodePool, NodeClaim and EC2NodeClass at
// v1. No controller acts on them: the test plays Karpenter.
func (l *Lab) InstallKarpenter(t testing.TB) {
	t.Helper()
	l.Apply(t, karpenterCRDs)
	l.Eventually(t, func(ctx context.Context) error {
		_, err := l.Kubectl(ctx, "get", "nodepools,nodeclaims,ec2nodeclasses")
		return err
	})
}

func (l *Lab) kubectl(ctx context.Context, input string, args ...string) (string, error) {
	cmd := l.plane.Command(ctx, "kubectl", args...)
	cmd.Env = append(cmd.Env, "KUBECONFIG="+l.Kubeconfig)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	output, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("kubectl %s: %w: %s", strings.Join(args, " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(output), err
}
